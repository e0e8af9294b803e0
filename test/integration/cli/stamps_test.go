package cli_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
)

func stamps() {
	var inherited string

	BeforeAll(func(ctx SpecContext) {
		applyFile(ctx, "unstamped.yaml")
		applyFile(ctx, "stamping.yaml")
		train := controlplane.Path("docs", "examples", "train.yaml")
		alice, err := cluster.AddUser("alice", "ml")
		Expect(err).NotTo(HaveOccurred())
		// The API server learns of the webhook a moment after the operator has written it.
		Eventually(func() (string, error) {
			return alice.Kubectl(ctx, "create", "-n", "lab", "-f", train, "--dry-run=server", "-o", "yaml")
		}).Should(ContainSubstring("user.info"))
		Expect(alice.Kubectl(ctx, "create", "-n", "lab", "-f", train)).To(ContainSubstring("created"))
		inherited = awaitPods(ctx, "lab", 4)[3]
	})

	It("follows a verified stamp through its owners", func() {
		expectGolden("explain-pod", answer("explain pod -n lab "+inherited))
	})

	It("tells a claim from a verified stamp", func() {
		Expect(answer("explain pod forged -n lab")).To(HavePrefix("Pod lab/forged claims to be alice's, which is not verified"))
		Expect(answer("explain pod bare -n lab")).To(HavePrefix("Pod lab/bare has no stamp"))
	})

	It("ends a chain of owners that goes round", func(ctx SpecContext) {
		uid := kubectl(ctx, "get pod bare -n lab -o jsonpath={.metadata.uid}")
		kubectl(ctx, fmt.Sprintf(`patch pod bare -n lab -p {"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"bare","uid":%q,"controller":true}]}}`, uid))
		Expect(answer("explain pod bare -n lab")).To(ContainSubstring("round in a circle"))
	})

	It("sums requests by user and by group", func() {
		expectGolden("usage", answer("report usage -n lab")+"\n"+answer("report usage -n lab --by group -o csv"))
	})

	It("sums into rows that add up, by a namespace's label or the policy's groupLabel", func(ctx SpecContext) {
		kubectl(ctx, "label namespace lab cost=research")
		Expect(answer("report usage -n lab --by cost")).To(MatchRegexp(`\nresearch +4 `))
		kubectl(ctx, `patch usergroupresolution lab --type merge -p {"spec":{"groupLabel":{"key":"team","groups":["ml"]}}}`)
		Expect(answer("report usage --by group")).To(And(MatchRegexp(`\nml +2 `), Not(ContainSubstring("system:authenticated"))))
	})
}

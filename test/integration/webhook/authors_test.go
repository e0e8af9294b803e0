package webhook_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/olm"
	"github.com/posture-operator/posture/test/suite"
)

var _ = Describe("Under OLM v0, a cluster-wide edit or admin", func() {
	It("can write every kind of policy, until the shipped admission policy is applied", func() {
		userRoles := manifests.Must(olm.Plan(controlplane.Namespace, "csv", "image")).UserRoles
		guard, samples := manifests.Must(manifests.Read("config/admission/*.yaml")), manifests.Must(manifests.Read("config/samples/*polic*.yaml"))
		samples = append(samples, manifests.Must(manifests.Read("config/samples/usergroupresolution.yaml"))...)
		Expect(samples).To(HaveLen(3))
		send(userRoles, "create")
		for _, role := range []string{"edit", "admin", "posture-policy-author"} {
			kubectl("create", "clusterrolebinding", "has-"+role, "--clusterrole="+role, "--user="+role)
			DeferCleanup(kubectl, "delete", "clusterrolebinding", "has-"+role)
		}
		try := func(user, command string, policy int) error {
			_, _, err := cluster.KubectlWithInput(ctx, samples[policy:policy+1].JSON(), append(strings.Fields(command), "--as="+user, "--dry-run=server", "-f", "-")...)
			return err
		}
		for policy := range samples {
			Eventually(try).WithArguments("edit", "create", policy).Should(Succeed())
		}

		send(guard, "create")
		DeferCleanup(send, append(guard, userRoles...), "delete")
		refused := MatchError(ContainSubstring("only cluster admins, and those bound to the ClusterRole posture-policy-author"))
		for policy := range samples {
			Eventually(try).WithArguments("edit", "create", policy).Should(refused)
			Expect(try("posture-policy-author", "create", policy)).To(Succeed())
		}
		send(samples, "create")
		for policy := range samples {
			Expect(try("admin", "annotate a=b", policy)).To(refused)
			Expect(try("edit", "delete", policy)).To(refused)
		}

		By("the garbage collector still finishes an emergency command, and the operator still reports")
		send(samples, "delete", "--cascade=orphan", "--timeout=2m")
		suite.StartOperator(cluster, controlplane.OperatorOptions{})
		scene.Cover(ctx)
	})
})

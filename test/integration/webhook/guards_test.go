package webhook_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/olm"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
	"github.com/posture-operator/posture/test/yunikorn"
)

var _ = Describe("Under OLM v0, a cluster-wide edit or admin", func() {
	It("can write every kind of policy, only until the operator has started", func() {
		userRoles := manifests.Must(olm.Plan(controlplane.Namespace, "csv", "image")).UserRoles
		author := manifests.Must(manifests.Read("config/manager/policy_author.yaml"))
		samples := manifests.Must(manifests.Read("config/samples/*polic*.yaml"))
		samples = append(samples, manifests.Must(manifests.Read("config/samples/usergroupresolution.yaml"))...)
		Expect(samples).To(HaveLen(3))
		kubectl("delete", "-f", controlplane.Path("config", "admission"), "--ignore-not-found")
		send(append(author, userRoles...), "create")
		DeferCleanup(send, append(author, userRoles...), "delete")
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

		operator := suite.StartOperator(cluster, controlplane.OperatorOptions{})
		refused := MatchError(ContainSubstring("only cluster admins, and those bound to the ClusterRole posture-policy-author"))
		for policy := range samples {
			Eventually(try).WithArguments("edit", "create", policy).Should(refused)
			Expect(try("posture-policy-author", "create", policy)).To(Succeed())
		}
		operator.Stop()
		By("and the guard stays when the operator goes")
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

var _ = Describe("The operator's account", func() {
	It("begins no stamping while it may not ask what another webhook does to a stamp", func() {
		yunikorn.Start(ctx, cluster.Client, yunikorn.Settings{BypassAuth: true, GenerateUniqueAppID: true})
		withdraw("pods", "get", "list", "watch")
		account := manifests.Must(cluster.OperatorAccount())
		Eventually(func() error { return account.Client.Create(ctx, scene.Pod(""), client.DryRunAll) }).
			Should(MatchError(ContainSubstring("cannot create resource")))
		suite.StartOperator(cluster, controlplane.OperatorOptions{})
		scene.Store(ctx)
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonPermissionDenied, "pods"))
		Expect(alice.TryPod(ctx)).To(BeEmpty())

		install()
		scene.Cover(ctx)
	})

	It("can create a pod only in a dry run, under a guard that is put back when it is weakened", func() {
		account := manifests.Must(cluster.OperatorAccount())
		create := func() error { return account.Client.Create(ctx, scene.Pod("")) }
		refused := MatchError(ContainSubstring("posture's operator may create pods only in dry runs"))
		suite.StartOperator(cluster, controlplane.OperatorOptions{})
		Eventually(create).Should(refused)
		Expect(account.Client.Create(ctx, scene.Pod(""), client.DryRunAll)).To(Succeed())
		Expect(alice.Create(ctx, scene.Pod(""))).To(Succeed())

		const policy = "validatingadmissionpolicy/posture-dry-runs-only"
		const binding = "validatingadmissionpolicybinding/posture-dry-runs-only"
		specs := func() (string, error) { return cluster.Kubectl(ctx, "get", policy, binding, "-o", "jsonpath={..spec}") }
		whole := manifests.Must(specs())
		kubectl("patch", policy, "--type=merge", "-p", `{"spec":{"matchConditions":[{"name":"a","expression":"false"}]}}`)
		kubectl("delete", binding, "--wait=false")
		Eventually(specs).Should(Equal(whole))
		Eventually(create).Should(refused)
		Expect(cluster.Kubectl(ctx, "get", policy, "-o", "jsonpath={..ownerReferences[*].kind}")).
			To(Equal(strings.TrimSpace(strings.Repeat("CustomResourceDefinition ", 3))))
	})
})

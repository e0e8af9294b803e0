package webhook_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

func expectWebhookGone() {
	GinkgoHelper()
	gone := func() bool {
		_, err := scene.Configuration(ctx)
		return apierrors.IsNotFound(err)
	}
	Eventually(gone).Should(BeTrue())
	Consistently(gone).WithTimeout(stamping.PastRetry).Should(BeTrue())
	Eventually(alice.TryPod).WithContext(ctx).Should(BeEmpty())
}

// createBundledRole creates the ClusterRole that the bundle ships beside its CSV, and returns its name.
func createBundledRole() string {
	GinkgoHelper()
	roles := manifests.Must(manifests.Bundle()).OfKind("ClusterRole")
	Expect(roles).NotTo(BeEmpty(), "under OLM v1, only a ClusterRole that keeps its name holds the webhook through an upgrade")
	Expect(cluster.Client.Create(ctx, roles[0])).To(Succeed())
	DeferCleanup(kubectl, "delete", "clusterrole", roles[0].GetName(), "--ignore-not-found")
	return roles[0].GetName()
}

var _ = Describe("With a policy left behind, the webhook configuration", func() {
	It("stays through an upgrade that renames the ClusterRole, and goes with the last one", func() {
		suite.StartOperator(cluster, controlplane.OperatorOptions{})
		scene.Cover(ctx)
		before, err := scene.Configuration(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(before.OwnerReferences).To(ConsistOf(HaveField("Name", shippedRole)))

		for _, name := range []string{"renamed", "someone-elses"} {
			role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: clusterRole(shippedRole).Rules}
			Expect(cluster.Client.Create(ctx, role)).To(Succeed())
		}
		kubectl("create", "clusterrolebinding", "someone-elses", "--clusterrole=someone-elses", "--user=carol")
		kubectl("create", "clusterrolebinding", "renamed", "--clusterrole=renamed", "--serviceaccount="+controlplane.Namespace+":posture-operator")
		Eventually(owners).Should(ConsistOf(HaveField("Name", shippedRole), HaveField("Name", "renamed")))
		kubectl("delete", "clusterrolebinding,clusterrole", shippedRole)
		Eventually(owners).Should(ConsistOf(HaveField("Name", "renamed")))
		Expect(scene.Configuration(ctx)).To(HaveField("UID", before.UID))
		Expect(alice.TryPod(ctx)).To(Equal(aliceStamp))

		By("the binding goes first, as with OLM, while the operator still runs")
		kubectl("delete", "clusterrolebinding,clusterrole", "renamed")
		expectWebhookGone()
	})

	It("stays through an OLM v1 upgrade that no replica sees in time, and goes with the ClusterExtension", func() {
		const extension = "olm.operatorframework.io/owner-name="
		lasting := createBundledRole()
		kubectl("create", "clusterrole", "neighbor", "--verb=get", "--resource=pods")
		kubectl("label", "clusterrole", "neighbor", extension+"neighbor")
		kubectl("label", "clusterrole", shippedRole, lasting, extension+"posture")
		operator := suite.StartOperator(cluster, controlplane.OperatorOptions{})
		scene.Cover(ctx)
		Expect(owners()).To(ConsistOf(HaveField("Name", shippedRole), HaveField("Name", lasting)))

		operator.Kill()
		kubectl("delete", "clusterrolebinding,clusterrole", shippedRole)
		Eventually(owners).Should(ConsistOf(HaveField("Name", lasting)), "the garbage collector keeps it")
		kubectl("delete", "clusterrole", lasting)
		expectWebhookGone()
	})

	It("goes when the operator is gone first, as with Helm, even if the bundle's ClusterRole stays, as under OLM v0", func() {
		createBundledRole()
		operator := suite.StartOperator(cluster, controlplane.OperatorOptions{})
		scene.Cover(ctx)
		operator.Stop()
		Expect(operator.ExitCode()).To(BeZero())
		Expect(alice.TryPod(ctx)).Error().To(MatchError(ContainSubstring("failed calling webhook")))
		kubectl("delete", "clusterrole", shippedRole)
		expectWebhookGone()
	})

	It("is not made again under a ClusterRole that is being deleted, as in Argo CD's cascade", func() {
		suite.StartOperator(cluster, controlplane.OperatorOptions{})
		scene.Cover(ctx)
		// The finalizer holds the moment in which the role is being deleted and still grants its rules.
		kubectl("patch", "clusterrole", shippedRole, "--type=merge", "-p", `{"metadata":{"finalizers":["example.com/hold"]}}`)
		Expect(cluster.Client.Delete(ctx, clusterRole(shippedRole), client.PropagationPolicy(metav1.DeletePropagationForeground))).To(Succeed())
		expectWebhookGone()
		Eventually(scene.Outcome).WithContext(ctx).Should(HaveField("Message", ContainSubstring("ClusterRole is being deleted")))
		kubectl("patch", "clusterrole", shippedRole, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	})

	It("has no owner when an admin runs the operator", func() {
		suite.StartOperator(cluster, controlplane.OperatorOptions{Args: []string{"--kubeconfig", cluster.Kubeconfig}})
		scene.Cover(ctx)
		Expect(owners()).To(BeEmpty())
	})
})

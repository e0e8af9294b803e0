package webhook_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/olm"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

func serviceIn(objects manifests.Objects) *corev1.Service {
	return manifests.Must(manifests.Get[corev1.Service](objects, "Service/posture-webhook"))
}

func shippedService() *corev1.Service {
	return serviceIn(manifests.Must(manifests.Read("config/manager/services.yaml")))
}

// createService gives a Service no address, since this API server has no network of its own to send requests into.
// test/e2e/install has one that works.
func createService(service *corev1.Service) {
	GinkgoHelper()
	service.Spec.ClusterIP = corev1.ClusterIPNone
	Expect(cluster.Client.Create(ctx, service)).To(Succeed())
	DeferCleanup(kubectl, "-n", service.Namespace, "delete", "service", service.Name, "--ignore-not-found")
}

func startBehindService(args ...string) *controlplane.Operator {
	GinkgoHelper()
	operator := suite.StartOperator(cluster, controlplane.OperatorOptions{Args: append(args, "--webhook-url=")})
	scene.Store(ctx)
	return operator
}

func send(objects manifests.Objects, args ...string) {
	GinkgoHelper()
	_, _, err := cluster.KubectlWithInput(ctx, objects.JSON(), append(args, "-f", "-")...)
	Expect(err).NotTo(HaveOccurred())
}

var _ = Describe("Behind a Service, the webhook configuration", func() {
	It("exists only while the Service does", func() {
		startBehindService()
		gone := stamping.BeStalled(v1alpha1.ReasonWebhookUnreachable, "there is no Service posture-system/posture-webhook")
		Eventually(scene.Outcome).WithContext(ctx).Should(gone)
		expectWebhookGone()

		service := shippedService()
		createService(service)
		Eventually(scene.Outcome).WithContext(ctx).Should(HaveField("Message", ContainSubstring(`cannot route to service with ClusterIP "None"`)))
		Expect(alice.TryPod(ctx)).To(BeEmpty(), "a webhook that has never answered refuses nobody")

		Expect(cluster.Client.Delete(ctx, service)).To(Succeed())
		expectWebhookGone()
		Eventually(scene.Outcome).WithContext(ctx).Should(gone)
	})

	It("goes as soon as the operator's namespace is being deleted", func() {
		service := shippedService()
		service.Namespace = scene.Namespace + "-operator"
		scene.CreateNamespace(ctx, service.Namespace)
		createService(service)
		startBehindService("--kubeconfig", cluster.Kubeconfig, "--namespace", service.Namespace)
		Eventually(scene.Configuration).WithContext(ctx).Should(HaveField("Webhooks", HaveLen(1)))
		// This control plane has no namespace controller, so the Service stays.
		kubectl("delete", "namespace", service.Namespace, "--wait=false")
		expectWebhookGone()
	})

	It("goes when an OLM v0 upgrade is backed out of, though no replica is left and the old ClusterRole is", func() {
		old, next := manifests.Must(olm.Plan(controlplane.Namespace, "old", "image")), manifests.Must(olm.Plan(controlplane.Namespace, "next", "image"))
		DeferCleanup(send, slices.Concat(old.ClusterRBAC, next.ClusterRBAC), "delete", "--ignore-not-found")
		send(old.ClusterRBAC, "create")
		service := serviceIn(old.Shared)
		createService(service)
		operator := startBehindService()
		Eventually(owners).Should(ConsistOf(HaveField("Name", old.ClusterRBAC[0].GetName())))

		before := service.DeepCopy()
		service.OwnerReferences = serviceIn(next.Shared).OwnerReferences
		Expect(cluster.Client.Patch(ctx, service, client.MergeFrom(before))).To(Succeed())
		send(next.ClusterRBAC, "create")
		Eventually(owners).Should(ConsistOf(HaveField("Name", next.ClusterRBAC[0].GetName())))

		operator.Kill()
		send(next.DeletedWithCSV().Without("OperatorCondition"), "delete", "--ignore-not-found")
		expectWebhookGone()
	})
})

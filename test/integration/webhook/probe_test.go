package webhook_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

var _ = Describe("A policy", func() {
	It("is in force and Ready only once the API server reaches its webhook, and stalls when it no longer does", func() {
		network, address := stamping.StartRelay(), manifests.Must(controlplane.FreeAddress())
		operator := suite.StartOperator(cluster, controlplane.OperatorOptions{Args: []string{
			"--webhook-url", "https://" + network.Address, "--metrics-bind-address", address,
		}})
		metrics := scene.Metrics(ctx, address)
		scene.Store(ctx)
		Eventually(scene.Outcome).WithContext(ctx).Should(HaveField("Message",
			And(ContainSubstring("does not reach the webhook"), ContainSubstring(network.Address), ContainSubstring("not in force yet"))))
		Expect(alice.TryPod(ctx)).To(BeEmpty())

		network.Open(operator.WebhookAddress, 0)
		Eventually(scene.Outcome).WithContext(ctx).Should(HaveField("Condition", v1alpha1.ConditionReady))
		Expect(alice.TryPod(ctx)).To(Equal(aliceStamp), "Ready leaves nothing to wait for")
		Eventually(metrics).Should(ContainSubstring("\nposture_webhooks_unreachable 0\n"))

		network.Cut()
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonWebhookUnreachable, "New pods and workloads are refused"))
		Expect(metrics()).To(ContainSubstring("\nposture_webhooks_unreachable 1\n"))

		By("under Ignore too, where the API server hides the failure")
		scene.Policy.Spec.FailurePolicy = v1alpha1.FailureIgnore
		scene.Store(ctx)
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonWebhookUnreachable, "Pods are created without a stamp"))
		network.Open(operator.WebhookAddress, 0)
		scene.Policy.Spec.FailurePolicy = v1alpha1.FailureFail
		scene.Cover(ctx)
	})
})

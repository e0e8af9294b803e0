package webhook_test

import (
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

var quotedURL = regexp.MustCompile(`Post "(https://[^"?]+)`)

// urlFromRefusal is the URL that the API server gives away to a tenant while it cannot reach the webhook.
func urlFromRefusal() string {
	GinkgoHelper()
	_, err := alice.TryPod(ctx)
	Expect(err).To(MatchError(MatchRegexp(quotedURL.String())))
	return quotedURL.FindStringSubmatch(err.Error())[1]
}

func ask(url string) (string, error) {
	return stamping.Post(url, stamping.Review(scene.Namespace, `{"metadata":{"name":"a"}}`))
}

// startAt starts an operator where another has been, as a Service would have it.
func startAt(address string) {
	GinkgoHelper()
	suite.StartOperator(cluster, controlplane.OperatorOptions{Args: []string{
		"--webhook-bind-address", address, "--webhook-url", "https://" + address,
	}})
}

var _ = Describe("The secret in the webhook's path", func() {
	It("is worthless to a tenant who saw it in an outage, from the moment that the operator is back", func() {
		operator := suite.StartOperator(cluster, controlplane.OperatorOptions{})
		scene.Cover(ctx)
		Expect(ask(scene.URL(ctx))).To(HavePrefix("200 "))
		operator.Kill()
		seen := urlFromRefusal()
		Expect(seen).To(Equal(scene.URL(ctx)))

		startAt(operator.WebhookAddress)
		Expect(ask(seen)).To(HavePrefix("404 "))
		Eventually(alice.TryPod).WithContext(ctx).Should(Equal(aliceStamp))
	})

	It("is replaced after a network fault, and shows in no status, Event or log", func() {
		network := stamping.StartRelay()
		operator := suite.StartOperator(cluster, controlplane.OperatorOptions{Args: []string{
			"--webhook-url", "https://" + network.Address, "-v=1",
		}})
		network.Open(operator.WebhookAddress, 0)
		scene.Cover(ctx)
		network.Cut()
		seen := urlFromRefusal()
		// A change of the policy is probed at once.
		scene.Policy.Spec.UserLabel = "example.com/user"
		scene.Store(ctx)
		Eventually(scene.Outcome).WithContext(ctx).Should(HaveField("Message", ContainSubstring("/.../stamp/")))
		Expect(cluster.Kubectl(ctx, "get", "ugr,events", "-A", "-o", "json")).NotTo(ContainSubstring("/key-"))

		network.Open(operator.WebhookAddress, 0)
		Eventually(scene.URL).WithContext(ctx).ShouldNot(Equal(seen))
		Expect(operator.Log()).NotTo(ContainSubstring("/key-"))
	})

	It("is added to the configuration of an earlier release, whose leader may take it out again", func() {
		operator := suite.StartOperator(cluster, controlplane.OperatorOptions{})
		scene.Cover(ctx)
		operator.Kill()
		plain := "https://" + operator.WebhookAddress + "/stamp/" + scene.Policy.Name
		storePlainPath := func() {
			Eventually(func(g Gomega) {
				configuration, err := scene.Configuration(ctx)
				g.Expect(err).NotTo(HaveOccurred())
				configuration.Webhooks = configuration.Webhooks[:1]
				configuration.Webhooks[0].ClientConfig.URL = &plain
				g.Expect(cluster.Client.Update(ctx, configuration)).To(Succeed())
			}).Should(Succeed())
		}
		storePlainPath()
		Expect(cluster.Apply(ctx, leaseOfAnother)).To(Succeed())
		DeferCleanup(kubectl, "delete", "lease", "posture-operator", "-n", controlplane.Namespace, "--ignore-not-found")
		suite.StartOperator(cluster, controlplane.OperatorOptions{Args: []string{
			"--webhook-bind-address", operator.WebhookAddress, "--leader-elect",
			"--webhook-url", "https://" + operator.WebhookAddress,
		}})
		Expect(ask(plain)).To(HavePrefix("404 "))

		By("a replica that does not lead answers on whichever path the leader stores")
		storePlainPath()
		Consistently(alice.TryPod).WithContext(ctx).WithTimeout(stamping.PastRetry).Should(Equal(aliceStamp))
		Expect(scene.URL(ctx)).To(Equal(plain))

		kubectl("delete", "lease", "posture-operator", "-n", controlplane.Namespace)
		Eventually(func() string {
			Expect(alice.TryPod(ctx)).To(Equal(aliceStamp))
			return scene.URL(ctx)
		}).Should(ContainSubstring("/key-"))
		Eventually(scene.Outcome).WithContext(ctx).Should(HaveField("Condition", v1alpha1.ConditionReady))
	})

	It("stays in use by a replica that may not replace it, so that pods can still be created", func() {
		operator := suite.StartOperator(cluster, controlplane.OperatorOptions{})
		scene.Cover(ctx)
		before := scene.URL(ctx)
		operator.Kill()
		withdraw("mutatingwebhookconfigurations", "get", "list", "watch")
		Eventually(cluster.Kubectl).WithArguments(ctx, "auth", "can-i", "--list", "--as", controlplane.OperatorUser).
			ShouldNot(MatchRegexp(`mutatingwebhookconfigurations.*update`))
		startAt(operator.WebhookAddress)
		Expect(alice.TryPod(ctx)).To(Equal(aliceStamp))
		install()
		Eventually(scene.URL).WithContext(ctx).ShouldNot(Equal(before))
	})
})

const leaseOfAnother = `
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: posture-operator, namespace: ` + controlplane.Namespace + `}
spec: {holderIdentity: an-earlier-release, leaseDurationSeconds: 3600, renewTime: "2026-01-01T00:00:00.000000Z"}`

package webhook_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/proxy"
	"github.com/posture-operator/posture/test/suite"
)

// startWatchedOperator starts an operator whose requests are counted.
func startWatchedOperator() *proxy.Proxy {
	GinkgoHelper()
	requests, err := proxy.Start(cluster)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(requests.Close)
	suite.StartOperator(cluster, controlplane.OperatorOptions{Args: []string{"--kubeconfig", requests.Kubeconfig}})
	return requests
}

var _ = Describe("A pass that finds the configuration and the keys right", func() {
	It("sends no write for them", func() {
		const reads, writes = "^GET .*/mutatingwebhookconfigurations/", "^(POST|PUT|PATCH|DELETE) .*/(mutatingwebhookconfigurations|secrets)"
		requests := startWatchedOperator()
		scene.Cover(ctx)
		Eventually(owners).ShouldNot(BeEmpty())
		read, written := requests.Count(reads), requests.Count(writes)
		Expect(written).NotTo(BeZero())

		scene.CreateNamespace(ctx, scene.Namespace+"-2")
		Eventually(scene.Outcome).WithContext(ctx).Should(HaveField("Message", HaveSuffix(": 2.")))
		Expect(requests.Count(reads)).To(BeNumerically(">", read))
		Expect(requests.Count(writes)).To(Equal(written))
	})
})

package podsecurity_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
)

// replace does what a sync of Argo CD does under Replace=true: the namespace becomes its manifest, and loses every
// other label and annotation.
func (n namespace) replace() {
	GinkgoHelper()
	manifest := scenery.Namespace(n.name(), map[string]string{"scene": scene})
	Expect(cluster.Client.Update(ctx, manifest, client.FieldOwner("argocd-controller"))).To(Succeed())
	Expect(scenery.Labels(manifest)).To(BeEmpty())
}

var _ = DescribeTable("Labels that are wiped come back as they were, however often", func(spec, conflicts string) {
	shop := newNamespace("shop")
	create(deploymentAtZero(pods.Restricted(shop.name(), "web")))
	p := newPolicy(spec + ", modes: [enforce, warn], conflicts: " + conflicts)
	const restricted = "enforce=restricted:pinned warn=restricted:latest"
	Eventually(shop.labels).Should(Equal(restricted))
	record := shop.record()

	// A first label would now be held, or be looser, or wait for an hour.
	create(deploymentAtZero(pods.Baseline(shop.name(), "legacy")))
	if spec != "source: SCC" {
		p.edit("settleTime: 1h")
	}
	p.waitUntilReady()
	for range 5 {
		shop.replace()
		Eventually(shop.labels).ShouldNot(BeEmpty())
		Expect(shop.labels()).To(Equal(restricted))
		Expect(shop.record()).To(Equal(record))
	}
	Eventually(p.report).Should(list("Conflicting", shop, "OftenRemoved", "always put back"))
	p.waitUntilReady()
	Expect(posture("explain", "namespace", shop.name())).To(ContainSubstring("always put back"))
},
	Entry("by SCCs, yielding", "source: SCC", "Yield"),
	Entry("by SCCs, overwriting", "source: SCC", "Overwrite"),
	Entry("by workloads, yielding", "source: Workloads, loosest: baseline, settleTime: 1s", "Yield"),
	Entry("by workloads, overwriting", "source: Workloads, loosest: baseline, settleTime: 1s", "Overwrite"),
)

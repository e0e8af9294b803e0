package podsecurity_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/syncer"
)

var _ = Describe("A label that someone else owns", func() {
	It("is left under Yield, taken under Overwrite, and given up when it keeps coming back", func() {
		shop := newNamespace("shop")
		shop.label("warn", "privileged")
		p := newPolicy("")
		Eventually(p.report).Should(list("Conflicting", shop, "Yielded", "warn=privileged is owned by admin"))
		Expect(shop.labels()).To(Equal("audit=restricted:latest warn=privileged:"))

		p.edit("conflicts: Overwrite")
		for range 3 {
			Eventually(shop.labels).Should(HaveSuffix("warn=restricted:latest"))
			shop.label("warn", "privileged")
		}
		Eventually(p.report).Should(list("Conflicting", shop, "Contested", "admin", "Gave up"))
		Expect(p.outcome()).To(HaveField("Condition", "Stalled"))
		Expect(shop.events()).To(ContainElement(And(HavePrefix("Warning LabelOverwritten"),
			ContainSubstring("warn from privileged to restricted (was owned by admin)"))))

		By("going on with the labels that are still ours")
		shop.grant("anyuid")
		Eventually(shop.labels).Should(Equal("audit=baseline:latest warn=privileged:latest"))
	})

	It("is put back when removed, but not for ever", func() {
		shop := newNamespace("shop")
		p := newPolicy("modes: [warn]")
		for range 4 {
			Eventually(shop.labels).Should(Equal("warn=restricted:latest"))
			shop.label("warn", "null")
		}
		Eventually(p.report).Should(list("Conflicting", shop, "Contested", "warn keeps being removed"))
		Expect(shop.writes()).To(Equal(4))
	})
})

var _ = DescribeTableSubtree("Beside a stand-in for OpenShift's syncer", func(enforcing bool) {
	var (
		shop    namespace
		standIn syncer.StandIn
	)
	BeforeEach(func() {
		shop = newNamespace("shop")
		standIn = syncer.StandIn{Client: cluster.Client, Namespace: shop.name(), Enforcing: enforcing}
	})
	// atPeace runs the stand-in over and over, and wants neither side to write.
	atPeace := func(level podsecurity.Level) {
		GinkgoHelper()
		before := shop.get().ResourceVersion
		Consistently(func() (string, error) {
			err := standIn.Sync(ctx, level)
			return shop.get().ResourceVersion, err
		}).Should(Equal(before))
	}

	It("takes over where it gives way, so that it cannot enforce over a running pod", func() {
		grant := shop.grant("anyuid")
		Expect(standIn.Sync(ctx, podsecurity.Baseline)).To(Succeed())
		create(pods.Baseline(shop.name(), "web"))
		newPolicy("modes: [enforce, audit, warn]")
		Eventually(shop.owners).WithArguments("enforce").Should(ContainElement("posture"))
		remove(grant)
		Eventually(shop.labels).Should(Equal("enforce=baseline:latest audit=restricted:latest warn=restricted:latest"))
		atPeace(podsecurity.Restricted)
	})

	It("raises no Event for taking its labels over", func() {
		Expect(standIn.Sync(ctx, podsecurity.Restricted)).To(Succeed())
		newPolicy("modes: [warn], version: v1.29")
		Eventually(shop.labels).Should(ContainSubstring("warn=restricted:v1.29"))
		Consistently(shop.events, "500ms").Should(BeEmpty())
	})

	It("only reports where it takes labels back", func() {
		shop.label(v1alpha1.SyncLabel, "true")
		p := newPolicy("modes: [enforce, warn], version: v1.24, conflicts: Overwrite")
		Eventually(shop.labels).Should(Equal("enforce=restricted:v1.24 warn=restricted:v1.24"))
		Expect(standIn.Sync(ctx, podsecurity.Baseline)).To(Succeed())
		Eventually(p.report).Should(list("Conflicting", shop, "OpenShiftSyncer", podsecurity.Syncer, "safeguards do not bind"))
		atPeace(podsecurity.Baseline)
		Expect(shop.writes()).To(Equal(1))
	})
}, Entry("advising", false), Entry("enforcing", true))

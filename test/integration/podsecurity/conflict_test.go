package podsecurity_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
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
		Expect(posture("explain", "namespace", shop.name())).To(And(ContainSubstring("Gave up"), Not(ContainSubstring("has yet to"))))
		Eventually(shop.events).Should(ContainElement(And(HavePrefix("Warning LabelOverwritten"),
			ContainSubstring("warn from privileged to restricted (was owned by admin)"))))

		By("going on with the labels that are still ours")
		shop.grant("anyuid")
		Eventually(shop.labels).Should(Equal("audit=baseline:latest warn=privileged:latest"))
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
		Expect(standIn.Sync(ctx, level)).To(Succeed()) // It has its annotation to write.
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
		Eventually(shop.labels).Should(Equal("enforce=baseline:pinned audit=restricted:latest warn=restricted:latest"))
		atPeace(podsecurity.Restricted)
	})

	It("raises no Event for taking its labels over", func() {
		Expect(standIn.Sync(ctx, podsecurity.Restricted)).To(Succeed())
		newPolicy("modes: [warn], version: v1.29")
		Eventually(shop.labels).Should(ContainSubstring("warn=restricted:v1.29"))
		Consistently(shop.events).Should(BeEmpty())
	})

	It("only reports where it takes labels back", func() {
		shop.label(v1alpha1.SyncLabel, "true")
		p := newPolicy("modes: [enforce, warn], version: v1.24, conflicts: Overwrite")
		Eventually(shop.labels).Should(Equal("enforce=restricted:v1.24 warn=restricted:v1.24"))
		Expect(standIn.Sync(ctx, podsecurity.Baseline)).To(Succeed())
		Eventually(p.report).Should(list("Conflicting", shop, "OpenShiftSyncer", plan.Syncer, "safeguards do not bind"))
		atPeace(podsecurity.Baseline)
		Expect(shop.writes()).To(Equal(1))
		Expect(p.report().Namespaces).To(Equal(&v1alpha1.NamespaceCounts{Synced: 1, Baseline: 1}), "status counts what the syncer made of it")
	})

	It("sees no conflict where it takes labels back and agrees", func() {
		shop.label(v1alpha1.SyncLabel, "true")
		Expect(standIn.Sync(ctx, podsecurity.Restricted)).To(Succeed())
		p := newPolicy("")
		p.waitUntilReady()
		Expect(p.report().Conflicting).To(BeNil())
	})

	It("leaves it to work as before, once a default policy has come and gone", func() {
		moved := newNamespace("moved")
		standIns := []syncer.StandIn{standIn, {Client: cluster.Client, Namespace: moved.name(), Enforcing: enforcing}}
		syncAll := func(level podsecurity.Level) []string {
			for _, s := range standIns {
				Expect(s.Sync(ctx, level)).To(Succeed())
			}
			return []string{shop.labels(), moved.labels()}
		}
		syncAll(podsecurity.Restricted)
		p := newPolicy("")
		p.waitUntilReady()
		moved.grant("anyuid") // posture is the faster, and so takes these labels.
		Eventually(moved.labels).Should(HaveSuffix("audit=baseline:latest warn=baseline:latest"))
		Expect(shop.writes()).To(BeZero())

		remove(p.PodSecurityPolicySync)
		Eventually(moved.owners).WithArguments("warn").Should(BeEmpty())
		Expect(moved.labels()).To(HaveSuffix("audit=baseline:latest warn=baseline:latest"))
		want := "audit=privileged:latest warn=privileged:latest"
		if enforcing {
			want = "enforce=privileged:latest " + want
		}
		Expect(syncAll(podsecurity.Privileged)).To(HaveEach(want))
	})
}, Entry("advising", false), Entry("enforcing", true))

// restore does to a namespace's owners what a restore from a backup does: all is the restoring tool's.
func (n namespace) restore() {
	GinkgoHelper()
	Eventually(func() error { return scenery.Restore(ctx, cluster.Client, n.name()) }).Should(Succeed())
	Expect(n.owners("warn")).To(Equal([]string{"velero"}))
}

var _ = Describe("A namespace that is restored from a backup", func() {
	It("keeps moving both ways, while a label that was someone else's stays theirs", func() {
		shop := newNamespace("shop")
		shop.label("audit", "privileged")
		p := newPolicy("modes: [enforce, audit, warn]")
		at := func(level string) string {
			return "enforce=" + level + ":pinned audit=privileged: warn=" + level + ":latest"
		}
		Eventually(shop.labels).Should(Equal(at("restricted")))
		shop.restore()

		grant := shop.grant("anyuid")
		Eventually(shop.labels).Should(Equal(at("baseline")))
		remove(grant)
		Eventually(shop.labels).Should(Equal(at("restricted")))
		p.edit("version: v1.30")
		Eventually(shop.labels).Should(Equal("enforce=restricted:v1.30 audit=privileged: warn=restricted:v1.30"))

		By("handing back what is posture's, after another restore")
		shop.restore()
		p.edit("handBack: true")
		Eventually(p.outcome).Should(And(HaveField("Condition", "Ready"), HaveField("Reason", "HandedBack")))
		Expect(shop.labels()).To(Equal("audit=privileged:"))
		Expect(shop.get().Annotations).NotTo(HaveKey(v1alpha1.RecordAnnotation))
		Expect(shop.get().Labels).NotTo(HaveKey(v1alpha1.ReceiptLabel))
		writes := shop.writes()
		shop.grant("privileged")
		Consistently(shop.writes).Should(Equal(writes))
	})

	It("does not make a label with no owner at all posture's", func() {
		shop := newNamespace("shop")
		shop.label("warn", "privileged")
		patch(shop.get(), "metadata: {managedFields: [{}]}")
		Expect(shop.owners("warn")).To(BeEmpty())
		Eventually(newPolicy("modes: [warn]").report).Should(list("Conflicting", shop, "Yielded", "owned by unknown"))
		Expect(shop.labels()).To(Equal("warn=privileged:"))
	})
})

var _ = It("A policy that takes over waits, and removes no label", func() {
	brief, lasting := newNamespace("brief"), newNamespace("lasting")
	enforcing := newNamedPolicy("b", "modes: [enforce, warn], priority: 1")
	const enforced = "enforce=restricted:pinned warn=restricted:latest"
	Eventually(brief.labels).Should(Equal(enforced))
	Eventually(lasting.labels).Should(Equal(enforced))
	only := func(n namespace) string {
		return "modes: [audit], namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [" + n.name() + "]}]}"
	}
	going, staying := newNamedPolicy("a", only(brief)), newNamedPolicy("c", only(lasting))
	Eventually(going.outcome).Should(HaveField("Message", ContainSubstring(enforcing.Name+", which has a higher priority")))

	remove(enforcing.PodSecurityPolicySync)
	Eventually(going.report).Should(list("Waiting", brief, "TakingOver"))
	remove(going.PodSecurityPolicySync)
	Eventually(staying.report).Should(list("Conflicting", lasting, "LeftBehind", "enforce=restricted was written for another policy"))
	Expect(lasting.labels()).To(Equal("enforce=restricted:pinned audit=restricted:latest warn=restricted:latest"))
	Expect(brief.labels()).To(Equal(enforced))
})

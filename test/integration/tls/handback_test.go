package tls_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/tlsprofile"
	"github.com/posture-operator/posture/test/mco"
)

func (p policy) handsBack() {
	GinkgoHelper()
	p.set("handBack: true")
	p.becomes("Ready HandedBack", "can be deleted")
}

var _ = Describe("Handing back", func() {
	var p policy
	start := func() {
		GinkgoHelper()
		p = addPolicy(old)
		p.becomesReady()
	}
	fix := func() {
		GinkgoHelper()
		addFix("eventRecordQPS: 5")
		Eventually(onMachines("worker")).Should(haveSettings("eventRecordQPS: 5"))
	}

	BeforeEach(func() { addPool("worker") })

	It("deletes an object that holds nothing of others', and is Ready only when every machine has rebooted", func() {
		addAcceptedOther("tuning", "maxPods: 500")
		start()
		reboots := standIn.Reboots("worker")
		standIn.Hold(mco.Render)
		standIn.Hold(mco.Reboot)
		p.set("handBack: true")
		p.becomes("Reconciling Pending", "to render")
		Expect(ours()).To(BeEmpty())
		standIn.Release(mco.Render)
		p.becomes("Reconciling RollingOut", "0 of 3")
		Eventually(upgradeable).Should(Equal(metav1.ConditionFalse))
		standIn.Release(mco.Reboot)
		p.becomes("Ready HandedBack")
		Expect(onMachines("worker")()).To(haveSettings("maxPods: 500", "tlsMinVersion: VersionTLS12"))
		Expect(standIn.Reboots("worker")).To(Equal(reboots + mco.Machines))
		out, code := report("--fail-on", "tls")
		Expect(out).To(MatchRegexp(`worker .* HandedBack`))
		Expect(code).To(Equal(4), "a pool that has been handed back proves no profile")

		By("counting no repair when the policy acts again")
		p.set("handBack: false")
		p.becomesReady()
		Expect(p.status()).To(haveRepairs(0))
	})

	It("keeps what others added, with all of the object that ours outranks, in one reboot", func() {
		addAcceptedOther("tuning", "maxPods: 500, tlsMinVersion: VersionTLS13")
		start()
		fix()
		writes, reboots := recordWrites(), standIn.Reboots("worker")
		standIn.Hold(mco.Render)
		p.set("handBack: true")
		p.becomes("Reconciling Pending", "to render")
		standIn.Release(mco.Render)
		p.becomes("Ready HandedBack", "KubeletConfig posture-worker stays")
		Expect(onMachines("worker")()).To(haveSettings("eventRecordQPS: 5", "maxPods: 500", "tlsMinVersion: VersionTLS13"))
		Expect(standIn.Reboots("worker")).To(Equal(reboots + mco.Machines))
		Expect(writes()).To(Equal([]string{
			`changed posture-worker none {"eventRecordQPS":5,"maxPods":500,"tlsMinVersion":"VersionTLS13"}`,
		}))
		Expect(leftBehind()).To(ConsistOf(HaveField("State", tlsprofile.LeftHarmless)))

		By("leaving TLS to others from then on, and naming the object when it hides an edit")
		addFix("tlsCipherSuites: [TLS_AES_128_GCM_SHA256]")
		patch(kubeletConfig("tuning"), "spec: {kubeletConfig: {maxPods: 600}}")
		Eventually(leftBehind).Should(ConsistOf(HaveField("StaleSettings", ConsistOf("maxPods"))))
		p.set("priority: 1")
		p.becomes("Ready HandedBack")
		Expect(writes()).To(HaveLen(2))

		By("taking the same object up again")
		p.set("handBack: false")
		p.becomesReady()
		Expect(ours()).To(ConsistOf(`posture-worker VersionTLS11 {"eventRecordQPS":5,"maxPods":600}`))
		Expect(p.status()).To(haveRepairs(0))
	})

	It("writes nothing in a dry run or while paused, and lets no other policy in meanwhile", func() {
		addPool("gpu")
		start()
		fix()
		next := addPolicy(modern)
		next.becomes("Stalled Overlap")
		writes := recordWrites()

		p.set("handBack: true, dryRun: true")
		p.becomes("Stalled DryRun",
			"Pool gpu: Its machines (3) would reboot to lose posture's TLS settings.",
			"Pool worker: Its machines (3) would reboot to lose posture's TLS settings, and keep eventRecordQPS.",
			"TLSProfilePolicy "+string(next)+" reboots the pool")
		Expect(p.status().Pools).To(HaveEach(HaveField("State", v1alpha1.PoolWouldReboot)))
		next.becomes("Stalled Overlap", "during its dry run")

		p.set("dryRun: false, paused: true")
		p.becomes("Stalled Paused", "2 pools are Paused", "would reboot to lose")
		Expect(writes()).To(BeEmpty())

		p.set("paused: false")
		p.becomes("Ready HandedBack")
		next.becomes("Stalled Overlap")
		Expect(ours()).To(ConsistOf(`posture-worker none {"eventRecordQPS":5}`))
	})

	It("leaves alone a pool on which another policy acts", func() {
		start()
		writes := recordWrites()
		addPolicy("handBack: true").becomes("Stalled Overlap", string(p))
		Expect(writes()).To(BeEmpty())
	})

	It("undoes what another policy left behind, on the selected pools alone, whatever its own profile", func() {
		addPool("gpu")
		start()
		remove(p.object())
		patch(pool("gpu"), "metadata: {labels: {tls: null}}")
		addFix("tlsMinVersion: VersionTLS13")

		undo := addPolicy("handBack: true, " + custom("VersionTLS12", "typo"))
		undo.skipsTheWait()
		undo.becomes("Ready HandedBack")
		Expect(ours()).To(ConsistOf("posture-gpu VersionTLS11", `posture-worker none {"tlsMinVersion":"VersionTLS13"}`))
	})

	It("keeps worker's settings on a custom pool that could no longer inherit them", func() {
		addAcceptedOther("tuning", "maxPods: 500")
		addPool("infra", "worker")
		start()
		Expect(standIn.Restart(ctx)).To(Succeed())
		Eventually(func() any { return get[mcfgv1.MachineConfigPool]("infra").Spec.Configuration.Source }).
			Should(ContainElement(HaveField("Name", "97-infra-generated-kubelet")))

		p.handsBack()
		Expect(ours()).To(ConsistOf(`posture-infra none {"maxPods":500}`))
		Expect(onMachines("infra")()).To(haveSettings("maxPods: 500", "tlsMinVersion: VersionTLS12"))
	})
})

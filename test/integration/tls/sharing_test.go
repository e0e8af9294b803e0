package tls_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/mco"
)

var _ = Describe("What the Compliance Operator patches into our KubeletConfig", func() {
	var p policy
	fix := func(spec string) {
		GinkgoHelper()
		patch(kubeletConfig("posture-worker"), "spec: {"+spec+"}", client.FieldOwner("compliance-operator"))
	}

	BeforeEach(func() {
		addPool("worker")
		addAcceptedOther("tuning", "maxPods: 500, evictionHard: {memory.available: 1Gi}")
		p = addPolicy(old)
		p.becomesReady()
	})

	It("is kept, costs no repair and holds no upgrade, but may not change TLS", func() {
		writes := recordWrites()
		standIn.Hold(mco.Reboot)
		fix("kubeletConfig: {eventRecordQPS: 5, evictionHard: {imagefs.available: 9%}}")
		Eventually(p.status).Should(HaveField("Pools", ConsistOf(HaveField("KeptSettings", "eventRecordQPS, evictionHard.imagefs.available"))))
		Eventually(func() int32 { return get[mcfgv1.MachineConfigPool]("worker").Status.UpdatedMachineCount }).Should(BeZero())
		p.becomesReady()
		Expect(p.status()).To(haveRepairs(0))
		Expect(writes()).To(HaveLen(1))

		standIn.Release(mco.Reboot)
		fix("kubeletConfig: {tlsMinVersion: VersionTLS10}")
		Eventually(p.status).Should(haveRepairs(1))
		p.becomesReady()
		Expect(onMachines("worker")()).To(haveSettings("eventRecordQPS: 5", "  imagefs.available: 9%", "maxPods: 500", "tlsMinVersion: VersionTLS11"))
	})

	It("outlasts a succession, a deletion, and an adoption by another policy, while what is carried follows its source", func() {
		fix("logLevel: 3, kubeletConfig: {eventRecordQPS: 5}")
		addAcceptedOther("newer", "podPidsLimit: 7")
		Eventually(ours).Should(ConsistOf(`posture-worker.2 VersionTLS11 {"eventRecordQPS":5,"podPidsLimit":7}`))
		p.becomesReady()

		remove(kubeletConfig("posture-worker.2"))
		Eventually(ours).Should(ConsistOf(`posture-worker VersionTLS11 {"eventRecordQPS":5,"podPidsLimit":7}`))
		p.becomesReady()

		remove(p.object())
		patch(kubeletConfig("newer"), "spec: {kubeletConfig: {podPidsLimit: null, maxPods: 9}}")
		addPolicy(old).takesOver()
		Eventually(ours).Should(ConsistOf(`posture-worker VersionTLS11 {"eventRecordQPS":5,"maxPods":9}`))
		Expect(get[mcfgv1.KubeletConfig]("posture-worker").Spec.LogLevel).To(HaveValue(BeEquivalentTo(3)))

		By("letting go of it when its writer does")
		fix("kubeletConfig: {eventRecordQPS: null}")
		Eventually(onMachines("worker")).ShouldNot(ContainSubstring("eventRecordQPS"))
	})
})

var _ = Describe("An admin's KubeletConfig for two pools, which comes to share our MachineConfig,", func() {
	var p policy
	var sharedUID any
	expectItsMachineConfig := func() {
		GinkgoHelper()
		Expect(get[mcfgv1.MachineConfig]("99-worker-generated-kubelet").UID).To(Equal(sharedUID))
	}

	addBoth := func() {
		GinkgoHelper()
		Expect(create(`{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig, metadata: {name: both},
			spec: {machineConfigPoolSelector: {matchLabels: {both: ""}}, kubeletConfig: {maxPods: 500}}}`)).To(Succeed())
		Eventually(onMachines("worker")).Should(haveSettings("maxPods: 500"))
	}

	BeforeEach(func() {
		addPoolWith("master", map[string]string{"both": ""})
		addPoolWith("worker", map[string]string{"both": "", "tls": "managed", mco.PoolLabel + "worker": ""})
		p = addPolicy(old)
		p.becomesReady()
		sharedUID = get[mcfgv1.MachineConfig]("99-worker-generated-kubelet").UID
	})

	It("keeps it through our succession, the deletion of our old object, and handing back", func() {
		addBoth()
		Eventually(ours).Should(ConsistOf(`posture-worker.2 VersionTLS11 {"maxPods":500}`))
		p.becomesReady()
		expectItsMachineConfig()

		p.handsBack()
		Expect(ours()).To(BeEmpty())
		Expect(onMachines("worker")()).To(haveSettings("maxPods: 500", "tlsMinVersion: VersionTLS12"))
		expectItsMachineConfig()
	})

	It("keeps it when an admin deletes our object that was left behind", func() {
		remove(p.object())
		addBoth()
		Eventually(func() []string { return get[mcfgv1.KubeletConfig]("posture-worker").Finalizers }).Should(BeEmpty())
		remove(kubeletConfig("posture-worker"))
		Expect(ours()).To(BeEmpty())
		uid := func() any { return get[mcfgv1.MachineConfig]("99-worker-generated-kubelet").UID }
		Consistently(uid, "4s").Should(Equal(sharedUID))
	})

	It("is not overwritten when our object is handed back with what others added", func() {
		p.set("otherConfigs: Hold")
		addFix("eventRecordQPS: 5")
		Eventually(onMachines("worker")).Should(haveSettings("eventRecordQPS: 5"))
		addBoth()
		p.becomes("Stalled Held")
		writes := recordWrites()

		p.handsBack()
		Eventually(writes).Should(Equal([]string{
			`created posture-worker.2 none {"eventRecordQPS":5,"maxPods":500}`,
			`deleted posture-worker VersionTLS11 {"eventRecordQPS":5}`,
		}))
		expectItsMachineConfig()
	})
})

var _ = It("A restart of the Machine Config Operator takes nothing from a custom pool that we carry worker's settings for", func() {
	addPool("worker")
	addAcceptedOther("tuning", "maxPods: 500")
	addPool("infra", "worker")
	p := addPolicy(old)
	p.becomes("Ready Synced", "2 pools")
	writes, reboots := recordWrites(), standIn.Reboots("infra")
	Expect(standIn.Restart(ctx)).To(Succeed())
	Eventually(func() any { return get[mcfgv1.MachineConfigPool]("infra").Spec.Configuration.Source }).
		Should(ContainElement(HaveField("Name", "97-infra-generated-kubelet")))
	p.set("priority: 1")
	p.becomesReady()
	Expect(writes()).To(BeEmpty())
	Expect(standIn.Reboots("infra")).To(Equal(reboots))

	patch(kubeletConfig("tuning"), "spec: {kubeletConfig: {maxPods: 600}}")
	Eventually(ours).Should(ContainElement(`posture-infra VersionTLS11 {"maxPods":600}`))
})

var _ = Describe("Of two policies on a pool", func() {
	var first, second policy
	var writes func() []string

	BeforeEach(func() {
		addPool("worker")
		first = addPolicy(modern)
		first.becomesReady()
		second = addPolicy(old)
		second.becomes("Stalled Overlap")
		writes = recordWrites()
	})

	It("neither writes when they are deleted one after the other, as in an emergency", func() {
		remove(first.object())
		second.becomes("Reconciling Pending", "takes it over")
		remove(second.object())
		Eventually(metrics).Should(ContainSubstring(`posture_tls_left_behind{kubeletconfig="posture-worker"`))
		Expect(writes()).To(BeEmpty())
		Expect(ours()).To(ConsistOf("posture-worker Intermediate"))
	})

	It("the higher priority acts, after the whole wait", func() {
		second.set("priority: 5")
		first.becomes("Stalled Overlap", string(second), "priority is higher (5, against 0)")
		second.becomesReady()
		Expect(actingPolicies()).To(ConsistOf(string(second)))
		Expect(writes()).To(Equal([]string{"changed posture-worker VersionTLS11"}))
	})

	It("a paused one keeps the pool and its status, writes nothing, and counts no repair for it afterwards", func() {
		first.set("paused: true")
		first.becomes("Ready Paused", "Every machine has")
		patch(kubeletConfig("posture-worker"), "spec: {tlsSecurityProfile: {type: Old, intermediate: null}}")
		first.becomes("Stalled Paused", "would reboot to get the Intermediate profile")
		second.becomes("Stalled Overlap")
		first.set("machineConfigPoolSelector: {matchLabels: {tls: elsewhere}}")
		remove(second.object())
		first.becomes("Stalled NoPools", "no longer selected")
		Expect(writes()).To(Equal([]string{"changed posture-worker Old"}))

		first.set("paused: false, machineConfigPoolSelector: {matchLabels: {tls: managed}}")
		first.becomesReady()
		Expect(ours()).To(ConsistOf("posture-worker Intermediate"))
		Expect(first.status()).To(haveRepairs(0))
	})
})

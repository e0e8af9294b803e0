package tls_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/posture-operator/posture/test/mco"
)

var _ = Describe("Another writer's KubeletConfig", func() {
	BeforeEach(func() { addPool("worker") })

	It("is merged without its raw TLS keys, and followed through its edits and deletion", func() {
		addAcceptedOther("loser", "podPidsLimit: 9007199254740993")
		addAcceptedOther("tuning", "maxPods: 500, tlsMinVersion: VersionTLS10, TLSCipherSuites: [TLS_RSA_WITH_RC4_128_SHA]")
		untouched := get[mcfgv1.KubeletConfig]("tuning").ResourceVersion
		writes := recordWrites()
		p := addPolicy(old)
		p.becomesReady()
		Expect(onMachines("worker")()).To(haveSettings("maxPods: 500", "tlsMinVersion: VersionTLS11"))
		Expect(p.status().Pools).To(ConsistOf(HaveField("MergedFrom", "tuning")))
		Expect(get[mcfgv1.KubeletConfig]("tuning").ResourceVersion).To(Equal(untouched))

		By("leaving out an edit that is refused")
		patch(kubeletConfig("tuning"), "spec: {kubeletConfig: {maxPods: 1, clusterDomain: example}}")
		Eventually(func() int64 { return get[mcfgv1.KubeletConfig]("tuning").Status.ObservedGeneration }).Should(BeEquivalentTo(2))
		Eventually(p.status).Should(HaveField("Pools", ConsistOf(HaveField("MergedFrom", ""))))

		patch(kubeletConfig("tuning"), "spec: {kubeletConfig: {maxPods: 600, clusterDomain: null}}")
		Eventually(onMachines("worker")).Should(haveSettings("maxPods: 600", "tlsMinVersion: VersionTLS11"))
		remove(kubeletConfig("tuning"))
		Eventually(ours).Should(ConsistOf(ContainSubstring("podPidsLimit")))
		remove(kubeletConfig("loser"))
		Eventually(writes).Should(Equal([]string{
			`created posture-worker VersionTLS11 {"maxPods":500}`,
			`changed posture-worker VersionTLS11 {"maxPods":600}`,
			`changed posture-worker VersionTLS11 {"podPidsLimit":9007199254740993}`,
			`changed posture-worker VersionTLS11`,
		}))
	})

	It("is ignored if it was never accepted", func() {
		addOther("broken", "maxPods: 1, cgroupDriver: cgroupfs")
		addPolicy(old).becomesReady()
		Expect(ours()).To(ConsistOf("posture-worker VersionTLS11"))
	})

	It("gets a successor of ours when it is newer, and the old one goes only once that is accepted", func() {
		p := addPolicy(old)
		p.becomesReady()
		writes := recordWrites()
		operator.Kill()
		addAcceptedOther("tuning", "maxPods: 500")
		standIn.Hold(mco.Accept)
		startOperator()

		p.becomes("Reconciling Pending", "posture-worker.2")
		p.set("priority: 1") // Its status then comes from a pass that has seen both objects.
		p.becomes("Reconciling Pending", "posture-worker.2")
		Expect(get[mcfgv1.KubeletConfig]("posture-worker").DeletionTimestamp).To(BeNil())
		standIn.Release(mco.Accept)
		p.becomesReady()
		Expect(onMachines("worker")()).To(haveSettings("maxPods: 500", "tlsMinVersion: VersionTLS11"))
		Eventually(writes).Should(Equal([]string{
			`created posture-worker.2 VersionTLS11 {"maxPods":500}`, "deleted posture-worker VersionTLS11",
		}))
	})

	It("shadows ours when only suffix 9 could outrank it", func() {
		p := addPolicy(old)
		p.becomesReady()
		Expect(create(`{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig,
			metadata: {name: eighth, annotations: {` + mco.SuffixAnnotation + `: "8"}},
			spec: {machineConfigPoolSelector: {matchLabels: {tls: managed}}, kubeletConfig: {maxPods: 8}}}`)).To(Succeed())
		p.becomes("Stalled Shadowed", "KubeletConfig eighth", "suffix 9")
		Expect(ours()).To(ConsistOf("posture-worker VersionTLS11"))

		remove(kubeletConfig("eighth"))
		p.becomesReady()
	})

	It("holds its pool, and no other, under Hold", func() {
		addPool("gpu")
		addAcceptedOther("tuning", "maxPods: 500")
		p := addPolicy(old + ", otherConfigs: Hold")
		p.becomes("Stalled Held", "Pool worker", "KubeletConfig tuning")
		Expect(ours()).To(ConsistOf("posture-gpu VersionTLS11"))

		remove(kubeletConfig("tuning"))
		p.becomesReady()
	})

	It("is merged for a custom pool that has been taking it from worker", func() {
		addAcceptedOther("tuning", "maxPods: 500")
		addPool("infra", "worker")
		addPool("separate")
		addPolicy(old).becomesReady()
		Expect(ours()).To(ConsistOf(
			`posture-worker VersionTLS11 {"maxPods":500}`, `posture-infra VersionTLS11 {"maxPods":500}`, "posture-separate VersionTLS11"))
	})
})

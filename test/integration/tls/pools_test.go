package tls_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/mco"
)

// actingPolicies names the policies that our object on worker is labelled for.
func actingPolicies() []string {
	GinkgoHelper()
	var (
		list  v1alpha1.TLSProfilePolicyList
		names []string
	)
	Expect(cluster.Client.List(ctx, &list)).To(Succeed())
	uid := get[mcfgv1.KubeletConfig]("posture-worker").Labels["posture-operator.io/policy-uid"]
	for _, p := range list.Items {
		if string(p.UID) == uid {
			names = append(names, p.Name)
		}
	}
	return names
}

var _ = Describe("The pools", func() {
	BeforeEach(func() { addPool("worker") })

	It("each get a KubeletConfig that selects them alone, and keep it when they leave", func() {
		addPoolWith("gpu", map[string]string{"tls": "managed", "kind": "gpu"})
		addPoolWith("master", map[string]string{mco.PoolLabel + "master": ""})
		p := addPolicy(old)
		p.becomesReady()
		Expect(ours()).To(ConsistOf("posture-gpu VersionTLS11", "posture-worker VersionTLS11"))
		Expect(get[mcfgv1.KubeletConfig]("posture-gpu").Spec.MachineConfigPoolSelector.MatchLabels).To(Equal(map[string]string{"kind": "gpu"}))
		Expect(standIn.Reboots("master")).To(BeZero())

		writes := recordWrites()
		patch(pool("gpu"), "metadata: {labels: {tls: null}}")
		p.becomes("Ready Synced", "no longer selected, and keep their KubeletConfigs: gpu.")

		remove(pool("worker"))
		p.becomes("Stalled NoPools")
		Eventually(leftBehind).Should(ContainElement(HaveField("Message", HavePrefix("Its pool does not exist"))))
		Expect(writes()).To(BeEmpty())
	})

	It("are reported with a command that works when no label singles them out", func() {
		addPoolWith("infra", map[string]string{"tls": "managed"})
		p := addPolicy(old)
		p.becomes("Stalled Ambiguous", "Pool infra")
		Eventually(ours).Should(ConsistOf("posture-worker VersionTLS11"))

		_, command, _ := strings.Cut(p.status().Pools[0].Message, "Run: kubectl ")
		Expect(cluster.Kubectl(ctx, strings.Fields(command)...)).Error().NotTo(HaveOccurred())
		p.becomesReady()
		Expect(ours()).To(HaveLen(2))
	})

	It("keep their KubeletConfigs when the selector is emptied", func() {
		p := addPolicy(old)
		p.becomesReady()
		p.set("machineConfigPoolSelector: {matchLabels: null}")
		p.becomes("Stalled InvalidSpec", "is empty")
		Expect(ours()).To(ConsistOf("posture-worker VersionTLS11"))
	})

	It("are listed up to a limit, and all served", func() {
		standIn.Hold(mco.Accept)
		for i := range v1alpha1.MaxListed {
			name := fmt.Sprintf("pool-%02d", i)
			Expect(cluster.Client.Create(ctx, mco.Pool(name, map[string]string{"tls": "managed", "name": name}))).To(Succeed())
		}
		p := addPolicy(old)
		p.becomes("Reconciling Pending", "21 pools")
		Expect(p.status()).To(And(HaveField("Pools", HaveLen(20)), HaveField("OmittedPools", int32(1)), HaveField("Records", HaveLen(21))))
		Expect(ours()).To(HaveLen(21))
	})

	It("belong to the older policy, and pass in place to the next", func() {
		older := addPolicy(old)
		older.becomesReady()
		writes := recordWrites()
		younger := addPolicy(modern)
		younger.becomes("Stalled Overlap", string(older), "same priority")
		Expect(writes()).To(BeEmpty())

		older.set("machineConfigPoolSelector: {matchLabels: {tls: elsewhere}}")
		younger.takesOver()
		Expect(actingPolicies()).To(ConsistOf(string(younger)))
		Eventually(writes).Should(Equal([]string{"changed posture-worker Intermediate"}))
	})

	It("are only previewed by a dry run, which blocks no other policy", func() {
		addPoolWith("infra", map[string]string{"kind": "infra"}, "worker")
		addAcceptedOther("tuning", "maxPods: 500")
		patch(pool("infra"), "spec: {paused: true}")
		preview := addPolicy(old + ", dryRun: true")
		preview.becomes("Stalled DryRun", "Nothing is written", "Pool worker: Its machines (3) would reboot", "VersionTLS11", "KubeletConfig tuning", "kubelet.conf: infra")
		Expect(preview.status().Pools).To(ConsistOf(HaveField("State", v1alpha1.PoolWouldReboot)))
		preview.set("otherConfigs: Hold")
		preview.becomes("Stalled DryRun", "spec.otherConfigs is Hold")
		Eventually(metrics).Should(And(ContainSubstring(`posture_tls_pools{state="Held"} 0`),
			ContainSubstring(`posture_policies{condition="Stalled",kind="TLSProfilePolicy"} 0`)))
		Expect(ours()).To(BeEmpty())

		preview.set("otherConfigs: Merge")
		acting := addPolicy(old)
		acting.becomesReady()
		preview.becomes("Ready DryRun", "Every machine has")
		Expect(actingPolicies()).To(ConsistOf(string(acting)))
	})
})

var _ = Describe("A fight", func() {
	var p policy
	const mended = "posture-worker VersionTLS11"
	edit := func() {
		GinkgoHelper()
		patch(kubeletConfig("posture-worker"), "spec: {tlsSecurityProfile: {custom: {minTLSVersion: VersionTLS10}}}", client.FieldOwner("rival"))
	}
	repaired := func(times int) {
		GinkgoHelper()
		Eventually(p.status).Should(haveRepairs(times))
		p.becomesReady()
		Expect(ours()).To(ConsistOf(mended))
	}

	BeforeEach(func() {
		addPool("worker")
		p = addPolicy(old)
		p.becomesReady()
	})

	It("ends after three repairs, counted across restarts, with the other writer's name", func() {
		edit()
		repaired(1)
		remove(kubeletConfig("posture-worker"))
		repaired(2)
		restartOperator()
		edit()
		repaired(3)
		Eventually(p.events).Should(ContainElement(HavePrefix("Warning Repaired")))

		restartOperator()
		edit()
		p.becomes("Stalled Contested", `"rival"`)
		Expect(ours()).To(ConsistOf("posture-worker VersionTLS10"))

		By("going on when the admin runs the command in the message")
		_, command, _ := strings.Cut(p.status().Pools[0].Message, "run: kubectl ")
		Expect(cluster.Kubectl(ctx, strings.Fields(strings.ReplaceAll(command, "'", ""))...)).Error().NotTo(HaveOccurred())
		p.becomesReady()
		Expect(ours()).To(ConsistOf(mended))
	})

	It("counts successions too", func() {
		for n := 1; n <= 3; n++ {
			addOther(fmt.Sprint("rival-", n), fmt.Sprint("maxPods: ", n))
			Eventually(ours).Should(ConsistOf(HaveSuffix(fmt.Sprintf(`{"maxPods":%d}`, n))))
			Eventually(p.status).Should(haveRepairs(n))
			p.becomesReady()
		}
		writes := recordWrites()
		addOther("rival-4", "maxPods: 4")
		p.becomes("Stalled Contested", "rival-4", `"the-admin"`)
		Expect(writes()).NotTo(ContainElement(HavePrefix("created")))
	})

	It("is not what the policy's own changes, or a removed label, are", func() {
		for range 3 {
			p.set(modern)
			p.becomesReady()
			p.set(old)
			p.becomesReady()
		}
		patch(kubeletConfig("posture-worker"), "metadata: {labels: null}")
		Eventually(ours).Should(ConsistOf(mended))
		repaired(0)
	})
})

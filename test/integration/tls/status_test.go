package tls_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/test/mco"
)

var _ = Describe("Status", func() {
	BeforeEach(func() { addPool("worker") })

	It("is done, and holds no upgrade, when every machine has rebooted and one stays cordoned", func() {
		standIn.Cordon("worker", true)
		DeferCleanup(standIn.Cordon, "worker", false)
		addPolicy(old).becomesReady()
		Expect(standIn.Reboots("worker")).To(Equal(mco.Machines))
		Eventually(upgradeable).Should(Equal(metav1.ConditionTrue))
	})

	It("names a drop-in that changes TLS, and no other", func() {
		Expect(cluster.Client.Create(ctx, mco.DropIn("50-harmless", "worker", "90-pods.conf", "maxPods: 9"))).To(Succeed())
		p := addPolicy(modern)
		p.becomesReady()
		Expect(cluster.Client.Create(ctx, mco.DropIn("50-legacy", "worker", "10-tls.conf", "tlsMinVersion: VersionTLS10"))).To(Succeed())
		p.becomes("Stalled Shadowed", "/etc/openshift/kubelet.conf.d/10-tls.conf, from MachineConfig 50-legacy,")
		remove(named[mcfgv1.MachineConfig]("50-legacy"))
		p.becomesReady()
	})

	It("names a pool with no machines, and is not Ready if no pool has any", func() {
		standIn.Empty("worker", true)
		DeferCleanup(standIn.Empty, "worker", false)
		p := addPolicy(old)
		p.becomes("Stalled NoMachines", "Pool worker: The pool has no machines")
		addPool("gpu")
		p.becomes("Ready Synced", "Pool gpu: Every machine", "no machines: worker")
	})

	It("names a custom pool that the profile of worker does not reach", func() {
		addPoolWith("infra", map[string]string{"kind": "infra"}, "worker")
		p := addPolicy(old)
		p.becomesReady()
		Eventually(onMachines("infra")).Should(haveSettings("tlsMinVersion: VersionTLS11"))
		Eventually(p.status).Should(HaveField("UnreachedPools", BeEmpty()))

		Expect(cluster.Client.Create(ctx, mco.MachineConfig("50-by-hand", "infra", "tlsMinVersion: VersionTLS10"))).To(Succeed())
		p.becomes("Ready Synced", "does not reach these custom pools: infra")
		Expect(standIn.Restart(ctx)).To(Succeed())
		Eventually(p.status).Should(HaveField("UnreachedPools", ConsistOf(HaveField("Message", ContainSubstring("98-infra-generated-kubelet")))))

		patch(pool("infra"), "metadata: {labels: {tls: managed}}")
		p.becomes("Ready Synced", "2 pools")
		Expect(p.status().UnreachedPools).To(BeEmpty())
	})

	It("shows a profile's groups as dropped until the kubelets can take them and the admin consents", func() {
		node := mco.Node("only", "127.0.0.1:1", "worker")
		node.Status.NodeInfo.KubeletVersion = "v1.35.4"
		Expect(cluster.Client.Create(ctx, node)).To(Succeed())
		p := addPolicy("tlsSecurityProfile: {type: Custom, custom: {minTLSVersion: VersionTLS12, groups: [X25519MLKEM768, secp256r1]}}")
		p.becomesReady()
		Expect(p.status().Adjustments).To(ContainElement(HaveField("Reason", "GroupsDropped")))
		Expect(ours()).To(ConsistOf("posture-worker VersionTLS12"))

		node.Status.NodeInfo.KubeletVersion = "v1.36.0"
		Expect(cluster.Client.Status().Update(ctx, node)).To(Succeed())
		Eventually(p.status).Should(HaveField("Adjustments", ContainElement(HaveField("Message", ContainSubstring("run: kubectl")))))
		Expect(ours()).To(ConsistOf("posture-worker VersionTLS12"))

		for _, adjustment := range p.status().Adjustments {
			if _, command, found := strings.Cut(adjustment.Message, "run: kubectl "); found {
				Expect(cluster.Kubectl(ctx, strings.Fields(command)...)).Error().NotTo(HaveOccurred())
			}
		}
		Eventually(onMachines("worker")).Should(ContainSubstring("tlsCurvePreferences:\n- 4588\n- 23\n"))
		p.becomesReady()
		Expect(p.status()).To(And(HaveField("TLSCurvePreferences", []int32{4588, 23}), HaveField("Adjustments", Not(ContainElement(HaveField("Reason", "GroupsDropped"))))))
	})
})

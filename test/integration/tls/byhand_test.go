package tls_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
)

func setStatus(config *mcfgv1.KubeletConfig, conditions ...mcfgv1.KubeletConfigCondition) {
	GinkgoHelper()
	config.Status = mcfgv1.KubeletConfigStatus{ObservedGeneration: config.Generation, Conditions: conditions}
	Expect(cluster.Client.Status().Update(ctx, config)).To(Succeed())
}

var _ = Describe("With no Machine Config Operator and no MachineConfigs, the operator", func() {
	accept := func(name, suffix string) {
		GinkgoHelper()
		patch(kubeletConfig(name), fmt.Sprintf("metadata: {annotations: {%s: %q}}", mco.SuffixAnnotation, suffix))
		setStatus(get[mcfgv1.KubeletConfig](name), mcfgv1.KubeletConfigCondition{Type: "Success", Status: "True"})
	}
	roll := func(rendered string, updated int32) {
		GinkgoHelper()
		patch(pool("worker"), "spec: {configuration: {name: "+rendered+", source: [{name: 99-worker-generated-kubelet}]}}")
		worker := get[mcfgv1.MachineConfigPool]("worker")
		worker.Status.ObservedGeneration, worker.Status.MachineCount, worker.Status.UpdatedMachineCount = worker.Generation, 3, updated
		worker.Status.Conditions = []mcfgv1.MachineConfigPoolCondition{{Type: mcfgv1.MachineConfigPoolUpdated, Status: "False"}}
		if updated == 3 {
			worker.Status.Configuration, worker.Status.Conditions[0].Status = worker.Spec.Configuration, "True"
		}
		Expect(cluster.Client.Status().Update(ctx, worker)).To(Succeed())
	}

	BeforeEach(func() {
		stopStandIn()
		DeferCleanup(startStandIn)
		Expect(cluster.Client.Create(ctx, mco.Pool("worker", map[string]string{mco.PoolLabel + "worker": "", "tls": "managed"}))).To(Succeed())
	})

	It("keeps one pending KubeletConfig, leaves the upgrade free, and merges only what is accepted", func() {
		writes := recordWrites()
		p := addPolicy(old)
		p.becomes("Reconciling Pending", "to accept")
		addOther("tuning", "maxPods: 500")
		p.set(modern)
		p.becomes("Reconciling Pending", "to accept")
		Eventually(upgradeable).Should(Equal(metav1.ConditionTrue))

		accept("tuning", "")
		Eventually(writes).Should(Equal([]string{
			"created posture-worker VersionTLS11", "changed posture-worker Intermediate", `changed posture-worker Intermediate {"maxPods":500}`,
		}))
	})

	It("follows a rollout by the pool's sources, and does not take the old configuration for the new", func() {
		Expect(cluster.RemoveCRD(ctx, controlplane.MachineConfigs)).To(Succeed())
		defer func() { Expect(cluster.InstallCRDs(controlplane.MachineConfigs)).To(Succeed()) }()
		restartOperator()
		p := addPolicy(old)
		p.becomes("Reconciling Pending", "to accept")
		accept("posture-worker", "")
		p.becomes("Reconciling Pending", "to render")
		roll("rendered-worker-1", 1)
		p.becomes("Reconciling RollingOut", "1 of 3")
		Eventually(upgradeable).Should(Equal(metav1.ConditionFalse))
		roll("rendered-worker-1", 3)
		p.becomes("Ready Synced", "by the pool's list of sources")

		p.set(modern)
		p.becomes("Reconciling Pending", "to accept")
		accept("posture-worker", "")
		p.becomes("Reconciling Pending", "to render")
		roll("rendered-worker-2", 3)
		p.becomesReady()
	})

	It("fails with the message of the last condition", func() {
		p := addPolicy(old)
		p.becomes("Reconciling Pending")
		setStatus(get[mcfgv1.KubeletConfig]("posture-worker"),
			mcfgv1.KubeletConfigCondition{Type: mcfgv1.KubeletConfigAccepted, Status: "True"},
			mcfgv1.KubeletConfigCondition{Type: mcfgv1.KubeletConfigAccepted, Status: "False", Message: "no template"})
		p.becomes("Stalled Failed", "no template")
	})
})

package tls_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/suite"
)

var metricsToken string

func metrics() (string, error) {
	if metricsToken == "" {
		Expect(cluster.Apply(ctx, `---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: scraper, namespace: default}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: scraper},
  roleRef: {kind: ClusterRole, name: "system:monitoring"}, subjects: [{kind: ServiceAccount, name: scraper, namespace: default}]}`)).To(Succeed())
		token, err := cluster.Kubectl(ctx, "create", "token", "scraper", "-n", "default")
		Expect(err).NotTo(HaveOccurred())
		metricsToken = strings.TrimSpace(token)
	}
	_, text, err := suite.Scrape(metricsAddress, metricsToken)
	return text, err
}

var _ = Describe("A rollout", func() {
	BeforeEach(func() { addPool("worker") })

	It("is followed stage by stage, and holds the upgrade only while machines reboot", func() {
		for _, stage := range []mco.Stage{mco.Accept, mco.Render, mco.Reboot} {
			standIn.Hold(stage)
		}
		p := addPolicy(old)
		p.becomes("Reconciling Pending", "to accept")
		standIn.Release(mco.Accept)
		p.becomes("Reconciling Pending", "to render")
		Eventually(upgradeable).Should(Equal(metav1.ConditionTrue))

		standIn.Release(mco.Render)
		p.becomes("Reconciling RollingOut", "0 of 3 machines")
		Eventually(upgradeable).Should(Equal(metav1.ConditionFalse))
		Eventually(metrics).Should(And(ContainSubstring(`posture_tls_pools{state="RollingOut"} 1`),
			ContainSubstring(`posture_tls_pools{state="Done"} 0`), MatchRegexp(`posture_tls_kubeletconfig_writes_total{action="Created"} [1-9]`)))

		for _, halt := range []struct {
			outcome, message string
			do, undo         func()
		}{
			{"Stalled Paused", "0 of 3", func() { patch(pool("worker"), "spec: {paused: true}") }, func() { patch(pool("worker"), "spec: {paused: false}") }},
			{"Stalled Degraded", "cannot drain", func() { standIn.Degrade("worker", "cannot drain") }, func() { standIn.Degrade("worker", "") }},
			{"Stalled UnknownCipher", "typo", func() { p.set(custom("VersionTLS12", "typo")) }, func() { p.set("tlsSecurityProfile: {type: Old, custom: null}") }},
		} {
			By(halt.outcome)
			halt.do()
			p.becomes(halt.outcome, halt.message)
			Eventually(upgradeable).Should(Equal(metav1.ConditionTrue))
			halt.undo()
			Eventually(upgradeable).Should(Equal(metav1.ConditionFalse))
		}

		standIn.Release(mco.Reboot)
		p.becomesReady()
		Eventually(upgradeable).Should(Equal(metav1.ConditionTrue))
		Expect(standIn.Reboots("worker")).To(Equal(mco.Machines))
	})

	It("is not done while the pool, updated as it is, still has the content from before an edit", func() {
		addAcceptedOther("tuning", "maxPods: 500")
		p := addPolicy(old)
		p.becomesReady()
		standIn.Hold(mco.Render)
		patch(kubeletConfig("tuning"), "spec: {kubeletConfig: {maxPods: 600}}")
		p.becomes("Reconciling Pending", "to render")
		standIn.Release(mco.Render)
		p.becomesReady()
		Expect(onMachines("worker")()).To(haveSettings("maxPods: 600"))
	})

	It("is shadowed by a MachineConfig that writes kubelet.conf later", func() {
		p := addPolicy(old)
		p.becomesReady()
		Expect(cluster.Client.Create(ctx, mco.MachineConfig("50-earlier", "worker", "maxPods: 1"))).To(Succeed())
		Expect(cluster.Client.Create(ctx, mco.MachineConfig("99-z-by-hand", "worker", "maxPods: 2"))).To(Succeed())
		p.becomes("Stalled Shadowed", "MachineConfig 99-z-by-hand")
		remove(named[mcfgv1.MachineConfig]("99-z-by-hand"))
		p.becomesReady()
	})

	It("stops holding the upgrade when its policy is deleted", func() {
		standIn.Hold(mco.Reboot)
		p := addPolicy(old)
		Eventually(upgradeable).Should(Equal(metav1.ConditionFalse))
		remove(p.object())
		Eventually(upgradeable).Should(Equal(metav1.ConditionTrue))
	})
})

package tls_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
)

const tuned = `posture-worker VersionTLS11 {"maxPods":500}`

// removeSlowly deletes a CRD while one of its objects lingers, so that the operator sees the others go first.
func removeSlowly(crd controlplane.CRD, lingering client.Object, meanwhile func()) {
	GinkgoHelper()
	patch(lingering, "metadata: {finalizers: [example.com/linger]}")
	remove(named[apiextensionsv1.CustomResourceDefinition](crd.Name))
	meanwhile()
	patch(lingering, "metadata: {finalizers: null}")
	Eventually(func() error {
		return cluster.Client.Get(ctx, client.ObjectKey{Name: crd.Name}, &apiextensionsv1.CustomResourceDefinition{})
	}).Should(MatchError(ContainSubstring("not found")))
}

// withdraw takes a verb on a resource from the operator, until restore is called or the spec ends.
func withdraw(verb, resource string) (restore func()) {
	GinkgoHelper()
	role := get[rbacv1.ClusterRole]("posture-operator")
	shipped := role.DeepCopy().Rules
	for i, rule := range role.Rules {
		if slices.Contains(rule.Resources, resource) {
			role.Rules[i].Verbs = slices.DeleteFunc(rule.Verbs, func(v string) bool { return v == verb })
		}
	}
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return len(rule.Verbs) == 0 })
	Expect(role.Rules).NotTo(Equal(shipped))
	Expect(cluster.Client.Update(ctx, role)).To(Succeed())
	restore = func() {
		role.Rules = shipped
		Expect(cluster.Client.Update(ctx, role)).To(Succeed())
	}
	DeferCleanup(restore)
	return restore
}

var _ = Describe("Faults", func() {
	BeforeEach(func() { addPool("worker") })

	It("leave one successor, counted once, wherever in a succession the operator is killed", func() {
		random := rand.New(rand.NewPCG(4, 8))
		p := addPolicy(old)
		p.becomesReady()
		writes := recordWrites()
		var wanted []string
		names := []string{"posture-worker", "posture-worker.2"}
		tuning := ""
		for round := 1; round <= 3; round++ {
			addOther(fmt.Sprint("tuning-", round), "worker", fmt.Sprint("maxPods: ", round))
			// A succession takes some tens of milliseconds, from the other object's creation or from a start.
			for range 2 {
				time.Sleep(time.Duration(random.IntN(120)) * time.Millisecond)
				restartOperator()
			}
			retired := "deleted " + names[(round-1)%2] + " VersionTLS11" + tuning
			tuning = fmt.Sprintf(` {"maxPods":%d}`, round)
			wanted = append(wanted, "created "+names[round%2]+" VersionTLS11"+tuning, retired)
			Eventually(writes).Should(Equal(wanted))
			Eventually(p.status).Should(HaveField("Records", ConsistOf(And(HaveField("Repairs", HaveLen(round)), HaveField("Repairing", false)))))
			Eventually(onMachines("worker")).Should(haveSettings(fmt.Sprint("maxPods: ", round), "tlsMinVersion: VersionTLS11"))
		}
		p.becomesReady()
		Expect(writes()).To(Equal(wanted))
	})

	It("count a succession once when the operator dies between counting and creating", func() {
		p := addPolicy(old)
		p.becomesReady()
		restore := withdraw("create", "kubeletconfigs")
		addOther("tuning", "worker", "maxPods: 500")
		p.becomes("Stalled PermissionDenied", "creating KubeletConfig posture-worker.2")
		operator.Kill()
		restore()
		startOperator()
		p.becomesReady()
		Expect(p.status().Records).To(ConsistOf(HaveField("Repairs", HaveLen(1))))
	})

	DescribeTable("show a withdrawn permission, and write nothing wrong",
		func(verb, resource string, writesMeanwhile int) {
			addAcceptedOther("tuning", "worker", "maxPods: 500")
			p := addPolicy(old)
			p.becomesReady()
			writes := recordWrites()
			restore := withdraw(verb, resource)
			Eventually(func() (string, error) {
				return cluster.Kubectl(ctx, "auth", "can-i", "--list", "--as", controlplane.OperatorUser)
			}).ShouldNot(MatchRegexp(`(?m)^%s\..*\b%s\b[a-z ]*\]$`, resource, verb))

			p.set(modern)
			p.becomes("Stalled PermissionDenied", resource)
			Eventually(writes).Should(HaveLen(writesMeanwhile))
			restore()
			p.becomesReady()
			Expect(writes()).To(Equal([]string{`changed posture-worker Intermediate {"maxPods":500}`}))
		},
		Entry("to list pools", "list", "machineconfigpools", 0),
		Entry("to list KubeletConfigs", "list", "kubeletconfigs", 0),
		Entry("to update them", "update", "kubeletconfigs", 0),
		Entry("to get MachineConfigs, which hides only the progress", "get", "machineconfigs", 1),
	)

	It("keep every KubeletConfig while the pools' CRD goes and its pools come back one by one", func() {
		addPool("gpu")
		addAcceptedOther("tuning", "worker", "maxPods: 500")
		p := addPolicy(old)
		p.becomesReady()
		writes := recordWrites()
		removeSlowly(controlplane.MachineConfigPools, pool("gpu"), func() { p.becomes("Stalled APIMissing", "machineconfigpools") })

		Expect(cluster.InstallCRDs(controlplane.MachineConfigPools)).To(Succeed())
		p.becomes("Stalled NoPools")
		addPool("gpu")
		p.becomesReady()
		addPool("worker")
		p.becomes("Ready Synced", "2 pools")
		Expect(writes()).To(BeEmpty())
		Expect(ours()).To(ContainElement(tuned))
	})

	It("do not follow a KubeletConfig that vanishes with its CRD", func() {
		addAcceptedOther("tuning", "worker", "maxPods: 500")
		p := addPolicy(old)
		p.becomesReady()
		writes := recordWrites()
		standIn.Hold(mco.Accept)
		patch(kubeletConfig("tuning"), "metadata: {finalizers: null}")
		removeSlowly(controlplane.KubeletConfigs, kubeletConfig("posture-worker"), func() {
			Eventually(p.outcome).Should(Or(HavePrefix("Stalled APIMissing"), ContainSubstring("finish deleting")))
		})
		p.becomes("Stalled APIMissing", "kubeletconfigs")
		Expect(writes()).To(HaveEach("deleted " + tuned))

		Expect(cluster.InstallCRDs(controlplane.KubeletConfigs)).To(Succeed())
		standIn.Release(mco.Accept)
		p.becomesReady()
		Expect(ours()).To(ConsistOf("posture-worker VersionTLS11"))
	})

	It("keep an inherited profile while the APIServer's CRD is away, and do not stop a policy that states one", func() {
		addAPIServer(modern)
		inherits := addPolicy("")
		inherits.becomesReady()
		writes := recordWrites()
		Expect(cluster.RemoveCRD(ctx, controlplane.APIServers)).To(Succeed())
		inherits.becomes("Stalled APIMissing", "apiservers")

		addPoolWith("gpu", map[string]string{"kind": "gpu"})
		Expect(create(`{apiVersion: posture-operator.io/v1alpha1, kind: TLSProfilePolicy, metadata: {name: states},
			spec: {machineConfigPoolSelector: {matchLabels: {kind: gpu}}, ` + old + `}}`)).To(Succeed())
		policy("states").becomesReady()

		Expect(cluster.InstallCRDs(controlplane.APIServers)).To(Succeed())
		inherits.becomes("Stalled NoAPIServer")
		addAPIServer(modern)
		inherits.becomesReady()
		Expect(writes()).To(Equal([]string{"created posture-gpu VersionTLS11"}))
		remove(named[configv1.APIServer]("cluster"))
	})

	It("leave one pending KubeletConfig, and the upgrade free, when nothing ever accepts it", func() {
		standIn.Hold(mco.Accept)
		writes := recordWrites()
		p := addPolicy(old)
		p.becomes("Reconciling Pending")
		p.set(modern)
		p.becomes("Reconciling Pending")
		addOther("tuning", "worker", "maxPods: 500")
		Consistently(writes).ShouldNot(ContainElement(ContainSubstring("maxPods")))
		Expect(writes()).To(Equal([]string{"created posture-worker VersionTLS11", "changed posture-worker Intermediate"}))
		Expect(upgradeable()).To(Equal(metav1.ConditionTrue))
		Expect(get[mcfgv1.KubeletConfig]("posture-worker").Status.Conditions).To(BeEmpty())
	})
})

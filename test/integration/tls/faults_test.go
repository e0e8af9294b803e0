package tls_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/suite"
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

// mayDo asks the API server about the operator's account.
func mayDo(request authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{User: controlplane.OperatorUser, ResourceAttributes: &request},
	}
	err := cluster.Client.Create(ctx, review)
	return review.Status.Allowed, err
}

// withdraw takes a verb on a resource from the operator, until restore is called or the spec ends.
func withdraw(verb, resource string) (restore func()) {
	GinkgoHelper()
	role := get[rbacv1.ClusterRole]("posture-operator")
	shipped := role.DeepCopy().Rules
	request := authorizationv1.ResourceAttributes{Verb: verb}
	request.Resource, request.Subresource, _ = strings.Cut(resource, "/")
	for i, rule := range role.Rules {
		if slices.Contains(rule.Resources, resource) {
			request.Group = rule.APIGroups[0]
			role.Rules[i].Verbs = slices.DeleteFunc(rule.Verbs, func(v string) bool { return v == verb })
		}
	}
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return len(rule.Verbs) == 0 })
	Eventually(mayDo).WithArguments(request).Should(BeTrue())
	Expect(cluster.Client.Update(ctx, role)).To(Succeed())
	Eventually(mayDo).WithArguments(request).Should(BeFalse())
	restore = func() {
		role.Rules = shipped
		Expect(cluster.Client.Update(ctx, role)).To(Succeed())
	}
	DeferCleanup(restore)
	return restore
}

// expectPodSecurityToGoOn shows that a fault of this kind stops no other.
func expectPodSecurityToGoOn() {
	GinkgoHelper()
	Expect(create(`{apiVersion: posture-operator.io/v1alpha1, kind: PodSecurityPolicySync, metadata: {name: bystander},
		spec: {namespaceSelector: {}, source: Workloads, loosest: baseline, dryRun: true}}`)).To(Succeed())
	bystander := named[v1alpha1.PodSecurityPolicySync]("bystander")
	Eventually(suite.Outcome).WithArguments(ctx, cluster.Client, bystander).Should(HaveField("Condition", v1alpha1.ConditionReady))
	remove(bystander)
}

var _ = Describe("Faults", func() {
	BeforeEach(func() { addPool("worker") })

	DescribeTable("show a withdrawn permission, and write nothing wrong",
		func(verb, resource string, writesMeanwhile int) {
			addAcceptedOther("tuning", "maxPods: 500")
			p := addPolicy(old)
			p.becomesReady()
			writes := recordWrites()
			restore := withdraw(verb, resource)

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
		addAcceptedOther("tuning", "maxPods: 500")
		addPool("gpu", "worker")
		p := addPolicy(old)
		p.becomesReady()
		Expect(ours()).To(HaveEach(HaveSuffix(`{"maxPods":500}`)))
		writes := recordWrites()
		removeSlowly(controlplane.MachineConfigPools, pool("gpu"), func() {
			Eventually(p.status).Should(HaveField("Pools", Not(ContainElement(HaveField("Name", "worker")))))
		})
		p.becomes("Stalled APIMissing", "machineconfigpools")
		expectPodSecurityToGoOn()

		Expect(cluster.InstallCRDs(controlplane.MachineConfigPools)).To(Succeed())
		p.becomes("Stalled NoPools")
		addPool("gpu", "worker")
		p.becomesReady()
		addPool("worker")
		p.becomes("Ready Synced", "2 pools")
		Expect(writes()).To(BeEmpty())
		Expect(ours()).To(ContainElement(tuned))
	})

	It("do not follow a KubeletConfig that vanishes with its CRD", func() {
		addAcceptedOther("tuning", "maxPods: 500")
		p := addPolicy(old)
		p.becomesReady()
		writes := recordWrites()
		standIn.Hold(mco.Accept)
		patch(kubeletConfig("tuning"), "metadata: {finalizers: null}")
		// Whether the garbage collector gets to it before the CRD is gone would be a matter of luck.
		patch(named[mcfgv1.MachineConfig]("99-worker-generated-kubelet-1"), "metadata: {ownerReferences: null}")
		remove(named[mcfgv1.MachineConfig]("99-worker-generated-kubelet"))
		removeSlowly(controlplane.KubeletConfigs, kubeletConfig("posture-worker"), func() {
			Eventually(p.outcome).Should(Or(HavePrefix("Stalled APIMissing"), ContainSubstring("finish deleting")))
		})
		p.becomes("Stalled APIMissing", "kubeletconfigs")
		Expect(writes()).To(HaveEach("deleted " + tuned))

		Expect(cluster.InstallCRDs(controlplane.KubeletConfigs)).To(Succeed())
		standIn.Release(mco.Accept)
		By("naming the MachineConfig that our last object has left behind")
		p.becomes("Stalled Shadowed", "MachineConfig 99-worker-generated-kubelet-1")
		remove(named[mcfgv1.MachineConfig]("99-worker-generated-kubelet-1"))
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

	It("show the API server's rejection of a KubeletConfig on its pool alone", func() {
		long := strings.Repeat("p", 64)
		Expect(cluster.Client.Create(ctx, &mcfgv1.MachineConfigPool{
			ObjectMeta: metav1.ObjectMeta{Name: long, Labels: map[string]string{"tls": "managed", "kind": "long"}},
		})).To(Succeed())
		p := addPolicy(old)
		p.becomes("Stalled Failed", "Pool "+long, "no more than 63")
		Eventually(p.status).Should(HaveField("PoolCounts.Done", int32(1)))
	})
})

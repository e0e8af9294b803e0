package tls_test

import (
	"encoding/json"
	"errors"
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/tlsprofile"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/suite"
)

const policyCRD = "tlsprofilepolicies.posture-operator.io"

// report runs the command, and returns its answer and exit code.
func report(args ...string) (string, int) {
	GinkgoHelper()
	binary, err := controlplane.Binary()
	Expect(err).NotTo(HaveOccurred())
	command := exec.CommandContext(ctx, binary, append([]string{"report", "--kubeconfig", cluster.Kubeconfig}, args...)...)
	command.Stderr = GinkgoWriter
	out, err := command.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		Expect(err).NotTo(HaveOccurred())
	}
	return string(out), command.ProcessState.ExitCode()
}

func leftBehind() ([]tlsprofile.LeftBehind, error) {
	var answer struct {
		LeftBehind []tlsprofile.LeftBehind `json:"leftBehind"`
	}
	out, _ := report("-o", "json")
	err := json.Unmarshal([]byte(out), &answer)
	return answer.LeftBehind, err
}

func awaitGone(object client.Object) {
	GinkgoHelper()
	Eventually(func() error { return cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), object) }).
		Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
}

func (p policy) asOwner() []metav1.OwnerReference {
	GinkgoHelper()
	kind := v1alpha1.GroupVersion.WithKind("TLSProfilePolicy")
	owner := metav1.NewControllerRef(get[v1alpha1.TLSProfilePolicy](string(p)), kind)
	owner.BlockOwnerDeletion = nil
	return []metav1.OwnerReference{*owner}
}

// addCanary makes an object that the garbage collector deletes with a policy. Once that is gone, the collector has had
// its chance at our KubeletConfig.
func addCanary(p policy) client.Object {
	GinkgoHelper()
	canary := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: string(p), OwnerReferences: p.asOwner()},
	}
	Expect(cluster.Client.Create(ctx, canary)).To(Succeed())
	return canary
}

// removePolicyCRD deletes the CRD, as an OLM v1 uninstall does, until restore is called.
func removePolicyCRD() (restore func()) {
	GinkgoHelper()
	crd := get[apiextensionsv1.CustomResourceDefinition](policyCRD)
	remove(crd)
	awaitGone(crd.DeepCopy())
	return func() {
		GinkgoHelper()
		crd.ObjectMeta = metav1.ObjectMeta{Name: policyCRD}
		Expect(cluster.Client.Create(ctx, crd)).To(Succeed())
		Eventually(func() error { return cluster.Client.List(ctx, &v1alpha1.TLSProfilePolicyList{}) }).Should(Succeed())
		restartOperator() // It would find the CRD by itself, but only after a while.
	}
}

var _ = Describe("Losing a policy", func() {
	const content = `posture-worker VersionTLS11 {"eventRecordQPS":5,"maxPods":500}`
	var (
		p       policy
		writes  func() []string
		reboots int
	)
	expectNothingHappened := func() {
		GinkgoHelper()
		Expect(writes()).To(BeEmpty())
		Expect(ours()).To(ConsistOf(content))
		Expect(get[mcfgv1.KubeletConfig]("posture-worker").DeletionTimestamp).To(BeNil())
		Expect(standIn.Reboots("worker")).To(Equal(reboots))
	}
	haveStaleSettings := func(count int) OmegaMatcher {
		return ContainSubstring(`posture_tls_left_behind{kubeletconfig="posture-worker",pool="worker"} %d`, count)
	}
	deleteIn := func(way metav1.DeletionPropagation) func() {
		return func() {
			canary := addCanary(p)
			remove(p.object(), client.PropagationPolicy(way))
			awaitGone(p.object())
			if way != metav1.DeletePropagationOrphan {
				awaitGone(canary)
			}
		}
	}

	BeforeEach(func() {
		addPool("worker")
		addAcceptedOther("tuning", "maxPods: 500")
		p = addPolicy(old)
		p.becomesReady()
		addFix("eventRecordQPS: 5")
		Eventually(onMachines("worker")).Should(haveSettings("eventRecordQPS: 5"))
		p.becomesReady()
		writes, reboots = recordWrites(), standIn.Reboots("worker")
	})

	DescribeTable("reboots nothing, and a later policy adopts the KubeletConfig in place",
		func(lose func()) {
			lose()
			expectNothingHappened()
			Eventually(metrics).Should(haveStaleSettings(0))

			later := addPolicy(old)
			later.takesOver()
			Expect(actingPolicies()).To(ConsistOf(string(later)))
			Eventually(metrics).ShouldNot(ContainSubstring("posture_tls_left_behind{"))
			expectNothingHappened()
		},
		Entry("to a plain delete", deleteIn(metav1.DeletePropagationBackground)),
		Entry("to a foreground delete, as Argo CD prunes", deleteIn(metav1.DeletePropagationForeground)),
		Entry("to an orphaning delete", deleteIn(metav1.DeletePropagationOrphan)),
		Entry("while the operator is down", func() {
			operator.Kill()
			defer startOperator()
			deleteIn(metav1.DeletePropagationBackground)()
		}),
		Entry("to a typing error in its selector", func() {
			p.set("machineConfigPoolSelector: {matchLabels: {tls: mangaed}}")
			p.becomes("Stalled NoPools", "keep their KubeletConfigs: worker.")
		}),
	)

	It("reboots nothing when both are restored from a backup, with new UIDs and no status", func() {
		object := get[mcfgv1.KubeletConfig]("posture-worker")
		remove(p.object())
		remove(object)
		awaitGone(object.DeepCopy())
		object.ObjectMeta = metav1.ObjectMeta{Name: object.Name, Labels: object.Labels, Annotations: object.Annotations}
		Expect(cluster.Client.Create(ctx, object, client.FieldOwner("velero"))).To(Succeed())
		writes = recordWrites()

		Expect(create(policyManifest(string(p), old))).To(Succeed())
		p.takesOver()
		Expect(p.status().Pools).To(ConsistOf(HaveField("KeptSettings", "eventRecordQPS")))
		Expect(writes()).To(BeEmpty())
	})

	DescribeTable("is made safe for an object that an earlier release gave an owner",
		func(prepare func()) {
			prepare()
			operator.Kill()
			object := get[mcfgv1.KubeletConfig]("posture-worker")
			object.OwnerReferences = p.asOwner()
			delete(object.Labels, "posture-operator.io/policy-uid")
			Expect(cluster.Client.Update(ctx, object)).To(Succeed())

			startOperator()
			Eventually(func() any { return get[mcfgv1.KubeletConfig]("posture-worker").OwnerReferences }).Should(BeEmpty())
			Expect(get[mcfgv1.KubeletConfig]("posture-worker").Generation).To(Equal(object.Generation))
			Expect(actingPolicies()).To(ConsistOf(string(p)))
			canary := addCanary(p)
			patch(p.object(), "metadata: {finalizers: null}")
			Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, p.object()))).To(Succeed())
			awaitGone(canary)
			expectNothingHappened()
		},
		Entry("if the policy is paused", func() { p.set("paused: true") }),
		Entry("if it is a dry run", func() { p.set("dryRun: true, " + modern) }),
		Entry("if it is stalled", func() { p.set(custom("VersionTLS12", "typo")) }),
		Entry("if it is being deleted", func() {
			patch(p.object(), "metadata: {finalizers: [example.com/linger]}")
			remove(p.object())
		}),
	)

	It("to the deletion of its CRD reboots nothing, and hides no later edit", func() {
		defer removePolicyCRD()()
		Eventually(metrics).Should(haveStaleSettings(0))
		Expect(leftBehind()).To(ConsistOf(And(HaveField("State", tlsprofile.LeftHarmless), HaveField("Outranks", "tuning"))))

		patch(kubeletConfig("tuning"), "spec: {kubeletConfig: {maxPods: 600}}")
		const says = "KubeletConfig posture-worker outranks KubeletConfig tuning, and differs from it in maxPods."
		Eventually(metrics).Should(haveStaleSettings(1))
		Eventually(suite.Events).WithArguments(ctx, cluster.Client, "tuning").
			Should(ContainElement(HavePrefix("Warning LeftBehind: " + says)))
		Expect(leftBehind()).To(ConsistOf(And(
			HaveField("Name", "posture-worker"), HaveField("Pool", "worker"),
			HaveField("State", tlsprofile.LeftStale), HaveField("StaleSettings", ConsistOf("maxPods")),
		)))
		for _, format := range []string{"table", "csv", "html"} {
			out, code := report("--fail-on", "tls", "-o", format)
			Expect(strings.Join(strings.Fields(out), " ")).To(ContainSubstring(says), format)
			Expect(code).To(Equal(3), format)
		}
		expectNothingHappened()
	})

	It("while it is paused does not let through the change that it held back", func() {
		p.set("paused: true")
		patch(kubeletConfig("tuning"), "spec: {kubeletConfig: {maxPods: 600}}")
		p.becomes("Stalled Paused")
		remove(p.object())
		Eventually(metrics).Should(haveStaleSettings(1))
		expectNothingHappened()

		By("catching up under a later policy")
		addPolicy(old).takesOver()
		Eventually(onMachines("worker")).Should(haveSettings("maxPods: 600", "eventRecordQPS: 5"))
	})
})

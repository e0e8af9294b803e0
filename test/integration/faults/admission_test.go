package faults_test

import (
	"encoding/json"
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
	"github.com/posture-operator/posture/test/suite"
)

// admissionFile is the API server's own configuration of Pod Security.
var admissionFile string

func configureAdmission(defaultLevel string) {
	GinkgoHelper()
	Expect(os.WriteFile(admissionFile, fmt.Appendf(nil, `
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
- name: PodSecurity
  configuration:
    apiVersion: pod-security.admission.config.k8s.io/v1
    kind: PodSecurityConfiguration
    defaults: {enforce: %s}
    exemptions: {namespaces: [kube-system, exempt], runtimeClasses: [sandboxed]}`, defaultLevel), 0o600)).To(Succeed())
}

func restartAPIServer() {
	GinkgoHelper()
	Expect(cluster.Env.ControlPlane.APIServer.Stop()).To(Succeed())
	Expect(cluster.Env.ControlPlane.APIServer.Start()).To(Succeed())
}

func create(objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Eventually(cluster.Client.Create).WithArguments(ctx, object).Should(Succeed())
	}
}

// tenant makes a namespace that the policy of a name selects.
func tenant(name, policy string) string {
	GinkgoHelper()
	create(scenery.Namespace(name, map[string]string{"scene": policy}), scenery.Account(name, "default"))
	return name
}

func newPolicy(name, selects, spec string) *v1alpha1.PodSecurityPolicySync {
	GinkgoHelper()
	policy := &v1alpha1.PodSecurityPolicySync{ObjectMeta: metav1.ObjectMeta{Name: name}}
	Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &policy.Spec)).To(Succeed())
	policy.Spec.NamespaceSelector.MatchLabels = map[string]string{"scene": selects}
	create(policy)
	DeferCleanup(func() error { return client.IgnoreNotFound(cluster.Client.Delete(ctx, policy)) })
	return policy
}

func labelsOf(name string) (string, error) {
	var namespace corev1.Namespace
	err := cluster.Client.Get(ctx, client.ObjectKey{Name: name}, &namespace)
	return scenery.Labels(&namespace), err
}

func statusOf(policy *v1alpha1.PodSecurityPolicySync) (string, error) {
	var stored v1alpha1.PodSecurityPolicySync
	if err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(policy), &stored); err != nil {
		return "", err
	}
	text, err := json.Marshal(stored.Status)
	return string(text), err
}

func template(pod *corev1.Pod) *corev1.PodTemplate {
	return &corev1.PodTemplate{ObjectMeta: pod.ObjectMeta, Template: corev1.PodTemplateSpec{Spec: pod.Spec}}
}

var _ = Describe("The API server's own configuration", func() {
	It("holds no label for what it exempts", func() {
		exempt, sandbox, other := tenant("exempt", "exempt"), tenant("sandbox", "exempt"), tenant("other-class", "exempt")
		create(pods.Privileged(exempt, "agent"))
		for namespace, class := range map[string]string{sandbox: "sandboxed", other: "ordinary"} {
			pod := pods.Privileged(namespace, "agent")
			pod.Spec.RuntimeClassName = &class
			create(&nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: class}, Handler: "runc"}, pod)
		}
		startOperator()
		policy := newPolicy("exempt", "exempt", "modes: [enforce]")
		Eventually(labelsOf).WithArguments(exempt).Should(Equal("enforce=restricted:pinned"))
		Eventually(labelsOf).WithArguments(sandbox).Should(Equal("enforce=restricted:pinned"))
		Eventually(statusOf).WithArguments(policy).Should(And(ContainSubstring("other-class/agent would fail"), Not(ContainSubstring("atRisk"))))
		Expect(labelsOf(other)).To(BeEmpty())
	})

	It("has its default kept against workloads and steps, and loosened by a grant only with a warning", func() {
		configureAdmission("restricted")
		restartAPIServer()
		DeferCleanup(func() {
			configureAdmission("privileged")
			restartAPIServer()
		})
		stored, stepping, granted := tenant("stored", "stored"), tenant("stepping", "stepping"), tenant("granted", "granted")
		create(template(pods.Baseline(stored, "web")), template(pods.Baseline(stepping, "web")), scenery.Grant(granted, "default", "anyuid"))
		startOperator()
		byWorkloads := newPolicy("stored", "stored", "source: Workloads, loosest: baseline, modes: [enforce], settleTime: 1s")
		bySteps := newPolicy("stepping", "stepping", "source: Workloads, loosest: restricted, modes: [enforce], settleTime: 1s, tighten: Stepwise")
		newPolicy("granted", "granted", "modes: [enforce]")

		Eventually(suite.Events).WithArguments(ctx, cluster.Client, granted).Should(ContainElement(
			And(HavePrefix("Warning DefaultLoosened"), HaveSuffix("looser than the API server's default, which is restricted."))))
		Expect(labelsOf(granted)).To(Equal("enforce=baseline:pinned"))
		Eventually(statusOf).WithArguments(byWorkloads).Should(ContainSubstring("no workload may loosen the API server's default of restricted"))
		Eventually(statusOf).WithArguments(bySteps).Should(ContainSubstring("enforce stays unset"))
		Consistently(network.Count).WithArguments("^PATCH /api/v1/namespaces/(stored|stepping)$").Should(BeZero())
	})
})

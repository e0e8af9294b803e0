package guard_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	psa "k8s.io/pod-security-admission/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/podsecurity/guard"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
	"github.com/posture-operator/posture/test/suite"
)

// admissionConfiguration returns the path of one that exempts a namespace, a runtime class and a user.
func admissionConfiguration() string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "admission.yaml")
	Expect(os.WriteFile(path, []byte(`apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
- name: PodSecurity
  configuration:
    apiVersion: pod-security.admission.config.k8s.io/v1
    kind: PodSecurityConfiguration
    exemptions: {namespaces: [exempt], runtimeClasses: [sandbox], usernames: [installer]}
`), 0o600)).To(Succeed())
	return path
}

const excepted = `
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata: {name: excepted}
spec:
  namespaceSelector: {matchLabels: {excepted: "true"}}
  source: Workloads
  loosest: baseline
  modes: [enforce, warn]
  settleTime: 1s
  emptyNamespaces: restricted
  exemptUsers: [installer]
  workloadExceptions:
  - {namespace: monitoring, serviceAccount: default, checks: [hostNamespaces], reason: test}
  - {namespace: exempt, serviceAccount: default, checks: [hostNamespaces], reason: test}
`

var _ = It("The operator's guard honours the API server's exemptions, and holds once the operator has stopped", func() {
	labelsOf := func(name string) (map[string]string, error) {
		var namespace corev1.Namespace
		err := cluster.Client.Get(ctx, client.ObjectKey{Name: name}, &namespace)
		return namespace.Labels, err
	}
	for _, name := range []string{"monitoring", "exempt"} {
		create(scenery.Namespace(name, map[string]string{"excepted": "true"}))
		create(scenery.Account(name, "default"))
	}
	createClass("plain")
	Expect(cluster.Apply(ctx, excepted)).To(Succeed())
	operator := suite.StartOperator(cluster, controlplane.OperatorOptions{})
	Eventually(labelsOf).WithArguments("monitoring").Should(HaveKeyWithValue(psa.EnforceLevelLabel, "privileged"))
	Eventually(labelsOf).WithArguments("exempt").
		Should(And(HaveKeyWithValue(psa.EnforceLevelLabel, "restricted"), Not(HaveKey(guard.Label))))

	pod := pods.Privileged("monitoring", "p")
	pod.Spec.RuntimeClassName = new("sandbox")
	createClass("sandbox")
	Eventually(try).WithArguments(pod).Should(Succeed())

	operator.Kill()
	pod.Spec.RuntimeClassName = new("plain")
	Expect(failedChecks(try(pod))).To(ContainElement("privileged"))
	installer, err := cluster.AddUser("installer", "system:masters")
	Expect(err).NotTo(HaveOccurred())
	Expect(installer.Client.Create(ctx, pod, client.DryRunAll)).To(Succeed())
	exporter := pods.Restricted("monitoring", "exporter")
	exporter.Spec.HostPID = true
	Expect(try(exporter)).To(Succeed())
	// With no owner, the removal of posture's CRDs leaves them.
	for _, name := range []string{guard.Name, guard.Name + "-labels"} {
		Eventually(cluster.Kubectl).WithArguments(ctx, "get", "validatingadmissionpolicy/"+name,
			"validatingadmissionpolicybinding/"+name, "-o", "jsonpath={..ownerReferences}").Should(BeEmpty())
	}
})

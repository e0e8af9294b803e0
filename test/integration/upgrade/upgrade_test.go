// Package upgrade_test starts a newer API server on the etcd of an older one. Kubernetes 1.34 added a check to baseline,
// and serves mutating admission policies.
package upgrade_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
	"github.com/posture-operator/posture/test/suite"
)

func TestUpgrade(t *testing.T) { suite.Run(t, "Upgrading Kubernetes") }

var _ = Describe("A cluster", Ordered, func() {
	var (
		ctx       = context.Background()
		cluster   *controlplane.ControlPlane
		apiServer string
	)
	useAPIServer := func(version string) {
		GinkgoHelper()
		program, err := controlplane.Program(filepath.Join(version, "kube-apiserver"))
		Expect(err).NotTo(HaveOccurred())
		Expect(os.RemoveAll(apiServer)).To(Succeed())
		Expect(os.Symlink(program, apiServer)).To(Succeed())
	}
	tenant := func(name string, objects ...client.Object) {
		GinkgoHelper()
		for _, object := range append([]client.Object{scenery.Namespace(name, map[string]string{"tenant": "true"}), scenery.Account(name, "default")}, objects...) {
			Eventually(cluster.Client.Create).WithArguments(ctx, object).Should(Succeed())
		}
	}
	labels := func(name string) (string, error) {
		var namespace corev1.Namespace
		err := cluster.Client.Get(ctx, client.ObjectKey{Name: name}, &namespace)
		var values []string
		for _, key := range slices.Sorted(maps.Keys(namespace.Labels)) {
			if strings.HasPrefix(key, "pod-security.kubernetes.io/") {
				values = append(values, namespace.Labels[key])
			}
		}
		return strings.Join(values, " "), err
	}
	held := func() (string, error) {
		return cluster.Kubectl(ctx, "get", "pssync", "tenants", "-o", "jsonpath={.status.held}")
	}

	BeforeAll(func() {
		apiServer = filepath.Join(GinkgoT().TempDir(), "kube-apiserver")
		useAPIServer("1.33.4")
		cluster = suite.StartControlPlane(controlplane.Options{APIServer: apiServer, APIServerFlags: controlplane.MutatingPolicies})
		suite.StartOperator(cluster, controlplane.OperatorOptions{})
		Expect(cluster.Apply(ctx, `
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata: {name: tenants}
spec: {namespaceSelector: {matchLabels: {tenant: "true"}}, source: Workloads, loosest: baseline, modes: [enforce, warn], settleTime: 1s, lookback: 0s}`)).To(Succeed())
	})

	It("that is upgraded refuses no pod that it had admitted, and moves each label on once its work passes", func() {
		hooked := pods.WithHookHost("hooked", "web")
		tenant("hooked", hooked, pods.Restricted("hooked", "other"))
		tenant("plain", pods.Restricted("plain", "web"))
		const before, after = "restricted v1.33 restricted latest", "restricted v1.34 restricted latest"
		Eventually(labels).WithArguments("hooked").Should(Equal(before))
		Eventually(labels).WithArguments("plain").Should(Equal(before))

		Expect(cluster.Env.ControlPlane.APIServer.Stop()).To(Succeed())
		useAPIServer("1.34.3")
		Expect(cluster.Env.ControlPlane.APIServer.Start()).To(Succeed())
		Eventually(labels).WithArguments("plain").Should(Equal(after))
		Eventually(held).Should(And(ContainSubstring("enforce-version does not move to v1.34"), ContainSubstring("hooked/web")))
		Expect(cluster.Client.Create(ctx, pods.WithHookHost("hooked", "replacement"), client.DryRunAll)).To(Succeed())
		Expect(cluster.Client.Create(ctx, pods.WithHookHost("plain", "new"), client.DryRunAll)).To(MatchError(ContainSubstring("violates PodSecurity")))

		Expect(cluster.Client.Delete(ctx, hooked)).To(Succeed())
		Eventually(labels).WithArguments("hooked").Should(Equal(after))
	})

	It("whose mutating policy hardens a bare template gets restricted", func() {
		Expect(cluster.Apply(ctx, `
apiVersion: admissionregistration.k8s.io/v1alpha1
kind: MutatingAdmissionPolicy
metadata: {name: harden}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}
  reinvocationPolicy: Never
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        [JSONPatch{op: "add", path: "/spec/containers/0/securityContext", value: {"runAsNonRoot": dyn(true),
        "allowPrivilegeEscalation": dyn(false), "capabilities": dyn({"drop": ["ALL"]}), "seccompProfile": dyn({"type": "RuntimeDefault"})}}]
---
apiVersion: admissionregistration.k8s.io/v1alpha1
kind: MutatingAdmissionPolicyBinding
metadata: {name: harden}
spec: {policyName: harden, matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: hardened}}}}`)).To(Succeed())
		tenant("hardened")
		bare := corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}
		Eventually(func() (*corev1.SecurityContext, error) {
			pod := pods.Restricted("hardened", "trial")
			pod.Spec = *bare.DeepCopy()
			err := cluster.Client.Create(ctx, pod, client.DryRunAll)
			return pod.Spec.Containers[0].SecurityContext, err
		}).ShouldNot(BeNil())
		template := func(namespace string) client.Object {
			return &corev1.PodTemplate{ObjectMeta: pods.Restricted(namespace, "web").ObjectMeta, Template: corev1.PodTemplateSpec{Spec: bare}}
		}
		Expect(cluster.Client.Create(ctx, template("hardened"))).To(Succeed())
		tenant("bare", template("bare"))
		Eventually(labels).WithArguments("hardened").Should(HavePrefix("restricted v1.34"))
		Eventually(labels).WithArguments("bare").Should(HavePrefix("baseline v1.34"))
	})
})

//go:build e2e

package install_test

import (
	"context"
	"fmt"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/podsecurity/guard"
	. "github.com/posture-operator/posture/test/manifests"
)

const exceptingPolicy = `
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata: {name: %[1]s}
spec:
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  source: Workloads
  modes: [enforce]
  loosest: baseline
  settleTime: 1s
  workloadExceptions: [{namespace: %[1]s, serviceAccount: exporter, checks: [hostNamespaces], reason: e2e}]`

// guardObjects outlive every route, and so are removed by name.
const guardObjects = `
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s}}
`

// guarded are the namespaces in which a route has granted an exception.
var guarded []string

// grantException has the running operator loosen a new namespace for one account. The policy is then deleted, which must
// leave the exception and its guard in force.
func grantException(ctx context.Context) {
	namespace := "posture-e2e-agents-" + rand.String(5)
	kubectl(ctx, "create", "namespace", namespace)
	namespaces, guarded = append(namespaces, namespace), append(guarded, namespace)
	for _, name := range []string{guard.Name + "-labels", guard.Name} {
		applied = append(applied, Must(Parse(fmt.Sprintf(guardObjects, name)))...)
	}
	kubectl(ctx, "-n", namespace, "create", "serviceaccount", "exporter")
	exporter := hostPod(namespace, "exporter")
	Expect(cluster.Client.Create(ctx, exporter)).To(Succeed())

	policy := Must(Parse(fmt.Sprintf(exceptingPolicy, namespace)))
	apply(ctx, policy)
	Eventually(kubectl).WithContext(ctx).WithArguments("get", "namespace", namespace, "--show-labels").
		Should(ContainSubstring("pod-security.kubernetes.io/enforce=privileged"))
	send(ctx, policy, "delete")
	expectGuardsToHold(ctx)
}

// expectGuardsToHold needs no operator.
func expectGuardsToHold(ctx context.Context) {
	for _, namespace := range guarded {
		Expect(cluster.Client.Create(ctx, hostPod(namespace, "exporter"), client.DryRunAll)).To(Succeed())
		Expect(cluster.Client.Create(ctx, hostPod(namespace, "default"), client.DryRunAll)).
			To(MatchError(ContainSubstring(`no workload exception of account "default"`)))
	}
}

// hostPod fails only hostNamespaces, and is never scheduled.
func hostPod(namespace, account string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: account + "-"}, Spec: versionPod()}
	pod.Spec.ServiceAccountName, pod.Spec.HostPID = account, true
	pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "posture-operator.io/e2e"}}
	return pod
}

package identity

import (
	"regexp"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/kube/kinds"
)

// Unless it is told to bypass that, YuniKorn's admission controller writes the stamp itself and refuses a user's pod
// that already has one. Its webhook is called after posture's, so the two together refuse every user's bare pod. No API
// shows that setting, and so the operator creates a pod in a dry run and looks at what becomes of it.

// MutatesNewPods reports whether another webhook configuration is called for new pods. If none is, there is no need to
// ask.
func MutatesNewPods(configuration *admissionregistrationv1.MutatingWebhookConfiguration) bool {
	if configuration.Name == ConfigurationName {
		return false
	}
	return slices.ContainsFunc(configuration.Webhooks, func(webhook Webhook) bool {
		return slices.ContainsFunc(webhook.Rules, matchesNewPods)
	})
}

func matchesNewPods(rule admissionregistrationv1.RuleWithOperations) bool {
	return hasAny(rule.Operations, admissionregistrationv1.Create, admissionregistrationv1.OperationAll) &&
		hasAny(rule.APIGroups, "", "*") && hasAny(rule.Resources, "pods", "*", "*/*")
}

func hasAny[T comparable](list []T, wanted ...T) bool {
	return slices.ContainsFunc(list, func(item T) bool { return slices.Contains(wanted, item) })
}

// TrialPod is a pod that any Pod Security level admits. It is only ever sent as a dry run. stamp may be "".
func TrialPod(namespace, account, stamp string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "posture-dry-run"},
		Spec: corev1.PodSpec{ServiceAccountName: account, Containers: []corev1.Container{{
			Name: "pause", Image: "registry.k8s.io/pause:3.10",
			SecurityContext: &corev1.SecurityContext{
				RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
				Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		}}},
	}
	if stamp != "" {
		pod.Annotations = map[string]string{StampKey: stamp}
	}
	return pod
}

// The pattern is anchored, since a tenant may be able to choose a part of a policy engine's refusal.
var yuniKornRefusal = regexp.MustCompile(
	`^admission webhook "[^"]*" denied the request: user \S+ .*is not allowed to set user annotation`)

// IsYuniKornRefusal reports whether the API server's error says that YuniKorn refused a pod for its stamp.
func IsYuniKornRefusal(message string) bool { return yuniKornRefusal.MatchString(message) }

// StampedByAnother reports whether admission gave a stamp that is not posture's to a pod which was sent with none.
func StampedByAnother(admitted *corev1.Pod) bool {
	pod := ObjectOf(kinds.Pod, admitted)
	return pod.Stamp != "" && pod.Seal == ""
}

// InSharedApplication reports whether YuniKorn put an admitted pod in its namespace's one application, all of which it
// charges to the user of the first pod.
func InSharedApplication(admitted *corev1.Pod) bool {
	return slices.ContainsFunc([]string{"yunikorn.apache.org/app-id", "applicationId"}, func(key string) bool {
		return strings.HasPrefix(admitted.Labels[key], "yunikorn-") && strings.HasSuffix(admitted.Labels[key], "-autogen")
	})
}

package identity

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

// A critical pod is one that the cluster may need in order to run the operator at all, such as a network plugin's or
// DNS's: one of Kubernetes' own controllers makes it, and it uses the host's network or a system priority class.
//
// A tenant can write those fields too, so they buy as little as possible. A policy that fails closed gets a second
// webhook, which fails open, for critical pods and their ReplicaSets. While the operator runs they are stamped like any
// other. While it is down they start with no stamp, unless they claim a name that nobody could then check.

var criticalPriorityClasses = []string{"system-node-critical", "system-cluster-critical"}

// criticalField returns what makes a pod critical, with its value, or "".
func criticalField(spec *corev1.PodSpec) string {
	switch {
	case slices.Contains(criticalPriorityClasses, spec.PriorityClassName):
		return "priorityClassName: " + spec.PriorityClassName
	case spec.HostNetwork:
		return "hostNetwork: true"
	default:
		return ""
	}
}

// creatorsOf returns the users as whom Kubernetes' own controllers create objects of a kind.
func creatorsOf(child schema.GroupKind) []string {
	users := []string{sharedControllerUser}
	for _, kind := range Kinds {
		if kind.Child == child {
			users = append(users, accountName(metav1.NamespaceSystem, kind.Controller))
		}
	}
	return users
}

// IsCriticalPod reports whether a request creates a critical pod. spec is that pod's.
func IsCriticalPod(r Request, spec *corev1.PodSpec) bool {
	isNewPod := r.Old == nil && r.Object.Kind == kinds.Pod
	return isNewPod && slices.Contains(creatorsOf(kinds.Pod), r.Requester.User) && criticalField(spec) != ""
}

// createsCritical is CEL for whether a request creates a critical pod, or a Deployment's ReplicaSet of them.
func createsCritical() string {
	creates := func(kind schema.GroupKind, spec string) string {
		return fmt.Sprintf("request.kind.kind == '%s' && request.userInfo.username in [%s] && "+
			"(%s.?hostNetwork.orValue(false) || %[3]s.?priorityClassName.orValue('') in [%s])",
			kind.Kind, quoteAll(creatorsOf(kind)), spec, quoteAll(criticalPriorityClasses))
	}
	return fmt.Sprintf("request.operation == 'CREATE' && (%s || %s)",
		creates(kinds.Pod, "object.spec"), creates(kinds.ReplicaSet, "object.spec.template.spec"))
}

// claimsAName is CEL for whether a new object has something that others would believe if it were stored unchecked.
// Schedulers read only pods, so the copy of its Deployment's stamp that a ReplicaSet has counts only with a seal.
func (p *Policy) claimsAName() string {
	return fmt.Sprintf("%s || request.kind.kind == 'Pod' && (%s || %s)",
		anyPresent("annotations", fmt.Sprintf("'%s' + request.kind.kind", SealPrefix)),
		anyPresent("annotations", quoteAll([]string{StampKey})),
		anyPresent("labels", quoteAll(p.namingLabels())))
}

// namingLabels are the keys of the labels that someone may take for a pod's user or group.
func (p *Policy) namingLabels() []string {
	keys := p.LabelKeys()
	if p.Spec.LegacyLabel.Key != "" {
		keys = append(keys, p.Spec.LegacyLabel.Key)
	}
	return keys
}

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = "'" + text + "'"
	}
	return strings.Join(quoted, ", ")
}

// FailsClosed reports whether the policy refuses what it cannot stamp.
func (p *Policy) FailsClosed() bool { return p.Spec.FailurePolicy == v1alpha1.FailureFail }

// CriticalWebhook returns the webhook that fails open, for a policy that fails closed and has the given webhook.
func CriticalWebhook(policy *Policy, main Webhook) Webhook {
	createRule := func(group, resource string) admissionregistrationv1.RuleWithOperations {
		rule := namespacedRule(group, "v1", resource)
		rule.Operations = []admissionregistrationv1.OperationType{admissionregistrationv1.Create}
		return rule
	}
	webhook := *main.DeepCopy()
	webhook.Name = criticalWebhookName(policy.Name)
	webhook.FailurePolicy = new(admissionregistrationv1.Ignore)
	webhook.Rules = []admissionregistrationv1.RuleWithOperations{createRule("", "pods"), createRule("apps", "replicasets")}
	webhook.MatchConditions = []admissionregistrationv1.MatchCondition{
		notExemptCondition(),
		{Name: "creates-a-critical-pod", Expression: createsCritical()},
	}
	return webhook
}

// CriticalWorkload is a DaemonSet or Deployment whose pods are critical.
type CriticalWorkload struct {
	Namespace, Kind, Name string
	// Field is what makes them so, with its value.
	Field string

	hasStamp  bool
	labelKeys []string
}

// NewCriticalWorkload returns false for any other object.
func NewCriticalWorkload(object metav1.Object) (CriticalWorkload, bool) {
	kind, template, spec := kinds.PodOf(object)
	if spec == nil || criticalField(spec) == "" {
		return CriticalWorkload{}, false
	}
	return CriticalWorkload{
		Namespace: object.GetNamespace(), Kind: kind.Kind, Name: object.GetName(), Field: criticalField(spec),
		hasStamp:  metav1.HasAnnotation(*template, StampKey),
		labelKeys: slices.Sorted(maps.Keys(template.Labels)),
	}, true
}

// Claim returns the key by which a workload's template names a user or a group, or "". Such pods wait for the webhook.
func (p *Policy) Claim(workload CriticalWorkload) string {
	if workload.hasStamp {
		return StampKey
	}
	for _, key := range p.namingLabels() {
		if slices.Contains(workload.labelKeys, key) {
			return key
		}
	}
	return ""
}

package stamping

import (
	"fmt"
	"net/url"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kinds"
	"github.com/posture-operator/posture/internal/webhook"
)

const (
	webhookService = "posture-webhook"
	webhookDomain  = ".stamp.posture-operator.io"
)

// webhookEndpoint is where the API server reaches the webhook.
type webhookEndpoint struct {
	// namespace holds the Service, which is used if url is nil.
	namespace string
	url       *url.URL
}

func (e webhookEndpoint) host() string {
	if e.url != nil {
		return e.url.Hostname()
	}
	return webhookService + "." + e.namespace + ".svc"
}

func (e webhookEndpoint) clientConfig(policy string) admissionregistrationv1.WebhookClientConfig {
	path := webhook.PathPrefix + policy
	if e.url != nil {
		return admissionregistrationv1.WebhookClientConfig{URL: new(e.url.JoinPath(path).String())}
	}
	return admissionregistrationv1.WebhookClientConfig{Service: &admissionregistrationv1.ServiceReference{
		Namespace: e.namespace, Name: webhookService, Path: &path, Port: new(int32(443)),
	}}
}

// webhookFor spells out every default, so that it equals what the API server stores.
func (e webhookEndpoint) webhookFor(policy *identity.Policy, more []schema.GroupResource) webhookEntry {
	selector := policy.Spec.NamespaceSelector.DeepCopy()
	selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{
		Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{e.namespace, metav1.NamespaceSystem},
	})
	return webhookEntry{
		Name:                    policy.Name + webhookDomain,
		ClientConfig:            e.clientConfig(policy.Name),
		Rules:                   stampRules(more),
		NamespaceSelector:       selector,
		ObjectSelector:          &metav1.LabelSelector{},
		MatchConditions:         stampConditions(),
		FailurePolicy:           new(admissionregistrationv1.FailurePolicyType(policy.Spec.FailurePolicy)),
		MatchPolicy:             new(admissionregistrationv1.Equivalent),
		SideEffects:             new(admissionregistrationv1.SideEffectClassNone),
		TimeoutSeconds:          new(int32(webhook.TimeoutSeconds)),
		AdmissionReviewVersions: []string{"v1"},
		// A later webhook may change the stamp, or add the ownerReference that a child inherits through.
		ReinvocationPolicy: new(admissionregistrationv1.IfNeededReinvocationPolicy),
	}
}

func stampRules(more []schema.GroupResource) []admissionregistrationv1.RuleWithOperations {
	var rules []admissionregistrationv1.RuleWithOperations
	add := func(group, version string, resources ...string) {
		if last := len(rules) - 1; last >= 0 && rules[last].APIGroups[0] == group && rules[last].APIVersions[0] == version {
			rules[last].Resources = append(rules[last].Resources, resources...)
			return
		}
		rules = append(rules, admissionregistrationv1.RuleWithOperations{
			Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Create, admissionregistrationv1.Update},
			Rule: admissionregistrationv1.Rule{
				APIGroups: []string{group}, APIVersions: []string{version}, Resources: resources,
				Scope: new(admissionregistrationv1.NamespacedScope),
			},
		})
	}
	// A binding, and a write to status, can change annotations too.
	add("", "v1", "bindings", "pods/binding")
	for _, kind := range identity.Kinds {
		add(kind.Group, "v1", kind.Resource, kind.Resource+"/status")
	}
	for _, resource := range more {
		add(resource.Group, "*", resource.Resource, resource.Resource+"/status")
	}
	return rules
}

// stampConditions keep from the webhook what must go on while it is down.
func stampConditions() []admissionregistrationv1.MatchCondition {
	// A label selector cannot match the start of a name.
	notExempt := make([]string, len(identity.ExemptPrefixes))
	for i, prefix := range identity.ExemptPrefixes {
		notExempt[i] = fmt.Sprintf("!request.namespace.startsWith('%s')", prefix)
	}
	const now, before = "object.metadata.?annotations[?key].orValue('')", "oldObject.metadata.?annotations[?key].orValue('')"
	updated := fmt.Sprintf("['%s', '%s' + request.kind.kind, '%s', '%s'].exists(key, %s != %s)", identity.StampKey,
		identity.SealPrefix, identity.SealKey(kinds.Deployment), identity.SealKey(kinds.ReplicaSet), now, before)
	bound := fmt.Sprintf("['%s', '%s'].exists(key, has(object.metadata.annotations) && key in object.metadata.annotations)",
		identity.StampKey, identity.SealKey(kinds.Pod))
	return []admissionregistrationv1.MatchCondition{
		{Name: "not-a-platform-namespace", Expression: strings.Join(notExempt, " && ")},
		{Name: "creates-or-touches-the-stamp", Expression: fmt.Sprintf(
			"request.operation == 'UPDATE' ? %s : request.kind.kind != 'Binding' || %s", updated, bound)},
	}
}

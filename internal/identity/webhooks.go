package identity

import (
	"fmt"
	"net/url"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/kube/kinds"
)

const (
	// ConfigurationName is the MutatingWebhookConfiguration that holds every policy's webhook.
	ConfigurationName = "posture"
	// ServiceName is the Service in front of the operator's replicas.
	ServiceName = "posture-webhook"
	// TimeoutSeconds is how long the API server is told to wait.
	TimeoutSeconds = 10
)

// Webhook is one entry of the MutatingWebhookConfiguration. Each policy has its own.
type Webhook = admissionregistrationv1.MutatingWebhook

// WebhookName is the name of a policy's entry.
func WebhookName(policy string) string { return policy + ".stamp.posture-operator.io" }

func criticalWebhookName(policy string) string { return policy + ".critical.posture-operator.io" }

// WebhooksOf returns all of a policy's entries.
func WebhooksOf(webhooks []Webhook, policy string) []Webhook {
	return slices.DeleteFunc(slices.Clone(webhooks), func(w Webhook) bool {
		return w.Name != WebhookName(policy) && w.Name != criticalWebhookName(policy)
	})
}

// WebhookOf returns a policy's entry, or nil.
func WebhookOf(webhooks []Webhook, policy string) *Webhook {
	i := slices.IndexFunc(webhooks, func(w Webhook) bool { return w.Name == WebhookName(policy) })
	if i >= 0 {
		return &webhooks[i]
	}
	return nil
}

// Endpoint is where the API server reaches the webhook.
type Endpoint struct {
	// Namespace holds the Service, which is used if URL is nil.
	Namespace string
	URL       *url.URL
}

// Host is the name that the serving certificate must have.
func (e Endpoint) Host() string {
	if e.URL != nil {
		return e.URL.Hostname()
	}
	return ServiceName + "." + e.Namespace + ".svc"
}

// clientConfig leaves out the CA bundle and the path's secret, which change by themselves.
func (e Endpoint) clientConfig(policy string) admissionregistrationv1.WebhookClientConfig {
	path := pathPrefix + policy
	if e.URL != nil {
		return admissionregistrationv1.WebhookClientConfig{URL: new(e.URL.JoinPath(path).String())}
	}
	return admissionregistrationv1.WebhookClientConfig{Service: &admissionregistrationv1.ServiceReference{
		Namespace: e.Namespace, Name: ServiceName, Path: &path, Port: new(int32(443)),
	}}
}

// webhookFor returns the entry for a policy that also stamps some more resources. It spells out every default, so
// that it equals what the API server stores.
func (e Endpoint) webhookFor(policy *Policy, more []schema.GroupResource) Webhook {
	selector := policy.Spec.NamespaceSelector.DeepCopy()
	selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{
		Key:      corev1.LabelMetadataName,
		Operator: metav1.LabelSelectorOpNotIn,
		Values:   []string{e.Namespace, metav1.NamespaceSystem},
	})
	return Webhook{
		Name:                    WebhookName(policy.Name),
		ClientConfig:            e.clientConfig(policy.Name),
		Rules:                   stampRules(more),
		NamespaceSelector:       selector,
		ObjectSelector:          &metav1.LabelSelector{},
		MatchConditions:         stampConditions(policy),
		FailurePolicy:           new(admissionregistrationv1.FailurePolicyType(policy.Spec.FailurePolicy)),
		MatchPolicy:             new(admissionregistrationv1.Equivalent),
		SideEffects:             new(admissionregistrationv1.SideEffectClassNone),
		TimeoutSeconds:          new(int32(TimeoutSeconds)),
		AdmissionReviewVersions: []string{"v1"},
		// A later webhook may change the stamp, or add the ownerReference that a child inherits through.
		ReinvocationPolicy: new(admissionregistrationv1.IfNeededReinvocationPolicy),
	}
}

func stampRules(more []schema.GroupResource) []admissionregistrationv1.RuleWithOperations {
	var rules []admissionregistrationv1.RuleWithOperations
	add := func(group, version string, resources ...string) {
		last := len(rules) - 1
		if last >= 0 && rules[last].APIGroups[0] == group && rules[last].APIVersions[0] == version {
			rules[last].Resources = append(rules[last].Resources, resources...)
			return
		}
		rules = append(rules, namespacedRule(group, version, resources...))
	}
	// A binding, and a write to status, can change annotations too.
	add("", "v1", "bindings", "pods/binding")
	for _, kind := range Kinds {
		add(kind.Group, "v1", kind.Resource, kind.Resource+"/status")
	}
	for _, resource := range more {
		add(resource.Group, "*", resource.Resource, resource.Resource+"/status")
	}
	return rules
}

// namespacedRule matches the creates and updates of some resources.
func namespacedRule(group, version string, resources ...string) admissionregistrationv1.RuleWithOperations {
	return admissionregistrationv1.RuleWithOperations{
		Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Create, admissionregistrationv1.Update},
		Rule: admissionregistrationv1.Rule{
			APIGroups: []string{group}, APIVersions: []string{version}, Resources: resources,
			Scope: new(admissionregistrationv1.NamespacedScope),
		},
	}
}

// notExemptCondition leaves the platform's namespaces out. A label selector cannot match the start of a name.
func notExemptCondition() admissionregistrationv1.MatchCondition {
	expression := fmt.Sprintf("request.namespace != '%s'", reservedName)
	for _, prefix := range reservedPrefixes {
		expression += fmt.Sprintf(" && !request.namespace.startsWith('%s')", prefix)
	}
	return admissionregistrationv1.MatchCondition{Name: "not-a-platform-namespace", Expression: expression}
}

// stampConditions spare the requests that cannot forge a stamp a call to the webhook, so they succeed while it is down.
func stampConditions(policy *Policy) []admissionregistrationv1.MatchCondition {
	updated := anyChanged("annotations", fmt.Sprintf("'%s', '%s' + request.kind.kind, '%s', '%s'",
		StampKey, SealPrefix, SealKey(kinds.Deployment), SealKey(kinds.ReplicaSet)))
	bound := anyPresent("annotations", quoteAll([]string{StampKey, SealKey(kinds.Pod)}))
	if keys := policy.LabelKeys(); len(keys) > 0 {
		updated += " || request.kind.kind == 'Pod' && " + anyChanged("labels", quoteAll(keys))
		bound += " || " + anyPresent("labels", quoteAll(keys))
	}
	conditions := []admissionregistrationv1.MatchCondition{notExemptCondition(), {
		Name:       "creates-or-touches-the-stamp",
		Expression: fmt.Sprintf("request.operation == 'UPDATE' ? %s : request.kind.kind != 'Binding' || %s", updated, bound),
	}}
	if policy.FailsClosed() {
		conditions = append(conditions, admissionregistrationv1.MatchCondition{
			Name:       "not-left-to-the-critical-webhook",
			Expression: fmt.Sprintf("!(%s) || %s", createsCritical(), policy.claimsAName()),
		})
	}
	return conditions
}

// anyChanged is CEL for whether an update changes any of some annotations or labels.
func anyChanged(field, keys string) string {
	return fmt.Sprintf(
		"[%s].exists(key, object.metadata.?%s[?key].orValue('') != oldObject.metadata.?%[2]s[?key].orValue(''))",
		keys, field)
}

// anyPresent is CEL for whether an object has any of some annotations or labels.
func anyPresent(field, keys string) string {
	return fmt.Sprintf("[%s].exists(key, has(object.metadata.%s) && key in object.metadata.%[2]s)", keys, field)
}

package dryrun

import (
	"fmt"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// ownWebhook is posture's. It changes nothing that Pod Security reads.
const ownWebhook = "posture"

// A Mutator is a webhook or a policy that may change a pod when it is created. Its match conditions are left to the API
// server.
type Mutator struct {
	// Name is such as "webhook sidecar-injector.istio.io". It is empty for mutators that could not be listed.
	Name string
	// Version changes whenever it is edited.
	Version string

	namespaces, objects []*metav1.LabelSelector
}

func versionOf(object metav1.Object) string {
	return fmt.Sprint(object.GetUID(), object.GetGeneration())
}

// WebhooksOf returns those of a configuration that are called for a new pod.
func WebhooksOf(configuration *registration.MutatingWebhookConfiguration) ([]Mutator, bool) {
	var mutators []Mutator
	for _, webhook := range configuration.Webhooks {
		if configuration.Name != ownWebhook && slices.ContainsFunc(webhook.Rules, coversNewPods) {
			mutators = append(mutators, Mutator{
				Name:       "webhook " + webhook.Name,
				Version:    versionOf(configuration),
				namespaces: []*metav1.LabelSelector{webhook.NamespaceSelector},
				objects:    []*metav1.LabelSelector{webhook.ObjectSelector},
			})
		}
	}
	return mutators, len(mutators) > 0
}

// PolicyOf returns false for a policy that changes no new pod. It has an effect only through Bind.
func PolicyOf(policy *registration.MutatingAdmissionPolicy) (Mutator, bool) {
	mutator := Mutator{Name: "MutatingAdmissionPolicy " + policy.Name, Version: versionOf(policy)}
	return mutator.within(policy.Spec.MatchConstraints)
}

// Bind returns a policy as one of its bindings applies it.
func (m Mutator) Bind(binding *registration.MutatingAdmissionPolicyBinding) (Mutator, bool) {
	m.Version += versionOf(binding)
	return m.within(binding.Spec.MatchResources)
}

func (m Mutator) within(match *registration.MatchResources) (Mutator, bool) {
	if match == nil {
		return m, true
	}
	m.namespaces = append(slices.Clip(m.namespaces), match.NamespaceSelector)
	m.objects = append(slices.Clip(m.objects), match.ObjectSelector)
	covers := func(rule registration.NamedRuleWithOperations) bool { return coversNewPods(rule.RuleWithOperations) }
	return m, len(match.ResourceRules) == 0 || slices.ContainsFunc(match.ResourceRules, covers)
}

func coversNewPods(rule registration.RuleWithOperations) bool {
	hasAny := func(list []string, wanted ...string) bool {
		return slices.ContainsFunc(list, func(item string) bool { return slices.Contains(wanted, item) })
	}
	creates := slices.Contains(rule.Operations, registration.Create) ||
		slices.Contains(rule.Operations, registration.OperationAll)
	return creates && hasAny(rule.APIGroups, "", "*") && hasAny(rule.Resources, "pods", "pods/*", "*", "*/*")
}

// AppliesIn reports whether it selects a namespace with some labels.
func (m Mutator) AppliesIn(namespace map[string]string) bool {
	return allMatch(m.namespaces, namespace)
}

func allMatch(selectors []*metav1.LabelSelector, set labels.Set) bool {
	for _, selector := range selectors {
		compiled, err := metav1.LabelSelectorAsSelector(selector)
		if selector != nil && err == nil && !compiled.Matches(set) {
			return false
		}
	}
	return true
}

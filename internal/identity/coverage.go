package identity

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Namespace is what a namespaceSelector sees.
type Namespace struct {
	Name   string
	Labels map[string]string
}

// Coverage says what becomes of the namespaces that a policy selects.
type Coverage struct {
	// Covered are stamped under the policy.
	Covered []string
	// Overlapping are left to another policy.
	Overlapping []Overlap
	// Excluded are not stamped, since the API server does not call the webhook for them.
	Excluded []Exclusion
	// Called are those for which the API server calls the policy's webhook, whichever policy acts. So the policy's
	// failurePolicy applies in all of them while the webhook is down.
	Called []string
}

// Overlap is a namespace in which another policy acts.
type Overlap struct {
	Namespace string
	Acting    *Policy
}

// Exclusion is a namespace, and the term that someone else added to the webhook's selector to leave it out.
type Exclusion struct {
	Namespace string
	Term      labels.Requirement
}

// CoverageOf sorts the namespaces that a policy selects, and keeps their order. exclusions are from Registration.Merge.
// It leaves Exempt to the caller.
func (ps Policies) CoverageOf(
	policy *Policy,
	namespaces []Namespace,
	exclusions []metav1.LabelSelectorRequirement,
) Coverage {
	var coverage Coverage
	terms := Terms(&metav1.LabelSelector{MatchExpressions: exclusions})
	for _, namespace := range namespaces {
		if !policy.Selects(namespace.Labels) {
			continue
		}
		excludedBy := slices.IndexFunc(terms, func(term labels.Requirement) bool {
			return !term.Matches(labels.Set(namespace.Labels))
		})
		if excludedBy < 0 {
			coverage.Called = append(coverage.Called, namespace.Name)
		}
		acting := ps.Acting(namespace.Labels)
		switch {
		case acting != policy:
			coverage.Overlapping = append(coverage.Overlapping, Overlap{namespace.Name, acting})
		case excludedBy >= 0:
			coverage.Excluded = append(coverage.Excluded, Exclusion{namespace.Name, terms[excludedBy]})
		default:
			coverage.Covered = append(coverage.Covered, namespace.Name)
		}
	}
	return coverage
}

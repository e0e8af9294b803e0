package identity

import (
	"crypto/sha256"
	"fmt"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// A probe shows whether the API server reaches a policy's webhook. It is a dry-run update of the policy's own status,
// which needs no new permission, and which no namespaceSelector can filter out.
const (
	// ProbeKey is the annotation in which a probe names the Version that is to answer.
	ProbeKey = "posture-operator.io/probe"
	// ProbeAnswer is the observedGeneration that the webhook writes into a probe. No stored policy has it.
	ProbeAnswer = -2
)

// ProbeKind is the kind of a probe's object.
var ProbeKind = schema.GroupKind{Group: v1alpha1.GroupVersion.Group, Kind: "UserGroupResolution"}

// Registration is a policy's webhook as posture wants it to be stored.
type Registration struct {
	Webhook Webhook
	// Version is a digest of the webhook. Only a probe that names it is passed on, so an answer also shows that the
	// API server has loaded this very webhook.
	Version string
}

// Register returns the webhook for a policy that also stamps some more resources.
func (e Endpoint) Register(policy *Policy, more []schema.GroupResource) Registration {
	return withProbe(e.webhookFor(policy, more))
}

// Trial returns a webhook that gets nothing but probes. A policy starts with it, so that a webhook which cannot be
// reached refuses nobody.
func (e Endpoint) Trial(policy *Policy) Registration {
	webhook := e.webhookFor(policy, nil)
	// Under Ignore, the API server would not say why a probe failed.
	webhook.Rules, webhook.FailurePolicy = nil, new(admissionregistrationv1.Fail)
	return withProbe(webhook)
}

// InForce reports whether a stored webhook is past its Trial. It may be nil.
func InForce(stored *Webhook) bool {
	return stored != nil &&
		!equality.Semantic.DeepEqual(stored.Rules, []admissionregistrationv1.RuleWithOperations{probeRule()})
}

func probeRule() admissionregistrationv1.RuleWithOperations {
	return admissionregistrationv1.RuleWithOperations{
		Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Update},
		Rule: admissionregistrationv1.Rule{
			APIGroups: []string{ProbeKind.Group}, APIVersions: []string{v1alpha1.GroupVersion.Version},
			Resources: []string{"usergroupresolutions/status"}, Scope: new(admissionregistrationv1.ClusterScope),
		},
	}
}

func withProbe(webhook Webhook) Registration {
	webhook.Rules = append(webhook.Rules, probeRule())
	version := fmt.Sprintf("%.8x", sha256.Sum256([]byte(webhook.String())))
	for i, condition := range webhook.MatchConditions {
		forProbe := "true"
		if i == 0 {
			forProbe = fmt.Sprintf("request.dryRun && object.metadata.?annotations[?'%s'].orValue('') == '%s'",
				ProbeKey, version)
		}
		webhook.MatchConditions[i].Expression = fmt.Sprintf("request.kind.group == '%s' ? %s : (%s)",
			ProbeKind.Group, forProbe, condition.Expression)
	}
	return Registration{webhook, version}
}

// Merge returns the webhook to store in place of one that may be nil, and the exclusions in it that are not posture's.
//
// Platforms such as AKS add terms that take namespaces out of every webhook's selector, and add them again at once if
// they are removed. So those are kept. When the Version changes they cannot be told from the policy's own earlier
// terms, and are left for their writer to add again.
func (r Registration) Merge(stored *Webhook) (merged Webhook, exclusions []metav1.LabelSelectorRequirement) {
	merged = *r.Webhook.DeepCopy()
	if stored == nil || stored.NamespaceSelector == nil ||
		!slices.Contains(stored.MatchConditions, merged.MatchConditions[0]) {
		return merged, nil
	}
	ours := r.Webhook.NamespaceSelector.MatchExpressions
	var kept []metav1.LabelSelectorRequirement
	for _, term := range stored.NamespaceSelector.MatchExpressions {
		switch {
		case hasTerm(ours, term):
			kept = append(kept, term)
		case term.Operator == metav1.LabelSelectorOpNotIn, term.Operator == metav1.LabelSelectorOpDoesNotExist:
			kept, exclusions = append(kept, term), append(exclusions, term)
		}
	}
	for _, term := range ours {
		if !hasTerm(kept, term) {
			kept = append(kept, term)
		}
	}
	merged.NamespaceSelector.MatchExpressions = kept
	return merged, exclusions
}

func hasTerm(terms []metav1.LabelSelectorRequirement, wanted metav1.LabelSelectorRequirement) bool {
	return slices.ContainsFunc(terms, func(term metav1.LabelSelectorRequirement) bool {
		return term.Key == wanted.Key && term.Operator == wanted.Operator &&
			slices.Equal(slices.Sorted(slices.Values(term.Values)), slices.Sorted(slices.Values(wanted.Values)))
	})
}

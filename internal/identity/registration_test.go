package identity

import (
	"reflect"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
)

var (
	endpoint = Endpoint{Namespace: "own"}
	aksTerm  = metav1.LabelSelectorRequirement{Key: "control-plane", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"true"}}
)

func TestATrialGetsOnlyProbesAndHasAVersionOfItsOwn(t *testing.T) {
	policy := selecting("p", nil)
	trial, full := endpoint.Trial(policy), endpoint.Register(policy, nil)
	if len(trial.Webhook.Rules) != 1 || InForce(&trial.Webhook) || InForce(nil) || !InForce(&full.Webhook) {
		t.Errorf("the trial has the rules %v", trial.Webhook.Rules)
	}
	if trial.Version == full.Version || full.Version != endpoint.Register(policy, nil).Version {
		t.Errorf("the versions are %s and %s", trial.Version, full.Version)
	}
}

func TestMergeKeepsOthersExclusionsAndRepairsTheRest(t *testing.T) {
	registration := endpoint.Register(selecting("p", nil), nil)
	ours := registration.Webhook.NamespaceSelector.MatchExpressions[0]
	reordered := metav1.LabelSelectorRequirement{Key: ours.Key, Operator: ours.Operator, Values: []string{ours.Values[1], ours.Values[0]}}
	narrowing := metav1.LabelSelectorRequirement{Key: "a", Operator: metav1.LabelSelectorOpExists}
	type terms = []metav1.LabelSelectorRequirement
	for name, c := range map[string]struct{ stored, want terms }{
		"an exclusion stays where it was put": {terms{aksTerm, ours}, terms{aksTerm, ours}},
		"and so do sorted values":             {terms{reordered, aksTerm}, terms{reordered, aksTerm}},
		"our own term comes back":             {terms{aksTerm}, terms{aksTerm, ours}},
		"any other term goes":                 {terms{ours, narrowing, aksTerm}, terms{ours, aksTerm}},
	} {
		stored := registration.Webhook.DeepCopy()
		stored.NamespaceSelector.MatchExpressions, stored.Rules = c.stored, nil
		want := registration.Webhook.DeepCopy()
		want.NamespaceSelector.MatchExpressions = c.want
		if got, exclusions := registration.Merge(stored); !reflect.DeepEqual(&got, want) || !reflect.DeepEqual(exclusions, terms{aksTerm}) {
			t.Errorf("%s: got %v and %v", name, got.NamespaceSelector, exclusions)
		}
	}
}

func TestATermThatLeavesThePolicyIsNotTakenForAnothers(t *testing.T) {
	before := NewPolicy("p", v1alpha1.UserGroupResolutionSpec{
		NamespaceSelector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{aksTerm}},
	})
	got, exclusions := endpoint.Register(selecting("p", nil), nil).Merge(new(endpoint.Register(before, nil).Webhook))
	if len(exclusions) > 0 || slices.ContainsFunc(got.NamespaceSelector.MatchExpressions, func(term metav1.LabelSelectorRequirement) bool { return term.Key == aksTerm.Key }) {
		t.Errorf("got %v", got.NamespaceSelector)
	}
}

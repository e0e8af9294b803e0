package identity

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
)

func selecting(name string, labels map[string]string) *Policy {
	return NewPolicy(name, v1alpha1.UserGroupResolutionSpec{NamespaceSelector: metav1.LabelSelector{MatchLabels: labels}})
}

func TestASelectedNamespaceIsCoveredOrLeftToAnotherPolicyOrExcluded(t *testing.T) {
	first, second := selecting("first", map[string]string{"team": "shop"}), selecting("second", map[string]string{"stamp": "true"})
	got := Policies{first, second}.CoverageOf(second, []Namespace{
		{"lab", map[string]string{"stamp": "true"}}, {"plain", nil}, {"shop", map[string]string{"stamp": "true", "team": "shop"}},
		{"managed", map[string]string{"stamp": "true", "control-plane": "true"}},
	}, []metav1.LabelSelectorRequirement{aksTerm})
	if !slices.Equal(got.Covered, []string{"lab"}) || !slices.Equal(got.Overlapping, []Overlap{{"shop", first}}) {
		t.Errorf("got %+v", got)
	}
	if !slices.Equal(got.Called, []string{"lab", "shop"}) {
		t.Errorf("called for %q", got.Called)
	}
	if len(got.Excluded) != 1 || got.Excluded[0].Namespace != "managed" || got.Excluded[0].Term.Key() != aksTerm.Key {
		t.Errorf("excluded %+v", got.Excluded)
	}
}

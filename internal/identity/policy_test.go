package identity

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
)

func TestPatternsMatchTheWholeName(t *testing.T) {
	for _, c := range []struct {
		pattern v1alpha1.NamePattern
		name    string
		want    bool
	}{
		{"dev", "dev", true}, {"dev", "devops", false}, {"dev", "not-dev", false}, {"dev", "dev\n", false},
		{"dev|devops", "devops", true}, {"a|b", "ab", false}, {"team-.*?", "team-a", true}, {"^dev$", "dev", true},
		{"(?m)^dev$", "x\ndev", false}, {`\Qa.b`, "a.b", true},
	} {
		compiled, err := compilePatterns([]v1alpha1.NamePattern{c.pattern})
		if err != nil || compiled.match(c.name) != c.want {
			t.Errorf("%q on %q: want %t (error: %v)", c.pattern, c.name, c.want, err)
		}
	}
}

func TestStampForMergesFiltersAndSorts(t *testing.T) {
	policy := NewPolicy("p", v1alpha1.UserGroupResolutionSpec{Groups: v1alpha1.GroupResolution{
		Include: []v1alpha1.NamePattern{"dev", "team-.*"}, Exclude: []v1alpha1.NamePattern{".*-secret"},
	}})
	cached := []string{"team-b", "", "ops", "dev"}
	got := policy.StampFor("alice", cached, nil, []string{"team-secret", "team-a", "dev"})
	if !slices.Equal(got.Groups, []string{"dev", "team-a", "team-b"}) {
		t.Errorf("got %q", got.Groups)
	}
	if policy.StampFor("alice", cached); !slices.Equal(cached, []string{"team-b", "", "ops", "dev"}) {
		t.Errorf("a source's own list became %q", cached)
	}
}

func TestTheOldestValidPolicyActs(t *testing.T) {
	policy := func(name string, age time.Duration, labels map[string]string) v1alpha1.UserGroupResolution {
		return v1alpha1.UserGroupResolution{
			ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(admitted.Add(-age))},
			Spec:       v1alpha1.UserGroupResolutionSpec{NamespaceSelector: metav1.LabelSelector{MatchLabels: labels}},
		}
	}
	shop := map[string]string{"team": "shop"}
	policies := NewPolicies([]v1alpha1.UserGroupResolution{
		policy("b", 0, nil), policy("a", 0, nil), policy("old", time.Hour, shop), policy("mistyped", 2*time.Hour, map[string]string{"a b": ""}),
	})
	if got := policies.Acting(shop).Name; got != "old" {
		t.Errorf("%s acts, not the oldest", got)
	}
	if got := policies.Acting(nil).Name; got != "a" {
		t.Errorf("%s acts, not the first by name", got)
	}
	if err := policies.Named("mistyped").Invalid; !strings.Contains(fmt.Sprint(err), "spec.namespaceSelector") {
		t.Errorf("got %v", err)
	}
}

func TestAHigherPriorityOutranksAge(t *testing.T) {
	old, young := v1alpha1.UserGroupResolution{}, v1alpha1.UserGroupResolution{}
	old.Name, young.Name, young.CreationTimestamp, young.Spec.Priority = "old", "young", metav1.NewTime(admitted), 1
	if got := NewPolicies([]v1alpha1.UserGroupResolution{old, young}).Acting(nil).Name; got != "young" {
		t.Errorf("%s acts", got)
	}
}

func TestALabelWithABadKeyIsNotWritten(t *testing.T) {
	policy := NewPolicy("p", v1alpha1.UserGroupResolutionSpec{UserLabel: "a..b/user", GroupLabel: &v1alpha1.GroupLabel{Key: "a.-b/team"}})
	if keys := policy.LabelKeys(); policy.Invalid == nil || len(keys) > 0 {
		t.Errorf("got the keys %q, and the error %v", keys, policy.Invalid)
	}
}

func TestExempt(t *testing.T) {
	for namespace, want := range map[string]bool{
		"own": true, "kube-system": true, "kube-flannel": true, "openshift": true, "openshift-sdn": true,
		"default": false, "kubeflow": false, "own-2": false, "my-openshift": false, "openshiftdemo": false,
	} {
		if Exempt(namespace, "own") != want {
			t.Errorf("%s: want %t", namespace, want)
		}
	}
}

package plan_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	. "github.com/posture-operator/posture/internal/podsecurity/plan"
)

func TestExemption(t *testing.T) {
	for _, c := range []struct {
		name, labels string
		want         Exemption
		mayOptIn     bool
	}{
		{"shop", "", "", false},
		{"shop", "sync=false", ExemptOptedOut, false},
		{"openshiftish", "", "", false},
		{"openshift-operators", "", ExemptNotOptedIn, true},
		{"openshift-operators", "sync=yes", ExemptNotOptedIn, false},
		{"openshift-operators", "sync=true", "", false},
		{"openshift-etcd", "", ExemptPayload, false},
		{"default", "sync=true", ExemptPayload, false},
	} {
		if n := namespaceWith(t, c.name, c.labels); n.Exemption() != c.want || n.MayOptIn() != c.mayOptIn {
			t.Errorf("%s [%s]: got %q and %t, want %q and %t", c.name, c.labels, n.Exemption(), n.MayOptIn(), c.want, c.mayOptIn)
		}
	}
}

func TestTheOldestPolicyThatIsNoDryRunActs(t *testing.T) {
	policy := func(name string, second int64, dryRun bool, key string) v1alpha1.PodSecurityPolicySync {
		return v1alpha1.PodSecurityPolicySync{
			ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(second, 0)},
			Spec: v1alpha1.PodSecurityPolicySyncSpec{DryRun: dryRun, NamespaceSelector: metav1.LabelSelector{
				MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: "DoesNotExist"}},
			}},
		}
	}
	valid, invalid := NewPolicies([]v1alpha1.PodSecurityPolicySync{
		policy("a-young", 9, false, "k"), policy("tied-2", 5, false, "k"), policy("tied-1", 5, false, "k"),
		policy("preview", 1, true, "k"), policy("broken", 2, false, "no key"),
	})
	if got := valid.Acting(Namespace{}).Name; got != "tied-1" || len(invalid) != 1 || invalid["broken"] == nil {
		t.Errorf("%s acts and %v are invalid, want tied-1 and broken", got, invalid)
	}
}

package assess_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/posture-operator/posture/internal/podsecurity/assess"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/fixtures"
)

func TestDriftIsWhatTheOperatorWouldChange(t *testing.T) {
	for name, c := range map[string]struct {
		enforce, work string
		drifts        bool
	}{
		"a missing label":                         {"", "Pod/p:baseline", true},
		"a label that could be stricter":          {"baseline", "Pod/p:restricted", true},
		"the right label":                         {"baseline", "Pod/p:baseline", false},
		"no label where privileged would be":      {"", "Pod/p:privileged", false},
		"a label that workloads would not loosen": {"baseline", "Pod/p:privileged", false},
	} {
		inventory := Inventory{Facts: func(string) plan.Facts { return plan.Facts{WorkloadsRead: true, Workloads: fixtures.Work(t, c.work)} }}
		namespace := &metav1.ObjectMeta{Name: "shop"}
		if c.enforce != "" {
			namespace.Labels = map[string]string{plan.LabelPrefix + "enforce": c.enforce}
		}
		if got := inventory.Assess(new(plan.NewNamespace(namespace)), Preview{}, fixtures.Now).Drifts(); got != c.drifts {
			t.Errorf("%s drifts: %t", name, got)
		}
	}
}

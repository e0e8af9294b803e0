package plan_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/guard"
	. "github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/fixtures"
)

// guarded returns an operator that has loosened enforce for a workload exception, beside a guard of restricted.
func guarded(t *testing.T, exemptClasses ...string) *operator {
	t.Helper()
	o := newOperator(t, atOnce+
		", workloadExceptions: [{namespace: shop, serviceAccount: agent, checks: [hostNamespaces], reason: r}]")
	o.facts.Workloads, o.facts.Admission.ExemptClasses = fixtures.Work(t, web), exemptClasses
	o.facts.Admission.Guard = GuardFacts{
		Stored: &guard.Stored{Intact: true, Lasting: true}, Canary: Canary{Shown: "restricted.v1.34", Recent: true},
		Classes: exemptClasses, Exempt: &ExemptClasses{Asked: exemptClasses, Exempt: exemptClasses},
	}
	for writes := true; writes; {
		writes = o.step().Write
	}
	g, namespace := NewWithT(t), NewNamespace(&o.namespace)
	g.Expect(namespace.Guard).To(HaveField("Level", podsecurity.Restricted))
	g.Expect(o.namespace.Labels).To(HaveKeyWithValue(enforceKey, "privileged"))
	return o
}

func TestAGuardThatWasRemovedDoesNotLeaveTheLabelLooseWhileAnswersAreAwaited(t *testing.T) {
	for name, withhold := range map[string]func(*Facts){
		"a dry run":     func(f *Facts) { f.Admission.Mutated, f.Workloads[0].Digest = true, 1 },
		"the workloads": func(f *Facts) { f.WorkloadsRead, f.WorkloadsLoading = false, true },
		"the grants":    func(f *Facts) { f.GrantsErr = errors.New("forbidden") },
	} {
		t.Run(name, func(t *testing.T) {
			g, o := NewWithT(t), guarded(t)
			for key := range NewNamespace(&o.namespace).Guard.Labels() {
				delete(o.namespace.Labels, key)
			}
			withhold(&o.facts)
			g.Expect(o.step().Write).To(BeTrue())
			isHeld := NewNamespace(&o.namespace).Guard != nil || o.namespace.Labels[enforceKey] == "restricted"
			g.Expect(isHeld).To(BeTrue(), "%v", o.namespace.Labels)
		})
	}
}

func TestAGuardExemptsARuntimeClassUntilTheServerSaysOtherwise(t *testing.T) {
	kata := []string{"kata"}
	for name, c := range map[string]struct {
		answer *ExemptClasses
		want   []string
	}{
		"it has not been asked":            {nil, kata},
		"it has been asked of another one": {&ExemptClasses{Asked: []string{"gvisor"}}, kata},
		"it gave no sign":                  {&ExemptClasses{Asked: kata, Untold: kata}, kata},
		"it no longer exempts it":          {&ExemptClasses{Asked: kata}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			o := guarded(t, kata...)
			o.facts.Admission.Guard.Exempt, o.facts.Admission.ExemptClasses = c.answer, nil
			o.step()
			NewWithT(t).Expect(NewNamespace(&o.namespace).Guard.ExemptClasses).To(ConsistOf(c.want))
		})
	}
}

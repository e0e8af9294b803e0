package plan_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/fixtures"
)

// fight is a running operator and a namespace that others write to.
type fight struct {
	policy    *Policy
	contest   Contest
	namespace metav1.ObjectMeta
	facts     Facts
	now       time.Time
	reasons   []string
}

func newFight(t *testing.T, workloads string) *fight {
	t.Helper()
	f := &fight{
		policy:    policyWith(t, "source: Workloads, loosest: baseline, modes: [enforce, warn]"),
		namespace: metav1.ObjectMeta{Name: "shop"}, now: now,
		facts: Facts{WorkloadsRead: true, Workloads: fixtures.Work(t, workloads)},
	}
	f.pass()
	return f
}

// pass writes if it may, and otherwise returns how long it must wait.
func (f *fight) pass() time.Duration {
	seen := NewNamespace(&f.namespace)
	f.contest.Observe(f.policy, &seen, f.now)
	s := NewSituation(f.policy, podsecurity.Server{Minor: 34}, f.contest.Recall(seen), f.facts, f.now)
	s.LevelSince, s.Contest = now.Add(-time.Hour), f.contest
	plan := New(s)
	f.reasons = nil
	for _, note := range s.Notes(plan) {
		f.reasons = append(f.reasons, note.Reason)
	}
	if wait := f.contest.Wait(s.Namespace, plan, f.now); wait > 0 || !plan.Writes() {
		return wait
	}
	f.namespace.Labels = maps.Clone(plan.Labels)
	f.namespace.Labels[v1alpha1.ReceiptLabel] = plan.Receipt
	f.namespace.Annotations = map[string]string{v1alpha1.RecordAnnotation: plan.Record}
	f.ownedBy(Manager, metav1.ManagedFieldsOperationApply)
	f.contest.Wrote(s.Namespace, plan, new(NewNamespace(&f.namespace)), f.now)
	return 0
}

func (f *fight) ownedBy(manager string, operation metav1.ManagedFieldsOperationType) {
	keys := append(slices.Collect(maps.Keys(f.namespace.Labels)), v1alpha1.RecordAnnotation)
	f.namespace.ManagedFields = []metav1.ManagedFieldsEntry{owning(manager, operation, keys...)}
}

func (f *fight) wipe() { f.namespace = metav1.ObjectMeta{Name: "shop"} }

func TestWipesSlowTheRepairsDownAndNeverStopThem(t *testing.T) {
	g, f := NewWithT(t), newFight(t, "Deployment/web:restricted Job/hook:baseline~1h")
	before := f.namespace
	f.facts = Facts{} // Nothing can be read.
	var seconds []float64
	for range 100 {
		f.wipe()
		wait := f.pass()
		seconds, f.now = append(seconds, wait.Seconds()), f.now.Add(wait)
		if wait > 0 {
			g.Expect(f.pass()).To(BeZero())
		}
		g.Expect(f.namespace.Labels).To(Equal(before.Labels))
		g.Expect(f.namespace.Annotations).To(Equal(before.Annotations))
	}
	g.Expect(seconds[:7]).To(Equal([]float64{0, 0, 0, 1, 2, 4, 8}))
	g.Expect(seconds[7:]).To(HaveEach(10.0))

	f.now = f.now.Add(3 * time.Minute)
	f.wipe()
	g.Expect(f.pass()).To(BeZero(), "a sync every few minutes meets no gap")
	g.Expect(f.reasons).To(ContainElement("OftenRemoved"))
	f.now = f.now.Add(time.Hour)
	f.pass()
	g.Expect(f.reasons).NotTo(ContainElement("OftenRemoved"))
}

func TestALabelThatIsRemovedByItselfIsSetAnewOrElsePutBack(t *testing.T) {
	for workloads, want := range map[string]string{
		"Deployment/legacy:baseline": "baseline",
		"DaemonSet/agent:privileged": "restricted",
		"":                           "restricted",
	} {
		f := newFight(t, "Deployment/web:restricted")
		f.facts.Workloads = fixtures.Work(t, workloads)
		f.policy.SettleTime.Duration = 24 * time.Hour
		delete(f.namespace.Labels, enforceKey)
		f.pass()
		NewWithT(t).Expect(f.namespace.Labels).To(HaveKeyWithValue(enforceKey, want), workloads)
	}
}

func TestEditsOfTheRecordLoseNoHoldAndDelayNoLabel(t *testing.T) {
	g, f := NewWithT(t), newFight(t, "Deployment/web:restricted Job/hook:baseline~1h")
	f.facts.Workloads = fixtures.Work(t, "Deployment/web:restricted")
	for range 10 {
		f.namespace.Annotations = nil
		f.pass()
		g.Expect(f.reasons).To(Equal([]string{"RecentWork"}))
	}
	g.Expect(f.pass()).To(Equal(time.Second))
	f.wipe()
	g.Expect(f.pass()).To(BeZero())
	g.Expect(f.namespace.Labels).To(HaveKeyWithValue(enforceKey, "baseline"))
	g.Expect(f.namespace.Annotations[v1alpha1.RecordAnnotation]).To(ContainSubstring("hook"))
}

func TestACopyOfEverythingInGitIsGivenUpOn(t *testing.T) {
	g, f := NewWithT(t), newFight(t, "Deployment/legacy:baseline")
	inGit := f.namespace
	f.facts.Workloads = fixtures.Work(t, "Deployment/web:restricted")
	var levels []string
	for range 5 {
		f.namespace = inGit
		f.ownedBy("argocd", metav1.ManagedFieldsOperationUpdate)
		f.pass()
		levels = append(levels, f.namespace.Labels[enforceKey])
	}
	g.Expect(levels).To(Equal([]string{"restricted", "restricted", "restricted", "baseline", "baseline"}))
	g.Expect(f.reasons).To(Equal([]string{"Contested"}))
}

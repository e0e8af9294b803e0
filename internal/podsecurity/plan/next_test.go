package plan_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/fixtures"
)

// operator takes steps on one namespace as the controller does. Unless a test sets listed, every list is always fresh.
type operator struct {
	t         *testing.T
	rules     *Rules
	namespace metav1.ObjectMeta
	facts     Facts
	memory    Memory
	now       time.Time
	listed    *Listed
	changedAt time.Time
	deleted   []podsecurity.Workload
}

func newOperator(t *testing.T, spec string) *operator {
	t.Helper()
	o := &operator{t: t, namespace: metav1.ObjectMeta{Name: "shop", UID: "shop"}, now: now}
	// The API server has been asked, and exempts nothing.
	o.facts = Facts{WorkloadsRead: true, Admission: Admission{
		Default: podsecurity.Privileged, DefaultKnown: true, Exemptions: &Exemptions{},
	}}
	o.usePolicy("first", spec)
	return o
}

func (o *operator) usePolicy(uid types.UID, spec string) {
	policy := policyWith(o.t, spec)
	policy.UID = uid
	o.rules = &Rules{Policies: Policies{policy}, Server: podsecurity.Server{Minor: 34}}
}

func (o *operator) next() Step {
	world := World{
		Rules: o.rules, Namespace: new(NewNamespace(&o.namespace)), ChangedAt: o.changedAt, Deleted: o.deleted,
		Listed: Listed{Policies: o.now, Grants: o.now, Workloads: o.now},
	}
	if o.listed != nil {
		world.Listed = *o.listed
	}
	world.Read(false, func(*Policy) Facts { return o.facts })
	return Next(world, o.memory, o.now)
}

// step carries the next step out.
func (o *operator) step() Step {
	step := o.next()
	switch {
	case step.Write && step.Acting.WritesGuard():
		o.patchLabels(step.Acting.Guard.Patch)
		step = step.After(Sent{Stored: new(NewNamespace(&o.namespace))})
	case step.Write:
		labels := maps.Clone(step.Acting.Labels)
		labels[v1alpha1.ReceiptLabel] = step.Acting.Receipt
		keys := append(slices.Collect(maps.Keys(labels)), v1alpha1.RecordAnnotation)
		owners := []metav1.ManagedFieldsEntry{owning(Manager, metav1.ManagedFieldsOperationApply, keys...)}
		for _, left := range step.Acting.Conflicts {
			labels[left.Key] = left.Value
			owners = append(owners, owning(left.Manager, metav1.ManagedFieldsOperationUpdate, left.Key))
		}
		if present := NewNamespace(&o.namespace).Guard; present != nil {
			maps.Copy(labels, present.Labels())
		}
		o.namespace.Labels, o.namespace.ManagedFields = labels, owners
		o.namespace.Annotations = map[string]string{v1alpha1.RecordAnnotation: step.Acting.Plan.Record}
		step = step.After(Sent{Stored: new(NewNamespace(&o.namespace))})
	}
	o.memory, o.deleted = step.Memory, nil
	return step
}

func (o *operator) patchLabels(patch map[string]*string) {
	labels := map[string]string{}
	maps.Copy(labels, o.namespace.Labels)
	for key, value := range patch {
		delete(labels, key)
		if value != nil {
			labels[key] = *value
		}
	}
	o.namespace.Labels = labels
}

// state is the enforce label, and the reasons in status.
func (o *operator) state() string {
	words := []string{o.namespace.Labels[enforceKey]}
	for _, result := range o.memory.Results {
		for _, note := range result.Notes {
			words = append(words, note.Reason)
		}
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// A moment is what happens some time after the one before, and the state that the operator then comes to.
type moment struct {
	after      time.Duration
	work, want string
	do         func(*operator)
}

func play(t *testing.T, spec string, moments []moment) {
	t.Helper()
	o := newOperator(t, spec)
	for i, m := range moments {
		o.now = o.now.Add(m.after)
		if m.work != "" {
			o.facts.Workloads = fixtures.Work(t, m.work)
		}
		if m.do != nil {
			m.do(o)
		}
		for writes := true; writes; {
			writes = o.step().Write
		}
		if got := o.state(); got != m.want {
			t.Fatalf("at moment %d: got %q, want %q", i, got, m.want)
		}
	}
}

const (
	settling = "source: Workloads, loosest: baseline, settleTime: 10m"
	atOnce   = "source: Workloads, loosest: baseline, settleTime: 0s"
	web      = "Deployment/web:restricted"
	legacy   = "Deployment/legacy:baseline"
)

func TestSettling(t *testing.T) {
	for name, moments := range map[string][]moment{
		"a level is enforced once it has stood": {
			{work: web, want: "Settling"}, {after: 9 * time.Minute, want: "Settling"}, {after: time.Minute, want: "restricted"},
		},
		"another level starts the clock again": {
			{work: web, want: "Settling"}, {after: 9 * time.Minute, work: legacy, want: "Settling"},
			{after: 9 * time.Minute, want: "Settling"}, {after: time.Minute, want: "baseline"},
		},
		"more work at the same level does not": {
			{work: web, want: "Settling"}, {after: 10 * time.Minute, work: web + " Job/j:restricted", want: "restricted"},
		},
		"nor does an edit of the policy": {
			{work: web, want: "Settling"},
			{after: 10 * time.Minute, do: func(o *operator) { o.usePolicy("first", settling+", priority: 1") }, want: "restricted"},
		},
		"a restart does": {
			{work: web, want: "Settling"},
			{after: 10 * time.Minute, do: func(o *operator) { o.memory = Memory{} }, want: "Settling"},
		},
		"and so does a new namespace of the same name": {
			{work: web, want: "Settling"},
			{after: 10 * time.Minute, do: func(o *operator) { o.namespace.UID = "other" }, want: "Settling"},
		},
	} {
		t.Run(name, func(t *testing.T) { play(t, settling, moments) })
	}
}

func TestTakeover(t *testing.T) {
	second := func(o *operator) { o.usePolicy("second", atOnce) }
	restart := func(o *operator) { o.memory = Memory{} }
	first := moment{work: legacy, want: "baseline"}
	for name, moments := range map[string][]moment{
		"another policy waits before it writes": {
			first, {work: web, do: second, want: "baseline TakingOver"},
			{after: 9 * time.Second, want: "baseline TakingOver"}, {after: time.Second, want: "restricted"},
		},
		"also after a restart, going by the record": {
			first, {work: web, do: func(o *operator) { restart(o); second(o) }, want: "baseline TakingOver"},
		},
		"the same policy does not wait after a restart": {first, {work: web, do: restart, want: "restricted"}},
		"a third policy starts the wait again": {
			first, {work: web, do: second, want: "baseline TakingOver"},
			{after: 10 * time.Second, do: func(o *operator) { o.usePolicy("third", atOnce) }, want: "baseline TakingOver"},
		},
	} {
		t.Run(name, func(t *testing.T) { play(t, atOnce, moments) })
	}
}

func TestContest(t *testing.T) {
	states := func(o *operator) {
		o.namespace.Labels[enforceKey] = "privileged"
		o.namespace.ManagedFields = append(o.namespace.ManagedFields, owning("rival", metav1.ManagedFieldsOperationUpdate, enforceKey))
	}
	wipes := func(o *operator) { o.namespace = metav1.ObjectMeta{Name: "shop", UID: "shop"} }
	const overwrite = atOnce + ", conflicts: Overwrite"
	first, taken, wiped := moment{work: web, want: "restricted"}, moment{do: states, want: "restricted"}, moment{do: wipes, want: "restricted"}
	for name, moments := range map[string][]moment{
		"a writer that states another value wins in the end": {first, taken, taken, taken, {do: states, want: "privileged Contested"}},
		"until the policy is edited": {
			first, taken, taken, taken, {do: states, want: "privileged Contested"},
			{do: func(o *operator) { o.usePolicy("first", overwrite) }, want: "restricted"},
		},
		"one that comes seldom never wins": {first, taken, taken, {after: 2 * time.Hour, do: states, want: "restricted"}, taken},
		"one that removes labels only slows their repair": {
			first, wiped, wiped, wiped, {do: wipes, want: ""}, {after: time.Second, want: "restricted OftenRemoved"},
		},
	} {
		t.Run(name, func(t *testing.T) { play(t, overwrite, moments) })
	}
}

func TestWorkThatAnExceptionAdmittedIsNotRememberedAfterIt(t *testing.T) {
	const excepted = atOnce + ", exceptions: [{namespace: shop, level: privileged, until: '2027-03-01T13:00:00Z', reason: r}]"
	goes := func(o *operator) { o.deleted = fixtures.Work(t, "Pod/debug:privileged~0s") }
	play(t, atOnce, []moment{
		{work: web, want: "restricted"},
		{do: func(o *operator) { o.usePolicy("first", excepted) }, want: "privileged ExceptionEnding"},
		{work: web + " Pod/debug:privileged", want: "privileged ExceptionEnding"},
		{work: web, do: goes, want: "privileged ExceptionEnding"},
		{after: time.Hour, want: "restricted ExceptionEnded"},
		{work: web + " Pod/finished:privileged~0s", want: "restricted ExceptionEnded"},
	})
}

func TestDeletedWorkIsKeptWhileItCannotBeJudged(t *testing.T) {
	play(t, atOnce, []moment{
		{do: func(o *operator) {
			o.facts.WorkloadsRead, o.deleted = false, fixtures.Work(t, "Pod/helper:baseline~0s")
		}},
		{work: web, do: func(o *operator) { o.facts.WorkloadsRead = true }, want: "baseline RecentWork"},
	})
}

func TestWhichListsAWriteWaitsFor(t *testing.T) {
	g, o := NewWithT(t), newOperator(t, atOnce)
	filled := now.Add(-time.Minute)
	o.listed, o.changedAt = &Listed{Policies: filled, Workloads: filled}, filled.Add(-time.Second)
	o.facts.Workloads = fixtures.Work(t, legacy)
	g.Expect(o.step().Write).To(BeTrue(), "the lists that filled the feeds confirm a first sync")

	o.facts.Workloads = fixtures.Work(t, web)
	need := Need{Since: now, Workloads: true}
	g.Expect(o.step().Relist).To(HaveValue(Equal(need)))
	o.now, o.changedAt = now.Add(time.Minute), now.Add(time.Minute)
	g.Expect(o.step().Relist).To(HaveValue(Equal(need)), "later changes do not move the time, or a busy namespace would never tighten")
	g.Expect(o.state()).To(Equal("baseline"))

	o.listed = &Listed{Policies: now, Workloads: now}
	failed := o.next().After(Sent{Err: errors.New("timeout")})
	g.Expect(failed.Memory.Results[0].Has(ListFailed)).To(BeTrue())
	o.memory = failed.Memory
	g.Expect(o.step().Relist).To(HaveField("Since", o.now), "a write that failed is confirmed anew")

	o.usePolicy("first", atOnce+", exceptions: [{namespace: shop, level: privileged, until: '2028-01-01T00:00:00Z', reason: r}]")
	o.facts = Facts{WorkloadsLoading: true}
	g.Expect(o.step().Write).To(BeTrue(), "a loosening waits for no list")
}

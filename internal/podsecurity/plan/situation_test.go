package plan_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/test/fixtures"
)

// story carries out one plan after another on a namespace, as the operator would.
type story struct {
	t         *testing.T
	namespace metav1.ObjectMeta
	now       time.Time
	facts     Facts
}

func newStory(t *testing.T) *story {
	return &story{t: t, namespace: metav1.ObjectMeta{Name: "shop"}, now: now, facts: Facts{WorkloadsRead: true}}
}

// pass returns the enforce label after a pass, the reasons of its notes, and its plan.
func (s *story) pass(spec, workloads string) (string, Plan) {
	s.t.Helper()
	s.facts.Workloads = fixtures.Work(s.t, workloads)
	situation := NewSituation(policyWith(s.t, "source: Workloads, "+spec), podsecurity.Server{Minor: 34}, NewNamespace(&s.namespace), s.facts, s.now)
	situation.LevelSince = s.now.Add(-time.Hour)
	plan := New(situation)
	// With no managedFields, the labels are posture's by its receipt.
	s.namespace.Labels = maps.Clone(plan.Labels)
	s.namespace.Labels[v1alpha1.ReceiptLabel] = plan.Receipt
	metav1.SetMetaDataAnnotation(&s.namespace, v1alpha1.RecordAnnotation, plan.Record)
	words := []string{plan.Labels[LabelPrefix+"enforce"]}
	for _, note := range situation.Notes(plan) {
		words = append(words, note.Reason)
	}
	return strings.TrimSpace(strings.Join(words, " ")), plan
}

func (s *story) expect(spec, workloads, want string) {
	s.t.Helper()
	if got, _ := s.pass(spec, workloads); got != want {
		s.t.Fatalf("with %q and %q: got %q, want %q", spec, workloads, got, want)
	}
	if _, again := s.pass(spec, workloads); again.Writes() {
		s.t.Fatalf("with %q and %q, a second pass writes %+v", spec, workloads, again)
	}
}

func TestWhichEndedWorkStillCounts(t *testing.T) {
	const remembered, forgotten = "baseline RecentWork", "restricted"
	for name, c := range map[string]struct{ work, want string }{
		"a bare pod":                              {"Pod/helper:baseline~1h", remembered},
		"but not after the lookback":              {"Pod/helper:baseline~200h", forgotten},
		"a hook's Job":                            {"Job/migrate:baseline~1h", remembered},
		"a pod of a kind that is not read":        {"Pod/step:baseline<TaskRun/build~1h", remembered},
		"a pod of a kind that is one run":         {"Pod/worker:baseline<PyTorchJob.kubeflow.org/train~1h", remembered},
		"a hook's pod with an injected container": {"Job/hook:restricted~1h Pod/p:baseline<Job/hook~1h", remembered},
		"a pod of another project's StatefulSet":  {"Pod/db-0:baseline<StatefulSet.example.com/db~1h", remembered},
		"a pod of another project's Job":          {"Pod/p:baseline<Job.example.com/j~1h", remembered},
		"a pod of another project's Service":      {"Pod/p:baseline<Service.example.com/s~1h", remembered},
		"a pod of another project's Node":         {"Pod/p:baseline<Node.longhorn.io/n~1h", remembered},
		"not a Job of a fixed CronJob":            {"CronJob/n:restricted Job/n-1:baseline<CronJob/n~1h Pod/p:baseline<Job/n-1~1h", forgotten},
		"not a pod of a fixed Deployment":         {"Pod/web-1-a:baseline<ReplicaSet/web-1~1h", forgotten},
		"not a pod of a fixed StatefulSet":        {"StatefulSet/db:restricted Pod/db-0:baseline<StatefulSet/db~1h", forgotten},
		"not a Job of a fixed ScaledJob":          {"Job/s-1:baseline<ScaledJob.keda.sh/s~1h", forgotten},
		"not a pod of a fixed kind of theirs":     {"Furnace/f:restricted Pod/f-1:baseline<Furnace/f~1h", forgotten},
	} {
		t.Run(name, func(t *testing.T) {
			newStory(t).expect("loosest: baseline", "Deployment/web:restricted "+c.work, c.want)
		})
	}
}

func TestThePodsOfAKindThatIsOneRunAreRememberedAtAnyDepth(t *testing.T) {
	for _, run := range []string{
		"Job.batch.volcano.sh/j:baseline Pod/p:baseline<Job.batch.volcano.sh/j",
		"RayJob.ray.io/j:baseline RayCluster.ray.io/c:baseline<RayJob.ray.io/j Pod/p:baseline<RayCluster.ray.io/c",
	} {
		s := newStory(t)
		s.expect("loosest: baseline", run, "baseline")
		s.expect("loosest: baseline", "Deployment/web:restricted", "baseline RecentWork")
	}
}

func TestRecentWorkOutlivesItsObjectAndCausesFewWrites(t *testing.T) {
	const spec, web = "loosest: baseline", "Deployment/web:restricted"
	s := newStory(t)
	s.expect(spec, web+" Pod/step-1:baseline", "baseline")
	s.now = now.Add(time.Hour)
	if _, plan := s.pass(spec, web+" Pod/step-2:baseline"); plan.Writes() {
		t.Error("a second run within the slack is written")
	}
	s.now = now.Add(193 * time.Hour)
	s.expect(spec, web, "baseline RecentWork")
	s.now = now.Add(197 * time.Hour)
	s.expect(spec, web, "restricted")
}

func TestAnExceptionFromGrantToEnd(t *testing.T) {
	spec := func(loosest, level string) string {
		return fmt.Sprintf("loosest: %s, exceptions: [{namespace: shop, level: %s, until: '2027-04-01T00:00:00Z', reason: r}]", loosest, level)
	}
	const web, agent, legacy = "Deployment/web:restricted", " DaemonSet/agent:privileged", " Deployment/legacy:baseline"
	start := func(t *testing.T, loosest, level string) *story {
		s := newStory(t)
		s.expect("loosest: "+loosest, web, "restricted")
		s.expect(spec(loosest, level), web, level+" ExceptionActive")
		s.now = now.AddDate(0, 0, 25)
		s.expect(spec(loosest, level), web, level+" ExceptionEnding")
		s.now = now.AddDate(0, 2, 0)
		return s
	}
	t.Run("the label comes down as far as the work allows", func(t *testing.T) {
		s := start(t, "baseline", "privileged")
		s.expect(spec("baseline", "privileged"), web+agent, "privileged PodsWouldFail Capped ExceptionOverdue")
		s.expect(spec("baseline", "privileged"), web+legacy, "baseline PodsWouldFail ExceptionOverdue")
		s.expect(spec("baseline", "privileged"), web, "restricted ExceptionEnded")
	})
	t.Run("work that came in under it earns no looser label", func(t *testing.T) {
		start(t, "privileged", "privileged").expect("loosest: privileged", web+agent, "privileged PodsWouldFail ExceptionOverdue")
	})
	t.Run("a namespace that has been emptied goes back", func(t *testing.T) {
		start(t, "baseline", "baseline").expect("loosest: baseline", "", "restricted NoWorkloads")
	})
	t.Run("it moves a label whose namespace has left its wave, and moves it back", func(t *testing.T) {
		const left = ", enforceSelector: {matchLabels: {wave: one}}"
		s := newStory(t)
		s.expect("loosest: baseline", web+legacy, "baseline")
		s.expect(spec("baseline", "privileged")+left, web, "privileged ExceptionActive")
		s.expect("loosest: baseline"+left, web, "baseline")
	})
	t.Run("it lifts a default, and ends at that default's level", func(t *testing.T) {
		s := newStory(t)
		s.facts.Admission = Admission{Default: podsecurity.Restricted, DefaultKnown: true}
		s.expect(spec("baseline", "baseline"), legacy, "baseline ExceptionActive")
		s.now = now.AddDate(0, 2, 0)
		s.expect(spec("baseline", "baseline"), legacy, "baseline PodsWouldFail ExceptionOverdue")
	})
	t.Run("it is overdue also where there was no label before", func(t *testing.T) {
		s := newStory(t)
		s.expect(spec("privileged", "privileged"), agent, "privileged ExceptionActive")
		s.expect("loosest: privileged", agent, "privileged PodsWouldFail ExceptionOverdue")
	})
	t.Run("it never tightens", func(t *testing.T) {
		s := newStory(t)
		s.expect(spec("baseline", "restricted"), web+legacy, "baseline ExceptionActive")
	})
}

func TestStepsAndTheServersDefault(t *testing.T) {
	const stepwise, legacy = "loosest: restricted, tighten: Stepwise", "Deployment/legacy:baseline"
	newStory(t).expect(stepwise, legacy, "baseline PodsWouldFail Capped")
	newStory(t).expect(stepwise, "DaemonSet/agent:privileged", "PodsWouldFail Capped")

	strict := newStory(t)
	strict.facts.Admission = Admission{Default: podsecurity.Restricted, DefaultKnown: true}
	strict.expect(stepwise, legacy, "PodsWouldFail Capped")
	strict.expect("loosest: baseline", legacy, "KeptStricter")

	unsure := newStory(t)
	unsure.facts.Admission = Admission{Default: podsecurity.Restricted}
	unsure.expect("loosest: baseline", legacy, "KeptStricter")
}

func TestAnOldRefusalIsNoReasonToSkipAHold(t *testing.T) {
	// The label that refused the agent has just been removed by hand.
	facts := Facts{
		Access: scc.NewAccess([]*scc.SCC{fixtures.SCCWith(t, "all", "{allowHostPID: true, groups: [system:authenticated]}")}, nil, nil), WorkloadsRead: true,
		Workloads: fixtures.Work(t, "DaemonSet/agent:privileged"), Refusals: []Refusal{{Object: fixtures.Ref("DaemonSet/agent"), Level: podsecurity.Restricted, At: now}},
	}
	for _, facts.Admission = range []Admission{{}, {Default: podsecurity.Restricted}, {Default: podsecurity.Privileged, DefaultKnown: true}} {
		if plan := New(NewSituation(policyWith(t, "loosest: baseline"), podsecurity.Server{}, namespaceWith(t, "shop", ""), facts, now)); plan.Hold == nil || len(plan.Changes) > 0 {
			t.Errorf("with %+v: %v", facts.Admission, plan.Changes)
		}
	}
}

func TestTheMadeUpPodOfAnUnseenKindIsNotHeldAgainstSCCsOrExceptions(t *testing.T) {
	ref := fixtures.Ref("Fleet.agones.dev/game")
	facts := Facts{
		Access: scc.NewAccess([]*scc.SCC{fixtures.SCCWith(t, "nobodys", "{}")}, nil, nil), WorkloadsRead: true,
		Workloads: fixtures.Work(t, "Pod/p:baseline<Fleet.agones.dev/game"),
		Unseen:    []podsecurity.Workload{podsecurity.NewUnseen(podsecurity.ObjectOf(ref.WithVersion("v1"), &metav1.ObjectMeta{Name: ref.Name}), now)},
	}
	policy := policyWith(t, "workloadExceptions: [{namespace: shop, serviceAccount: default, checks: [hostPorts], reason: r}]")
	s := NewSituation(policy, podsecurity.Server{}, namespaceWith(t, "shop", ""), facts, now)
	g := NewWithT(t)
	g.Expect(s.Workloads).To(ContainElement(Satisfy(podsecurity.Workload.IsUnseen)))
	g.Expect(s.Unadmitted).To(BeEmpty())
	g.Expect(s.WorkloadExceptions).To(ConsistOf(HaveField("Unused", true)))
}

func TestARetryWritesTheSameRecord(t *testing.T) {
	s := newStory(t)
	_, first := s.pass("loosest: baseline", "Deployment/web:restricted")
	// Admission has stripped the levels, and stored the rest.
	s.namespace.Labels = map[string]string{v1alpha1.ReceiptLabel: first.Receipt}
	again := NewSituation(policyWith(t, "source: Workloads, loosest: baseline"), podsecurity.Server{Minor: 34}, NewNamespace(&s.namespace), s.facts, now.Add(time.Minute))
	again.LevelSince, again.Retrying = now.Add(-time.Hour), true
	NewWithT(t).Expect(New(again).Record).To(Equal(first.Record))
}

func TestWhatCannotBeReadTightensNothing(t *testing.T) {
	for _, spec := range []string{"", ", tighten: Always", ", tighten: Stepwise", ", modes: [warn]", ", emptyNamespaces: restricted"} {
		s := newStory(t)
		s.facts.Unread = []string{"The operator may not read furnaces."}
		if got, plan := s.pass("loosest: baseline"+spec, "Deployment/web:restricted"); got != "Unreadable" || len(plan.Changes) > 0 {
			t.Errorf("with %q: got %q and %v", spec, got, plan.Changes)
		}
	}
}

func TestATemplateIsJudgedAsItsFirstSCCWouldFillItIn(t *testing.T) {
	bare := podsecurity.NewWorkloadAt(podsecurity.Object{Kind: "CronJob"}, "/spec", &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c"}}}})
	restricted := fixtures.SCCWith(t, "restricted", "{groups: [system:authenticated]}")
	for fields, blocks := range map[string]bool{
		"{runAsUser: {type: RunAsAny}, groups: [system:authenticated]}":                            false,
		"{runAsUser: {type: RunAsAny}, priority: 10, groups: [system:authenticated]}":              true,
		"{runAsUser: {type: RunAsAny}, priority: 10, users: ['system:serviceaccount:shop:other']}": false,
	} {
		facts := Facts{
			Access: scc.NewAccess([]*scc.SCC{restricted, fixtures.SCCWith(t, "anyuid", fields)}, nil, nil), Local: scc.LocalAccess{Accounts: []string{"other"}},
			Workloads: []podsecurity.Workload{bare}, WorkloadsRead: true,
		}
		plan := New(NewSituation(policyWith(t, "loosest: restricted"), podsecurity.Server{}, namespaceWith(t, "shop", ""), facts, now))
		if (plan.Hold != nil) != blocks {
			t.Errorf("beside %s, the hold is %v", fields, plan.Hold)
		}
	}
}

func TestARefusalCountsOnlyWhileItGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		enforce, work, object string
		age                   time.Duration
		counts                bool
	}{
		"its template still fails":         {"restricted", "ReplicaSet/web:baseline", "ReplicaSet", 50 * time.Minute, true},
		"the label has been loosened":      {"baseline", "ReplicaSet/web:baseline", "ReplicaSet", 0, false},
		"its ReplicaSet has been replaced": {"restricted", "", "ReplicaSet", 0, false},
		"something is injected":            {"restricted", "ReplicaSet/web:restricted", "ReplicaSet", time.Minute, true},
		"its kind is not read":             {"restricted", "", "TaskRun", time.Minute, true},
		"and it has stopped trying":        {"restricted", "", "TaskRun", 50 * time.Minute, false},
	} {
		refusal, found := NewRefusal(&corev1.Event{
			InvolvedObject: corev1.ObjectReference{APIVersion: "apps/v1", Kind: c.object, Name: "web"}, LastTimestamp: metav1.NewTime(now.Add(-c.age)),
			Message: `Error creating: pods "web-a" is forbidden: violates PodSecurity "restricted:latest": runAsNonRoot != true`,
		})
		s := NewSituation(policyWith(t, "source: Workloads, loosest: baseline"), podsecurity.Server{}, namespaceWith(t, "shop", "enforce="+c.enforce),
			Facts{WorkloadsRead: true, Workloads: fixtures.Work(t, c.work), Refusals: []Refusal{refusal}}, now)
		if !found || (len(s.Refusals) == 1) != c.counts {
			t.Errorf("%s: got %v", name, s.Refusals)
		}
	}
}

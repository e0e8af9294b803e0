package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// Admission is what the API server has said when it was asked about a namespace.
type Admission struct {
	// Default is enforced where there is no label. It is empty if nobody has asked. Unless DefaultKnown is set, it is
	// only the strictest that the default may be.
	Default      podsecurity.Level
	DefaultKnown bool
	// ExemptNamespace says that the server ignores this namespace's labels.
	ExemptNamespace bool
	// ExemptClasses are the runtime classes whose pods it always admits.
	ExemptClasses []string
	// Exemptions is the question that those two answer. It is nil if nobody has asked, and Outdated if that was long ago.
	Exemptions *Exemptions
	Outdated   bool
	Guard      GuardFacts
	// HasBuilds says that the cluster has OpenShift's builds, whose pods are exempt.
	HasBuilds bool

	// Mutated says that a webhook or a policy may change the namespace's pods. Trials then has the dry runs that were
	// made under the same ones.
	Mutated bool
	Trials  map[podsecurity.Digest]*Trial

	// Hooks is nil if nobody has read the namespace's Helm releases. ReadsReleases says that those of every namespace
	// may be read.
	Hooks         *Hooks
	ReadsReleases bool
}

// Hooks are the pod templates that are only in the records of Helm releases.
type Hooks struct {
	Workloads []podsecurity.Workload
	ReadAt    time.Time
	// Forbidden says that the records may not be read. Unread has a sentence for each that is broken or failed.
	Forbidden bool
	Unread    []string
}

// Question is what a plan turns on and only the API server can tell.
type Question struct {
	Default    bool
	Exemptions *Exemptions
	Hooks      bool
	// Templates are to be tried. InUse has every template whose answer is still needed.
	Templates []podsecurity.Workload
	InUse     []podsecurity.Digest
	// ChangedAt is when the namespace or the mutators last changed, which the API server may be just as late to hear of.
	ChangedAt time.Time
	Guard     GuardQuestion
	// Unanswered says that the plan was made without any answer to a part of it, not even an old one.
	Unanswered bool
}

// Exemptions asks whether the API server exempts a namespace, or the runtime classes of what stands in a plan's way.
type Exemptions struct {
	// Classes are those of the pods in the way, sorted.
	Classes []string
	// Failing has one pod of each class among those that fail a level, if they all have a class. Should the API server
	// find that no pod fails that level, it exempts those classes.
	Failing map[podsecurity.Level]map[string]podsecurity.Object
}

// IsEmpty reports whether there is nothing to ask.
func (q Question) IsEmpty() bool {
	return !q.Default && q.Exemptions == nil && !q.Hooks && len(q.Templates) == 0 && q.Guard.isEmpty()
}

func (q Question) and(other Question) Question {
	return Question{
		Default:    q.Default || other.Default,
		Exemptions: cmp.Or(q.Exemptions, other.Exemptions),
		Hooks:      q.Hooks || other.Hooks,
		Templates:  append(q.Templates, other.Templates...),
		InUse:      append(q.InUse, other.InUse...),
		ChangedAt:  q.ChangedAt,
		Guard:      q.Guard.or(other.Guard),
		Unanswered: q.Unanswered || other.Unanswered,
	}
}

// QuestionOf is what a command must ask before it judges a namespace, at whichever level. The command only reads, so it
// tries a label only where a runtime class may be exempt, and never asks for the default.
func QuestionOf(server podsecurity.Server, namespace Namespace, facts Facts, now time.Time) Question {
	policy := WithoutPolicy(podsecurity.Latest)
	policy.Source = byWorkloads
	q := (&Decision{Situation: NewSituation(&policy, server, namespace, facts, now)}).question()
	if q.Exemptions != nil && len(q.Exemptions.Classes) == 0 {
		q.Exemptions = nil
	}
	return q
}

func (d *Decision) question() Question {
	aboutGuard, guardWaits := d.guardQuestion()
	q := Question{Default: d.NeedsDefault, Guard: aboutGuard, Unanswered: d.NeedsDefault || guardWaits && d.WritesGuard()}
	if !d.WorkloadsRead {
		return q
	}
	q.Templates, q.InUse = d.untried, d.digests
	for _, w := range d.untried {
		trial := d.Admission.Trials[w.Digest]
		q.Unanswered = q.Unanswered || trial == nil || trial.Unknown == ""
	}
	if hooks := d.Admission.Hooks; d.mayHaveHooks() {
		q.Hooks = hooks == nil || d.Now.Sub(hooks.ReadAt) >= d.hooksLifetime(d.Plan)
		q.Unanswered = q.Unanswered || hooks == nil
	}
	return q.and(d.exemptionsQuestion())
}

// mayHaveHooks reports whether it is worth a request to look for Helm releases.
func (s *Situation) mayHaveHooks() bool { return s.Admission.ReadsReleases || s.hasHelmWorkload() }

func (s *Situation) hasHelmWorkload() bool {
	return slices.ContainsFunc(s.stored, func(w podsecurity.Workload) bool { return w.FromHelm })
}

// hooksLifetime is short while a hook may be what holds the namespace, since no watch tells of its fix.
func (s *Situation) hooksLifetime(plan Plan) time.Duration {
	hooks := s.Admission.Hooks
	isHook := func(b podsecurity.Blocker) bool { return b.Kind == KindHook }
	inTheWay := slices.ContainsFunc(s.Verdict.Blockers, isHook) ||
		plan.Hold != nil && slices.ContainsFunc(plan.Hold.Blockers, isHook)
	if inTheWay || len(hooks.Unread) > 0 {
		return 30 * time.Second
	}
	return time.Hour
}

// KindHook is the Kind of a workload that is in Hooks.
const KindHook = "Helm hook"

func (d *Decision) exemptionsQuestion() Question {
	classes, inTheWay := d.classesInTheWay()
	if !inTheWay {
		return Question{}
	}
	asked := d.Admission.Exemptions
	isNew := func(class string) bool { return !slices.Contains(asked.Classes, class) }
	unanswered := asked == nil || slices.ContainsFunc(classes, isNew)
	if !unanswered && !d.Admission.Outdated {
		return Question{}
	}
	return Question{Unanswered: unanswered, Exemptions: &Exemptions{
		Classes: classes,
		Failing: map[podsecurity.Level]map[string]podsecurity.Object{
			podsecurity.Restricted: d.podsByClass(podsecurity.Restricted),
			podsecurity.Baseline:   d.podsByClass(podsecurity.Baseline),
		},
	}}
}

// classesInTheWay reports whether a workload stands in the plan's way that the API server may not look at, and gives
// the runtime classes of the pods among them. What is exempt already stays a part of the question, to be asked again.
func (d *Decision) classesInTheWay() (classes []string, inTheWay bool) {
	atRisk := d.atRisk()
	lists := [][]podsecurity.Blocker{atRisk, d.Verdict.Blockers}
	inTheWay = len(atRisk) > 0 || d.Admission.ExemptNamespace
	if d.Hold != nil {
		lists = append(lists, d.Hold.Blockers)
		inTheWay = inTheWay || len(d.Hold.Blockers) > 0
	}
	for _, list := range lists {
		for i := range list {
			if list[i].RuntimeClass() != "" && list[i].Kind == podsecurity.KindPod {
				classes = append(classes, list[i].RuntimeClass())
			}
		}
	}
	for _, pod := range d.exemptPods {
		classes = append(classes, pod.RuntimeClass())
	}
	return words.SortedSet(classes), inTheWay || len(classes) > 0
}

func (s *Situation) podsByClass(level podsecurity.Level) map[string]podsecurity.Object {
	byClass := map[string]podsecurity.Object{}
	latest := s.Server.JudgeOrLatest(podsecurity.Latest)
	// Pod Security itself knows no workload exception.
	all := podsecurity.Allowances{}.Excuse(slices.Concat(s.stored, s.exemptPods))
	for _, pod := range latest.Blockers(level, all) {
		if !isRunningPod(pod.Workload) {
			continue
		}
		if pod.RuntimeClass() == "" {
			return nil
		}
		byClass[pod.RuntimeClass()] = pod.Object
	}
	return byClass
}

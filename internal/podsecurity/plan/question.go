package plan

import (
	"slices"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// Admission is what the API server has said of its own configuration of Pod Security, which no API shows.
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
}

// Question is what a plan turns on and only the API server can tell.
type Question struct {
	Default    bool
	Exemptions *Exemptions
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
func (q Question) IsEmpty() bool { return !q.Default && q.Exemptions == nil }

func (q Question) and(other Question) Question {
	q.Default = q.Default || other.Default
	q.Unanswered = q.Unanswered || other.Unanswered
	if q.Exemptions == nil {
		q.Exemptions = other.Exemptions
	}
	return q
}

func (d *Decision) question() Question {
	q := Question{Default: d.NeedsDefault, Unanswered: d.NeedsDefault}
	classes, inTheWay := d.classesInTheWay()
	if !inTheWay {
		return q
	}
	asked := d.Admission.Exemptions
	isNew := func(class string) bool { return !slices.Contains(asked.Classes, class) }
	unanswered := asked == nil || slices.ContainsFunc(classes, isNew)
	if unanswered || d.Admission.Outdated {
		q.Unanswered = q.Unanswered || unanswered
		q.Exemptions = &Exemptions{Classes: classes, Failing: map[podsecurity.Level]map[string]podsecurity.Object{
			podsecurity.Restricted: d.podsByClass(podsecurity.Restricted),
			podsecurity.Baseline:   d.podsByClass(podsecurity.Baseline),
		}}
	}
	return q
}

// classesInTheWay reports whether a workload stands in the plan's way that the API server may not look at, and gives
// the runtime classes of the pods among them. What is exempt already stays a part of the question, to be asked again.
func (d *Decision) classesInTheWay() (classes []string, inTheWay bool) {
	blockers := d.failingPods()
	if d.Hold != nil {
		blockers = append(blockers, d.Hold.Blockers...)
	}
	for _, list := range [][]podsecurity.Blocker{blockers, d.Verdict.Blockers} {
		for _, blocker := range list {
			if blocker.RuntimeClass() != "" && blocker.Kind == podsecurity.KindPod {
				classes = append(classes, blocker.RuntimeClass())
			}
		}
	}
	for _, pod := range d.exemptPods {
		classes = append(classes, pod.RuntimeClass())
	}
	return words.SortedSet(classes), len(blockers)+len(classes) > 0 || d.Admission.ExemptNamespace
}

func (s *Situation) podsByClass(level podsecurity.Level) map[string]podsecurity.Object {
	byClass := map[string]podsecurity.Object{}
	for _, pod := range s.Server.JudgeOrLatest(podsecurity.Latest).Blockers(level, slices.Concat(s.pods, s.exemptPods)) {
		if pod.RuntimeClass() == "" {
			return nil
		}
		byClass[pod.RuntimeClass()] = pod.Object
	}
	return byClass
}

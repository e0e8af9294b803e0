package podsecurity

import (
	"slices"

	"github.com/posture-operator/posture/internal/words"
)

// MayBeExempt reports whether a workload stands in a plan's way that the API server may not look at, and gives the
// runtime classes of the pods among them, sorted.
func (s *Situation) MayBeExempt(plan Plan) (classes []string, inTheWay bool) {
	blockers := slices.DeleteFunc(s.FailingPresent(), func(b Blocker) bool { return b.Kind != KindPod })
	if plan.Hold != nil {
		blockers = append(blockers, plan.Hold.Blockers...)
	}
	for _, blocker := range slices.Concat(blockers, s.Verdict.Blockers) {
		if blocker.RuntimeClass() != "" && blocker.Kind == KindPod {
			classes = append(classes, blocker.RuntimeClass())
		}
	}
	return words.SortedSet(classes), len(blockers)+len(classes) > 0
}

// PodsByClass returns one pod of each runtime class among those that fail a level, if they all have a class. Should the
// API server then find that no pod fails that level, it exempts those classes.
func (s *Situation) PodsByClass(level Level) map[string]Object {
	byClass := map[string]Object{}
	for _, pod := range s.Server.JudgeOrLatest(Latest).Blockers(level, s.pods) {
		if pod.RuntimeClass() == "" {
			return nil
		}
		byClass[pod.RuntimeClass()] = pod.Object
	}
	return byClass
}

// FailsBaseline reports whether any of some workloads is a pod that only privileged admits.
func (s Server) FailsBaseline(workloads []Workload) bool {
	return slices.ContainsFunc(s.JudgeOrLatest(Latest).Blockers(Baseline, workloads), func(b Blocker) bool { return b.Kind == KindPod })
}

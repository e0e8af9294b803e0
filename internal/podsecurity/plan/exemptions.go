package plan

import (
	"slices"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// MayBeExempt reports whether a workload stands in a plan's way that the API server may not look at, and gives the
// runtime classes of the pods among them, sorted.
func (s *Situation) MayBeExempt(plan Plan) (classes []string, inTheWay bool) {
	blockers := slices.DeleteFunc(s.FailingPresent(), func(b podsecurity.Blocker) bool { return b.Kind != podsecurity.KindPod })
	if plan.Hold != nil {
		blockers = append(blockers, plan.Hold.Blockers...)
	}
	for _, blocker := range slices.Concat(blockers, s.Verdict.Blockers) {
		if blocker.RuntimeClass() != "" && blocker.Kind == podsecurity.KindPod {
			classes = append(classes, blocker.RuntimeClass())
		}
	}
	return words.SortedSet(classes), len(blockers)+len(classes) > 0
}

// PodsByClass returns one pod of each runtime class among those that fail a level, if they all have a class. Should the
// API server then find that no pod fails that level, it exempts those classes.
func (s *Situation) PodsByClass(level podsecurity.Level) map[string]podsecurity.Object {
	byClass := map[string]podsecurity.Object{}
	for _, pod := range s.Server.JudgeOrLatest(podsecurity.Latest).Blockers(level, s.pods) {
		if pod.RuntimeClass() == "" {
			return nil
		}
		byClass[pod.RuntimeClass()] = pod.Object
	}
	return byClass
}

// FailsBaseline reports whether any of some workloads is a pod that only privileged admits.
func FailsBaseline(s podsecurity.Server, workloads []podsecurity.Workload) bool {
	return slices.ContainsFunc(s.JudgeOrLatest(podsecurity.Latest).Blockers(podsecurity.Baseline, workloads), func(b podsecurity.Blocker) bool { return b.Kind == podsecurity.KindPod })
}

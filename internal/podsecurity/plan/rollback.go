package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// A rollback is the revision that rollout undo would return to. A hardening change is the one most likely to be undone,
// and a label that had tightened meanwhile would then leave no pod.
type rollback struct {
	podsecurity.Workload

	until time.Time
}

// findRollbacks takes each stored owner's last revision but one, if that was replaced within the policy's window.
func (s *Situation) findRollbacks(idle []podsecurity.Workload) {
	if len(idle) == 0 || s.Policy.RollbackWindow.Duration == 0 {
		return
	}
	type latest struct{ current, previous *podsecurity.Workload }
	byOwner := map[podsecurity.Ref]*latest{}
	for _, w := range s.stored {
		if w.Kind != podsecurity.KindPod {
			byOwner[w.Ref()] = &latest{}
		}
	}
	for _, revisions := range [][]podsecurity.Workload{s.stored, idle} {
		for i := range revisions {
			w, l := &revisions[i], byOwner[revisions[i].Owner]
			switch {
			case w.Revision == 0 || l == nil:
			case l.current == nil || w.Revision > l.current.Revision:
				l.current, l.previous = w, l.current
			case l.previous == nil || w.Revision > l.previous.Revision:
				l.previous = w
			}
		}
	}
	for _, l := range byOwner {
		if l.previous == nil || !l.previous.Idle {
			continue
		}
		replaced := time.Unix(max(l.previous.Created(), l.current.Created()), 0)
		if until := replaced.Add(s.Policy.RollbackWindow.Duration); until.After(s.Now) {
			s.rollbacks = append(s.rollbacks, rollback{*l.previous, until})
		}
	}
	slices.SortFunc(s.rollbacks, func(a, b rollback) int {
		return cmp.Or(b.until.Compare(a.until), cmp.Compare(a.Name, b.Name))
	})
}

// rollbacksFailing returns the rollbacks that a level would be the first to refuse, and when the last of them ends.
func (s *Situation) rollbacksFailing(
	level podsecurity.Level, judge podsecurity.Judge,
) (blockers []podsecurity.Blocker, until time.Time) {
	present := podsecurity.Strictest(s.Namespace.enforced(), s.loosestWithoutException())
	presentJudge := s.Server.JudgeOrLatest(s.Namespace.EnforceVersion())
	for _, r := range s.rollbacks {
		one := []podsecurity.Workload{r.Workload}
		failing := judge.Blockers(level, one)
		if len(failing) == 0 || len(presentJudge.Blockers(present, one)) > 0 {
			continue
		}
		if blockers == nil {
			until = r.until
		}
		blockers = append(blockers, failing...)
	}
	return blockers, until
}

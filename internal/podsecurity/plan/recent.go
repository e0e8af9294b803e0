package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// seenSlack is how far the time in a record may fall behind, so that a busy pipeline does not cause a write for each
// pod. It is added to the lookback, so that work never counts for too short a time.
func (p *Policy) seenSlack() time.Duration { return max(p.Lookback.Duration/50, time.Second) }

func (p *Policy) countsUntil(work podsecurity.RecentWork) time.Time {
	return work.Seen.Add(p.Lookback.Duration + p.seenSlack())
}

// recentWork returns the latest such work for each level that still counts, from the record and from the workloads.
func (s *Situation) recentWork(judge podsecurity.Judge) []podsecurity.RecentWork {
	if s.Policy.Lookback.Duration == 0 {
		return nil
	}
	noted := slices.DeleteFunc(slices.Concat(s.storedWork(), s.handedBack), s.isExcusedNow)
	candidates := slices.Concat(noted, s.workWithoutTemplate(judge))
	admitted := s.loosestWithoutException()
	var recent []podsecurity.RecentWork
	for _, level := range []podsecurity.Level{podsecurity.Privileged, podsecurity.Baseline} {
		var latest *podsecurity.RecentWork
		for i, work := range candidates {
			isRecent := work.Seen.After(s.Namespace.forgetUntil) && s.Now.Before(s.Policy.countsUntil(work))
			counts := work.Running || isRecent && !podsecurity.Looser(work.Level, admitted)
			isLater := latest == nil || !latest.Running && (work.Running || work.Seen.After(latest.Seen))
			if work.Level == level && counts && isLater {
				latest = &candidates[i]
			}
		}
		if latest != nil {
			recent = append(recent, *latest)
		}
	}
	return recent
}

// workWithoutTemplate returns the pods and Jobs that need more than restricted, and that nothing stored would tell of.
func (s *Situation) workWithoutTemplate(judge podsecurity.Judge) (found []podsecurity.RecentWork) {
	owners := map[podsecurity.Ref]*podsecurity.Workload{}
	for i := range s.stored {
		if s.stored[i].Kind != podsecurity.KindPod {
			owners[s.stored[i].Ref()] = &s.stored[i]
		}
	}
	for i := range s.stored {
		w := &s.stored[i]
		if !leavesNoTemplate(w, owners, judge) {
			continue
		}
		level := judge.NextLevel(w)
		if level == podsecurity.Restricted {
			continue
		}
		failures := judge.NextFailures(podsecurity.Stricter(level), w)
		found = append(found, podsecurity.RecentWork{
			Kind: w.Kind, Name: w.Name, Level: level, Running: w.Ended == 0,
			Seen:   time.Unix(cmp.Or(w.Ended, s.Now.Unix()), 0).UTC(),
			Checks: strings.Join(podsecurity.BlockerGroup{Failures: failures}.Checks(), ", "),
		})
	}
	return found
}

// loosestWithoutException is the loosest level that ended work may hold the namespace at. Work that needed more came in
// under an exception, and is not meant to run again once that has ended.
func (s *Situation) loosestWithoutException() podsecurity.Level {
	before, last := s.Record.BeforeException, s.Record.Changed
	switch {
	case before == wasUnset || before == podsecurity.Privileged:
		return podsecurity.Strictest(s.Policy.Loosest, podsecurity.Baseline)
	case before != "":
		return before
	case s.Namespace.Guard != nil:
		return s.Namespace.enforced()
	case last != nil && podsecurity.Looser(last.From, last.To) && last.To == s.Namespace.Level(v1alpha1.ModeEnforce):
		return last.To // The label has come back, and a finished pod from before that may still be stored.
	default:
		return podsecurity.Privileged
	}
}

// storedWork is the record's recent work, but for any from further ahead than a wrong clock explains, which would count
// for ever.
func (s *Situation) storedWork() []podsecurity.RecentWork {
	latest := s.Now.Add(24 * time.Hour)
	return slices.DeleteFunc(slices.Clone(s.Record.Recent),
		func(work podsecurity.RecentWork) bool { return work.Seen.After(latest) })
}

// leavesNoTemplate reports whether nothing that is stored would tell of a workload's needs once it has ended.
func leavesNoTemplate(
	w *podsecurity.Workload, owners map[podsecurity.Ref]*podsecurity.Workload, judge podsecurity.Judge,
) bool {
	if !w.IsRun() {
		return false
	}
	ownerKind := kinds.Lookup(w.Owner.GroupKind)
	owner, stored := owners[w.Owner]
	switch {
	case ownerKind.GroupKind == kinds.Node: // A static pod does not go through admission.
		return false
	case isMadeForOneRun(w, owners):
		return true
	case ownerKind.GroupKind == kinds.Job:
		// The Job counts as it is written. Once it has gone, no dry run can show what was injected into its pod.
		return stored && owner.Owner.IsZero() && podsecurity.Looser(judge.NextLevel(w), judge.NextLevel(owner))
	case ownerKind.Controller != "":
		return false
	case ownerKind.Pods == kinds.Templates && !ownerKind.IsBuiltIn():
		return ownerKind.OneRun
	default:
		return !stored
	}
}

// isMadeForOneRun reports whether the topmost of a workload's stored owners is of a kind that goes after its run.
func isMadeForOneRun(w *podsecurity.Workload, owners map[podsecurity.Ref]*podsecurity.Workload) bool {
	for range podsecurity.MaxOwners {
		owner, stored := owners[w.Owner]
		if !stored {
			break
		}
		w = owner
	}
	return kinds.Lookup(w.Ref().GroupKind).OneRun
}

// recentToStore keeps a stored entry for as long as it is within the slack.
func (p *planner) recentToStore() []podsecurity.RecentWork {
	if p.Policy.Source == v1alpha1.SourceWorkloads && !p.WorkloadsRead {
		return p.Record.Recent
	}
	recent := slices.Clone(p.Recent)
	for i, work := range recent {
		for _, stored := range p.storedWork() {
			if stored.Level == work.Level && work.Seen.Sub(stored.Seen) < p.Policy.seenSlack() &&
				stored.Seen.After(p.Namespace.forgetUntil) {
				recent[i] = stored
			}
		}
	}
	return recent
}

// remembered returns the recent work that has ended, as workloads that block what it failed.
func (s *Situation) remembered() []podsecurity.Workload {
	var workloads []podsecurity.Workload
	for i, work := range s.Recent {
		if !work.Running {
			workloads = append(workloads, s.Recent[i].AsWorkload(s.Namespace.Name))
		}
	}
	return workloads
}

// ForgetCommand makes all the work that has ended so far count no longer.
func (s *Situation) ForgetCommand() string {
	var until time.Time
	for _, work := range s.Recent {
		if !work.Running && work.Seen.After(until) {
			until = work.Seen
		}
	}
	return fmt.Sprintf("kubectl annotate --overwrite namespace %s %s=%s", s.Namespace.Name, v1alpha1.ForgetAnnotation,
		words.Time(until))
}

// Remembers reports whether a workload is among the recent work.
func (s *Situation) Remembers(w podsecurity.Workload) bool {
	return slices.ContainsFunc(s.Recent,
		func(work podsecurity.RecentWork) bool { return work.Kind == w.Kind && work.Name == w.Name })
}

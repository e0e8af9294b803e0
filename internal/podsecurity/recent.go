package podsecurity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

// RecentWork is a pod or Job that leaves no stored template behind, such as a Helm hook or a pipeline's step. It is likely
// to run again, so it counts for the policy's lookback. A record holds only the latest for each level.
type RecentWork struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Level is the strictest that it passed, and Checks are what it failed of the next stricter one.
	Level  Level     `json:"level"`
	Checks string    `json:"checks"`
	Seen   time.Time `json:"seen"`

	// running says that it is still there, and so counts as itself.
	running bool
}

func (r RecentWork) failures(level Level) []Failure {
	if !Looser(r.Level, level) {
		return nil
	}
	return []Failure{{Check: r.Checks}}
}

// seenSlack is how far the time in a record may fall behind, so that a busy pipeline does not cause a write for each pod.
// It is added to the lookback, so that work never counts for too short a time.
func (p *Policy) seenSlack() time.Duration { return max(p.Lookback.Duration/50, time.Second) }

func (p *Policy) countsUntil(work RecentWork) time.Time {
	return work.Seen.Add(p.Lookback.Duration + p.seenSlack())
}

// recentWork returns the latest such work for each level that still counts, from the record and from the workloads.
func (s *Situation) recentWork(judge Judge, workloads []Workload) []RecentWork {
	if s.Policy.Lookback.Duration == 0 {
		return nil
	}
	candidates := s.storedWork()
	owners := map[string]Workload{}
	for _, workload := range workloads {
		if workload.Kind != KindPod {
			owners[nameOf(workload)] = workload
		}
	}
	for _, w := range workloads {
		if level := judge.level(w.shape); level != Restricted && leavesNoTemplate(w, owners, judge) {
			work := RecentWork{Kind: w.Kind, Name: w.Name, Level: level, running: w.Ended == 0}
			work.Seen = time.Unix(cmp.Or(w.Ended, s.Now.Unix()), 0).UTC()
			work.Checks = strings.Join(BlockerGroup{Failures: judge.shapeFailures(stricter(level), w.shape)}.Checks(), ", ")
			candidates = append(candidates, work)
		}
	}
	var recent []RecentWork
	for _, level := range []Level{Privileged, Baseline} {
		var latest *RecentWork
		for i, work := range candidates {
			counts := work.running || work.Seen.After(s.Namespace.forgetUntil) && s.Now.Before(s.Policy.countsUntil(work))
			if work.Level == level && counts && (latest == nil || !latest.running && (work.running || work.Seen.After(latest.Seen))) {
				latest = &candidates[i]
			}
		}
		if latest != nil {
			recent = append(recent, *latest)
		}
	}
	return recent
}

// storedWork is the record's recent work, but for any from further ahead than a wrong clock explains, which would count
// for ever.
func (s *Situation) storedWork() []RecentWork {
	latest := s.Now.Add(24 * time.Hour)
	return slices.DeleteFunc(slices.Clone(s.Record.Recent), func(work RecentWork) bool { return work.Seen.After(latest) })
}

// leavesNoTemplate reports whether nothing that is stored would tell of a workload's needs once it has ended.
func leavesNoTemplate(w Workload, owners map[string]Workload, judge Judge) bool {
	if !w.IsRun() {
		return false
	}
	ownerKind, _, _ := strings.Cut(w.Owner, " ")
	owner, stored := owners[w.Owner]
	switch {
	case ownerKind == "Node": // A static pod does not go through admission.
		return false
	case isMadeForOneRun(w, owners):
		return true
	case ownerKind == kinds.Job.Kind || ownerKind == kinds.ReplicaSet.Kind:
		// Their templates do not change, so a pod that needs more has had a container injected.
		return stored && Looser(judge.level(w.shape), judge.level(owner.shape))
	case slices.ContainsFunc(kinds.All, func(kind kinds.Kind) bool { return kind.Kind == ownerKind && kind.Controller != "" }):
		return false
	}
	if i := slices.IndexFunc(kinds.WellKnown, func(kind kinds.Custom) bool { return kind.Kind == ownerKind }); i >= 0 {
		return kinds.WellKnown[i].OneRun
	}
	return !stored
}

// isMadeForOneRun reports whether the topmost of a workload's stored owners is of a well-known kind that goes after its run.
func isMadeForOneRun(w Workload, owners map[string]Workload) bool {
	for range maxDepth {
		if owner, stored := owners[w.Owner]; stored {
			w = owner
		}
	}
	top := schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).GroupKind()
	return slices.ContainsFunc(kinds.WellKnown, func(kind kinds.Custom) bool { return kind.OneRun && kind.GroupKind == top })
}

// IsRun reports whether a workload is one run of something, as a pod or a Job is, and not a template for many.
func (w Workload) IsRun() bool {
	return w.Kind == KindPod || w.Kind == kinds.Job.Kind && w.APIVersion == batchv1.SchemeGroupVersion.String()
}

// recentToStore keeps a stored entry for as long as it is within the slack.
func (p *planner) recentToStore() []RecentWork {
	if p.Policy.Source == v1alpha1.SourceWorkloads && !p.WorkloadsRead {
		return p.Record.Recent
	}
	recent := slices.Clone(p.Recent)
	for i, work := range recent {
		for _, stored := range p.storedWork() {
			if stored.Level == work.Level && work.Seen.Sub(stored.Seen) < p.Policy.seenSlack() && stored.Seen.After(p.Namespace.forgetUntil) {
				recent[i] = stored
			}
		}
	}
	return recent
}

// remembered returns the recent work that has ended, as workloads that block what it failed.
func (s *Situation) remembered() []Workload {
	var workloads []Workload
	for i, work := range s.Recent {
		if !work.running {
			workloads = append(workloads, Workload{Object: Object{Kind: work.Kind, Namespace: s.Namespace.Name, Name: work.Name}, remembered: &s.Recent[i]})
		}
	}
	return workloads
}

// forgetCommand makes all the work that has ended so far count no longer.
func (s *Situation) forgetCommand() string {
	var until time.Time
	for _, work := range s.Recent {
		if !work.running && work.Seen.After(until) {
			until = work.Seen
		}
	}
	return fmt.Sprintf("kubectl annotate --overwrite namespace %s %s=%s", s.Namespace.Name, v1alpha1.ForgetAnnotation, formatTime(until))
}

// Remembers reports whether a workload is among the recent work.
func (s *Situation) Remembers(w Workload) bool {
	return slices.ContainsFunc(s.Recent, func(work RecentWork) bool { return work.Kind == w.Kind && work.Name == w.Name })
}

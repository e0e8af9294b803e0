package podsecurity

import (
	"fmt"
	"slices"
	"strings"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/words"
)

// Blocker is a workload that fails a level.
type Blocker struct {
	Workload `json:",inline"`

	Failures []Failure `json:"failures"`

	// standard is what it was judged by.
	standard standard
}

// Describe names the workload, its owner and what it fails.
func (b Blocker) Describe() string {
	kind, owner := b.Kind, ""
	if kind == KindPod {
		kind = "pod"
	}
	if !b.Owner.IsZero() {
		owner = " (of " + b.Owner.String() + ")"
	}
	if b.remembered != nil {
		owner += ", last seen at " + words.Time(b.remembered.Seen) + ","
	}
	failures := make([]string, len(b.Failures))
	for i, failure := range b.Failures {
		failures[i] = failure.String()
	}
	return fmt.Sprintf("%s %s/%s%s would fail %s (%s)",
		kind, b.Namespace, b.Name, owner, b.standard.level, strings.Join(failures, "; "))
}

// FailsOnlyAsAdmitted reports whether its template passes, so that no edit of that would help.
func (b Blocker) FailsOnlyAsAdmitted() bool {
	return b.IsAltered() && !Looser(b.admitted.Written, b.standard.level)
}

// Blockers returns the workloads that fail a level, in the order given.
func (j Judge) Blockers(level Level, workloads []Workload) []Blocker {
	if level == Privileged {
		return nil
	}
	var blockers []Blocker
	for i := range workloads {
		failures := j.failuresOf(level, &workloads[i])
		if len(failures) == 0 {
			continue
		}
		if blockers == nil {
			blockers = make([]Blocker, 0, len(workloads)-i)
		}
		blockers = append(blockers, Blocker{workloads[i], failures, standard{j, level}})
	}
	return blockers
}

func (j Judge) failuresOf(level Level, w *Workload) []Failure {
	if w.remembered != nil {
		return w.remembered.failures(level)
	}
	failures := j.failuresAs(level, w, w.shape)
	if w.admitted == nil {
		return failures
	}
	// A label that has yet to be loosened refuses an excused pod for what it is excused.
	explained := w.allowance != nil && w.admitted.Fails != "" && len(j.Failures(w.admitted.Fails, w.shape)) > 0
	if len(failures) == 0 && w.admitted.Fails != "" && !Looser(level, w.admitted.Fails) && !explained {
		failures = []Failure{w.admitted.Failure}
	}
	if len(failures) > 0 && w.admitted.Remark != "" {
		failures = slices.Clone(failures)
		last := &failures[len(failures)-1]
		last.Detail = strings.TrimPrefix(last.Detail+"; "+w.admitted.Remark, "; ")
	}
	return failures
}

// Verdict is the strictest level that all of a namespace's workloads pass.
func (j Judge) Verdict(workloads []Workload) Verdict {
	if len(workloads) == 0 {
		return Verdict{Waiting: v1alpha1.ReasonNoWorkloads}
	}
	restricted := j.Blockers(Restricted, workloads)
	if len(restricted) == 0 {
		return Verdict{Level: Restricted}
	}
	if baseline := j.Blockers(Baseline, workloads); len(baseline) > 0 {
		return Verdict{Level: Privileged, Blockers: baseline}
	}
	return Verdict{Level: Baseline, Blockers: restricted}
}

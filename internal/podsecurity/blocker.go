package podsecurity

import (
	"fmt"
	"strings"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/words"
)

// Blocker is a workload that fails a level.
type Blocker struct {
	Workload `json:",inline"`

	Failures []Failure `json:"failures"`
	// Admission says what admission changes in its pods.
	Admission string `json:"admission,omitempty"`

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
	if b.Admission != "" {
		failures = append(failures, b.Admission)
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
		blocker := Blocker{Workload: workloads[i], Failures: failures, standard: standard{j, level}}
		if blocker.IsAltered() {
			blocker.Admission = blocker.admitted.Remark
		}
		blockers = append(blockers, blocker)
	}
	return blockers
}

func (j Judge) failuresOf(level Level, w *Workload) []Failure {
	if w.remembered != nil {
		return w.remembered.failures(level)
	}
	failures := j.failuresAs(level, w, w.shape)
	if len(failures) > 0 || !w.IsRefusedUnseen() {
		return failures
	}
	refusal := w.admitted.Refusal
	switch {
	case w.allowance != nil && len(j.Failures(refusal.Level(), w.shape)) > 0:
		return nil // A label that has yet to be loosened refuses an excused pod for what it is excused.
	case level == Baseline:
		return refusal.AtBaseline
	default:
		return refusal.Failures
	}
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

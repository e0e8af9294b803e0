package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
)

const (
	// retryPause is how soon a namespace is looked at again if nothing else is sure to wake it.
	retryPause = 3 * time.Second
	// atOnce is the shortest Recheck, since 0 means never.
	atOnce = time.Nanosecond
)

// Sent is what became of a step's requests. Its zero value is for a step that sent none.
type Sent struct {
	// Stored is the namespace after a write that succeeded.
	Stored *Namespace
	// Stale says that the namespace or the policies had changed, so that nothing was written.
	Stale bool
	// Err is any other failure. Refused says that it will be the same on the next try.
	Err     error
	Refused bool
}

// After returns the step with the memory and the Recheck that follow from its requests.
func (s Step) After(sent Sent) Step {
	if sent.Stale {
		s.recheckIn(retryPause) // The watch will be sooner.
	}
	if !s.Synced || sent == (Sent{}) {
		return s
	}
	policy := s.world.acting
	result := s.Memory.ResultOf(policy)
	s.Memory.Results = slices.DeleteFunc(slices.Clone(s.Memory.Results), func(r Result) bool {
		return r.Policy.UID == policy.UID
	})
	switch {
	case sent.Stale:
		s.keepLastResult(policy, result)
		return s
	case sent.Err != nil:
		result = s.failed(result, sent)
	default:
		d := s.Acting
		s.Memory.contest.Wrote(d.Namespace, d.Plan, sent.Stored, s.now)
		result.Enforced = d.Enforced(d.Plan)
		if d.leavesMore(result) || s.Memory.contest.isTroubled() {
			s.recheckIn(atOnce)
		}
	}
	s.note(result)
	return s
}

func (s Step) failed(result Result, sent Sent) Result {
	if result.Policy != s.world.acting {
		// A list has failed before the policy had a result.
		namespace := s.world.Namespace
		result = Result{
			Policy: s.world.acting, Synced: namespace.Exemption() == "", Enforced: namespace.Level(v1alpha1.ModeEnforce),
		}
	}
	note := retryNote(sent.Err)
	if sent.Refused {
		note = Note{ListFailed, v1alpha1.ReasonRefused,
			fmt.Sprintf("%v. Allow the operator's service account this, or leave the namespace out.", sent.Err)}
	}
	others := slices.DeleteFunc(slices.Clone(result.Notes), func(n Note) bool { return n.List == ListFailed })
	result.Notes = append(others, note)
	return result
}

func retryNote(err error) Note {
	return Note{ListFailed, v1alpha1.ReasonRetrying, fmt.Sprintf("%v. Trying again.", err)}
}

// leavesMore reports whether a step on the written namespace could write or say anything else. Its own write does not
// wake the operator, so the usual namespace, which has nothing to report, is planned once.
func (d *Decision) leavesMore(result Result) bool {
	return len(result.Notes) > 0 || d.PutsBack || d.Namespace.MayOptIn() || d.Policy.Tighten == v1alpha1.TightenAlways ||
		d.Situation.Record.BeforeException != "" || len(d.Recent) > 0 || d.Namespace.hasGuardLabels || d.Admission.Mutated
}

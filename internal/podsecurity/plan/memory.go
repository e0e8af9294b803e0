package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// takeoverPause is how long a policy waits before it writes to a namespace that it has taken over. Policies that are
// deleted or restored together come and go one at a time, and the one in between must not act.
const takeoverPause = 10 * time.Second

// Memory is all that a running operator keeps of one namespace from one step to the next. A restart loses it, which
// makes the operator wait longer or try a few times more. Its zero value knows nothing.
type Memory struct {
	// Results are what each policy last made of the namespace. Status is their sum.
	Results []Result

	uid     types.UID
	contest Contest
	// acting is the policy that acts, and takeoverAt when it may first write if it has taken over from another.
	acting     types.UID
	takeoverAt time.Time
	// changedAt is when the last change was heard of.
	changedAt time.Time
	// wanted is the write that waits for fresh lists, or nil.
	wanted *wantedWrite
	// deleted are the pods and Jobs that are gone and still count. The record has them too, once it could be written.
	deleted []podsecurity.Workload
	// handedBack is the recent work of a record that has been removed, in case that is undone.
	handedBack []podsecurity.RecentWork
}

type wantedWrite struct {
	policy  *Policy
	changes []Change
	since   time.Time
}

// Result is what one policy made of one namespace.
type Result struct {
	Policy *Policy
	Synced bool
	// Level is what the namespace comes out at, and Enforced is its enforce label.
	Level, Enforced podsecurity.Level
	Notes           []Note

	// needed is the verdict's level, and since is when that, or what the cap makes of it, last changed.
	needed podsecurity.Level
	since  time.Time
}

// Has reports whether the namespace is in one of the lists of status.
func (r Result) Has(list List) bool {
	return slices.ContainsFunc(r.Notes, func(note Note) bool { return note.List == list })
}

// Equal reports whether two results give the same status.
func (r Result) Equal(other Result) bool {
	return r.Policy == other.Policy && r.Synced == other.Synced && r.Level == other.Level &&
		r.Enforced == other.Enforced && slices.Equal(r.Notes, other.Notes)
}

// ResultOf returns the result of a policy, in any of its generations. Its Policy is nil if there is none.
func (m Memory) ResultOf(policy *Policy) Result {
	for _, result := range m.Results {
		if result.Policy.UID == policy.UID {
			return result
		}
	}
	return Result{}
}

// IsEmpty reports whether nothing is worth keeping.
func (m Memory) IsEmpty() bool { return len(m.Results) == 0 && m.wanted == nil && m.acting == "" }

// levelSince is the start of the settling time for a level.
func (r Result) levelSince(policy *Policy, needed podsecurity.Level, now time.Time) time.Time {
	if r.Policy != nil && r.needed == needed && r.Policy.Cap(needed) == policy.Cap(needed) {
		return r.since
	}
	return now
}

// takeOver notes which policy acts, and returns how much longer it must wait because the namespace was another's.
func (m *Memory) takeOver(policy *Policy, namespace *Namespace, now time.Time) time.Duration {
	if m.acting != policy.UID {
		record := namespace.Record()
		if m.acting != "" || record.Policy != "" && !record.WrittenBy(policy) {
			m.takeoverAt = now.Add(takeoverPause)
		}
		m.acting = policy.UID
	}
	if policy.Paused || !m.takeoverAt.After(now) {
		return 0
	}
	return m.takeoverAt.Sub(now)
}

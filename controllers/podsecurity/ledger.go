package podsecurity

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// labelLedger holds what the namespace loop last found in each namespace. It lives in memory alone: a restart
// loses timers and counts, which makes the operator wait longer or try a few times more, and the labels that a
// namespace had if it is wiped meanwhile.
type labelLedger struct {
	mu      sync.RWMutex
	entries map[string]labelEntry
	polled  int
}

// labelEntry is one namespace's. Only the worker that holds that namespace replaces it.
type labelEntry struct {
	uid     types.UID
	results []labelResult
	// polled says that the namespace is tried again at intervals, since no watch reports when a refusal ends.
	polled bool
	// wroteOver is the feed's copy that our last write replaced. Its resource version would not do: a restore of etcd
	// brings that back.
	wroteOver *plan.Namespace
	contest   plan.Contest
	// acting is the policy that acts, and takeoverAt when it may first write if it has taken over from another.
	acting     types.UID
	takeoverAt time.Time
	exemption  exemptionAnswer
	// report is the digest of the report object that was last sent, and reportAt when.
	report   string
	reportAt time.Time
}

// labelResult is what one policy made of one namespace.
type labelResult struct {
	policy *plan.Policy
	synced bool
	needed podsecurity.Level
	// since is when the needed level, or what the cap makes of it, last changed.
	since time.Time
	// level is what the namespace comes out at, and enforced is its enforce label.
	level, enforced podsecurity.Level
	notes           []plan.Note
}

func (r labelResult) has(list plan.List) bool {
	return slices.ContainsFunc(r.notes, func(note plan.Note) bool { return note.List == list })
}

// resultOf returns the result of a policy, in any of its generations.
func (e labelEntry) resultOf(policy *plan.Policy) (labelResult, bool) {
	i := slices.IndexFunc(e.results, func(result labelResult) bool { return result.policy.UID == policy.UID })
	if i < 0 {
		return labelResult{}, false
	}
	return e.results[i], true
}

func (l *labelLedger) get(namespace string) labelEntry {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.entries[namespace]
}

// put stores an entry, or drops one with no results. It reports whether status may have changed.
func (l *labelLedger) put(namespace string, entry labelEntry) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.entries[namespace]
	if old.polled {
		l.polled--
	}
	delete(l.entries, namespace)
	if len(entry.results) > 0 {
		if l.entries == nil {
			l.entries = map[string]labelEntry{}
		}
		l.entries[namespace] = entry
		if entry.polled {
			l.polled++
		}
	}
	return !reflect.DeepEqual(old.results, entry.results)
}

func (l *labelLedger) names() []string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Collect(maps.Keys(l.entries))
}

// pollPause spreads the polled namespaces over time, at about 20 requests a second, but always well within a minute.
func (l *labelLedger) pollPause() time.Duration {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return min(max(time.Duration(l.polled)*50*time.Millisecond, 3*time.Second), 45*time.Second)
}

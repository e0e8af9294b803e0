package labels

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// labelLedger holds what the namespace loop last found in each namespace. It lives in memory alone: all that a restart
// loses are timers and counts whose loss makes the operator wait longer, or try a few times more.
type labelLedger struct {
	mu      sync.RWMutex
	entries map[string]labelEntry
	polled  int
}

// labelEntry is one namespace's. Only the worker that holds that namespace replaces it.
type labelEntry struct {
	uid     types.UID
	results []labelResult
	// polled says that the namespace waits on something that no watch reports.
	polled bool
	// wroteOver is the resource version that our last write replaced.
	wroteOver string
	contest   labelContest
}

// labelResult is what one policy made of one namespace.
type labelResult struct {
	policy *podsecurity.Policy
	synced bool
	needed podsecurity.Level
	// since is when the needed level, or what the cap makes of it, last changed.
	since    time.Time
	findings []labelFinding
}

// level is the needed level within the policy's cap.
func (r labelResult) level() podsecurity.Level { return r.policy.Cap(r.needed) }

// A findingList is one of the lists in status. Its value is also the label of its metric.
type findingList string

const (
	listHeld        findingList = "held"
	listCapped      findingList = "capped"
	listConflicting findingList = "conflicting"
	listWaiting     findingList = "waiting"
	listFailed      findingList = "failed"
	listOverlapping findingList = "overlapping"
	listWouldChange findingList = "wouldChange"
)

type labelFinding struct {
	list findingList
	v1alpha1.NamespaceFinding
}

// resultOf returns the result of a policy, in any of its generations.
func (e labelEntry) resultOf(policy *podsecurity.Policy) (labelResult, bool) {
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

package podsecurity

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// memoryStore holds the memory of each namespace. Only the worker that has a namespace replaces its entry.
type memoryStore struct {
	mu      sync.RWMutex
	entries map[string]*plan.Memory
	// failing is how many of them tell of a failure.
	failing int
}

func (s *memoryStore) get(namespace string) plan.Memory {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if memory := s.entries[namespace]; memory != nil {
		return *memory
	}
	return plan.Memory{}
}

// put returns the names of the policies whose status it changes.
func (s *memoryStore) put(namespace string, memory plan.Memory) (changed []string) {
	old := s.get(namespace)
	for _, pair := range [][2]plan.Memory{{old, memory}, {memory, old}} {
		for _, result := range pair[0].Results {
			if !result.Equal(pair[1].ResultOf(result.Policy)) && !slices.Contains(changed, result.Policy.Name) {
				changed = append(changed, result.Policy.Name)
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failing += countFailures(memory) - countFailures(old)
	if memory.IsEmpty() {
		delete(s.entries, namespace)
		return changed
	}
	if s.entries == nil {
		s.entries = map[string]*plan.Memory{}
	}
	s.entries[namespace] = &memory
	return changed
}

func countFailures(memory plan.Memory) (count int) {
	for _, result := range memory.Results {
		if result.Has(plan.ListFailed) {
			count++
		}
	}
	return count
}

func (s *memoryStore) names() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Keys(s.entries))
}

// pollPause spreads the namespaces whose writes are refused over time, at about 20 a second, but always well within a
// minute.
func (s *memoryStore) pollPause() time.Duration {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return min(max(time.Duration(s.failing)*50*time.Millisecond, 3*time.Second), 45*time.Second)
}

// lastError is the latest failure of something that one loop does and another reports.
type lastError struct {
	mu  sync.Mutex
	err error
}

// set reports whether the error is news.
func (l *lastError) set(err error) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	changed := fmt.Sprint(err) != fmt.Sprint(l.err)
	l.err = err
	return changed
}

func (l *lastError) get() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

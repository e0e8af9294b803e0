package podsecurity

import (
	"sync"
	"time"
)

// lastChanges holds when each namespace's latest change was heard of. Those under "" concern every namespace.
type lastChanges struct {
	mu          sync.Mutex
	byNamespace map[string]lastChange
}

type lastChange struct {
	anything time.Time
	// grants counts only changes to accounts, RBAC and SCCs.
	grants time.Time
}

func (l *lastChanges) note(namespace string, ofGrants bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byNamespace == nil {
		l.byNamespace = map[string]lastChange{}
	}
	last := l.byNamespace[namespace]
	if last.anything = time.Now(); ofGrants {
		last.grants = last.anything
	}
	l.byNamespace[namespace] = last
}

func (l *lastChanges) of(namespace string) lastChange {
	l.mu.Lock()
	defer l.mu.Unlock()
	own, all := l.byNamespace[namespace], l.byNamespace[""]
	return lastChange{later(own.anything, all.anything), later(own.grants, all.grants)}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// forget is for a namespace that is gone.
func (l *lastChanges) forget(namespace string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byNamespace, namespace)
}

package facts

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/dryrun"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// listen wakes only the namespaces that each change can affect.
func (c *Cluster) listen() {
	c.namespaces.OnChange(func(change feed.Change[*plan.Namespace]) { c.changed(change.Key.Name) })
	// A refill may bring namespaces that are newer than every other list. The first fill comes with those lists.
	var filled atomic.Bool
	c.namespaces.OnRefresh(func() {
		if c.namespaces.Err() == nil && filled.Swap(true) {
			c.changes.record("")
		}
	})
	c.operators.OnChange(func(change feed.Change[string]) { c.changed(change.Key.Namespace) })
	c.refusals.OnChange(func(change feed.Change[plan.Refusal]) { c.changed(change.Key.Namespace) })
	c.policies.versions.OnChange(func(feed.Change[policyVersion]) { c.wakeSkipped() })
	workloads := c.workloads.Load()
	workloads.OnBuiltInChange(c.workloadChanged)
	webhooks := c.mutators.Load().webhooks
	webhooks.OnChange(func(feed.Change[[]dryrun.Mutator]) { c.changed("") })

	c.policies.group().Enable(true)
	for _, group := range []feed.Group{
		c.policies.group(), {c.namespaces}, {c.operators}, {c.refusals}, {webhooks}, workloads.BuiltIn(), c.access.Feeds(),
	} {
		c.follow(group)
	}
}

// follow adds feeds that are of use only together, and wakes every namespace when they have been filled or have failed.
func (c *Cluster) follow(group feed.Group) {
	for _, f := range group {
		f.OnRefresh(func() {
			if !errors.Is(group.Err(), feed.ErrLoading) {
				c.listener.Namespace("")
			}
			c.listener.Health()
		})
	}
	c.hub.Add(group...)
}

// wakeSkipped makes up for the steps that outdated rules have cost.
func (c *Cluster) wakeSkipped() {
	if c.skipped.Swap(false) {
		c.listener.Namespace("")
	}
}

// changed is told of a change to one namespace, or with "" to all.
func (c *Cluster) changed(namespace string) {
	c.changes.record(namespace)
	c.listener.Namespace(namespace)
}

func (c *Cluster) workloadChanged(change feed.Change[podsecurity.Workload]) {
	namespace := change.Key.Namespace
	switch {
	case change.New == nil && change.Old.IsRun():
		// A helper pod may come and go between two steps.
		c.changes.recordDeleted(namespace, change.Old.Gone(time.Now()))
	case change.Old == nil && c.refusals.Len(namespace) == 0 && c.workloads.Load().HasReplica(*change.New):
		// One more replica changes no plan, however large the namespace. It does end a refusal.
		return
	}
	c.changed(namespace)
}

// changeLog holds what has been heard of each namespace until its next step takes that into its memory.
type changeLog struct {
	mu sync.Mutex
	// allAt is the time of the last change that concerns every namespace.
	allAt   time.Time
	at      map[string]time.Time
	deleted map[string][]podsecurity.Workload
}

func (l *changeLog) record(namespace string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if namespace == "" {
		l.allAt = time.Now()
		return
	}
	if l.at == nil {
		l.at = map[string]time.Time{}
	}
	l.at[namespace] = time.Now()
}

func (l *changeLog) recordDeleted(namespace string, run podsecurity.Workload) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.deleted == nil {
		l.deleted = map[string][]podsecurity.Workload{}
	}
	all := append(l.deleted[namespace], run)
	l.deleted[namespace] = all[max(len(all)-plan.MaxDeleted, 0):]
}

// peek returns the time of the last change that concerns a namespace, unless a step has taken it.
func (l *changeLog) peek(namespace string) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lastChange(namespace)
}

// lastChange needs the lock held.
func (l *changeLog) lastChange(namespace string) time.Time {
	if at := l.at[namespace]; at.After(l.allAt) {
		return at
	}
	return l.allAt
}

func (l *changeLog) take(namespace string) (at time.Time, deleted []podsecurity.Workload) {
	l.mu.Lock()
	defer l.mu.Unlock()
	at, deleted = l.lastChange(namespace), l.deleted[namespace]
	delete(l.at, namespace)
	delete(l.deleted, namespace)
	return at, deleted
}

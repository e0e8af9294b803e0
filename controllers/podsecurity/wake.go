package podsecurity

import (
	"context"
	"errors"
	"slices"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// keepQueue lets the feeds' listeners reach a controller's queue once it runs, which is once we lead.
func (r *podSecurity) keepQueue(target *loop.Queue) source.Source {
	return source.Func(func(_ context.Context, q loop.Queue) error {
		r.mu.Lock()
		*target = q
		r.mu.Unlock()
		r.wake("")
		return nil
	})
}

// listenToPolicies queues a policy whose spec has changed, and all of them when their feed has been filled or has failed.
func (r *podSecurity) listenToPolicies(_ context.Context, q loop.Queue) error {
	r.policies.OnChange(func(c feed.Change[v1alpha1.PodSecurityPolicySync]) {
		if c.Old == nil || c.New == nil || c.Old.Generation != c.New.Generation {
			q.Add(loop.Request(c.Key.Name))
		}
	})
	all := func() {
		q.Add(loop.Request("")) // This names no policy, and so still runs when the last one has gone.
		for _, policy := range r.policies.In("") {
			q.Add(loop.Request(policy.Name))
		}
	}
	r.policies.OnRefresh(all)
	all()
	return nil
}

func (r *podSecurity) listen() {
	r.policies.Enable(true)
	r.namespaces.OnChange(func(c feed.Change[*plan.Namespace]) {
		// Its accounts and grants may have been heard of before it, when there was nothing to note them for.
		r.heard.note(c.Key.Name, c.Old == nil)
		r.wake(c.Key.Name)
	})
	r.operators.OnChange(func(c feed.Change[string]) { r.wake(c.Key.Namespace) })
	r.refusals.OnChange(func(c feed.Change[plan.Refusal]) { r.wake(c.Key.Namespace) })
	workloads := r.workloads.Load()
	workloads.OnBuiltInChange(func(c feed.Change[podsecurity.Workload]) {
		// A helper pod may come and go between two passes.
		if c.New == nil && c.Old.IsRun() && r.inForce.Load().anyPolicy(remembersWork) {
			r.deleted.add(c.Key.Namespace, c.Old.Gone(time.Now()))
		}
		r.wake(c.Key.Namespace)
	})
	for _, group := range []feed.Group{{r.policies}, {r.namespaces}, {r.operators}, {r.refusals}, workloads.BuiltIn(), r.access.Feeds()} {
		r.follow(group)
	}
	for _, reports := range r.reports {
		reports.OnChange(func(c feed.Change[string]) { r.wake(c.Key.Namespace) })
		r.follow(feed.Group{reports})
	}
}

func remembersWork(policy *plan.Policy) bool { return policy.Source == v1alpha1.SourceWorkloads }

// follow adds feeds that are of use only together, and wakes every namespace when they have been filled or have failed.
func (r *podSecurity) follow(group feed.Group) {
	for _, f := range group {
		f.OnRefresh(func() {
			if !errors.Is(group.Err(), feed.ErrLoading) {
				r.wake("")
			}
			r.wakeStatus()
		})
	}
	r.Feeds.Add(group...)
}

// backlog is how many namespaces wait for their pass.
func (r *podSecurity) backlog() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.namespaceQueue == nil {
		return 0
	}
	return r.namespaceQueue.Len()
}

// wake queues one namespace, or with "" all of them. All go behind any one, so that a new grant is not kept waiting
// by a first sync.
func (r *podSecurity) wake(namespace string) {
	r.heard.note(namespace, namespace == "")
	r.mu.RLock()
	q := r.namespaceQueue
	r.mu.RUnlock()
	switch {
	case q == nil:
	case namespace != "":
		q.Add(loop.Request(namespace))
	default:
		names := r.ledger.names() // These include namespaces that went while nothing watched.
		for _, n := range r.namespaces.In("") {
			names = append(names, n.Name)
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			addLast(q, loop.Request(name))
		}
	}
}

func (r *podSecurity) grantsChanged(namespace string) {
	r.heard.note(namespace, true)
	r.wake(namespace)
}

func addLast(q loop.Queue, request ctrl.Request) {
	if prioritized, ok := q.(priorityqueue.PriorityQueue[ctrl.Request]); ok {
		prioritized.AddWithOpts(priorityqueue.AddOpts{Priority: new(handler.LowPriority)}, request)
		return
	}
	q.Add(request)
}

func (r *podSecurity) wakeStatus() {
	r.mu.RLock()
	q := r.policyQueue
	r.mu.RUnlock()
	if q == nil {
		return
	}
	for _, policy := range r.inForce.Load().policies {
		q.AddAfter(loop.Request(policy.Name), statusPause)
	}
}

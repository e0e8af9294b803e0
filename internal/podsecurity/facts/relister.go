package facts

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

const (
	// maxSingleLists is how many namespaces are listed at once. Each feed has a lower limit for what it decodes, so the
	// rest is room for those that wait on one slow request.
	maxSingleLists = 32
	// A burst is given until no request has come for gatherPause to show its size, and at most maxGatherTime.
	gatherPause   = 10 * time.Millisecond
	maxGatherTime = 500 * time.Millisecond
)

// A relister makes the lists that writes wait for, so that no worker waits with them.
//
// A namespace is listed by itself, unless so many wait that one list of everything serves them better. Those that need
// only the policies have a line of their own, since that list is quick and the others may take minutes.
type relister struct {
	list      func(ctx context.Context, namespace string, need plan.Need) error
	burstSize func() int
	wake      func(namespace string)
	signal    chan struct{}

	mu sync.Mutex
	// waiting and forPolicies have the needs that no list has been started for.
	waiting, forPolicies map[string]plan.Need
	// listing has the namespaces that are being listed by themselves. The batches are nil unless they run.
	listing              map[string]bool
	everything, policies *batch
	failed               map[string]error
}

// A batch is namespaces that wait for the same lists.
type batch struct {
	names []string
	need  plan.Need
}

func newRelister(
	list func(context.Context, string, plan.Need) error, burstSize func() int, wake func(namespace string),
) *relister {
	return &relister{
		list: list, burstSize: burstSize, wake: wake, signal: make(chan struct{}, 1),
		waiting: map[string]plan.Need{}, forPolicies: map[string]plan.Need{},
		listing: map[string]bool{}, failed: map[string]error{},
	}
}

func (r *relister) request(name string, need plan.Need) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.failed[name]; err != nil {
		delete(r.failed, name)
		return err
	}
	switch {
	case !need.Grants && !need.Workloads:
		r.forPolicies[name] = need
	case r.everything != nil && covers(r.everything.need, need):
		r.everything.names = append(r.everything.names, name)
		return nil
	default:
		r.waiting[name] = need
	}
	r.nudge()
	return nil
}

func covers(wide, narrow plan.Need) bool {
	return !wide.Since.Before(narrow.Since) && (wide.Grants || !narrow.Grants) && (wide.Workloads || !narrow.Workloads)
}

func (r *relister) nudge() {
	select {
	case r.signal <- struct{}{}:
	default:
	}
}

func (r *relister) run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-r.signal:
			r.startPolicies(ctx)
			r.gather()
			r.startOthers(ctx)
		}
	}
}

// gather waits while the number of waiting namespaces grows.
func (r *relister) gather() {
	last := 0
	for start := time.Now(); time.Since(start) < maxGatherTime; time.Sleep(gatherPause) {
		r.mu.Lock()
		count := len(r.waiting)
		r.mu.Unlock()
		if count == last {
			return
		}
		last = count
	}
}

func (r *relister) startPolicies(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.policies == nil && len(r.forPolicies) > 0 {
		r.policies, r.forPolicies = newBatch(r.forPolicies), map[string]plan.Need{}
		go r.serve(ctx, "", r.policies, func() { r.policies = nil })
	}
}

func (r *relister) startOthers(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.everything == nil && len(r.waiting) >= r.burstSize() {
		r.everything, r.waiting = newBatch(r.waiting), map[string]plan.Need{}
		go r.serve(ctx, "", r.everything, func() { r.everything = nil })
	}
	for name, need := range r.waiting {
		if len(r.listing) == maxSingleLists {
			break
		}
		if !r.listing[name] {
			delete(r.waiting, name)
			r.listing[name] = true
			go r.serve(ctx, name, &batch{[]string{name}, need}, func() { delete(r.listing, name) })
		}
	}
}

func newBatch(needs map[string]plan.Need) *batch {
	b := &batch{}
	for name, need := range needs {
		b.names = append(b.names, name)
		b.need.Grants = b.need.Grants || need.Grants
		b.need.Workloads = b.need.Workloads || need.Workloads
		if need.Since.After(b.need.Since) {
			b.need.Since = need.Since
		}
	}
	return b
}

// serve calls done with the lock held.
func (r *relister) serve(ctx context.Context, namespace string, b *batch, done func()) {
	err := r.list(ctx, namespace, b.need)
	r.mu.Lock()
	done()
	for _, name := range b.names {
		delete(r.failed, name)
		// A feed that is being filled anew needs no other list.
		if err != nil && !errors.Is(err, feed.ErrLoading) {
			r.failed[name] = err
		}
	}
	r.mu.Unlock()
	r.nudge()
	for _, name := range b.names {
		r.wake(name)
	}
}

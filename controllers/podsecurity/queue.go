package podsecurity

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/posture-operator/posture/controllers/internal/loop"
)

// A queue holds the names that one loop has yet to look at. It takes none until that loop runs, which is once this
// replica leads.
type queue struct {
	running atomic.Pointer[priorityqueue.PriorityQueue[ctrl.Request]]
}

// start adds a loop that works through the queue. onStart queues all that has been missed until then.
func (q *queue) start(
	manager ctrl.Manager,
	name string,
	workers int,
	work func(context.Context, string) (ctrl.Result, error),
	onStart func(),
) error {
	options := loop.Options()
	options.MaxConcurrentReconciles, options.ReconciliationTimeout = workers, time.Minute
	keep := source.Func(func(_ context.Context, given loop.Queue) error {
		prioritized, ok := given.(priorityqueue.PriorityQueue[ctrl.Request])
		if !ok {
			return fmt.Errorf("the loop %s has a queue without priorities", name)
		}
		q.running.Store(&prioritized)
		onStart()
		return nil
	})
	byName := func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) { return work(ctx, request.Name) }
	return ctrl.NewControllerManagedBy(manager).Named(name).WithOptions(options).WatchesRawSource(keep).
		Complete(reconcile.Func(byName))
}

func (q *queue) add(name string) { q.put(priorityqueue.AddOpts{}, name) }

// gatherPause lets many changes share one write of a status or a report.
const gatherPause = time.Second

func (q *queue) addSoon(name string) { q.put(priorityqueue.AddOpts{After: gatherPause}, name) }

// addLast queues names in their order, behind all that add has queued or will.
func (q *queue) addLast(names []string) {
	slices.Sort(names)
	q.put(priorityqueue.AddOpts{Priority: new(handler.LowPriority)}, slices.Compact(names)...)
}

func (q *queue) put(options priorityqueue.AddOpts, names ...string) {
	running := q.running.Load()
	if running == nil {
		return
	}
	requests := make([]ctrl.Request, len(names))
	for i, name := range names {
		requests[i] = loop.Request(name)
	}
	(*running).AddWithOpts(options, requests...)
}

// A nameSet is safe for concurrent use.
type nameSet struct{ names sync.Map }

func (s *nameSet) add(name string) { s.names.Store(name, struct{}{}) }

func (s *nameSet) has(name string) bool {
	_, found := s.names.Load(name)
	return found
}

// take removes a name, and reports whether it was there.
func (s *nameSet) take(name string) bool {
	_, found := s.names.LoadAndDelete(name)
	return found
}

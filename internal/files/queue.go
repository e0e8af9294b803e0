package files

import (
	"context"
	"sync"

	"github.com/posture-operator/posture/internal/files/worker"
)

// rendersPerWorker is how far renders may run ahead of the one that is visited next. More keeps the workers busy behind
// a slow chart, and holds more results in memory.
const rendersPerWorker = 16

// renderQueue runs renders on all workers at once, and visits their results in the order in which they were added. An
// answer therefore never depends on which render ends first.
type renderQueue struct {
	workers *worker.Pool
	visit   func(*Unit, result) error
	pending []chan rendered
	running sync.WaitGroup
}

// rendered is the outcome of one render, already parsed.
type rendered struct {
	unit    *Unit
	results []result
	err     error
}

type result struct {
	object Object
	fault  error
}

func collect(all results) []result {
	var collected []result
	for one, fault := range all {
		collected = append(collected, result{one, fault})
	}
	return collected
}

func replay(collected []result) results {
	return func(yield func(Object, error) bool) {
		for _, r := range collected {
			if !yield(r.object, r.fault) {
				return
			}
		}
	}
}

// add starts a render. If the queue is full, it visits the oldest one.
func (q *renderQueue) add(ctx context.Context, unit *Unit, next render) error {
	done := make(chan rendered, 1)
	q.pending = append(q.pending, done)
	q.running.Go(func() {
		all, err := next(ctx, q.workers)
		outcome := rendered{unit: unit, err: err}
		if err == nil {
			outcome.results = collect(all)
		}
		done <- outcome
	})
	return q.visitUntil(rendersPerWorker * q.workers.Size())
}

// visitUntil visits the oldest renders until no more than some are left.
func (q *renderQueue) visitUntil(left int) error {
	for len(q.pending) > left {
		outcome := <-q.pending[0]
		q.pending = q.pending[1:]
		if outcome.err != nil {
			return outcome.err
		}
		for _, one := range outcome.results {
			if err := q.visit(outcome.unit, one); err != nil {
				return err
			}
		}
	}
	return nil
}

// renderEach visits the results of some units in their order. No render outlives it.
func (r *reader) renderEach(ctx context.Context, units []*Unit, visit func(*Unit, result) error) error {
	queue := renderQueue{workers: r.workers, visit: visit}
	defer queue.running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, unit := range units {
		if err := queue.add(ctx, unit, unit.prepare(ctx, r.overlays)); err != nil {
			return err
		}
	}
	return queue.visitUntil(0)
}

// renderAll returns the results of each of some units.
func (r *reader) renderAll(ctx context.Context, units []*Unit) ([][]result, error) {
	byUnit := map[*Unit][]result{}
	err := r.renderEach(ctx, units, func(unit *Unit, one result) error {
		byUnit[unit] = append(byUnit[unit], one)
		return nil
	})
	all := make([][]result, len(units))
	for i, unit := range units {
		all[i] = byUnit[unit]
	}
	return all, err
}

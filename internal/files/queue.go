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
	visit   func(Object, error) error
	pending []chan rendered
	running sync.WaitGroup
}

// rendered is the outcome of one render, already parsed.
type rendered struct {
	results []result
	err     error
}

type result struct {
	object Object
	fault  error
}

// add starts a render. If the queue is full, it visits the oldest one.
func (q *renderQueue) add(ctx context.Context, next render) error {
	done := make(chan rendered, 1)
	q.pending = append(q.pending, done)
	q.running.Go(func() {
		all, err := next(ctx, q.workers)
		outcome := rendered{err: err}
		if err == nil {
			for one, fault := range all {
				outcome.results = append(outcome.results, result{one, fault})
			}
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
			if err := q.visit(one.object, one.fault); err != nil {
				return err
			}
		}
	}
	return nil
}

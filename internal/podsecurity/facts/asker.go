package facts

import (
	"context"
	"sync"

	"k8s.io/client-go/util/workqueue"

	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// askWorkers is how many namespaces the API server is asked about at once.
const askWorkers = 8

// An asker sends the dry runs that plans wait for, so that no worker waits with them.
type asker struct {
	ask   func(ctx context.Context, namespace string, question plan.Question)
	wake  func(namespace string)
	queue *workqueue.Typed[string]

	mu sync.Mutex
	// questions has the latest of each namespace in the queue.
	questions map[string]plan.Question
}

func newAsker(ask func(context.Context, string, plan.Question), wake func(namespace string)) *asker {
	return &asker{ask: ask, wake: wake, queue: workqueue.NewTyped[string](), questions: map[string]plan.Question{}}
}

func (a *asker) request(name string, question plan.Question) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.questions[name] = question
	a.queue.Add(name)
}

func (a *asker) run(ctx context.Context) error {
	context.AfterFunc(ctx, a.queue.ShutDown)
	var workers sync.WaitGroup
	for range askWorkers {
		workers.Go(func() {
			for goOn := true; goOn && ctx.Err() == nil; {
				goOn = a.answerNext(ctx)
			}
		})
	}
	workers.Wait()
	return nil
}

func (a *asker) answerNext(ctx context.Context) (goOn bool) {
	name, stopped := a.queue.Get()
	if stopped {
		return false
	}
	defer a.queue.Done(name)
	a.mu.Lock()
	question, asked := a.questions[name]
	a.mu.Unlock()
	if !asked {
		return true
	}
	a.ask(ctx, name, question)
	// What was asked meanwhile was asked without this answer. The next step asks again if it still has to.
	a.mu.Lock()
	delete(a.questions, name)
	a.mu.Unlock()
	a.wake(name)
	return true
}

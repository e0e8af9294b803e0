package worker

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/posture-operator/posture/internal/files/gitops/gotemplate"
	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/kustomize"
)

// Pool hands each render to a worker. It starts one only when a render finds none that is idle, and has at most one for
// each core. It is safe for concurrent use.
type Pool struct {
	// busy holds a token for each render that is under way.
	busy chan struct{}

	lock     sync.Mutex
	idle     []*process
	isClosed bool
}

// NewPool returns a pool with no worker yet. It has to be closed.
func NewPool() *Pool {
	return &Pool{busy: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// Size is how many renders can run at once.
func (p *Pool) Size() int { return cap(p.busy) }

// Close ends the idle workers. One that is busy is ended with its render.
func (p *Pool) Close() {
	p.lock.Lock()
	defer p.lock.Unlock()
	for _, worker := range p.idle {
		worker.kill()
	}
	p.idle = nil
	p.isClosed = true
}

// RenderChart is helm.Render within limits. A fault of the chart is a *Failure.
func (p *Pool) RenderChart(ctx context.Context, request *helm.Request, limits Limits) (*helm.Rendering, error) {
	result, err := p.do(ctx, job{Chart: request, Limits: limits})
	return result.Chart, err
}

// BuildOverlay is kustomize.Build within limits. A fault of the kustomization is a *Failure.
func (p *Pool) BuildOverlay(ctx context.Context, request *kustomize.Request, limits Limits) ([]kustomize.Built, error) {
	result, err := p.do(ctx, job{Overlay: request, Limits: limits})
	return result.Overlay, err
}

// FillTemplates is gotemplate.Fill within limits. A fault of a template is a *Failure.
func (p *Pool) FillTemplates(ctx context.Context, request *gotemplate.Request) ([]string, error) {
	result, err := p.do(ctx, job{Texts: request, Limits: Limits{Time: 20 * time.Second, Memory: memoryFor(0)}})
	return result.Texts, err
}

func (p *Pool) do(ctx context.Context, j job) (reply, error) {
	select {
	case p.busy <- struct{}{}:
		defer func() { <-p.busy }()
	case <-ctx.Done():
		return reply{}, ctx.Err()
	}
	worker := p.takeIdle()
	if worker == nil {
		var err error
		worker, err = start(ctx)
		if err != nil {
			return reply{}, cmp.Or(ctx.Err(), fmt.Errorf("cannot start a process to render in: %w", err))
		}
	}
	result, err := worker.do(ctx, j)
	if err != nil {
		return reply{}, err
	}
	p.putIdle(worker)
	if result.Failure != nil {
		return reply{}, result.Failure
	}
	return result, nil
}

// takeIdle passes over a worker that has died while it was idle, which the next chart should not be blamed for.
func (p *Pool) takeIdle() *process {
	p.lock.Lock()
	defer p.lock.Unlock()
	for len(p.idle) > 0 {
		worker := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		if !worker.hasEnded() {
			return worker
		}
	}
	return nil
}

func (p *Pool) putIdle(worker *process) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.isClosed {
		worker.kill()
		return
	}
	p.idle = append(p.idle, worker)
}

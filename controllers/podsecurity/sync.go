package podsecurity

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// sync takes one step for one namespace. It waits for no request but its own write: lists and dry runs are made in
// the background, and wake the namespace when they are done.
func (r *reconciler) sync(ctx context.Context, name string) (ctrl.Result, error) {
	wasUrgent := r.urgent.take(name)
	world, ready := r.cluster.World(ctx, name)
	if !ready {
		return ctrl.Result{}, nil
	}
	before := r.memory.get(name)
	step := plan.Next(world, before, time.Now())
	if wasUrgent && step.Waits() {
		r.urgent.add(name)
	}
	r.cluster.Ask(name, step.Ask)

	var stored *plan.Namespace
	var err error
	switch {
	case step.Relist != nil:
		err = r.cluster.Relist(name, *step.Relist)
	case step.Write && step.Acting.WritesGuard():
		stored, err = r.writeGuard(ctx, step.Acting)
	case step.Write:
		stored, err = r.write(ctx, step.Acting)
	case step.Disown != nil:
		err = r.returnToSyncer(ctx, world.Namespace, step.Disown)
	}
	sent := classify(stored, err)
	step = step.After(sent)

	for _, policy := range r.memory.put(name, step.Memory) {
		r.statusQueue.addSoon(policy)
	}
	r.events.announceTrouble(ctx, step, before)
	if r.reports.mayChange(name, step) {
		r.wakeReport(name)
	}
	return r.resultOf(sent, step.Recheck)
}

func classify(stored *plan.Namespace, err error) plan.Sent {
	switch {
	case err == nil:
		return plan.Sent{Stored: stored}
	case loop.Refused(err), errors.Is(err, errAltered):
		return plan.Sent{Err: err, Refused: true}
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return plan.Sent{Stale: true}
	default:
		return plan.Sent{Err: err}
	}
}

// resultOf polls a refusal, since no watch reports when that ends, and backs off from any other failure.
func (r *reconciler) resultOf(sent plan.Sent, recheck time.Duration) (ctrl.Result, error) {
	switch {
	case sent.Refused:
		return ctrl.Result{RequeueAfter: r.memory.pollPause()}, nil
	case sent.Err != nil:
		return loop.Result(sent.Err)
	default:
		return ctrl.Result{RequeueAfter: recheck}, nil
	}
}

package tlsprofile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/tlsprofile"
	tlsfacts "github.com/posture-operator/posture/internal/tlsprofile/facts"
)

// converge sends a plan's writes. A refusal on one pool stops no other.
func (r *reconciler) converge(ctx context.Context, policy *v1alpha1.TLSProfilePolicy, plan *tlsprofile.Plan) error {
	failures := []error{plan.Err}
	hasWrites := false
	for _, pool := range plan.Pools {
		failures = append(failures, pool.Err)
		hasWrites = hasWrites || len(pool.Writes) > 0
	}
	if !hasWrites || policy.Spec.DryRun || policy.Spec.Paused {
		return errors.Join(failures...)
	}
	if err := r.confirmCRDs(ctx); err != nil {
		// The pools' states were worked out from the same incomplete read, so they are not reported.
		plan.Err, plan.Pools = err, nil
		return err
	}
	if err := r.confirmPolicy(ctx, policy); err != nil {
		return err
	}
	if err := r.saveRepairCount(ctx, policy, plan); err != nil {
		return err
	}

	var sent []tlsprofile.Write
	for i := range plan.Pools {
		pool := &plan.Pools[i]
		for _, write := range pool.Writes {
			if err := r.send(ctx, write, "policy", policy.Name); err != nil {
				pool.State, pool.Message = stateAfter(err), err.Error()
				failures = append(failures, err)
				break
			}
			pool.Sent(write)
			sent = append(sent, write)
		}
	}
	r.recordEvents(policy, sent)
	return errors.Join(failures...)
}

// confirmCRDs checks, after the read that a plan was made from, that no object was missing from it because its CRD is
// being deleted.
func (r *reconciler) confirmCRDs(ctx context.Context) error {
	if err := tlsfacts.CheckCRD(ctx, r.Live, tlsfacts.KubeletConfigsResource); err != nil {
		return err
	}
	return tlsfacts.CheckCRD(ctx, r.Live, tlsfacts.PoolsResource)
}

// confirmPolicy fails with a conflict if the policy has been edited or deleted since the plan's read, which may have
// been many requests ago.
func (r *reconciler) confirmPolicy(ctx context.Context, policy *v1alpha1.TLSProfilePolicy) error {
	now, err := tlsfacts.ReadPolicy(ctx, r.Live, policy)
	if err == nil && (now == nil || now.DeletionTimestamp != nil || now.Generation != policy.Generation) {
		return apierrors.NewConflict(v1alpha1.GroupVersion.WithResource("tlsprofilepolicies").GroupResource(), policy.Name,
			errors.New("it has changed since it was read"))
	}
	return err
}

// saveRepairCount saves the records before a repair is sent. Without that, a crash would forget a reboot.
func (r *reconciler) saveRepairCount(
	ctx context.Context, policy *v1alpha1.TLSProfilePolicy, plan *tlsprofile.Plan,
) error {
	records := plan.Records()
	repairing := slices.ContainsFunc(records, func(record v1alpha1.PoolRecord) bool { return record.Repairing })
	if !repairing || equality.Semantic.DeepEqual(records, policy.Status.Records) {
		return nil
	}
	counted := policy.DeepCopy()
	counted.Status.Records = records
	if err := r.Live.Status().Update(ctx, counted); err != nil {
		return fmt.Errorf("counting a repair in the status of %s: %w", policy.Name, err)
	}
	counted.DeepCopyInto(policy)
	return nil
}

// send fails with a conflict if the object has changed since it was read.
func (r *reconciler) send(ctx context.Context, write tlsprofile.Write, logValues ...any) (err error) {
	object := write.Object.DeepCopy()
	verb := "updating"
	switch {
	case write.Deletes():
		verb = "deleting"
		err = r.Live.Delete(ctx, object, client.Preconditions{UID: &object.UID, ResourceVersion: &object.ResourceVersion})
		if !loop.Refused(err) {
			err = client.IgnoreNotFound(err)
		}
	case object.ResourceVersion == "":
		verb = "creating"
		err = r.Live.Create(ctx, object)
	default:
		err = r.Live.Update(ctx, object)
	}
	if err != nil {
		return fmt.Errorf("%s KubeletConfig %s: %w", verb, object.Name, err)
	}
	tlsWrites.WithLabelValues(string(write.Action)).Inc()
	ctrl.LoggerFrom(ctx, logValues...).Info("Wrote a KubeletConfig",
		"action", write.Action, "kubeletConfig", object.Name, "pool", write.Pool)
	return nil
}

// stateAfter tells a refusal from a failure that the next try may not meet.
func stateAfter(err error) v1alpha1.PoolState {
	if loop.Refused(err) {
		return v1alpha1.PoolFailed
	}
	return v1alpha1.PoolPending
}

// recordEvents records one Event for each action, since the recorder would fold several with one reason into the first.
func (r *reconciler) recordEvents(policy *v1alpha1.TLSProfilePolicy, sent []tlsprofile.Write) {
	for _, action := range tlsprofile.Actions {
		var objects []string
		for _, write := range sent {
			if write.Action == action {
				objects = append(objects, fmt.Sprintf("%s (pool %s)", write.Object.Name, write.Pool))
			}
		}
		if len(objects) == 0 {
			continue
		}
		eventType, note := corev1.EventTypeNormal, string(action)+" KubeletConfig "
		switch action {
		case tlsprofile.ActionRepair:
			eventType, note = corev1.EventTypeWarning, "Undid another writer's change to KubeletConfig "
		case tlsprofile.ActionSucceed:
			eventType, note = corev1.EventTypeWarning, "Outranked a newer KubeletConfig with "
		case tlsprofile.ActionHandBack:
			note = "Took posture's TLS settings out of KubeletConfig "
		}
		r.Reporter.Event(policy, eventType, string(action), note+strings.Join(objects, ", ")+".")
	}
}

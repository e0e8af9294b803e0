package tlsprofile

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/internal/tlsprofile"
)

// report writes a policy's status, whatever became of its plan. It returns the policy with that status, even if the
// write fails.
func (r *reconciler) report(
	ctx context.Context, policy *v1alpha1.TLSProfilePolicy, plan *tlsprofile.Plan, err error,
) (*v1alpha1.TLSProfilePolicy, error) {
	if apierrors.IsConflict(err) && !loop.Refused(err) {
		return policy, nil // The next pass, a moment from now, reads afresh and reports.
	}
	outcome := outcomeOf(policy, plan, err)
	updated := policy.DeepCopy()
	plan.SetProfileStatus(&updated.Status)
	switch {
	case plan.Refusal == nil && plan.Err == nil:
		plan.SetPoolStatus(&updated.Status)
	case outcome.Condition == v1alpha1.ConditionStalled:
		// What was last seen of the pools would grow stale, and hold up the operator's upgrade.
		updated.Status.PoolCounts, updated.Status.UnreachedPools = nil, nil
		updated.Status.Pools, updated.Status.OmittedPools = nil, 0
	}
	if err := r.Reporter.Report(ctx, policy, updated, outcome); err != nil {
		return updated, err
	}
	for _, adjustment := range updated.Status.Adjustments {
		isNew := policy.Status.ObservedGeneration != policy.Generation ||
			!slices.Contains(policy.Status.Adjustments, adjustment)
		if adjustment.Reason == v1alpha1.ReasonVersionLowered && isNew {
			r.Reporter.Event(updated, corev1.EventTypeWarning, adjustment.Reason, adjustment.Message)
		}
	}
	return updated, nil
}

// outcomeOf puts a failed read or write before what the plan says.
func outcomeOf(policy *v1alpha1.TLSProfilePolicy, plan *tlsprofile.Plan, err error) status.Outcome {
	// A KubeletConfig that the API server rejects shows as its pool's state.
	poolFailed := loop.Refused(err) && !apierrors.IsForbidden(err) &&
		slices.ContainsFunc(plan.Pools, func(pool tlsprofile.PoolPlan) bool { return pool.State == v1alpha1.PoolFailed })
	if plan.Refusal == nil && err != nil && !poolFailed {
		return loop.OutcomeOf(err)
	}
	return plan.Outcome(policy)
}

package kubeletconfigs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/status"
	"github.com/posture-operator/posture/internal/tlsprofile"
	"github.com/posture-operator/posture/internal/words"
)

// report writes a policy's status, whatever became of its plan. It returns the policy with that status, even if the
// write fails.
func (r *tlsProfiles) report(
	ctx context.Context, policy *v1alpha1.TLSProfilePolicy, plan *tlsprofile.Plan, err error,
) (*v1alpha1.TLSProfilePolicy, error) {
	if apierrors.IsConflict(err) {
		return policy, nil // The next pass, a moment from now, has the whole story.
	}
	outcome := tlsOutcome(policy, plan, err)
	updated := policy.DeepCopy()
	setTLSProfile(&updated.Status, plan)
	switch {
	case plan.Refusal == nil && plan.Err == nil:
		setTLSPools(&updated.Status, plan)
	case outcome.Condition == v1alpha1.ConditionStalled:
		// What was last seen of the pools would grow stale, and hold up the operator's upgrade.
		updated.Status.PoolCounts, updated.Status.Pools, updated.Status.OmittedPools = nil, nil, 0
	}
	if err := r.Reporter.Report(ctx, policy, updated, outcome); err != nil {
		return updated, err
	}
	for _, adjustment := range updated.Status.Adjustments {
		news := policy.Status.ObservedGeneration != policy.Generation || !slices.Contains(policy.Status.Adjustments, adjustment)
		if adjustment.Reason == v1alpha1.ReasonVersionLowered && news {
			r.Reporter.Event(updated, corev1.EventTypeWarning, adjustment.Reason, adjustment.Message)
		}
	}
	return updated, nil
}

func setTLSProfile(s *v1alpha1.TLSProfilePolicyStatus, plan *tlsprofile.Plan) {
	profile := plan.Profile
	s.Source, s.Requested, s.Effective, s.Adjustments = plan.Source, nil, nil, nil
	s.TLSMinVersion, s.TLSCipherSuites = profile.Kubelet.MinVersion, profile.Kubelet.CipherSuites
	if profile.Requested.Type != "" {
		s.Requested = &profile.Requested
	}
	if profile.Effective.Type == "" {
		return
	}
	s.Effective = &profile.Effective
	for _, adjustment := range profile.Adjustments {
		adjustment.Message = words.Shorten(adjustment.Message, status.MaxMessage)
		s.Adjustments = append(s.Adjustments, adjustment)
	}
}

func setTLSPools(s *v1alpha1.TLSProfilePolicyStatus, plan *tlsprofile.Plan) {
	s.PoolCounts, s.Records = &v1alpha1.PoolCounts{}, tlsRecords(plan)
	var pools []v1alpha1.PoolStatus
	for _, pool := range plan.Pools {
		pool.Message = words.Shorten(pool.Message, status.MaxMessage)
		pools = append(pools, pool.PoolStatus)
		s.PoolCounts.Selected++
		switch pool.State {
		case v1alpha1.PoolRollingOut:
			s.PoolCounts.RollingOut++
		case v1alpha1.PoolDone:
			s.PoolCounts.Done++
		}
	}
	s.Pools, s.OmittedPools = status.Cap(pools)
}

func tlsRecords(plan *tlsprofile.Plan) []v1alpha1.PoolRecord {
	var records []v1alpha1.PoolRecord
	for _, pool := range plan.Pools {
		if pool.Record.Written != "" || len(pool.Record.Repairs) > 0 {
			records = append(records, pool.Record)
		}
	}
	return records
}

func tlsOutcome(policy *v1alpha1.TLSProfilePolicy, plan *tlsprofile.Plan, err error) status.Outcome {
	// A KubeletConfig that the API server rejects shows as its pool's state, which a removal does not have.
	poolFailed := (apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)) && len(plan.Pools) > 0 && len(plan.Removals) == 0
	switch {
	case plan.Refusal != nil:
		return status.Stalled(plan.Refusal.Reason, plan.Refusal.Message)
	case err != nil && !poolFailed:
		return loop.OutcomeOf(err)
	case policy.Spec.DryRun && len(plan.Pools)+len(plan.Removals) > 0:
		return tlsPreview(plan)
	}
	worst := plan.WorstPools()
	if len(worst) == 0 {
		return status.Stalled(v1alpha1.ReasonNoPools,
			"spec.machineConfigPoolSelector selects no pool. See: kubectl get machineconfigpools --show-labels")
	}
	state, message := worst[0].State, fmt.Sprintf("Pool %s: %s", worst[0].Name, worst[0].Message)
	if len(worst) > 1 {
		message = fmt.Sprintf("%d pools are %s. %s", len(worst), state, message)
	}
	switch state {
	case v1alpha1.PoolDone:
		return status.Ready(v1alpha1.ReasonSynced, message)
	case v1alpha1.PoolPending, v1alpha1.PoolRollingOut:
		return status.Reconciling(string(state), message)
	default:
		return status.Stalled(string(state), message)
	}
}

// tlsPreview words a dry run. Like any policy it is Ready only if every node has the content, and short of that it goes
// no further by itself.
func tlsPreview(plan *tlsprofile.Plan) status.Outcome {
	outcome := status.Stalled
	if len(plan.Removals) == 0 && plan.WorstPools()[0].State == v1alpha1.PoolDone {
		outcome = status.Ready
	}
	sentences := []string{fmt.Sprintf("Pools previewed: %d. Nothing is written.", len(plan.Pools))}
	for _, pool := range plan.Pools {
		sentences = append(sentences, fmt.Sprintf("Pool %s: %s", pool.Name, pool.Message))
	}
	for _, removal := range plan.Removals {
		if !removal.PoolGone {
			sentences = append(sentences, fmt.Sprintf("Pool %s is no longer selected, and would reboot to lose KubeletConfig %s.",
				removal.Pool, removal.Object.Name))
		}
	}
	return outcome(v1alpha1.ReasonDryRun, strings.Join(sentences, " "))
}

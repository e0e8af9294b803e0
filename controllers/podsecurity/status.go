package podsecurity

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/status"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// writeStatus reports on one policy. It is woken only when one of that policy's results changes, or a feed's health.
func (r *reconciler) writeStatus(ctx context.Context, name string) (ctrl.Result, error) {
	stored, found := r.cluster.Policies().Get("", name)
	if !found || stored.DeletionTimestamp != nil {
		r.events.takeFirstLabels(name)
		return ctrl.Result{}, nil
	}
	updated := stored.DeepCopy()
	outcome := r.describe(updated)
	var result ctrl.Result
	if outcome.Reason == v1alpha1.ReasonSyncing {
		result.RequeueAfter = gatherPause
	} else {
		r.events.announceFirstLabels(ctx, stored)
	}
	passing := outcome.Reason == v1alpha1.ReasonLoading || outcome.Reason == v1alpha1.ReasonSyncing
	if stored.Status.ObservedGeneration == stored.Generation && passing {
		return result, nil // A restart, or a burst of new namespaces, is no reason for Ready to flap.
	}
	if err := r.Reporter.Report(ctx, stored, updated, outcome); err != nil {
		return loop.Result(err)
	}
	return result, nil
}

var syncing = status.Reconciling(v1alpha1.ReasonSyncing, "Working through the namespaces.")

// describe fills in a policy's status, but for its conditions.
func (r *reconciler) describe(object *v1alpha1.PodSecurityPolicySync) status.Outcome {
	if err := r.refreshErr.get(); err != nil {
		return loop.OutcomeOf(err)
	}
	rules := r.cluster.Rules()
	if rules == nil {
		return syncing
	}
	if fault := rules.Invalid[object.Name]; fault != nil && r.cluster.RulesAreCurrent() {
		object.Status = v1alpha1.PodSecurityPolicySyncStatus{PolicyStatus: object.Status.PolicyStatus}
		message := fmt.Sprintf("%v. Correct it; until then the policy selects nothing.", fault)
		return status.Stalled(v1alpha1.ReasonInvalidSpec, message)
	}
	i := slices.IndexFunc(rules.Policies, func(p *plan.Policy) bool {
		return p.UID == object.UID && p.Generation == object.Generation
	})
	if i < 0 {
		return syncing
	}
	policy := rules.Policies[i]
	if err := r.cluster.Err(policy); err != nil {
		outcome := loop.OutcomeOf(err)
		if errors.Is(err, kube.ErrAPIMissing) {
			outcome.Message += " " + plan.UseWorkloads
		}
		return outcome
	}
	partial, failed := r.partialFailure(policy)
	if partial.Reason == v1alpha1.ReasonLoading {
		return partial
	}
	summary, complete := r.summarize(policy)
	if !complete {
		return syncing
	}
	summary.fill(&object.Status)
	outcome := summary.outcome(policy)
	if failed && outcome.Condition != v1alpha1.ConditionStalled {
		return partial
	}
	for _, kind := range r.cluster.NotServed(policy) {
		outcome.Message += fmt.Sprintf(" spec.workloadKinds names %s, which this cluster does not serve in namespaces.", kind)
	}
	if owners := r.cluster.ForbiddenOwners(); len(owners) > 0 && policy.ReadsWorkloads() {
		outcome.Message += fmt.Sprintf(" The operator may not list %v, which own pods, so only those with a pod count. "+
			"Give it list and watch on them.", owners)
	}
	return outcome
}

// partialFailure tells of what stops only a part of a policy's work.
func (r *reconciler) partialFailure(policy *plan.Policy) (status.Outcome, bool) {
	err := r.cluster.PartialErr(policy)
	if err == nil {
		err = r.reports.err(policy)
	}
	if err == nil {
		return status.Outcome{}, false
	}
	outcome := loop.OutcomeOf(err)
	if hidden, ok := errors.AsType[podfacts.HiddenWorkloadsError](err); ok {
		outcome.Message = hidden.Error() // It has advice of its own.
	}
	return outcome, true
}

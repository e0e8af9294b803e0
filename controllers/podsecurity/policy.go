package podsecurity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/internal/podsecurity"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// reconcilePolicy puts the present policies in force, and reports on one of them.
func (r *podSecurity) reconcilePolicy(ctx context.Context, name string) (ctrl.Result, error) {
	policies, err := loop.Policies(r.policies)
	if err != nil {
		return loop.Result(err)
	}
	err = r.putInForce(ctx, policies)
	if i := slices.IndexFunc(policies, func(p v1alpha1.PodSecurityPolicySync) bool { return p.Name == name && p.DeletionTimestamp == nil }); i >= 0 {
		if err = errors.Join(err, r.report(ctx, &policies[i], err)); err == nil {
			return ctrl.Result{RequeueAfter: discoveryPause}, nil
		}
	}
	return loop.Result(err)
}

// putInForce replaces the rules if they have changed, and runs only the feeds that they need.
func (r *podSecurity) putInForce(ctx context.Context, objects []v1alpha1.PodSecurityPolicySync) error {
	old := r.inForce.Load()
	rules := newRules(objects, old)
	// Nothing can be judged without the server's version and kinds. Later, the last ones known will do.
	first := r.serverRead.IsZero()
	maxAge := discoveryPause - time.Second
	if !maps.Equal(rules.generations, old.generations) {
		maxAge = 0 // A policy often comes with the CRD that it names.
	}
	served, err := r.followKinds(ctx, &rules.policies, maxAge)
	if err == nil && len(rules.policies) > 0 && time.Since(r.serverRead) >= discoveryPause {
		var server podsecurity.Server
		if server, err = podfacts.ReadServer(r.discovery); err == nil {
			rules.server, r.serverRead = server, time.Now()
		}
	}
	if err != nil && (first || served.Kinds == nil) {
		return err
	}
	if old.generations != nil && maps.Equal(rules.generations, old.generations) && slices.Equal(rules.policies, old.policies) && rules.server == old.server {
		return err
	}
	// With no policy the namespaces are still followed, for labels that are owed to OpenShift's syncer.
	r.namespaces.Enable(true)
	r.access.Feeds().Enable(rules.anyPolicy((*plan.Policy).ReadsSCCs))
	r.refusals.Enable(rules.anyPolicy((*plan.Policy).ReadsWorkloads))
	r.operators.Enable(rules.anyPolicy(func(p *plan.Policy) bool { return p.OptInOperatorNamespaces }))
	r.inForce.Store(rules)
	r.wake("")
	r.wakeStatus()
	return err
}

// newRules lets a policy that has not changed keep its pointer, by which results are known to be current.
func newRules(objects []v1alpha1.PodSecurityPolicySync, old *labelRules) *labelRules {
	rules := &labelRules{server: old.server, generations: map[types.UID]int64{}}
	for _, object := range objects {
		rules.generations[object.UID] = object.Generation
	}
	rules.policies, rules.invalid = plan.NewPolicies(objects)
	for i, policy := range rules.policies {
		if j := slices.IndexFunc(old.policies, func(p *plan.Policy) bool {
			// After a restore of etcd, a generation can come again with another spec.
			return p.UID == policy.UID && p.Generation == policy.Generation && reflect.DeepEqual(p.PodSecurityPolicySyncSpec, policy.PodSecurityPolicySyncSpec)
		}); j >= 0 {
			rules.policies[i] = old.policies[j]
		}
	}
	return rules
}

func (r *podSecurity) report(ctx context.Context, stored *v1alpha1.PodSecurityPolicySync, failure error) error {
	updated := stored.DeepCopy()
	outcome := r.describe(updated, failure)
	passing := outcome.Reason == v1alpha1.ReasonLoading || outcome.Reason == v1alpha1.ReasonSyncing
	if stored.Status.ObservedGeneration == stored.Generation && passing {
		return nil // A restart, or a burst of new namespaces, is no reason for Ready to flap.
	}
	return r.Reporter.Report(ctx, stored, updated, outcome)
}

// describe fills in a policy's status, but for its conditions.
func (r *podSecurity) describe(object *v1alpha1.PodSecurityPolicySync, failure error) status.Outcome {
	if failure != nil {
		return loop.OutcomeOf(failure)
	}
	rules := r.inForce.Load()
	i := slices.IndexFunc(rules.policies, func(p *plan.Policy) bool { return p.UID == object.UID })
	if i < 0 {
		object.Status = v1alpha1.PodSecurityPolicySyncStatus{PolicyStatus: object.Status.PolicyStatus}
		return status.Stalled(v1alpha1.ReasonInvalidSpec, fmt.Sprintf("%v. Correct it; until then the policy selects nothing.", rules.invalid[object.Name]))
	}
	policy := rules.policies[i]
	if err := cmp.Or(r.sourceErr(policy), r.namespaces.Err()); err != nil {
		outcome := loop.OutcomeOf(err)
		if errors.Is(err, kube.ErrAPIMissing) {
			outcome.Message += " " + plan.UseWorkloads
		}
		return outcome
	}
	lesser, hindered := r.lesserTrouble(policy)
	summary, complete := r.summarize(policy)
	switch {
	case lesser.Reason == v1alpha1.ReasonLoading:
		return lesser
	case !complete:
		return status.Reconciling(v1alpha1.ReasonSyncing, "Working through the namespaces.")
	}
	summary.fill(&object.Status)
	outcome := summary.outcome(policy)
	if hindered && outcome.Condition != v1alpha1.ConditionStalled {
		return lesser
	}
	for _, kind := range r.workloads.Load().NotServed(policy.Kinds()[len(kinds.WellKnown):]) {
		outcome.Message += fmt.Sprintf(" spec.workloadKinds names %s, which this cluster does not serve in namespaces.", kind)
	}
	return outcome
}

// sourceErr is nil if the facts that a policy's levels come from can be trusted.
func (r *podSecurity) sourceErr(policy *plan.Policy) error {
	switch {
	case policy.HandBack:
		return nil
	case policy.Source == v1alpha1.SourceWorkloads:
		return workloadsErr(r.workloads.Load(), policy.Kinds())
	default:
		return r.access.Feeds().Err()
	}
}

// lesserTrouble tells of a feed that stops only a part of what a policy does.
func (r *podSecurity) lesserTrouble(policy *plan.Policy) (status.Outcome, bool) {
	if !policy.ReadsWorkloads() {
		return status.Outcome{}, false
	}
	workloads := r.workloads.Load()
	if err := workloadsErr(workloads, policy.Kinds()); err != nil {
		return loop.OutcomeOf(fmt.Errorf("enforce is not tightened: %w", err)), true
	}
	if unreadable := workloads.Unreadable(policy.Kinds()); len(unreadable) > 0 {
		outcome := loop.OutcomeOf(unreadable[0].Err)
		outcome.Message = "Nothing is tightened while workloads may be hidden."
		for _, kind := range unreadable {
			outcome.Message += " " + describeUnreadable(kind)
		}
		return outcome, true
	}
	if err := r.operators.Err(); err != nil && policy.OptInOperatorNamespaces {
		return loop.OutcomeOf(fmt.Errorf("labels are synced, but no namespace is opted in: %w", err)), true
	}
	if err := r.refusals.Err(); err != nil {
		return loop.OutcomeOf(fmt.Errorf("labels are synced, but refused pods cannot be seen: %w", err)), true
	}
	if err := r.reports.err(); err != nil && policy.Reports {
		return loop.OutcomeOf(fmt.Errorf("labels are synced, but no report is written: %w", err)), true
	}
	return status.Outcome{}, false
}

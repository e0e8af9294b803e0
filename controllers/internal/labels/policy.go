package labels

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/facts/levels"
	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/status"
)

// reconcilePolicy puts the present policies in force, and reports on one of them.
func (r *podSecurity) reconcilePolicy(ctx context.Context, name string) (ctrl.Result, error) {
	policies, err := loop.Policies(r.policies)
	if err != nil {
		return loop.Result(err)
	}
	err = r.putInForce(policies)
	if i := slices.IndexFunc(policies, func(p v1alpha1.PodSecurityPolicySync) bool { return p.Name == name }); i >= 0 {
		if err = errors.Join(err, r.report(ctx, &policies[i], err)); err == nil {
			return ctrl.Result{RequeueAfter: serverPause}, nil
		}
	}
	return loop.Result(err)
}

// putInForce replaces the rules if they have changed, and runs only the feeds that they need.
func (r *podSecurity) putInForce(objects []v1alpha1.PodSecurityPolicySync) error {
	old := r.inForce.Load()
	rules := &labelRules{server: old.server}
	rules.policies, rules.invalid = podsecurity.NewPolicies(objects)
	var err error
	if len(objects) > 0 && time.Since(r.serverRead) >= serverPause {
		var server podsecurity.Server
		if server, err = levels.ReadServer(r.discovery); err == nil {
			rules.server, r.serverRead = server, time.Now()
		} else if r.serverRead.IsZero() {
			return err // Nothing can be judged without a version. Later, the last one known will do.
		}
	}
	// A policy that has not changed keeps its pointer, by which results are known to be current.
	for i, policy := range rules.policies {
		if j := slices.IndexFunc(old.policies, func(p *podsecurity.Policy) bool {
			return p.UID == policy.UID && p.Generation == policy.Generation
		}); j >= 0 {
			rules.policies[i] = old.policies[j]
		}
	}
	sameErrors := maps.EqualFunc(rules.invalid, old.invalid, func(a, b error) bool { return a.Error() == b.Error() })
	if slices.Equal(rules.policies, old.policies) && rules.server == old.server && sameErrors {
		return err
	}
	r.inForce.Store(rules)
	wanted := func(needs func(*podsecurity.Policy) bool) bool { return slices.ContainsFunc(rules.policies, needs) }
	r.namespaces.Enable(len(rules.policies) > 0)
	r.access.Feeds().Enable(wanted(func(p *podsecurity.Policy) bool { return p.Source == v1alpha1.SourceSCC || p.OptInOperatorNamespaces }))
	r.workloads.Feeds().Enable(wanted(func(p *podsecurity.Policy) bool { return p.Source == v1alpha1.SourceWorkloads }))
	r.operators.Enable(wanted(func(p *podsecurity.Policy) bool { return p.OptInOperatorNamespaces }))
	r.wake("")
	r.wakeStatus()
	return err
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
	i := slices.IndexFunc(rules.policies, func(p *podsecurity.Policy) bool { return p.UID == object.UID })
	if i < 0 {
		object.Status = v1alpha1.PodSecurityPolicySyncStatus{PolicyStatus: object.Status.PolicyStatus}
		return status.Stalled(v1alpha1.ReasonInvalidSpec, fmt.Sprintf("%v. Correct it; until then the policy selects nothing.", rules.invalid[object.Name]))
	}
	policy := rules.policies[i]
	if err := r.sourceErr(policy); errors.Is(err, feed.ErrAPIMissing) {
		outcome := loop.OutcomeOf(err)
		outcome.Message += " On plain Kubernetes, set spec.source to Workloads."
		return outcome
	} else if err != nil {
		return loop.OutcomeOf(err)
	}
	if err := r.namespaces.Err(); err != nil {
		return loop.OutcomeOf(err)
	}
	summary, complete := r.summarize(policy)
	if !complete {
		return status.Reconciling(v1alpha1.ReasonSyncing, "Working through the namespaces.")
	}
	summary.fill(&object.Status)
	if err := r.operators.Err(); err != nil && policy.OptInOperatorNamespaces {
		return loop.OutcomeOf(fmt.Errorf("labels are synced, but no namespace is opted in: %w", err))
	}
	return summary.outcome(policy)
}

// labelSummary is one policy's results over all namespaces.
type labelSummary struct {
	counts   v1alpha1.NamespaceCounts
	findings map[findingList][]v1alpha1.NamespaceFinding
}

// summarize returns false while a namespace has no result for the policy as it now is.
func (r *podSecurity) summarize(policy *podsecurity.Policy) (labelSummary, bool) {
	summary := labelSummary{findings: map[findingList][]v1alpha1.NamespaceFinding{}}
	for _, namespace := range r.namespaces.In("") {
		if !r.concerns(policy, namespace) {
			continue
		}
		result, _ := r.ledger.get(namespace.Name).resultOf(policy)
		if result.policy != policy {
			return summary, false
		}
		summary.add(result)
	}
	return summary, true
}

func (s *labelSummary) add(result labelResult) {
	for _, finding := range result.findings {
		s.findings[finding.list] = append(s.findings[finding.list], finding.NamespaceFinding)
	}
	if !result.synced {
		return
	}
	s.counts.Synced++
	switch result.level() {
	case podsecurity.Restricted:
		s.counts.Restricted++
	case podsecurity.Baseline:
		s.counts.Baseline++
	case podsecurity.Privileged:
		s.counts.Privileged++
	}
}

func (s *labelSummary) fill(target *v1alpha1.PodSecurityPolicySyncStatus) {
	list := func(name findingList) *v1alpha1.NamespaceFindings {
		items, omitted := status.Cap(s.findings[name])
		if len(items) == 0 {
			return nil
		}
		return &v1alpha1.NamespaceFindings{Count: int32(len(items)) + omitted, Items: items, Omitted: omitted} //nolint:gosec // At most MaxListed.
	}
	target.Namespaces = &s.counts
	target.Held, target.Capped, target.Conflicting = list(listHeld), list(listCapped), list(listConflicting)
	target.Waiting, target.Failed = list(listWaiting), list(listFailed)
	target.Overlapping, target.WouldChange = list(listOverlapping), list(listWouldChange)
}

// outcome is Ready while the policy does what its spec says, and a hold, a cap and a yielded label are just that.
func (s *labelSummary) outcome(policy *podsecurity.Policy) status.Outcome {
	for _, trouble := range []struct {
		list    findingList
		reason  string
		outcome func(reason, message string) status.Outcome
	}{
		{listFailed, v1alpha1.ReasonRefused, status.Stalled},
		{listConflicting, v1alpha1.ReasonContested, status.Stalled},
		{listWaiting, v1alpha1.ReasonNoSCCs, status.Stalled},
		{listFailed, v1alpha1.ReasonRetrying, status.Reconciling},
	} {
		for _, finding := range s.findings[trouble.list] {
			if finding.Reason == trouble.reason {
				return trouble.outcome(trouble.reason, fmt.Sprintf("Namespace %s: %s See status.%s.", finding.Namespace, finding.Message, trouble.list))
			}
		}
	}
	if overlapping := s.findings[listOverlapping]; s.counts.Synced == 0 && len(overlapping) > 0 {
		return status.Stalled(v1alpha1.ReasonOverlap, overlapping[0].Message)
	}

	reason, message := v1alpha1.ReasonSynced, fmt.Sprintf("Namespaces synced: %d.", s.counts.Synced)
	if policy.DryRun {
		reason, message = v1alpha1.ReasonDryRun, fmt.Sprintf("Namespaces previewed: %d. Nothing is written.", s.counts.Synced)
	}
	sentences := []string{message}
	for _, list := range []findingList{listWouldChange, listHeld, listCapped, listConflicting, listOverlapping, listWaiting} {
		if findings := s.findings[list]; len(findings) > 0 {
			sentences = append(sentences, fmt.Sprintf("status.%s has %d, first %s.", list, len(findings), findings[0].Namespace))
		}
	}
	return status.Ready(reason, strings.Join(sentences, " "))
}

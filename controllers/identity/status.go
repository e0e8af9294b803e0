package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/identity"
	identityfacts "github.com/posture-operator/posture/internal/identity/facts"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/internal/words"
)

// report writes a policy's status.
func (r *reconciler) report(ctx context.Context, policies identity.Policies, plan *plan, syncErr error) error {
	switch {
	case apierrors.IsNotFound(plan.probeErr):
		return nil
	case apierrors.IsConflict(plan.probeErr):
		return plan.probeErr // The policy has changed since it was read.
	}
	updated := plan.object.DeepCopy()
	return r.Reporter.Report(ctx, &plan.object, updated, r.assess(ctx, policies, plan, syncErr, &updated.Status))
}

// assess fills in a policy's status, and returns its most serious problem, if it has one.
func (r *reconciler) assess(
	ctx context.Context,
	policies identity.Policies,
	plan *plan,
	syncErr error,
	report *v1alpha1.UserGroupResolutionStatus,
) status.Outcome {
	policy := plan.policy
	if policy.Invalid != nil {
		*report = v1alpha1.UserGroupResolutionStatus{PolicyStatus: report.PolicyStatus}
		return status.Stalled(v1alpha1.ReasonInvalidSpec,
			policy.Invalid.Error()+". Correct it: until then no new stamp is sealed.")
	}
	if err := cmp.Or(syncErr, plan.kinds.err, r.Facts.Namespaces.Err()); err != nil {
		return outcomeOf(err, plan)
	}
	coverage := policies.CoverageOf(policy, r.Facts.Namespaces.In(""), plan.exclusions)
	coverageErr := r.describeCoverage(coverage, policy, report)
	labelsErr := r.labels.describe(policy, coverage.Covered, report)
	report.Controllers = slices.SortedFunc(slices.Values(plan.kinds.statuses),
		func(a, b v1alpha1.ControllerStatus) int { return cmp.Compare(a.Kind, b.Kind) })
	if _, keys, err := r.Keyring.SealKeys(); err == nil {
		report.SealKeys, report.PublicSealKeys = keys.IDs(), keys.String()
	}

	if err := cmp.Or(plan.probeErr, plan.yuniKorn.err, r.Facts.Unhealthy(policy), coverageErr, labelsErr); err != nil {
		return outcomeOf(err, plan)
	}
	outcome, failed := r.checkDirectory(ctx, policy)
	if failed {
		return outcome
	}
	for _, entry := range report.Controllers {
		if entry.Reason != v1alpha1.ReasonSynced {
			return status.Stalled(entry.Reason, entry.Message)
		}
	}
	if unverified := report.UnverifiedLabels; unverified != nil {
		return status.Stalled(v1alpha1.ReasonUnverifiedLabels, fmt.Sprintf(
			"New pods are stamped. Namespaces with an older pod whose label is not verified: %d. %s",
			unverified.Count, unverified.Items[0].Message))
	}
	outcome = coverageOutcome(report)
	outcome.Message += plan.yuniKorn.advice()
	return outcome
}

// outcomeOf says what an error means for a policy, and for the pods in its namespaces.
func outcomeOf(err error, plan *plan) status.Outcome {
	switch {
	case errors.Is(err, identityfacts.ErrServiceGone):
		return status.Stalled(v1alpha1.ReasonWebhookUnreachable, err.Error()+
			". The webhook is not registered, so pods are created without a stamp. Install the operator again.")
	case errors.As(err, new(contestedError)):
		return status.Stalled(v1alpha1.ReasonWebhookContested, err.Error()+
			". Pods may go unstamped or be refused in between. Tell that writer to leave it alone.")
	case errors.Is(err, errYuniKornChecksStamps):
		return status.Stalled(v1alpha1.ReasonSchedulerConflict, yuniKornConflictMessage(plan.onTrial))
	case !errors.As(err, new(unreachableError)):
		return loop.OutcomeOf(err)
	}
	consequence := "New pods and workloads are refused."
	if plan.onTrial {
		consequence = "It is not in force yet, so pods are created without a stamp."
	} else if plan.policy.Spec.FailurePolicy == v1alpha1.FailureIgnore {
		consequence = "Pods are created without a stamp."
	}
	if stillStarting(err) {
		return status.Reconciling(v1alpha1.ReasonRetrying,
			fmt.Sprintf("%v. Trying again until it does. %s", err, consequence))
	}
	return status.Stalled(v1alpha1.ReasonWebhookUnreachable,
		fmt.Sprintf("%v. Give the Service %s ready endpoints, and let the API server "+
			"through any NetworkPolicy or firewall to the webhook's port. %s", err, identity.ServiceName, consequence))
}

func (r *reconciler) describeCoverage(
	coverage identity.Coverage,
	policy *identity.Policy,
	report *v1alpha1.UserGroupResolutionStatus,
) error {
	report.CoveredNamespaces = new(int32(len(coverage.Covered))) //nolint:gosec // No cluster has 2^31 namespaces.
	report.Overlapping = findings(coverage.Overlapping, func(overlap identity.Overlap) v1alpha1.NamespaceFinding {
		return overlapFinding(overlap, policy)
	})
	report.Excluded = findings(coverage.Excluded, exclusionFinding)
	if !policy.FailsClosed() {
		report.Critical = nil
		return nil
	}
	critical, err := r.Facts.Critical.Claiming(policy, coverage.Called)
	if err == nil {
		report.Critical = findings(critical, func(workload identity.CriticalWorkload) v1alpha1.NamespaceFinding {
			return criticalFinding(workload, policy)
		})
	}
	return err
}

func overlapFinding(overlap identity.Overlap, policy *identity.Policy) v1alpha1.NamespaceFinding {
	why := "it has the same priority and is older, or as old and first by name"
	if higher := overlap.Acting.Spec.Priority; higher > policy.Spec.Priority {
		why = fmt.Sprintf("its priority, %d, is higher than %d", higher, policy.Spec.Priority)
	}
	message := fmt.Sprintf("The policy %s covers %s, since %s. Narrow one of the selectors, or raise spec.priority.",
		overlap.Acting.Name, overlap.Namespace, why)
	return v1alpha1.NamespaceFinding{Namespace: overlap.Namespace, Reason: v1alpha1.ReasonOverlap, Message: message}
}

func exclusionFinding(exclusion identity.Exclusion) v1alpha1.NamespaceFinding {
	message := fmt.Sprintf("%s is not stamped, since someone added the term %q to the selector in the "+
		"MutatingWebhookConfiguration %s. Change the namespace's labels, or take the term out.",
		exclusion.Namespace, words.Shorten(exclusion.Term.String(), 500), identity.ConfigurationName)
	return v1alpha1.NamespaceFinding{Namespace: exclusion.Namespace, Reason: v1alpha1.ReasonExcluded, Message: message}
}

func criticalFinding(workload identity.CriticalWorkload, policy *identity.Policy) v1alpha1.NamespaceFinding {
	message := fmt.Sprintf("%s %s has %s, but its template has %s, so its pods wait while the webhook is down. "+
		"Take that out of the template.", workload.Kind, workload.Name, workload.Field, policy.Claim(workload))
	return v1alpha1.NamespaceFinding{
		Namespace: workload.Namespace, Reason: v1alpha1.ReasonCriticalWorkload, Message: message,
	}
}

// coverageOutcome is the outcome of a policy that works.
func coverageOutcome(report *v1alpha1.UserGroupResolutionStatus) status.Outcome {
	reason := v1alpha1.ReasonSynced
	message := fmt.Sprintf("Namespaces in which new pods and workloads are stamped: %d.", *report.CoveredNamespaces)
	if overlap := report.Overlapping; overlap != nil {
		reason = v1alpha1.ReasonOverlap
		message += fmt.Sprintf(" Left to another policy: %d. %s", overlap.Count, overlap.Items[0].Message)
	}
	if excluded := report.Excluded; excluded != nil {
		reason = v1alpha1.ReasonExcluded
		message += fmt.Sprintf(" Excluded by another writer: %d. %s", excluded.Count, excluded.Items[0].Message)
	}
	if critical := report.Critical; critical != nil {
		names := make([]string, critical.Count) // Those that are not listed are only counted.
		for i, item := range critical.Items {
			names[i] = item.Namespace
		}
		message += fmt.Sprintf(
			" While the webhook is down, pods that the cluster may need cannot start in %s: see status.critical.",
			words.Some(names, 5))
	}
	if *report.CoveredNamespaces == 0 && reason != v1alpha1.ReasonSynced {
		return status.Stalled(reason, message)
	}
	return status.Ready(reason, message)
}

// findings words as many items as status has room for. It returns nil if there are none.
func findings[T any](items []T, describe func(T) v1alpha1.NamespaceFinding) *v1alpha1.NamespaceFindings {
	if len(items) == 0 {
		return nil
	}
	listed, omitted := status.Cap(items)
	result := &v1alpha1.NamespaceFindings{Count: omitted, Omitted: omitted}
	for _, item := range listed {
		result.Count++
		result.Items = append(result.Items, describe(item))
	}
	return result
}

func (r *reconciler) checkDirectory(
	ctx context.Context,
	policy *identity.Policy,
) (outcome status.Outcome, failed bool) {
	if !policy.Uses(v1alpha1.GroupsFromLDAP) {
		return status.Outcome{}, false
	}
	directory, err := r.Directories.For(policy.Name, policy.Spec.Groups.LDAP)
	if err != nil {
		return status.Stalled(v1alpha1.ReasonInvalidSpec,
			err.Error()+". Correct it: until then no LDAP group is found."), true
	}
	err = directory.Check(ctx)
	switch {
	case err == nil:
		return status.Outcome{}, false
	case errors.As(err, new(missingRuleError)):
		return status.Stalled(v1alpha1.ReasonPermissionDenied, err.Error()+"."), true
	case policy.Spec.FailurePolicy == v1alpha1.FailureIgnore:
		return status.Stalled(v1alpha1.ReasonDirectoryUnavailable, err.Error()+
			". Users who are not cached are stamped without their LDAP groups. Fix the directory or spec.groups.ldap."), true
	default:
		return status.Stalled(v1alpha1.ReasonDirectoryUnavailable, err.Error()+
			". Users who are not cached are refused. Fix the directory or spec.groups.ldap, "+
			"or set spec.failurePolicy to Ignore."), true
	}
}

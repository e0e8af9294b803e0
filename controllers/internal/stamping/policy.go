package stamping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/status"
)

// recheckInterval is how often a policy is looked at again. No event says that a directory, an API or a permission
// has come or gone.
const recheckInterval = 5 * time.Second

// reconciler turns the policies into webhooks, and reports on each.
type reconciler struct {
	loop.Env
	Shared

	endpoint identity.Endpoint
	keeper   *webhookKeeper
}

// ownerKinds is what the cluster says about the kinds in a policy's spec.controllers.
type ownerKinds struct {
	resources []schema.GroupResource
	statuses  []v1alpha1.ControllerStatus
	err       error
}

func (r *reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	stored, err := loop.Policies(r.Facts.Resolutions)
	if err != nil {
		return loop.Result(err)
	}
	policies := identity.NewPolicies(stored)
	kinds := map[string]ownerKinds{}
	for _, policy := range policies {
		kinds[policy.Name] = r.findOwnerKinds(ctx, policy)
	}
	syncErr := r.keeper.sync(ctx, func(present []webhookEntry) []webhookEntry { return r.webhooks(policies, kinds, present) })
	if apierrors.IsConflict(syncErr) || len(policies) == 0 {
		return loop.Result(syncErr)
	}

	var reportErr error
	for _, object := range stored {
		updated := object.DeepCopy()
		outcome := r.assess(ctx, policies, policies.Named(object.Name), kinds[object.Name], syncErr, &updated.Status)
		reportErr = cmp.Or(r.Reporter.Report(ctx, &object, updated, outcome), reportErr)
	}
	if reportErr != nil {
		return loop.Result(reportErr)
	}
	return ctrl.Result{RequeueAfter: recheckInterval}, nil
}

// webhooks keeps the present webhook of a policy that it cannot make one for: a typing error must not let forged stamps through.
func (r *reconciler) webhooks(policies identity.Policies, kinds map[string]ownerKinds, present []webhookEntry) []webhookEntry {
	var webhooks []webhookEntry
	for _, policy := range policies {
		stored := identity.WebhookOf(present, policy.Name)
		switch found := kinds[policy.Name]; {
		case stored != nil && (policy.Invalid != nil || found.err != nil):
			webhooks = append(webhooks, *stored)
		case policy.Invalid == nil:
			webhooks = append(webhooks, r.endpoint.WebhookFor(policy, found.resources))
		}
	}
	return webhooks
}

func (r *reconciler) findOwnerKinds(ctx context.Context, policy *identity.Policy) ownerKinds {
	var found ownerKinds
	for _, controller := range policy.Spec.Controllers {
		kind := schema.GroupKind{Group: controller.Group, Kind: controller.Kind}
		if slices.ContainsFunc(found.statuses, func(s v1alpha1.ControllerStatus) bool { return s.Kind == kind.String() }) {
			continue
		}
		entry := v1alpha1.ControllerStatus{Kind: kind.String(), Reason: v1alpha1.ReasonSynced}
		mapping, err := r.Live.RESTMapper().RESTMapping(kind)
		switch {
		case meta.IsNoMatchError(err):
			err = nil
			entry.Reason = v1alpha1.ReasonAPIMissing
			entry.Message = fmt.Sprintf("spec.controllers names %s, which this cluster does not serve. It is stamped once that API appears.", kind)
		case err != nil:
		case mapping.Scope.Name() != meta.RESTScopeNameNamespace:
			entry.Reason = v1alpha1.ReasonInvalidSpec
			entry.Message = fmt.Sprintf("spec.controllers names %s, which is in no namespace and so cannot be stamped. Take it out.", kind)
		default:
			resource := mapping.Resource.GroupResource()
			if _, builtIn := identity.KindOf(kind); !builtIn {
				found.resources = append(found.resources, resource)
			}
			err = r.checkReadable(ctx, resource, &entry)
		}
		if err != nil {
			found.err = fmt.Errorf("looking up %s: %w", kind, err)
			return found
		}
		found.statuses = append(found.statuses, entry)
	}
	return found
}

func (r *reconciler) checkReadable(ctx context.Context, resource schema.GroupResource, entry *v1alpha1.ControllerStatus) error {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "get", Group: resource.Group, Resource: resource.Resource},
	}}
	if err := r.Live.Create(ctx, review); err != nil || review.Status.Allowed {
		return err
	}
	entry.Reason = v1alpha1.ReasonPermissionDenied
	entry.Message = fmt.Sprintf("The operator may not read %s, so their children cannot inherit. Bind a ClusterRole to it with the rule "+
		"{apiGroups: [%s], resources: [%s], verbs: [get]}.", resource, resource.Group, resource.Resource)
	return nil
}

// assess fills in a policy's status, and returns its most serious problem, if it has one.
func (r *reconciler) assess(ctx context.Context, policies identity.Policies, policy *identity.Policy, kinds ownerKinds,
	syncErr error, report *v1alpha1.UserGroupResolutionStatus,
) status.Outcome {
	if policy.Invalid != nil {
		report.CoveredNamespaces, report.Overlapping, report.Controllers = nil, nil, nil
		return status.Stalled(v1alpha1.ReasonInvalidSpec, policy.Invalid.Error()+". Correct it: until then no new stamp is sealed.")
	}
	if err := cmp.Or(syncErr, kinds.err, r.Facts.Namespaces.Err()); err != nil {
		return loop.OutcomeOf(err)
	}
	r.countNamespaces(policies, policy, report)
	report.Controllers = slices.SortedFunc(slices.Values(kinds.statuses),
		func(a, b v1alpha1.ControllerStatus) int { return cmp.Compare(a.Kind, b.Kind) })

	if err := r.Facts.Unhealthy(policy); err != nil {
		return loop.OutcomeOf(err)
	}
	if outcome, failed := r.checkDirectory(ctx, policy); failed {
		return outcome
	}
	for _, entry := range report.Controllers {
		if entry.Reason != v1alpha1.ReasonSynced {
			return status.Stalled(entry.Reason, entry.Message)
		}
	}
	covered := fmt.Sprintf("Namespaces in which new pods and workloads are stamped: %d.", *report.CoveredNamespaces)
	switch overlap := report.Overlapping; {
	case overlap == nil:
		return status.Ready(v1alpha1.ReasonSynced, covered)
	case *report.CoveredNamespaces == 0:
		return status.Stalled(v1alpha1.ReasonOverlap, "Every selected namespace is under an older policy. "+overlap.Items[0].Message)
	default:
		return status.Ready(v1alpha1.ReasonOverlap, fmt.Sprintf("%s Left to an older policy: %d. %s", covered, overlap.Count, overlap.Items[0].Message))
	}
}

func (r *reconciler) countNamespaces(policies identity.Policies, policy *identity.Policy, report *v1alpha1.UserGroupResolutionStatus) {
	coverage := policies.CoverageOf(policy, r.Facts.Namespaces.In(""))
	report.CoveredNamespaces = new(int32(len(coverage.Covered))) //nolint:gosec // No cluster has 2^31 namespaces.
	report.Overlapping = findings(coverage.Overlapping, func(overlap identity.Overlap) v1alpha1.NamespaceFinding {
		return v1alpha1.NamespaceFinding{
			Namespace: overlap.Namespace, Reason: v1alpha1.ReasonOverlap,
			Message: fmt.Sprintf("The policy %s covers %s. Narrow one of the selectors.", overlap.Acting.Name, overlap.Namespace),
		}
	})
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

func (r *reconciler) checkDirectory(ctx context.Context, policy *identity.Policy) (outcome status.Outcome, failed bool) {
	if !policy.Uses(v1alpha1.GroupsFromLDAP) {
		return status.Outcome{}, false
	}
	directory, err := r.Directories.For(policy.Name, policy.Spec.Groups.LDAP)
	if err != nil {
		return status.Stalled(v1alpha1.ReasonInvalidSpec, err.Error()+". Correct it: until then no LDAP group is found."), true
	}
	switch err := directory.Check(ctx); {
	case err == nil:
		return status.Outcome{}, false
	case errors.As(err, new(missingRuleError)):
		return status.Stalled(v1alpha1.ReasonPermissionDenied, err.Error()+"."), true
	case policy.Spec.FailurePolicy == v1alpha1.FailureIgnore:
		return status.Stalled(v1alpha1.ReasonDirectoryUnavailable, err.Error()+
			". Users who are not cached are stamped without their LDAP groups. Fix the directory or spec.groups.ldap."), true
	default:
		return status.Stalled(v1alpha1.ReasonDirectoryUnavailable, err.Error()+
			". Users who are not cached are refused. Fix the directory or spec.groups.ldap, or set spec.failurePolicy to Ignore."), true
	}
}

package identity

import (
	"context"
	"fmt"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
)

// ownerKinds is what the cluster says about the kinds in a policy's spec.controllers.
type ownerKinds struct {
	resources []schema.GroupResource
	statuses  []v1alpha1.ControllerStatus
	err       error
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
			entry.Message = fmt.Sprintf(
				"spec.controllers names %s, which this cluster does not serve. It is stamped once that API appears.",
				kind)
		case err != nil:
		case mapping.Scope.Name() != meta.RESTScopeNameNamespace:
			entry.Reason = v1alpha1.ReasonInvalidSpec
			entry.Message = fmt.Sprintf(
				"spec.controllers names %s, which is in no namespace and so cannot be stamped. Take it out.",
				kind)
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

func (r *reconciler) checkReadable(
	ctx context.Context,
	resource schema.GroupResource,
	entry *v1alpha1.ControllerStatus,
) error {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb:     "get",
			Group:    resource.Group,
			Resource: resource.Resource,
		},
	}}
	if err := r.Live.Create(ctx, review); err != nil || review.Status.Allowed {
		return err
	}
	entry.Reason = v1alpha1.ReasonPermissionDenied
	entry.Message = fmt.Sprintf(
		"The operator may not read %s, so their children cannot inherit. Bind a ClusterRole to it with the rule "+
			"{apiGroups: [%s], resources: [%s], verbs: [get]}.", resource, resource.Group, resource.Resource)
	return nil
}

package facts

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube/feed"
)

// OwnerRoles finds the ClusterRoles through which the operator was given its webhook configuration. Every way of
// removing the operator deletes them, whatever they are called.
type OwnerRoles struct {
	live     client.Client
	roles    *feed.Feed[identity.OwnerRole]
	bindings *feed.Feed[identity.BoundUsers]
	self     atomic.Pointer[string]
}

func newOwnerRoles(live client.WithWatch) *OwnerRoles {
	return &OwnerRoles{
		live: live,
		roles: feed.New(
			feed.Source{Client: live, Resource: "clusterroles." + rbacv1.GroupName, List: &rbacv1.ClusterRoleList{}},
			identity.NewOwnerRole,
		),
		bindings: feed.New(
			feed.Source{
				Client:   live,
				Resource: "clusterrolebindings." + rbacv1.GroupName,
				List:     &rbacv1.ClusterRoleBindingList{},
			},
			identity.NewBoundUsers,
		),
	}
}

// Notify calls a listener, which must not block, whenever List may have a new answer.
func (o *OwnerRoles) Notify(listener func()) {
	o.roles.OnChange(func(feed.Change[identity.OwnerRole]) { listener() })
	o.roles.OnRefresh(listener)
	o.bindings.OnChange(func(change feed.Change[identity.BoundUsers]) {
		if _, relevant := o.roles.Get("", cmp.Or(change.New, change.Old).Role); relevant {
			listener()
		}
	})
	o.bindings.OnRefresh(listener)
}

// List returns the roles, sorted by name.
func (o *OwnerRoles) List(ctx context.Context) ([]identity.OwnerRole, error) {
	if err := cmp.Or(o.roles.Err(), o.bindings.Err()); err != nil {
		return nil, err
	}
	if o.self.Load() == nil {
		var review authenticationv1.SelfSubjectReview
		if err := o.live.Create(ctx, &review); err != nil {
			return nil, fmt.Errorf("asking for the operator's own user name: %w", err)
		}
		o.self.Store(&review.Status.UserInfo.Username)
	}
	return identity.OwnerRolesOf(*o.self.Load(), o.roles.In(""), o.bindings.In("")), nil
}

package stamps

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/identity"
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
		roles: feed.New(feed.Source{Client: live, Resource: "clusterroles." + rbacv1.GroupName, List: &rbacv1.ClusterRoleList{}},
			identity.NewOwnerRole),
		bindings: feed.New(feed.Source{Client: live, Resource: "clusterrolebindings." + rbacv1.GroupName, List: &rbacv1.ClusterRoleBindingList{}},
			identity.NewBoundUsers),
	}
}

// Notify calls a listener, which must not block, whenever List may have a new answer.
func (g *OwnerRoles) Notify(listener func()) {
	g.roles.OnChange(func(feed.Change[identity.OwnerRole]) { listener() })
	g.roles.OnRefresh(listener)
	g.bindings.OnChange(func(change feed.Change[identity.BoundUsers]) {
		if _, relevant := g.roles.Get("", cmp.Or(change.New, change.Old).Role); relevant {
			listener()
		}
	})
	g.bindings.OnRefresh(listener)
}

// List returns the roles, sorted by name.
func (g *OwnerRoles) List(ctx context.Context) ([]identity.OwnerRole, error) {
	if err := cmp.Or(g.roles.Err(), g.bindings.Err()); err != nil {
		return nil, err
	}
	if g.self.Load() == nil {
		var review authenticationv1.SelfSubjectReview
		if err := g.live.Create(ctx, &review); err != nil {
			return nil, fmt.Errorf("asking for the operator's own user name: %w", err)
		}
		g.self.Store(&review.Status.UserInfo.Username)
	}
	return identity.OwnerRolesOf(*g.self.Load(), g.roles.In(""), g.bindings.In("")), nil
}

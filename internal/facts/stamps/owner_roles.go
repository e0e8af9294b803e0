package stamps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/rbac"
)

// extensionLabel is how OLM v1 marks each object of a ClusterExtension with that extension's name.
const extensionLabel = "olm.operatorframework.io/owner-name"

// OwnerRoles finds the ClusterRoles through which the operator was given its webhook configuration. Every way of
// removing the operator deletes them, whatever they are called.
type OwnerRoles struct {
	live     client.Client
	roles    *feed.Feed[OwnerRole]
	bindings *feed.Feed[boundUsers]
	self     atomic.Pointer[string]
}

// OwnerRole is a ClusterRole that names the configuration and is bound to the operator by name. cluster-admin is none.
//
// Under OLM v1, the other ClusterRoles of that role's ClusterExtension count too. An upgrade there deletes the old role
// without waiting for a replica to see the new one, while the bundle's own ClusterRole keeps its name and goes only with
// the extension. Under OLM v0 that one can outlive the operator, so it must not count.
type OwnerRole struct {
	Name     string
	UID      types.UID
	Deleting bool

	grants    bool
	extension string
}

type boundUsers struct {
	role  string
	users []string
}

func newOwnerRoles(live client.WithWatch) *OwnerRoles {
	return &OwnerRoles{
		live: live,
		roles: feed.New(feed.Source{Client: live, Resource: "clusterroles." + rbacv1.GroupName, List: &rbacv1.ClusterRoleList{}},
			ownerRoleOf),
		bindings: feed.New(feed.Source{Client: live, Resource: "clusterrolebindings." + rbacv1.GroupName, List: &rbacv1.ClusterRoleBindingList{}},
			boundUsersOf),
	}
}

func ownerRoleOf(role *rbacv1.ClusterRole) (OwnerRole, bool) {
	ownerRole := OwnerRole{
		Name: role.Name, UID: role.UID, Deleting: role.DeletionTimestamp != nil,
		grants: slices.ContainsFunc(role.Rules, grantsConfiguration), extension: role.Labels[extensionLabel],
	}
	return ownerRole, ownerRole.grants || ownerRole.extension != ""
}

func grantsConfiguration(rule rbacv1.PolicyRule) bool {
	return len(rule.ResourceNames) > 0 && rbac.Allows(rule, rbac.Request{
		Verb: "update", Group: admissionregistrationv1.GroupName, Resource: "mutatingwebhookconfigurations",
		Name: identity.ConfigurationName,
	})
}

func boundUsersOf(binding *rbacv1.ClusterRoleBinding) (boundUsers, bool) {
	bound := boundUsers{role: binding.RoleRef.Name}
	for _, subject := range binding.Subjects {
		switch subject.Kind {
		case rbacv1.UserKind:
			bound.users = append(bound.users, subject.Name)
		case rbacv1.ServiceAccountKind:
			bound.users = append(bound.users, rbac.AccountUser(subject.Namespace, subject.Name))
		}
	}
	return bound, len(bound.users) > 0
}

// Notify calls a listener, which must not block, whenever List may have a new answer.
func (g *OwnerRoles) Notify(listener func()) {
	g.roles.OnChange(func(feed.Change[OwnerRole]) { listener() })
	g.roles.OnRefresh(listener)
	g.bindings.OnChange(func(change feed.Change[boundUsers]) {
		if _, relevant := g.roles.Get("", cmp.Or(change.New, change.Old).role); relevant {
			listener()
		}
	})
	g.bindings.OnRefresh(listener)
}

// List returns the ownerRoles, sorted by name.
func (g *OwnerRoles) List(ctx context.Context) ([]OwnerRole, error) {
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
	roles, bindings := g.roles.In(""), g.bindings.In("")
	ours := func(role OwnerRole) bool {
		return role.grants && slices.ContainsFunc(bindings, func(bound boundUsers) bool {
			return bound.role == role.Name && slices.Contains(bound.users, *g.self.Load())
		})
	}
	extensions := map[string]bool{}
	for _, role := range roles {
		if role.extension != "" && !role.Deleting && ours(role) {
			extensions[role.extension] = true
		}
	}
	return slices.DeleteFunc(roles, func(role OwnerRole) bool { return !ours(role) && !extensions[role.extension] }), nil
}

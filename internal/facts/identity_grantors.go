package facts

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

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/rbac"
)

// Grantors finds the ClusterRoles through which the operator was given its webhook configuration. Every way of
// removing the operator deletes them, whatever they are called.
type Grantors struct {
	live     client.Client
	roles    *Feed[Grantor]
	bindings *Feed[boundUsers]
	self     atomic.Pointer[string]
}

// Grantor is a ClusterRole that names the configuration and is bound to the operator by name. cluster-admin is none.
type Grantor struct {
	Name     string
	UID      types.UID
	Deleting bool
}

type boundUsers struct {
	role  string
	users []string
}

func newGrantors(live client.WithWatch) *Grantors {
	return &Grantors{
		live: live,
		roles: NewFeed(Source{Client: live, Resource: "clusterroles." + rbacv1.GroupName, List: &rbacv1.ClusterRoleList{}},
			func(role *rbacv1.ClusterRole) (Grantor, bool) {
				return Grantor{role.Name, role.UID, role.DeletionTimestamp != nil}, slices.ContainsFunc(role.Rules, grantsConfiguration)
			}),
		bindings: NewFeed(Source{Client: live, Resource: "clusterrolebindings." + rbacv1.GroupName, List: &rbacv1.ClusterRoleBindingList{}},
			boundUsersOf),
	}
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
func (g *Grantors) Notify(listener func()) {
	g.roles.OnChange(func(Change[Grantor]) { listener() })
	g.roles.OnRefresh(listener)
	g.bindings.OnChange(func(change Change[boundUsers]) {
		if _, relevant := g.roles.Get("", cmp.Or(change.New, change.Old).role); relevant {
			listener()
		}
	})
	g.bindings.OnRefresh(listener)
}

// List returns the grantors, sorted by name.
func (g *Grantors) List(ctx context.Context) ([]Grantor, error) {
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
	bindings := g.bindings.In("")
	return slices.DeleteFunc(g.roles.In(""), func(role Grantor) bool {
		return !slices.ContainsFunc(bindings, func(bound boundUsers) bool {
			return bound.role == role.Name && slices.Contains(bound.users, *g.self.Load())
		})
	}), nil
}

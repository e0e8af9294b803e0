// Package roles reads roles and their bindings.
package roles

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/rbac"
)

// Load reads the ClusterRoles and ClusterRoleBindings. Given a namespace, or "" for all, it also reads the Roles
// and RoleBindings there.
func Load(ctx context.Context, c client.WithWatch, namespace *string) (rbac.Snapshot, error) {
	type role struct {
		key   rbac.RoleKey
		rules []rbacv1.PolicyRule
	}
	var (
		clusterRoles, roles       []role
		clusterBindings, bindings []rbac.Binding
	)
	source := func(resource string, list client.ObjectList, options ...client.ListOption) feed.Source {
		return feed.Source{Client: c, Resource: resource + "." + rbacv1.GroupName, List: list, Options: options}
	}
	reads := []func(context.Context) error{
		feed.ListInto(&clusterRoles, source("clusterroles", &rbacv1.ClusterRoleList{}), func(r *rbacv1.ClusterRole) (role, bool) {
			return role{rbac.RoleKey{Name: r.Name}, r.Rules}, true
		}),
		feed.ListInto(&clusterBindings, source("clusterrolebindings", &rbacv1.ClusterRoleBindingList{}), func(b *rbacv1.ClusterRoleBinding) (rbac.Binding, bool) {
			return rbac.NewBinding("", b.Name, b.RoleRef, b.Subjects), true
		}),
	}
	if namespace != nil {
		in := client.InNamespace(*namespace)
		reads = append(reads,
			feed.ListInto(&roles, source("roles", &rbacv1.RoleList{}, in), func(r *rbacv1.Role) (role, bool) {
				return role{rbac.RoleKey{Namespace: r.Namespace, Name: r.Name}, r.Rules}, true
			}),
			feed.ListInto(&bindings, source("rolebindings", &rbacv1.RoleBindingList{}, in), func(b *rbacv1.RoleBinding) (rbac.Binding, bool) {
				return rbac.NewBinding(b.Namespace, b.Name, b.RoleRef, b.Subjects), true
			}),
		)
	}
	if err := feed.Together(ctx, reads...); err != nil {
		return rbac.Snapshot{}, err
	}
	snapshot := rbac.Snapshot{Rules: map[rbac.RoleKey][]rbacv1.PolicyRule{}, Bindings: append(clusterBindings, bindings...)}
	for _, role := range append(clusterRoles, roles...) {
		snapshot.Rules[role.key] = role.rules
	}
	return snapshot, nil
}

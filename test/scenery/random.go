package scenery

import (
	"fmt"
	"math/rand/v2"

	securityv1 "github.com/openshift/api/security/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/access"
)

// RandomRBAC makes roles and bindings that grant, or narrowly fail to grant, the use of SCCs. Bindings refer to the
// roles numbered 0 and 1.
type RandomRBAC struct {
	Rand                       *rand.Rand
	Namespaces, Accounts, SCCs []string
}

// Pick returns one of the choices.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r RandomRBAC) meta(i int, namespaced bool) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: fmt.Sprint("random-", i)}
	if namespaced {
		meta.Namespace = Pick(r.Rand, r.Namespaces...)
	}
	return meta
}

func (r RandomRBAC) rules() []rbacv1.PolicyRule {
	mostly := func(right string, wrong ...string) []string {
		if r.Rand.IntN(8) == 0 {
			return []string{Pick(r.Rand, wrong...)}
		}
		return []string{Pick(r.Rand, right, right, "*")}
	}
	rules := make([]rbacv1.PolicyRule, 1+r.Rand.IntN(2))
	for i := range rules {
		scc := []string{Pick(r.Rand, r.SCCs...)}
		rules[i] = rbacv1.PolicyRule{
			Verbs:         mostly("use", "get", "use,get", "USE"),
			APIGroups:     mostly(securityv1.GroupName, "", "policy"),
			Resources:     mostly("securitycontextconstraints", "scc", "securitycontextconstraints/*", "*/status"),
			ResourceNames: Pick(r.Rand, scc, scc, scc, nil, []string{"*"}),
		}
	}
	return rules
}

func (r RandomRBAC) subjects(namespaced bool) []rbacv1.Subject {
	subjects := make([]rbacv1.Subject, 1+r.Rand.IntN(2))
	for i := range subjects {
		namespace, account := Pick(r.Rand, r.Namespaces...), Pick(r.Rand, r.Accounts...)
		choices := []rbacv1.Subject{
			{Kind: "ServiceAccount", Namespace: namespace, Name: account},
			{Kind: "User", Name: access.AccountUser(namespace, account)},
			{Kind: "Group", Name: "system:serviceaccounts:" + namespace},
			{Kind: "User", Name: Pick(r.Rand, account, "system:serviceaccounts", "system:serviceaccount:"+namespace)},
			{Kind: "Group", Name: Pick(r.Rand, "system:serviceaccounts", "system:authenticated", "system:serviceaccounts:", access.AccountUser(namespace, account))},
		}
		if namespaced {
			choices = append(choices, rbacv1.Subject{Kind: "ServiceAccount", Name: account})
		}
		subjects[i] = Pick(r.Rand, choices...)
	}
	return subjects
}

func (r RandomRBAC) ref(kinds ...string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: Pick(r.Rand, kinds...), Name: fmt.Sprint("random-", r.Rand.IntN(2))}
}

// ClusterRole is the i-th.
func (r RandomRBAC) ClusterRole(i int) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{ObjectMeta: r.meta(i, false), Rules: r.rules()}
}

// Role is the i-th, in one of the namespaces.
func (r RandomRBAC) Role(i int) *rbacv1.Role {
	return &rbacv1.Role{ObjectMeta: r.meta(i, true), Rules: r.rules()}
}

// ClusterRoleBinding is the i-th.
func (r RandomRBAC) ClusterRoleBinding(i int) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{ObjectMeta: r.meta(i, false), RoleRef: r.ref("ClusterRole"), Subjects: r.subjects(false)}
}

// RoleBinding is the i-th, in one of the namespaces.
func (r RandomRBAC) RoleBinding(i int) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{ObjectMeta: r.meta(i, true), RoleRef: r.ref("ClusterRole", "Role"), Subjects: r.subjects(true)}
}

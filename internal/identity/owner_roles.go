package identity

import (
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/internal/access"
)

const (
	// extensionLabel is how OLM v1 marks each object of a ClusterExtension with that extension's name.
	extensionLabel = "olm.operatorframework.io/owner-name"
	// csvLabel is how OLM v0 marks the ClusterRoles that it deletes with a ClusterServiceVersion (CSV).
	csvLabel = "olm.owner"
)

// OwnerRole is a ClusterRole that may come to own the webhook configuration, which Kubernetes then deletes with it.
type OwnerRole struct {
	Name     string
	UID      types.UID
	Deleting bool

	// grants is whether it gives the right to write the configuration by name, which cluster-admin does not.
	grants         bool
	extension, csv string
}

// NewOwnerRole returns false for a role that can be no owner.
func NewOwnerRole(role *rbacv1.ClusterRole) (OwnerRole, bool) {
	ownerRole := OwnerRole{
		Name:      role.Name,
		UID:       role.UID,
		Deleting:  role.DeletionTimestamp != nil,
		grants:    slices.ContainsFunc(role.Rules, grantsConfiguration),
		extension: role.Labels[extensionLabel],
		csv:       role.Labels[csvLabel],
	}
	return ownerRole, ownerRole.grants || ownerRole.extension != ""
}

func grantsConfiguration(rule rbacv1.PolicyRule) bool {
	return len(rule.ResourceNames) > 0 && access.Allows(rule, access.Request{
		Verb: "update", Group: admissionregistrationv1.GroupName, Resource: "mutatingwebhookconfigurations",
		Name: ConfigurationName,
	})
}

// BoundUsers are those whom a ClusterRoleBinding gives a role by name, and not through a group.
type BoundUsers struct {
	Role  string
	users []string
}

// NewBoundUsers returns false for a binding that names only groups.
func NewBoundUsers(binding *rbacv1.ClusterRoleBinding) (BoundUsers, bool) {
	bound := BoundUsers{Role: binding.RoleRef.Name}
	for _, subject := range binding.Subjects {
		switch subject.Kind {
		case rbacv1.UserKind:
			bound.users = append(bound.users, subject.Name)
		case rbacv1.ServiceAccountKind:
			bound.users = append(bound.users, access.AccountUser(subject.Namespace, subject.Name))
		}
	}
	return bound, len(bound.users) > 0
}

// OwnerRolesOf returns the roles through which the operator's user was given the webhook configuration.
//
// Under OLM v1, the other ClusterRoles of such a role's ClusterExtension count too. An upgrade there deletes the old
// role without waiting for a replica to see the new one, while the bundle's own ClusterRole keeps its name and goes
// only with the extension. Under OLM v0 that one can outlive the operator, so it must not count.
func OwnerRolesOf(user string, roles []OwnerRole, bindings []BoundUsers) []OwnerRole {
	ours := func(role OwnerRole) bool {
		return role.grants && slices.ContainsFunc(bindings, func(bound BoundUsers) bool {
			return bound.Role == role.Name && slices.Contains(bound.users, user)
		})
	}
	extensions := map[string]bool{}
	for _, role := range roles {
		if role.extension != "" && !role.Deleting && ours(role) {
			extensions[role.extension] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(roles), func(role OwnerRole) bool {
		return !ours(role) && !extensions[role.extension]
	})
}

// DeletedWithService keeps the roles that go when the webhook's Service does. serviceOwners are that Service's.
//
// As an upgrade by OLM v0 begins, the Service passes to the new CSV, while the old CSV keeps its roles. Deleting the
// new CSV then deletes the Service, and perhaps the operator too. If the old roles were still owners, the webhook would
// stay.
func DeletedWithService(roles []OwnerRole, serviceOwners []metav1.OwnerReference) []OwnerRole {
	var csvs []string
	for _, owner := range serviceOwners {
		if owner.Kind == "ClusterServiceVersion" {
			csvs = append(csvs, owner.Name)
		}
	}
	if len(csvs) == 0 || !slices.ContainsFunc(roles, func(role OwnerRole) bool { return role.csv != "" }) {
		return roles
	}
	return slices.DeleteFunc(slices.Clone(roles), func(role OwnerRole) bool { return !slices.Contains(csvs, role.csv) })
}

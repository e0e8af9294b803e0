package access

import (
	"fmt"
	"strings"
	"unique"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Subject is a user or a group. A service account is the user that AccountUser names.
type Subject struct {
	Name    string
	IsGroup bool
}

// RoleRef names a ClusterRole, or a Role in its binding's namespace.
type RoleRef struct {
	Kind string
	Name string
}

// IsCluster reports whether it names a ClusterRole.
func (r RoleRef) IsCluster() bool { return r.Kind == "ClusterRole" }

// Binding is a RoleBinding, or with no namespace a ClusterRoleBinding.
type Binding struct {
	Namespace string
	Name      string
	Role      RoleRef
	Subjects  []Subject
}

// Kind is RoleBinding or ClusterRoleBinding.
func (b Binding) Kind() string {
	if b.Namespace == "" {
		return "ClusterRoleBinding"
	}
	return "RoleBinding"
}

// RoleKey names the role that it binds.
func (b Binding) RoleKey() RoleKey {
	if b.Role.IsCluster() {
		return RoleKey{Name: b.Role.Name}
	}
	return RoleKey{b.Namespace, b.Role.Name}
}

// NewBinding resolves a binding's subjects as the authorizer does.
func NewBinding(namespace, name string, role rbacv1.RoleRef, subjects []rbacv1.Subject) Binding {
	binding := Binding{
		Namespace: intern(namespace), Name: intern(name), Role: RoleRef{intern(role.Kind), intern(role.Name)},
		Subjects: make([]Subject, 0, len(subjects)),
	}
	for _, subject := range subjects {
		switch {
		case subject.Kind == rbacv1.UserKind, subject.Kind == rbacv1.GroupKind:
			binding.Subjects = append(binding.Subjects, Subject{subject.Name, subject.Kind == rbacv1.GroupKind})
		case subject.Kind == rbacv1.ServiceAccountKind && subject.Namespace != "":
			binding.Subjects = append(binding.Subjects, Subject{Name: AccountUser(subject.Namespace, subject.Name)})
		case subject.Kind == rbacv1.ServiceAccountKind && namespace != "":
			binding.Subjects = append(binding.Subjects, Subject{Name: AccountUser(namespace, subject.Name)})
		}
	}
	return binding
}

// BindingFault says why the API server would refuse a binding, or returns "".
func BindingFault(namespace string, role rbacv1.RoleRef, subjects []rbacv1.Subject) string {
	switch {
	case role.Name == "":
		return "roleRef has no name"
	case role.Kind != "ClusterRole" && (role.Kind != "Role" || namespace == ""):
		return fmt.Sprintf("roleRef.kind cannot be %q", role.Kind)
	}
	for i, subject := range subjects {
		switch {
		case subject.Kind != rbacv1.UserKind && subject.Kind != rbacv1.GroupKind && subject.Kind != rbacv1.ServiceAccountKind:
			return fmt.Sprintf("subjects[%d].kind is %q, not User, Group or ServiceAccount", i, subject.Kind)
		case subject.Name == "":
			return fmt.Sprintf("subjects[%d] has no name", i)
		case subject.Kind == rbacv1.ServiceAccountKind && subject.Namespace == "" && namespace == "":
			return fmt.Sprintf("subjects[%d] is a service account with no namespace", i)
		}
	}
	return ""
}

// intern shares the names that every namespace repeats.
func intern(s string) string { return unique.Make(s).Value() }

const (
	accountPrefix    = "system:serviceaccount:"
	allAccounts      = "system:serviceaccounts"
	allAuthenticated = "system:authenticated"
)

// AccountUser is the user name of a service account.
func AccountUser(namespace, name string) string { return accountPrefix + namespace + ":" + name }

// Accounts is a set of service accounts. An empty field stands for all.
type Accounts struct {
	Namespace string
	Name      string
}

// Accounts returns the service accounts that the subject takes in, or false if it takes in none.
func (s Subject) Accounts() (Accounts, bool) {
	if !s.IsGroup {
		rest, isAccount := strings.CutPrefix(s.Name, accountPrefix)
		namespace, name, _ := strings.Cut(rest, ":")
		return Accounts{namespace, name}, isAccount && namespace != "" && name != ""
	}
	if s.Name == allAccounts || s.Name == allAuthenticated {
		return Accounts{}, true
	}
	namespace, isAccounts := strings.CutPrefix(s.Name, allAccounts+":")
	return Accounts{Namespace: namespace}, isAccounts && namespace != ""
}

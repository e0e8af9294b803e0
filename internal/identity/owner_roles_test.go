package identity

import (
	"fmt"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const operatorUser = "system:serviceaccount:own:operator"

// roleNamed returns a ClusterRole that may write the configurations of some names, or all if there are none.
func roleNamed(name string, labels map[string]string, configurations ...string) OwnerRole {
	role := &rbacv1.ClusterRole{Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}, ResourceNames: configurations,
	}}}
	role.Name, role.Labels = name, labels
	ownerRole, _ := NewOwnerRole(role)
	return ownerRole
}

func boundTo(account string, roles ...string) (bindings []BoundUsers) {
	for _, role := range roles {
		bound, _ := NewBoundUsers(&rbacv1.ClusterRoleBinding{
			RoleRef: rbacv1.RoleRef{Name: role}, Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "own", Name: account}},
		})
		bindings = append(bindings, bound)
	}
	return bindings
}

func namesOf(roles []OwnerRole) string {
	var names []string
	for _, role := range roles {
		names = append(names, role.Name)
	}
	return fmt.Sprint(names)
}

func TestOwnerRoles(t *testing.T) {
	extension := map[string]string{extensionLabel: "posture"}
	roles := []OwnerRole{
		roleNamed("cluster-admin", nil), roleNamed("plain", nil, ConfigurationName),
		roleNamed("installed", extension, ConfigurationName), roleNamed("bundled", extension, "other"),
	}
	for name, c := range map[string]struct {
		bindings []BoundUsers
		want     string
	}{
		"a role that names the configuration owns it": {boundTo("operator", "plain", "cluster-admin"), "[plain]"},
		"another account's role does not":             {boundTo("other", "plain", "installed"), "[]"},
		"under OLM v1 the extension's others do too":  {boundTo("operator", "installed"), "[installed bundled]"},
	} {
		if got := namesOf(OwnerRolesOf(operatorUser, roles, c.bindings)); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestOnlyTheRolesOfTheServicesCSVOwnTheConfiguration(t *testing.T) {
	of := func(csv string) OwnerRole { return roleNamed(csv, map[string]string{csvLabel: csv}, ConfigurationName) }
	upgrading := []metav1.OwnerReference{{Kind: "ClusterServiceVersion", Name: "new"}}
	for name, c := range map[string]struct {
		roles  []OwnerRole
		owners []metav1.OwnerReference
		want   string
	}{
		"in an upgrade, the new one's":       {[]OwnerRole{of("old"), of("new")}, upgrading, "[new]"},
		"none once that is being removed":    {[]OwnerRole{of("old")}, upgrading, "[]"},
		"all if no CSV owns the Service":     {[]OwnerRole{of("old"), of("new")}, []metav1.OwnerReference{{Kind: "Application"}}, "[old new]"},
		"all if the roles do not name a CSV": {[]OwnerRole{roleNamed("plain", nil, ConfigurationName)}, upgrading, "[plain]"},
	} {
		if got := namesOf(DeletedWithService(c.roles, c.owners)); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

package manifests

import (
	"errors"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Grant is one verb on one resource: the smallest piece of a rule.
type Grant struct {
	// Role is ClusterRole or Role.
	Role                  string
	Group, Resource, Verb string
	// Name is empty for every object.
	Name string
}

func (g Grant) String() string {
	return fmt.Sprintf("%s: %s %s in group %q, name %q", g.Role, g.Verb, g.Resource, g.Group, g.Name)
}

// Grants takes rules apart.
func Grants(role string, rules ...rbacv1.PolicyRule) []Grant {
	var grants []Grant
	for _, rule := range rules {
		names := rule.ResourceNames
		if len(names) == 0 {
			names = []string{""}
		}
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					for _, name := range names {
						grants = append(grants, Grant{role, group, resource, verb, name})
					}
				}
			}
		}
	}
	return grants
}

// RoleGrants are those of the ClusterRole and the Role that have a name.
func (o Objects) RoleGrants(name string) ([]Grant, error) {
	clusterRole, noClusterRole := Get[rbacv1.ClusterRole](o, "ClusterRole/"+name)
	role, noRole := Get[rbacv1.Role](o, "Role/"+name)
	if err := errors.Join(noClusterRole, noRole); err != nil {
		return nil, err
	}
	return append(Grants("ClusterRole", clusterRole.Rules...), Grants("Role", role.Rules...)...), nil
}

// ShippedGrants are the operator's, as its markers give them.
func ShippedGrants() ([]Grant, error) {
	roles, err := Read("config/rbac/role.yaml")
	if err != nil {
		return nil, err
	}
	return roles.RoleGrants("posture-operator")
}

package facts

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/rbac"
)

// An API server cannot be made to hit this order of events, so the feeds are driven directly.
func TestABindingThatGoesWithItsClusterRoleWakesItsNamespace(t *testing.T) {
	for _, namespace := range []string{"shop", ""} {
		var woken []string
		s := NewLiveSCCAccess(nil, func(namespace string) { woken = append(woken, namespace) })
		bindings := s.bindings
		if namespace == "" {
			bindings = s.clusterBindings
		}
		bind := func(role string) client.ObjectKey {
			binding := rbac.NewBinding(namespace, role, rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
				[]rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "shop", Name: "default"}})
			key := client.ObjectKey{Namespace: namespace, Name: role}
			bindings.set(key, new(&binding))
			return key
		}
		s.clusterRoles.replace(map[string]map[string]podsecurity.Role{"": {"privileged": {Name: "privileged"}}}, nil)
		bindings.replace(map[string]map[string]*rbac.Binding{}, nil)
		grant, other := bind("privileged"), bind("view")

		// The role has left its feed, whose listener is yet to look for its bindings.
		put(s.clusterRoles.items, client.ObjectKey{Name: "privileged"}, nil)
		woken = nil
		bindings.set(other, nil)
		bindings.set(grant, nil)
		if want := []string{"shop"}; !slices.Equal(woken, want) {
			t.Errorf("bindings in %q woke %q, want %q", namespace, woken, want)
		}
	}
}

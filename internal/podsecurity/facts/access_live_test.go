package facts

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// An API server cannot be made to hit this order of events, so the listeners are called directly.
func TestABindingThatGoesWithItsClusterRoleWakesItsNamespace(t *testing.T) {
	for _, namespace := range []string{"shop", ""} {
		var woken []string
		s := NewLiveSCCAccess(nil, func(namespace string) { woken = append(woken, namespace) })
		changed := s.bindingChanged
		if namespace == "" {
			changed = s.clusterBindingChanged
		}
		// The role was there once and has left its feed, whose listener is yet to look for its bindings.
		s.clusterRoleChanged(feed.Change[scc.Role]{Key: client.ObjectKey{Name: "privileged"}, New: &scc.Role{Name: "privileged"}})
		for _, role := range []string{"view", "privileged"} {
			binding := access.NewBinding(namespace, role, rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
				[]rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "shop", Name: "default"}})
			changed(feed.Change[*access.Binding]{Key: client.ObjectKey{Namespace: namespace, Name: role}, Old: new(&binding)})
		}
		if want := []string{"shop"}; !slices.Equal(woken, want) {
			t.Errorf("bindings in %q woke %q, want %q", namespace, woken, want)
		}
	}
}

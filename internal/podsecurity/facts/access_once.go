package facts

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// Grants is who may use which SCC, as the API server once answered.
type Grants struct {
	Cluster *scc.Access
	Local   func(namespace string) scc.LocalAccess
}

// LoadClusterGrants reads the half that is the same for all namespaces.
func LoadClusterGrants(ctx context.Context, c client.WithWatch) (*scc.Access, error) {
	s := NewSCCAccess(c)
	if err := s.clusterFeeds().Load(ctx); err != nil {
		return nil, err
	}
	return s.Cluster(), nil
}

// LoadGrantsIn adds one namespace's half to the cluster's.
func LoadGrantsIn(ctx context.Context, c client.WithWatch, cluster *scc.Access, namespace string) (*Grants, error) {
	s := NewSCCAccess(c, client.InNamespace(namespace))
	if err := s.localFeeds().Load(ctx); err != nil {
		return nil, err
	}
	return &Grants{cluster, s.Local}, nil
}

// LoadAllGrants reads the whole cluster, and keeps little: no account, and no RoleBinding to a ClusterRole that allows no
// SCC. Every account counts as existing, so what it shows may be looser than the truth, and is never stricter.
func LoadAllGrants(ctx context.Context, c client.WithWatch) (*Grants, error) {
	s := NewSCCAccess(c)
	s.bindings = newRoleBindings(c, nil, func(role rbacv1.RoleRef) bool {
		_, allows := s.clusterRoles.Get("", role.Name)
		return allows || role.Kind != "ClusterRole"
	})
	for _, feeds := range []feed.Group{s.clusterFeeds(), {s.roles, s.bindings}} {
		if err := feeds.Load(ctx); err != nil {
			return nil, err
		}
	}
	return &Grants{s.Cluster(), func(namespace string) scc.LocalAccess {
		local := s.Local(namespace)
		local.AnyAccount = true
		return local
	}}, nil
}

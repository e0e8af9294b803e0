package facts

import (
	"slices"
	"time"

	securityv1 "github.com/openshift/api/security/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

const sccResource = "securitycontextconstraints.security.openshift.io"

// SCCAccess holds what says which service account may use which SCC, and nothing else of RBAC.
type SCCAccess struct {
	sccs            *feed.Feed[*scc.SCC]
	clusterRoles    *feed.Feed[scc.Role]
	clusterBindings *feed.Feed[*access.Binding]
	roles           *feed.Feed[scc.Role]
	bindings        *feed.Feed[*access.Binding]
	accounts        *feed.Feed[string]
}

// clusterRelistPause keeps many tightenings in a row from listing the cluster's RBAC for each.
const clusterRelistPause = time.Second

// NewSCCAccess returns disabled feeds. The options narrow the namespaced ones.
func NewSCCAccess(c client.WithWatch, options ...client.ListOption) *SCCAccess {
	const group = "." + rbacv1.GroupName
	clusterWide := func(resource string, list client.ObjectList) feed.Source {
		return feed.Source{Client: c, Resource: resource, List: list, RelistPause: clusterRelistPause}
	}
	namespaced := func(resource string, list client.ObjectList) feed.Source {
		return feed.Source{Client: c, Resource: resource, List: list, Options: options}
	}
	return &SCCAccess{
		sccs: feed.New(clusterWide(sccResource, &securityv1.SecurityContextConstraintsList{}),
			func(whole *scc.SCC) (*scc.SCC, bool) {
				kept := *whole
				kept.TypeMeta, kept.ObjectMeta = metav1.TypeMeta{}, metav1.ObjectMeta{Name: whole.Name}
				return &kept, true
			}),
		clusterRoles: feed.New(clusterWide("clusterroles"+group, &rbacv1.ClusterRoleList{}),
			func(role *rbacv1.ClusterRole) (scc.Role, bool) { return scc.NewRole(role.Name, role.Rules) }),
		clusterBindings: feed.New(clusterWide("clusterrolebindings"+group, &rbacv1.ClusterRoleBindingList{}),
			func(b *rbacv1.ClusterRoleBinding) (*access.Binding, bool) {
				return forAccounts(access.NewBinding("", b.Name, b.RoleRef, b.Subjects))
			}),
		roles: feed.New(namespaced("roles"+group, &rbacv1.RoleList{}),
			func(role *rbacv1.Role) (scc.Role, bool) { return scc.NewRole(role.Name, role.Rules) }),
		bindings: feed.New(namespaced("rolebindings"+group, &rbacv1.RoleBindingList{}),
			func(b *rbacv1.RoleBinding) (*access.Binding, bool) {
				return forAccounts(access.NewBinding(b.Namespace, b.Name, b.RoleRef, b.Subjects))
			}),
		accounts: feed.New(namespaced("serviceaccounts", feed.MetadataList("", "v1", "ServiceAccount")),
			func(account client.Object) (string, bool) { return podsecurity.Intern(account.GetName()), true }),
	}
}

// forAccounts keeps the subjects that take in a service account whose pods the binding can reach.
func forAccounts(binding access.Binding) (*access.Binding, bool) {
	binding.Subjects = slices.DeleteFunc(binding.Subjects, func(subject access.Subject) bool {
		accounts, ok := subject.Accounts()
		return !ok || binding.Namespace != "" && accounts.Namespace != "" && accounts.Namespace != binding.Namespace
	})
	return &binding, len(binding.Subjects) > 0
}

// Feeds returns the feeds, to start or load.
func (s *SCCAccess) Feeds() feed.Group { return append(s.clusterFeeds(), s.localFeeds()...) }

func (s *SCCAccess) clusterFeeds() feed.Group {
	return feed.Group{s.sccs, s.clusterRoles, s.clusterBindings}
}

func (s *SCCAccess) localFeeds() feed.Group { return feed.Group{s.roles, s.bindings, s.accounts} }

// Cluster indexes the cluster-wide half as it stands. Keep the result for as many namespaces as possible.
func (s *SCCAccess) Cluster() *scc.Access { return s.index(s.sccs.In("")) }

func (s *SCCAccess) index(sccs []*scc.SCC) *scc.Access {
	return scc.NewAccess(sccs, s.clusterRoles.In(""), values(s.clusterBindings.In("")))
}

// Local returns one namespace's half.
func (s *SCCAccess) Local(namespace string) scc.LocalAccess {
	return scc.LocalAccess{
		Accounts: s.accounts.In(namespace), Roles: s.roles.In(namespace), Bindings: values(s.bindings.In(namespace)),
	}
}

func values[T any](pointers []*T) []T {
	all := make([]T, len(pointers))
	for i, pointer := range pointers {
		all[i] = *pointer
	}
	return all
}

// Package facts reads what decides access, from a cluster or from files: roles, their bindings, and OpenShift's SCCs
// and Groups.
package facts

import (
	"context"
	"errors"
	"slices"

	securityv1 "github.com/openshift/api/security/v1"
	userv1 "github.com/openshift/api/user/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
)

// Wanted says what to read beside the ClusterRoles, their bindings and the Groups.
type Wanted struct {
	// Namespace is the one whose Roles and RoleBindings are needed, if any is.
	Namespace     string
	AllNamespaces bool
	// OtherNamespaces are read too, if that is allowed.
	OtherNamespaces bool
	SCCs            bool
	// Existing asks for the names of all namespaces and service accounts.
	Existing bool
}

// Facts is a snapshot, and what is missing from it.
type Facts struct {
	access.Snapshot

	// Each of these says why something was not read, or is nil.
	OtherNamespacesErr, GroupsErr, SCCsErr, ExistingErr error
}

// Load reads a cluster. It fails if it cannot read the roles and bindings that are needed.
func Load(ctx context.Context, c client.WithWatch, wanted Wanted) (Facts, error) {
	var (
		facts          Facts
		cluster, local layer
	)
	err := feed.InParallel(ctx,
		func(ctx context.Context) error { return cluster.readCluster(ctx, c) },
		func(ctx context.Context) error {
			if wanted.AllNamespaces || wanted.OtherNamespaces {
				err := local.readNamespace(ctx, c, "")
				if wanted.AllNamespaces || !apierrors.IsForbidden(err) {
					return err
				}
				local, facts.OtherNamespacesErr = layer{}, err
			}
			if wanted.Namespace == "" {
				return nil
			}
			return local.readNamespace(ctx, c, wanted.Namespace)
		},
		func(ctx context.Context) error {
			facts.GroupsErr = facts.readGroups(ctx, c)
			if wanted.SCCs {
				facts.SCCsErr = facts.readSCCs(ctx, c)
			}
			return ctx.Err()
		},
		func(ctx context.Context) error {
			if wanted.Existing {
				facts.Existing, facts.ExistingErr = readExisting(ctx, c)
			}
			return ctx.Err()
		},
	)
	if err != nil {
		return Facts{}, err
	}
	facts.Bindings = slices.Concat(cluster.bindings, local.bindings)
	facts.Rules, facts.Aggregated = map[access.RoleKey][]rbacv1.PolicyRule{}, map[string]bool{}
	for _, role := range slices.Concat(cluster.roles, local.roles) {
		facts.Rules[role.key] = role.rules
		if role.isAggregated {
			facts.Aggregated[role.key.Name] = true
		}
	}
	return facts, nil
}

// layer is the roles and bindings of the cluster, or of namespaces.
type layer struct {
	roles    []role
	bindings []access.Binding
}

type role struct {
	key          access.RoleKey
	rules        []rbacv1.PolicyRule
	isAggregated bool
}

func source(c client.WithWatch, resource string, list client.ObjectList, options ...client.ListOption) feed.Source {
	return feed.Source{Client: c, Resource: resource + "." + rbacv1.GroupName, List: list, Options: options}
}

func (l *layer) readCluster(ctx context.Context, c client.WithWatch) error {
	return feed.InParallel(
		ctx,
		feed.ListInto(
			&l.roles, source(c, "clusterroles", &rbacv1.ClusterRoleList{}),
			func(r *rbacv1.ClusterRole) (role, bool) {
				return role{access.RoleKey{Name: r.Name}, r.Rules, r.AggregationRule != nil}, true
			},
		),
		feed.ListInto(
			&l.bindings, source(c, "clusterrolebindings", &rbacv1.ClusterRoleBindingList{}),
			func(b *rbacv1.ClusterRoleBinding) (access.Binding, bool) {
				return access.NewBinding("", b.Name, b.RoleRef, b.Subjects), true
			},
		),
	)
}

// readNamespace reads one, or with an empty name all.
func (l *layer) readNamespace(ctx context.Context, c client.WithWatch, namespace string) error {
	in := client.InNamespace(namespace)
	return feed.InParallel(
		ctx,
		feed.ListInto(&l.roles, source(c, "roles", &rbacv1.RoleList{}, in), func(r *rbacv1.Role) (role, bool) {
			return role{key: access.RoleKey{Namespace: r.Namespace, Name: r.Name}, rules: r.Rules}, true
		}),
		feed.ListInto(
			&l.bindings, source(c, "rolebindings", &rbacv1.RoleBindingList{}, in),
			func(b *rbacv1.RoleBinding) (access.Binding, bool) {
				return access.NewBinding(b.Namespace, b.Name, b.RoleRef, b.Subjects), true
			},
		),
	)
}

func (f *Facts) readGroups(ctx context.Context, c client.WithWatch) error {
	f.Members = map[string][]string{}
	err := each(ctx, feed.Source{Client: c, Resource: "groups." + userv1.GroupName, List: &userv1.GroupList{}},
		func(group *userv1.Group) { f.Members[group.Name] = group.Users })
	// OpenShift serves Groups exactly where its own OAuth server is in use.
	f.HasOAuth = !errors.Is(err, kube.ErrAPIMissing)
	if !f.HasOAuth {
		return nil
	}
	return err
}

func (f *Facts) readSCCs(ctx context.Context, c client.WithWatch) error {
	f.SCCs = map[string][]access.Subject{}
	err := each(
		ctx,
		feed.Source{
			Client:   c,
			Resource: "securitycontextconstraints." + securityv1.GroupName,
			List:     &securityv1.SecurityContextConstraintsList{},
		},
		func(scc *securityv1.SecurityContextConstraints) {
			f.SCCs[scc.Name] = access.SCCSubjects(scc.Users, scc.Groups)
		},
	)
	if errors.Is(err, kube.ErrAPIMissing) {
		return nil
	}
	return err
}

func readExisting(ctx context.Context, c client.WithWatch) (*access.Existing, error) {
	existing := &access.Existing{Namespaces: map[string]bool{}, Accounts: map[access.Accounts]bool{}}
	namespaces := feed.Source{Client: c, Resource: "namespaces", List: feed.MetadataList("", "v1", "Namespace")}
	err := each(ctx, namespaces, func(namespace client.Object) { existing.Namespaces[namespace.GetName()] = true })
	if err != nil {
		return nil, err
	}
	accounts := feed.Source{Client: c, Resource: "serviceaccounts", List: feed.MetadataList("", "v1", "ServiceAccount")}
	err = each(ctx, accounts, func(account client.Object) {
		existing.Accounts[access.Accounts{Namespace: account.GetNamespace(), Name: account.GetName()}] = true
	})
	if err != nil {
		return nil, err
	}
	return existing, nil
}

func each[O client.Object](ctx context.Context, source feed.Source, visit func(O)) error {
	return feed.New(source, func(object O) (struct{}, bool) {
		visit(object)
		return struct{}{}, false
	}).Load(ctx)
}

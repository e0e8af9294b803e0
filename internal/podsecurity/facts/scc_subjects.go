package facts

import (
	"context"
	"encoding/json"

	securityv1 "github.com/openshift/api/security/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// ListedSubject is one entry of a binding's subjects, or of an SCC's users or groups, as the cluster stores it.
type ListedSubject struct {
	access.Subject

	// List is subjects, users or groups, and Index the entry's place there.
	List   string
	Index  int
	Stored json.RawMessage
}

type listedIn struct {
	holder   assess.Holder
	subjects []ListedSubject
}

// ReadSubjects returns all subjects of some bindings and SCCs, in order. An inventory keeps only the service accounts,
// so it cannot tell whether a binding has others.
func ReadSubjects(
	ctx context.Context, c client.WithWatch, namespace string, wanted map[assess.Holder]bool,
) (map[assess.Holder][]ListedSubject, error) {
	const group = "." + rbacv1.GroupName
	ofBinding := func(holder assess.Holder, subjects []rbacv1.Subject) (listedIn, bool) {
		if !wanted[holder] {
			return listedIn{}, false
		}
		return listedIn{holder, boundSubjects(holder.Namespace, subjects)}, true
	}
	local := feed.Source{
		Client: c, Resource: "rolebindings" + group, List: &rbacv1.RoleBindingList{},
		Options: []client.ListOption{client.InNamespace(namespace)},
	}
	global := feed.Source{Client: c, Resource: "clusterrolebindings" + group, List: &rbacv1.ClusterRoleBindingList{}}
	sccs := feed.Source{Client: c, Resource: sccResource, List: &securityv1.SecurityContextConstraintsList{}}
	var found [3][]listedIn
	err := feed.InParallel(ctx,
		feed.ListInto(&found[0], local, func(b *rbacv1.RoleBinding) (listedIn, bool) {
			return ofBinding(assess.Holder{Kind: "RoleBinding", Namespace: b.Namespace, Name: b.Name}, b.Subjects)
		}),
		feed.ListInto(&found[1], global, func(b *rbacv1.ClusterRoleBinding) (listedIn, bool) {
			return ofBinding(assess.Holder{Kind: "ClusterRoleBinding", Name: b.Name}, b.Subjects)
		}),
		feed.ListInto(&found[2], sccs, func(s *scc.SCC) (listedIn, bool) {
			holder := assess.Holder{Kind: assess.KindSCC, Name: s.Name}
			return listedIn{holder, sccSubjects(s)}, wanted[holder]
		}))
	subjects := map[assess.Holder][]ListedSubject{}
	for _, list := range found {
		for _, one := range list {
			subjects[one.holder] = one.subjects
		}
	}
	return subjects, err
}

func boundSubjects(namespace string, subjects []rbacv1.Subject) []ListedSubject {
	listed := make([]ListedSubject, len(subjects))
	for i := range subjects {
		listed[i] = ListedSubject{List: "subjects", Index: i}
		listed[i].Stored, _ = json.Marshal(subjects[i]) //nolint:errchkjson // It has only strings.
		for _, resolved := range access.NewBinding(namespace, "", rbacv1.RoleRef{}, subjects[i:i+1]).Subjects {
			listed[i].Subject = resolved
		}
	}
	return listed
}

func sccSubjects(s *scc.SCC) []ListedSubject {
	var listed []ListedSubject
	for i, subject := range scc.Subjects(s) {
		entry := ListedSubject{Subject: subject, List: "users", Index: i}
		if subject.IsGroup {
			entry.List, entry.Index = "groups", i-len(s.Users)
		}
		entry.Stored, _ = json.Marshal(subject.Name) //nolint:errchkjson // It is a string.
		listed = append(listed, entry)
	}
	return listed
}

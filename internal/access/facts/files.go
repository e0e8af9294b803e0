package facts

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	userv1 "github.com/openshift/api/user/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

// Files gathers a snapshot from manifests.
type Files struct {
	// namespace is where objects go that name none.
	namespace string
	decoder   files.Decoder

	roles    map[access.RoleKey]*rbacv1.ClusterRole
	bindings []access.Binding
	// sources has the object of each binding, by its namespace and name. Several files may define one.
	sources   map[[2]string][]bindingSource
	sccs      map[string][]access.Subject
	members   map[string][]string
	resources []*metav1.APIResourceList

	warnings []string
}

type bindingSource struct {
	access.Binding

	object files.Object
}

// NewFiles returns an empty collection. As with kubectl apply, objects that name no namespace go in the one given, or
// else in "default".
func NewFiles(namespace string) *Files {
	return &Files{
		namespace: cmp.Or(namespace, metav1.NamespaceDefault), roles: map[access.RoleKey]*rbacv1.ClusterRole{},
		sources: map[[2]string][]bindingSource{}, sccs: map[string][]access.Subject{}, members: map[string][]string{},
	}
}

// Add takes in an object, unless it has no bearing on access. For one whose bearing cannot be told, it returns a
// files.NotJudged.
func (f *Files) Add(object files.Object) error {
	if IsRBAC(object) {
		return f.addRBAC(object)
	}
	switch object.Type() {
	case "securitycontextconstraints.security.openshift.io":
		var scc securityv1.SecurityContextConstraints
		err := f.decodeNamed(object, &scc)
		f.sccs[object.Name] = append(f.sccs[object.Name], access.SCCSubjects(scc.Users, scc.Groups)...)
		return err
	case "group.user.openshift.io":
		var group userv1.Group
		err := f.decodeNamed(object, &group)
		f.members[object.Name] = append(f.members[object.Name], group.Users...)
		return err
	case "customresourcedefinition.apiextensions.k8s.io":
		f.addResource(object)
	case "role.authorization.openshift.io", "clusterrole.authorization.openshift.io", "role", "clusterrole":
		return object.NotJudged("", "only the roles of "+rbacv1.GroupName+" are read")
	case "clusterserviceversion.operators.coreos.com":
		return object.NotJudged("", "OLM makes roles from it, whose reach depends on how it is installed")
	default:
		if kinds.Lookup(object.GroupVersionKind().GroupKind()).Pods.InstallsMore() {
			return object.NotJudged("", "it installs manifests from elsewhere, which may hold roles and bindings")
		}
		if bytes.Contains(object.JSON(), []byte(`"roleRef":`)) {
			return object.NotJudged("", "it holds a binding, which only its own controller knows where to make")
		}
	}
	return nil
}

func (f *Files) decodeNamed(object files.Object, into metav1.Object) error {
	if object.Name == "" {
		return object.Errorf("metadata", "it has no name")
	}
	return f.decoder.Decode(object, into)
}

// addResource notes the names of a custom resource, so that a question can use them.
func (f *Files) addResource(object files.Object) {
	var definition struct {
		Spec struct {
			Group string `json:"group"`
			Scope string `json:"scope"`
			Names struct {
				Plural     string   `json:"plural"`
				Singular   string   `json:"singular"`
				Kind       string   `json:"kind"`
				ShortNames []string `json:"shortNames"`
			} `json:"names"`
			Versions []struct {
				Subresources map[string]struct{} `json:"subresources"`
			} `json:"versions"`
		} `json:"spec"`
	}
	if !object.Fits(&definition) {
		return // A question about it then takes it as typed, with a warning.
	}
	spec, names := definition.Spec, definition.Spec.Names
	list := &metav1.APIResourceList{GroupVersion: spec.Group + "/v1", APIResources: []metav1.APIResource{{
		Name: names.Plural, SingularName: names.Singular, Kind: names.Kind, ShortNames: names.ShortNames,
		Namespaced: spec.Scope != "Cluster",
	}}}
	for _, version := range spec.Versions {
		for subresource := range version.Subresources {
			list.APIResources = append(list.APIResources, metav1.APIResource{Name: names.Plural + "/" + subresource})
		}
	}
	f.resources = append(f.resources, list)
}

// Resources returns the custom resources that the files define, one to a list.
func (f *Files) Resources() []*metav1.APIResourceList { return f.resources }

// Namespaces returns those that have a RoleBinding.
func (f *Files) Namespaces() []string {
	namespaces := map[string]bool{}
	for _, binding := range f.bindings {
		namespaces[binding.Namespace] = true
	}
	delete(namespaces, "")
	return slices.Sorted(maps.Keys(namespaces))
}

// IsEmpty reports whether the files say nothing about access.
func (f *Files) IsEmpty() bool {
	return len(f.roles)+len(f.bindings)+len(f.sccs)+len(f.members) == 0
}

// Source returns the object that a binding was read from.
func (f *Files) Source(binding access.Binding) files.Object {
	sources := f.sources[[2]string{binding.Namespace, binding.Name}]
	at := slices.IndexFunc(sources, func(source bindingSource) bool { return source.Role == binding.Role })
	return sources[at].object
}

// Position returns where a binding is written, or the zero position for one that is not from the files.
func (f *Files) Position(binding access.Binding) fieldpath.Position {
	if len(f.sources[[2]string{binding.Namespace, binding.Name}]) == 0 {
		return fieldpath.Position{}
	}
	return f.Source(binding).Locator().Locate(fieldpath.New("roleRef"))
}

// Snapshot returns what was added, with aggregation resolved, and warnings about it.
func (f *Files) Snapshot() (access.Snapshot, []string, error) {
	snapshot := access.Snapshot{
		Rules: map[access.RoleKey][]rbacv1.PolicyRule{}, Bindings: f.bindings,
		Aggregated: map[string]bool{}, Incomplete: map[access.RoleKey]bool{},
		SCCs: f.sccs, Members: f.members, HasOAuth: len(f.members) > 0, IsFromFiles: true,
	}
	slices.SortStableFunc(snapshot.Bindings, func(a, b access.Binding) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	var clusterRoles []rbacv1.ClusterRole
	for key, role := range f.roles {
		snapshot.Rules[key] = role.Rules
		if key.Namespace == "" {
			clusterRoles = append(clusterRoles, *role)
		}
	}
	aggregated, err := access.Aggregate(clusterRoles)
	warnings := slices.Concat(f.decoder.Warnings(), f.warnings)
	for _, name := range slices.Sorted(maps.Keys(aggregated)) {
		key, found := access.RoleKey{Name: name}, aggregated[name]
		snapshot.Rules[key] = found.Rules
		snapshot.Incomplete[key] = found.Incomplete
		snapshot.Aggregated[name] = true
		if found.ReplacesOwn {
			warnings = append(warnings,
				"ClusterRole "+name+" has an aggregationRule, so the rules that it gathers replace its own")
		}
	}
	snapshot.AssumeDefaultRoles()
	return snapshot, warnings, err
}

// LackingRole names the role of a binding as not judged, for a role whose rules are not all in the files.
func (f *Files) LackingRole(binding access.Binding) files.NotJudged {
	reason := "the files bind it but do not hold it, so not all that it allows is known"
	if f.roles[binding.RoleKey()] != nil {
		reason = "it gathers rules from ClusterRoles that the files do not hold"
	}
	lacking := f.Source(binding).NotJudged(fieldpath.New("roleRef"), reason)
	lacking.Kind, lacking.Name = binding.Role.Kind, binding.Role.Name
	return lacking
}

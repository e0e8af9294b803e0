package levels

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/manifest"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/rbac"
	"github.com/posture-operator/posture/internal/words"
)

// Files gathers an inventory from manifests.
type Files struct {
	scope   Scope
	decoder manifest.Decoder

	namespaces map[string]*podsecurity.Namespace
	policies   []v1alpha1.PodSecurityPolicySync
	sccs       map[string]*podsecurity.SCC
	// access is by namespace. The ClusterRoles and ClusterRoleBindings are under "".
	access    map[string]podsecurity.LocalAccess
	workloads map[string][]podsecurity.Workload
	// hasPods says that a controller has made a pod, so that the files are a cluster's dump.
	hasPods bool
}

// NewFiles returns an empty collection. As with kubectl apply, objects that name no namespace go in the scope's, or
// else in "default".
func NewFiles(scope Scope) *Files {
	return &Files{
		scope: scope, namespaces: map[string]*podsecurity.Namespace{}, sccs: map[string]*podsecurity.SCC{},
		access: map[string]podsecurity.LocalAccess{}, workloads: map[string][]podsecurity.Workload{},
	}
}

// Add takes in an object, unless it has no bearing on Pod Security.
func (f *Files) Add(object manifest.Object) error {
	namespace := cmp.Or(object.Namespace, f.scope.Namespace, metav1.NamespaceDefault)
	switch object.Type() {
	case "namespace":
		if object.Name == "" {
			return object.Errorf("metadata", "it has no name")
		}
		var decoded corev1.Namespace
		err := f.decoder.Decode(object, &decoded)
		// The API server adds this label, and selectors rely on it.
		metav1.SetMetaDataLabel(&decoded.ObjectMeta, corev1.LabelMetadataName, object.Name)
		f.namespaces[object.Name] = new(podsecurity.NewNamespace(&decoded))
		return err
	case "podsecuritypolicysync.posture-operator.io":
		return f.addPolicy(object)
	case "securitycontextconstraints.security.openshift.io":
		f.sccs[object.Name] = &podsecurity.SCC{}
		return f.decoder.Decode(object, f.sccs[object.Name])
	case "serviceaccount":
		f.grant(namespace, podsecurity.LocalAccess{Accounts: []string{object.Name}})
		return nil
	case "role.rbac.authorization.k8s.io":
		return f.addRole(object, namespace)
	case "clusterrole.rbac.authorization.k8s.io":
		return f.addRole(object, "")
	case "rolebinding.rbac.authorization.k8s.io":
		return f.addBinding(object, namespace)
	case "clusterrolebinding.rbac.authorization.k8s.io":
		return f.addBinding(object, "")
	case "template.template.openshift.io", "template":
		// A gate must not pass over the workloads inside it.
		return object.Errorf("objects", "its objects cannot be judged as they are: render it first, with oc process")
	default:
		return f.addWorkload(object, namespace)
	}
}

func (f *Files) addPolicy(object manifest.Object) error {
	var policy v1alpha1.PodSecurityPolicySync
	if err := f.decoder.Decode(object, &policy); err != nil {
		return err
	}
	if _, err := podsecurity.NewPolicy(&policy); err != nil {
		return object.Errorf("spec", "%v", err)
	}
	if source := policy.Spec.Source; source != "" && source != v1alpha1.SourceSCC && source != v1alpha1.SourceWorkloads {
		return object.Errorf("spec.source", "spec.source is %q: use SCC or Workloads", source)
	}
	if level := policy.Spec.Loosest; level != "" && podsecurity.Looseness(level) < 0 {
		return object.Errorf("spec.loosest", "spec.loosest is %q: use restricted, baseline or privileged", level)
	}
	f.policies = append(f.policies, policy)
	return nil
}

func (f *Files) grant(namespace string, more podsecurity.LocalAccess) {
	have := f.access[namespace]
	f.access[namespace] = podsecurity.LocalAccess{
		Accounts: append(have.Accounts, more.Accounts...), Roles: append(have.Roles, more.Roles...), Bindings: append(have.Bindings, more.Bindings...),
	}
}

func (f *Files) addRole(object manifest.Object, namespace string) error {
	var decoded rbacv1.ClusterRole // It has all of a Role's fields.
	err := f.decoder.Decode(object, &decoded)
	if role, matters := podsecurity.NewRole(object.Name, decoded.Rules); matters {
		f.grant(namespace, podsecurity.LocalAccess{Roles: []podsecurity.Role{role}})
	}
	return err
}

func (f *Files) addBinding(object manifest.Object, namespace string) error {
	var decoded rbacv1.RoleBinding
	err := f.decoder.Decode(object, &decoded)
	f.grant(namespace, podsecurity.LocalAccess{Bindings: []rbac.Binding{rbac.NewBinding(namespace, object.Name, decoded.RoleRef, decoded.Subjects)}})
	return err
}

// ensure makes up a namespace that the files use but do not hold.
func (f *Files) ensure(name string) {
	if f.namespaces[name] == nil {
		f.namespaces[name] = new(podsecurity.NewNamespace(&metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}))
	}
}

// missingSCCRoles warns of bindings to the roles that OpenShift makes for its SCCs, which manifests seldom hold.
func (f *Files) missingSCCRoles() []string {
	missing := map[string]bool{}
	for _, access := range f.access {
		for _, binding := range access.Bindings {
			if binding.Role.IsCluster() && strings.HasPrefix(binding.Role.Name, "system:openshift:scc:") {
				missing[binding.Role.Name] = true
			}
		}
	}
	for _, role := range f.access[""].Roles {
		delete(missing, role.Name)
	}
	var warnings []string
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		warnings = append(warnings, "the files bind ClusterRole "+name+" but do not hold it, so it grants nothing here")
	}
	return warnings
}

// Inventory returns what was added. Having nothing to judge is an error, so that no gate passes on the wrong files.
func (f *Files) Inventory() (*podsecurity.Inventory, error) {
	inventory := &podsecurity.Inventory{
		Warnings: f.decoder.Warnings(), Source: f.scope.Source, TemplatesOnly: !f.hasPods,
		Local:     func(namespace string) podsecurity.LocalAccess { return f.access[namespace] },
		Workloads: func(namespace string) []podsecurity.Workload { return f.workloads[namespace] },
	}
	inventory.SetPolicies(f.policies)
	if len(f.sccs) > 0 {
		sccs := slices.SortedFunc(maps.Values(f.sccs), func(a, b *podsecurity.SCC) int { return cmp.Compare(a.Name, b.Name) })
		inventory.Access = podsecurity.NewAccess(sccs, f.access[""].Roles, f.access[""].Bindings)
		for namespace := range f.access {
			if namespace != "" {
				f.ensure(namespace)
			}
		}
		inventory.Warnings = append(inventory.Warnings, f.missingSCCRoles()...)
	} else if f.scope.Source == v1alpha1.SourceSCC {
		return nil, errNoSCCs
	}
	var leftOut []string
	for _, name := range slices.Sorted(maps.Keys(f.namespaces)) {
		if f.scope.Namespace == "" || f.scope.Namespace == name {
			inventory.Namespaces = append(inventory.Namespaces, f.namespaces[name])
		} else if len(f.workloads[name]) > 0 {
			leftOut = append(leftOut, name)
		}
	}
	if len(leftOut) > 0 {
		inventory.Warnings = append(inventory.Warnings, "-n leaves out the workloads in "+words.Some(leftOut, 5))
	}
	switch {
	case len(inventory.Namespaces) > 0:
		return inventory, nil
	case f.scope.Namespace != "":
		return nil, fmt.Errorf("the files hold no workload of namespace %s", f.scope.Namespace)
	default:
		return nil, errors.New("the files hold no namespace and no workload")
	}
}

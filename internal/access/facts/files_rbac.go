package facts

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	authorizationv1 "github.com/openshift/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

type rbacKind struct {
	isRole, isNamespaced bool
	// isLegacy marks OpenShift's older form of a binding, which its API server converts.
	isLegacy bool
}

// rbacKinds is by the type of an object.
var rbacKinds = map[string]rbacKind{
	"role.rbac.authorization.k8s.io":                {isRole: true, isNamespaced: true},
	"clusterrole.rbac.authorization.k8s.io":         {isRole: true},
	"rolebinding.rbac.authorization.k8s.io":         {isNamespaced: true},
	"clusterrolebinding.rbac.authorization.k8s.io":  {},
	"rolebinding.authorization.openshift.io":        {isLegacy: true, isNamespaced: true},
	"clusterrolebinding.authorization.openshift.io": {isLegacy: true},
	"rolebinding":        {isLegacy: true, isNamespaced: true},
	"clusterrolebinding": {isLegacy: true},
}

// IsRBAC reports whether an object is a role or a binding that Files reads.
func IsRBAC(object files.Object) bool {
	_, found := rbacKinds[object.Type()]
	return found
}

func (f *Files) addRBAC(object files.Object) error {
	if object.Name == "" {
		return object.Errorf("metadata", "it has no name")
	}
	kind := rbacKinds[object.Type()]
	namespace := ""
	if kind.isNamespaced {
		namespace = cmp.Or(object.Namespace, f.namespace)
	}
	switch {
	case kind.isRole:
		// A ClusterRole has all of a Role's fields.
		return decodeThen(f, object, func(role *rbacv1.ClusterRole) error { return f.addRole(object, namespace, role) })
	case kind.isLegacy:
		return decodeThen(f, object, func(binding *authorizationv1.RoleBinding) error {
			return f.addBinding(object, namespace, legacyRoleRef(binding), legacySubjects(binding))
		})
	default:
		return decodeThen(f, object, func(binding *rbacv1.RoleBinding) error {
			return f.addBinding(object, namespace, binding.RoleRef, binding.Subjects)
		})
	}
}

// decodeThen decodes an object and adds it. A fault that cannot change who may do what, such as a repeated label,
// earns only a warning. With a repeated field that can, the last one counts, and the object is listed as not judged.
func decodeThen[T any](f *Files, object files.Object, add func(*T) error) error {
	// Nearly every object is valid, and the strict decoder is much the faster.
	strict := new(T)
	if err := f.decoder.Decode(object, strict); err == nil {
		return add(strict)
	}
	lenient := new(T)
	err := f.decoder.DecodeWhatMatters(object, lenient, decidesAccess)
	_, isUsable := errors.AsType[files.NotJudged](err)
	if err != nil && !isUsable {
		return err
	}
	return cmp.Or(add(lenient), err)
}

func decidesAccess(field fieldpath.Path) bool {
	isIdentity := field == fieldpath.New("metadata", "name") || field == fieldpath.New("metadata", "namespace")
	return isIdentity || !fieldpath.New("metadata").Holds(field) && !fieldpath.New("status").Holds(field)
}

func (f *Files) addRole(object files.Object, namespace string, role *rbacv1.ClusterRole) error {
	role.Name = object.Name
	if role.AggregationRule != nil {
		for _, selector := range role.AggregationRule.ClusterRoleSelectors {
			if _, err := metav1.LabelSelectorAsSelector(&selector); err != nil {
				return object.Errorf("aggregationRule", "aggregationRule: %v", err)
			}
		}
	}
	key := access.RoleKey{Namespace: namespace, Name: object.Name}
	earlier := f.roles[key]
	if earlier == nil {
		f.roles[key] = role
		return nil
	}
	if !equality.Semantic.DeepEqual(earlier.Rules, role.Rules) {
		f.warn(object, "it is defined twice with different rules, and those of both count")
		earlier.Rules = append(earlier.Rules, role.Rules...)
	}
	for key, value := range role.Labels {
		metav1.SetMetaDataLabel(&earlier.ObjectMeta, key, value)
	}
	earlier.AggregationRule = cmp.Or(earlier.AggregationRule, role.AggregationRule)
	return nil
}

func (f *Files) addBinding(
	object files.Object, namespace string, role rbacv1.RoleRef, subjects []rbacv1.Subject,
) error {
	fault := access.BindingFault(namespace, role, subjects)
	if fault != "" {
		return object.NotJudged("", "the API server would refuse it: "+fault)
	}
	binding := access.NewBinding(namespace, object.Name, role, subjects)
	key := [2]string{namespace, object.Name}
	isSame := func(earlier bindingSource) bool { return equality.Semantic.DeepEqual(earlier.Binding, binding) }
	if slices.ContainsFunc(f.sources[key], isSame) {
		return nil
	}
	if len(f.sources[key]) > 0 {
		f.warn(object, "it is defined twice with different contents, and both count")
	}
	f.bindings = append(f.bindings, binding)
	f.sources[key] = append(f.sources[key], bindingSource{binding, object})
	return nil
}

func (f *Files) warn(object files.Object, message string) {
	f.warnings = append(f.warnings, object.Errorf("", "%s", message).Error())
}

// legacyRoleRef names a Role if the reference has a namespace, and else by default a ClusterRole.
func legacyRoleRef(binding *authorizationv1.RoleBinding) rbacv1.RoleRef {
	if binding.RoleRef.Namespace != "" {
		return rbacv1.RoleRef{Kind: "Role", Name: binding.RoleRef.Name}
	}
	return rbacv1.RoleRef{Kind: cmp.Or(binding.RoleRef.Kind, "ClusterRole"), Name: binding.RoleRef.Name}
}

// legacySubjects are userNames and groupNames where either is given, since OpenShift then ignores subjects.
func legacySubjects(binding *authorizationv1.RoleBinding) []rbacv1.Subject {
	var subjects []rbacv1.Subject
	for _, name := range binding.UserNames {
		subjects = append(subjects, rbacv1.Subject{Kind: rbacv1.UserKind, Name: name})
	}
	for _, name := range binding.GroupNames {
		subjects = append(subjects, rbacv1.Subject{Kind: rbacv1.GroupKind, Name: name})
	}
	if binding.UserNames != nil || binding.GroupNames != nil {
		return subjects
	}
	for _, subject := range binding.Subjects {
		kind := strings.TrimPrefix(subject.Kind, "System") // SystemUser and SystemGroup.
		subjects = append(subjects, rbacv1.Subject{Kind: kind, Namespace: subject.Namespace, Name: subject.Name})
	}
	return subjects
}

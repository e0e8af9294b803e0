package target

import (
	"slices"
	"strings"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube"
)

// kindChecker warns of a mistyped kind, which would otherwise be passed over like any kind of no interest.
type kindChecker struct {
	// seen starts with the kinds that exist.
	seen     map[string]bool
	warnings []string
}

// legacyKinds are those that OpenShift 3 served at apiVersion v1. Many Templates still have them.
var legacyKinds = []string{
	"buildconfig", "deploymentconfig", "imagestream", "imagestreamtag", "route", "role", "rolebinding", "clusterrole",
	"clusterrolebinding",
}

func newKindChecker() *kindChecker {
	k := &kindChecker{seen: map[string]bool{"": true}}
	for kind := range kube.NewScheme().AllKnownTypes() {
		k.seen[strings.ToLower(kind.GroupKind().String())] = true
	}
	return k
}

func (k *kindChecker) check(object files.Object) {
	// Of other groups, posture does not know every kind.
	closedGroups := []string{"", "apps", "batch", "rbac.authorization.k8s.io", v1alpha1.GroupVersion.Group}
	isLegacy := slices.Contains(legacyKinds, object.Type())
	isClosed := slices.Contains(closedGroups, object.GroupVersionKind().Group)
	if !k.seen[object.Type()] && !isLegacy && isClosed && len(k.warnings) < 20 {
		k.seen[object.Type()] = true
		warning := object.Errorf("kind", "%s has no such kind: check kind and apiVersion", object.APIVersion)
		k.warnings = append(k.warnings, warning.Error())
	}
}

// Package podspecs finds the pod specs in an object of any kind, and says where an object makes pods in a way that
// cannot be worked out from the object.
package podspecs

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

// Found is one pod spec, or one part of a pod that is stated outside any pod spec.
type Found struct {
	// Path is where it is.
	Path fieldpath.Path
	// Template holds the fields that Pod Security and SCCs look at, and each container's name and image.
	Template *corev1.PodTemplateSpec
	// Partial means that a controller decides the rest of the pod, so it can fail a level and cannot pass one. What it
	// leaves out is filled with values that pass restricted.
	Partial bool
	// Part is the field of Template's spec that the value at Path stands for, such as /volumes/0. It is empty for a pod
	// spec.
	Part fieldpath.Path
	// Namespace is set if it is in an object inside another, and that object names its own namespace.
	Namespace string

	// written is a partial pod spec before it was filled.
	written *corev1.PodTemplateSpec
}

// Unknown is a place that leads to pods which cannot be judged.
type Unknown struct {
	Path   fieldpath.Path
	Reason string
	// Invalid means that a pod spec is there, but is malformed.
	Invalid bool
	// Unseen means that a controller makes the pods, or may, and decides their spec. Many objects share such a reason.
	Unseen bool
}

// Stated is what one object says of its pods.
type Stated struct {
	Specs []Found
	// Unseen means that it makes pods that cannot be seen whole, or is of an unlisted kind, which may.
	Unseen bool
	// Err says why some of its templates could not be read.
	Err error
}

// Of returns what an object on a cluster states. What an object installs is on the cluster too, so is not Unseen.
func Of(object *unstructured.Unstructured) Stated {
	s := searchIn(object)
	unseen := slices.ContainsFunc(s.unknown, func(u Unknown) bool { return u.Unseen })
	return Stated{Specs: s.found, Unseen: unseen, Err: errorOf(s.unknown)}
}

// Search returns what can be judged of an object, and what cannot. A partial spec that fails nothing is left out, since
// it proves nothing.
func Search(object *unstructured.Unstructured) ([]Found, []Unknown) {
	s := searchIn(object)
	return slices.DeleteFunc(s.found, Found.provesNothing), s.unknown
}

// AsTemplates is Of for an unlisted kind that someone has said passes its templates on. They are taken as written.
func AsTemplates(object *unstructured.Unstructured) Stated {
	s := searchIn(object)
	stated := Stated{Unseen: len(s.found) == 0, Err: errorOf(slices.Concat(s.unknown, s.unreadPartial))}
	for _, one := range s.found {
		if one.written != nil {
			one.Template, one.Partial = one.written, false
		}
		stated.Unseen = stated.Unseen || one.Partial && !one.provesNothing()
		stated.Specs = append(stated.Specs, one)
	}
	return stated
}

func errorOf(unknown []Unknown) error {
	var errs []error
	for _, u := range unknown {
		if u.Invalid {
			errs = append(errs, errors.New(u.Reason))
		}
	}
	return errors.Join(errs...)
}

// MayMakePods is false for a kind in which Search would find nothing, whatever the object holds.
func MayMakePods(kind schema.GroupKind) bool { return kinds.Lookup(kind).Pods != kinds.NoPods }

// BuiltIn finds one of Kubernetes's own kinds of workload, in any letter case.
func BuiltIn(kind schema.GroupKind) (kinds.Kind, bool) {
	for _, k := range kinds.BuiltIn {
		if k.Group == kind.Group && strings.EqualFold(k.Kind, kind.Kind) {
			return k, true
		}
	}
	return kinds.Kind{}, false
}

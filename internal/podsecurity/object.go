package podsecurity

import (
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Ref names an object within its namespace. The zero value names none.
type Ref struct {
	schema.GroupKind

	Name string
}

// NewRef names an object as an ownerReference or an Event does.
func NewRef(apiVersion, kind, name string) Ref {
	group := schema.FromAPIVersionAndKind(apiVersion, kind).Group
	return Ref{schema.GroupKind{Group: Intern(group), Kind: Intern(kind)}, Intern(name)}
}

// IsZero reports whether it names no object.
func (r Ref) IsZero() bool { return r == Ref{} }

// String is how people name it, such as "ReplicaSet web-7d9".
func (r Ref) String() string { return r.Kind + " " + r.Name }

// MarshalText gives it in JSON as people name it.
func (r Ref) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// Object names what a workload or a finding belongs to.
type Object struct {
	APIVersion string    `json:"-"`
	Kind       string    `json:"kind"`
	Namespace  string    `json:"-"`
	Name       string    `json:"name"`
	UID        types.UID `json:"-"`
	// Owner is its controller, if it has one.
	Owner Ref `json:"owner,omitzero"`
	// Release is zero unless Helm or Argo CD has marked the object.
	Release Release `json:"release,omitzero"`
	// Source is nil for an object that was read from a cluster.
	Source fieldpath.Locator `json:"-"`
}

// ObjectOf names an object of a kind.
func ObjectOf(kind schema.GroupVersionKind, metadata metav1.Object) Object {
	object := Object{
		APIVersion: Intern(kind.GroupVersion().String()),
		Kind:       Intern(kind.Kind),
		Namespace:  Intern(metadata.GetNamespace()),
		Name:       metadata.GetName(),
		UID:        metadata.GetUID(),
		Release:    releaseOf(metadata),
	}
	if owner := metav1.GetControllerOfNoCopy(metadata); owner != nil {
		object.Owner = NewRef(owner.APIVersion, owner.Kind, owner.Name)
	}
	return object
}

// Ref is how what it owns names it.
func (o Object) Ref() Ref {
	return Ref{schema.FromAPIVersionAndKind(o.APIVersion, o.Kind).GroupKind(), o.Name}
}

// Intern returns the one copy of a text that many objects have.
func Intern(text string) string { return unique.Make(text).Value() }

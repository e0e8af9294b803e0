// Package kinds is the one table of what each kind of object has to do with pods. The operator's RBAC rules for
// reading workloads are generated from it.
package kinds

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Pods is what the objects of a kind have to do with pods.
type Pods int

const (
	// Unlisted is for a kind that is not in the table.
	Unlisted Pods = iota
	// NoPods may speak of containers or images, but makes no pod that Pod Security would see.
	NoPods
	// Templates is a pod, or holds the templates of its pods.
	Templates
	// Opaque makes pods, whose spec its controller decides.
	Opaque
	// PolicyRules holds patterns of pods, and may have rules that create workloads.
	PolicyRules
	// InstallsChart brings a Helm chart from elsewhere.
	InstallsChart
	// AppliesManifests brings manifests from elsewhere.
	AppliesManifests
	// InstallsOperator brings an operator from elsewhere.
	InstallsOperator
)

// InstallsMore reports whether a kind brings manifests from elsewhere. Those may hold anything.
func (p Pods) InstallsMore() bool {
	return p == InstallsChart || p == AppliesManifests || p == InstallsOperator
}

// Kind is one row of the table. A row with no kind's name stands for all kinds of its group and of the groups below it.
type Kind struct {
	schema.GroupKind

	Pods Pods
	// Resource is set for the kinds that the operator reads.
	Resource string
	// OneRun says that an object is made for one run, as a Job is, and is often deleted after it.
	OneRun bool

	// The rest is set only for Kubernetes's own kinds, which are all at version v1.

	// Controller is the account in kube-system that creates its children, which are of the kind Child. A Pod and a
	// PodTemplate have none.
	Controller string
	Child      schema.GroupKind
	// SpecPath is where its pod spec is.
	SpecPath fieldpath.Path

	// pod returns nil for an object of another kind.
	pod func(metav1.Object) (*metav1.ObjectMeta, *corev1.PodSpec)
}

// IsBuiltIn reports whether it is one of Kubernetes's own kinds of workload.
func (k Kind) IsBuiltIn() bool { return k.pod != nil }

// GroupVersionKind is a built-in kind as a scheme knows it.
func (k Kind) GroupVersionKind() schema.GroupVersionKind { return k.WithVersion("v1") }

// GroupResource is the kind as RBAC knows it.
func (k Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

// WellKnown are the kinds of other projects that are read wherever they are served.
var WellKnown = slices.DeleteFunc(slices.Clone(others), func(kind Kind) bool { return kind.Resource == "" })

var byName = func() map[schema.GroupKind]Kind {
	rows := map[schema.GroupKind]Kind{}
	for _, kind := range slices.Concat(BuiltIn, others) {
		rows[kind.GroupKind] = kind
	}
	return rows
}()

// Lookup returns a kind's own row, or else that of the nearest group that it is in. With neither, Pods is Unlisted.
func Lookup(name schema.GroupKind) Kind {
	if kind, found := byName[name]; found {
		return kind
	}
	for group := name.Group; group != ""; _, group, _ = strings.Cut(group, ".") {
		if kind, found := byName[schema.GroupKind{Group: group}]; found {
			kind.GroupKind = name
			return kind
		}
	}
	return Kind{GroupKind: name}
}

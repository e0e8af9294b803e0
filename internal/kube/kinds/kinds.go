// Package kinds is the one table of what each kind of object has to do with pods. The operator's RBAC rules for
// reading workloads are generated from it.
package kinds

import (
	"cmp"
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
	// Unlisted is for a kind that is not in the table. It may make any pod, so it is treated as Opaque is.
	Unlisted Pods = iota
	// NoPods may speak of containers or images, but makes no pod that Pod Security would see.
	NoPods
	// Templates is a pod, or holds templates to which its controller adds nothing that would fail a level.
	Templates
	// Opaque makes pods, whose spec its controller decides. What it states can fail a level, and cannot pass one.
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

// Writable is where fix may add to the security contexts of a kind's pod specs.
type Writable int

const (
	// Nowhere is for a kind whose API is not known to take a security context.
	Nowhere Writable = iota
	// Containers is for a kind that refuses a security context on the pod, or makes other pods if it has one.
	Containers
	// PodAndContainers is for a kind that takes both, as a Deployment does.
	PodAndContainers
)

// Kind is one row of the table. A row with no kind's name stands for all kinds of its group and of the groups below it.
type Kind struct {
	schema.GroupKind

	Pods Pods
	// Resource is set for the kinds that the operator reads.
	Resource string
	// OneRun says that an object is made for one run, as a Job is, and is often deleted after it.
	OneRun bool
	// RunByOthers says that an object never owns a pod: other objects refer to it, and the pods are theirs.
	RunByOthers bool
	// AddsPlainContainers says that all which an Opaque kind's controller adds passes baseline.
	AddsPlainContainers bool
	// Writable is where fix may write.
	Writable Writable

	// TemplateOptional says that an object with no pod spec is sound, and adds no pod to those of other objects.
	TemplateOptional bool
	// OpaqueWith is a field of a Templates kind with which its controller adds to the pods.
	OpaqueWith fieldpath.Path
	// HostPorts is a list of ports, each of which gets a host port from the controller unless its portPolicy is None.
	HostPorts fieldpath.Path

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

// Watched are the kinds of other projects that are read wherever they are served: those that hold templates, and those
// that may be stored while none of their pods runs.
var Watched = withResource(others)

// others are the table's rows for all but Kubernetes's own kinds of workload.
var others = slices.Concat(
	templates, revisions, amendedTemplates, mayBeIdle, opaque, installers, policies, platformWithoutPods, withoutPods,
)

func withResource(rows []Kind) []Kind {
	read := slices.DeleteFunc(slices.Clone(rows), func(kind Kind) bool { return kind.Resource == "" })
	slices.SortFunc(read, func(a, b Kind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	})
	return read
}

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

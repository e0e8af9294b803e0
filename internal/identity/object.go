package identity

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/internal/kube/kinds"
)

// Binding assigns a pod to a node. It is never stamped, but the API server copies its annotations to the pod.
var Binding = schema.GroupKind{Kind: "Binding"}

// Kinds are stamped under every policy, and sorted by group and resource. No controller makes pods of a PodTemplate.
var Kinds = func() []kinds.Kind {
	stamped := slices.DeleteFunc(
		slices.Clone(kinds.BuiltIn),
		func(kind kinds.Kind) bool { return kind.GroupKind == kinds.PodTemplate },
	)
	slices.SortFunc(stamped, func(a, b kinds.Kind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	})
	return stamped
}()

// KindOf finds a kind in Kinds.
func KindOf(kind schema.GroupKind) (kinds.Kind, bool) {
	i := slices.IndexFunc(Kinds, func(k kinds.Kind) bool { return k.GroupKind == kind })
	if i < 0 {
		return kinds.Kind{}, false
	}
	return Kinds[i], true
}

// OwnerKind is the kind that an ownerReference names.
func OwnerKind(owner metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

// Object is as much of a pod or workload as it takes to check its stamp.
type Object struct {
	Kind            schema.GroupKind
	Namespace, Name string
	// GenerateName matters only while there is no Name.
	GenerateName string
	// UID and Created, in Unix seconds, are not known while the object is being admitted.
	UID     types.UID
	Created int64
	// Stamp and Seal are the annotations as they are, or "".
	Stamp, Seal string
}

// ObjectOf reads a stored object's metadata.
func ObjectOf(kind schema.GroupKind, meta metav1.Object) Object {
	annotations := meta.GetAnnotations()
	return Object{
		Kind: kind, Namespace: meta.GetNamespace(), Name: meta.GetName(),
		UID: meta.GetUID(), Created: meta.GetCreationTimestamp().Unix(),
		Stamp: annotations[StampKey], Seal: annotations[SealKey(kind)],
	}
}

// Entry is the key of an annotation or label, and its value or "" for none.
type Entry struct{ Key, Value string }

// Annotations are those that the webhook controls, with the values that the object must have.
func (o Object) Annotations() []Entry {
	switch o.Kind {
	case Binding:
		return []Entry{{Key: StampKey}, {Key: SealKey(kinds.Pod)}}
	case kinds.Deployment:
		// `kubectl rollout undo` copies a ReplicaSet's seal to the Deployment. Left there, it would be copied to every later
		// ReplicaSet.
		return []Entry{{StampKey, o.Stamp}, {SealKey(o.Kind), o.Seal}, {Key: SealKey(kinds.ReplicaSet)}}
	default:
		return []Entry{{StampKey, o.Stamp}, {SealKey(o.Kind), o.Seal}}
	}
}

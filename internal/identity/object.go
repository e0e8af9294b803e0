package identity

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// The kinds that are always stamped.
var (
	Pod                   = schema.GroupKind{Kind: "Pod"}
	ReplicationController = schema.GroupKind{Kind: "ReplicationController"}
	Deployment            = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	ReplicaSet            = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	StatefulSet           = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	DaemonSet             = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	Job                   = schema.GroupKind{Group: "batch", Kind: "Job"}
	CronJob               = schema.GroupKind{Group: "batch", Kind: "CronJob"}
)

// Binding assigns a pod to a node. It is never stamped, but the API server copies its annotations to the pod.
var Binding = schema.GroupKind{Kind: "Binding"}

// Kind is one of Kubernetes's own kinds that is stamped. All are at version v1.
type Kind struct {
	schema.GroupKind

	Resource string
	// Controller is the account in kube-system that creates its children, which are of the kind Child.
	Controller string
	Child      schema.GroupKind
}

// Kinds are stamped under every policy.
var Kinds = []Kind{
	{GroupKind: Pod, Resource: "pods"},
	{ReplicationController, "replicationcontrollers", "replication-controller", Pod},
	{DaemonSet, "daemonsets", "daemon-set-controller", Pod},
	{Deployment, "deployments", "deployment-controller", ReplicaSet},
	{ReplicaSet, "replicasets", "replicaset-controller", Pod},
	{StatefulSet, "statefulsets", "statefulset-controller", Pod},
	{CronJob, "cronjobs", "cronjob-controller", Job},
	{Job, "jobs", "job-controller", Pod},
}

// KindOf finds a kind in Kinds.
func KindOf(kind schema.GroupKind) (Kind, bool) {
	i := slices.IndexFunc(Kinds, func(k Kind) bool { return k.GroupKind == kind })
	if i < 0 {
		return Kind{}, false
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

// Annotation is a key, and its value or "" for none.
type Annotation struct{ Key, Value string }

// Annotations are all that the webhook has a say in, as the object is to carry them.
func (o Object) Annotations() []Annotation {
	switch o.Kind {
	case Binding:
		return []Annotation{{Key: StampKey}, {Key: SealKey(Pod)}}
	case Deployment:
		// `kubectl rollout undo` brings a ReplicaSet's seal, which the controller would press on every later one.
		return []Annotation{{StampKey, o.Stamp}, {SealKey(o.Kind), o.Seal}, {Key: SealKey(ReplicaSet)}}
	default:
		return []Annotation{{StampKey, o.Stamp}, {SealKey(o.Kind), o.Seal}}
	}
}

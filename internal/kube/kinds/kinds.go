// Package kinds is the one list of Kubernetes's own kinds that are pods or make them.
package kinds

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Kind is a pod, or a kind that holds a pod template. All are at version v1.
type Kind struct {
	schema.GroupKind

	Resource string
	// Controller is the account in kube-system that creates its children, which are of the kind Child. A Pod and a
	// PodTemplate have none.
	Controller string
	Child      schema.GroupKind
	// SpecPath is where its pod spec is.
	SpecPath fieldpath.Path

	// pod returns nil for an object of another kind.
	pod func(metav1.Object) (*metav1.ObjectMeta, *corev1.PodSpec)
}

// The names of the kinds.
var (
	Pod                   = schema.GroupKind{Kind: "Pod"}
	PodTemplate           = schema.GroupKind{Kind: "PodTemplate"}
	ReplicationController = schema.GroupKind{Kind: "ReplicationController"}
	Deployment            = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	ReplicaSet            = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	StatefulSet           = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	DaemonSet             = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	Job                   = schema.GroupKind{Group: "batch", Kind: "Job"}
	CronJob               = schema.GroupKind{Group: "batch", Kind: "CronJob"}
)

var usualPath = fieldpath.New("spec", "template", "spec")

// All lists them in the order in which they are shown: pods, then what people edit, then what is made from that.
var All = []Kind{
	{Pod, "pods", "", schema.GroupKind{}, fieldpath.New("spec"), func(object metav1.Object) (*metav1.ObjectMeta, *corev1.PodSpec) {
		if pod, ok := object.(*corev1.Pod); ok {
			return &pod.ObjectMeta, &pod.Spec
		}
		return nil, nil
	}},
	{Deployment, "deployments", "deployment-controller", ReplicaSet, usualPath,
		template(func(o *appsv1.Deployment) *corev1.PodTemplateSpec { return &o.Spec.Template })},
	{StatefulSet, "statefulsets", "statefulset-controller", Pod, usualPath,
		template(func(o *appsv1.StatefulSet) *corev1.PodTemplateSpec { return &o.Spec.Template })},
	{DaemonSet, "daemonsets", "daemon-set-controller", Pod, usualPath,
		template(func(o *appsv1.DaemonSet) *corev1.PodTemplateSpec { return &o.Spec.Template })},
	{CronJob, "cronjobs", "cronjob-controller", Job, fieldpath.New("spec", "jobTemplate") + usualPath,
		template(func(o *batchv1.CronJob) *corev1.PodTemplateSpec { return &o.Spec.JobTemplate.Spec.Template })},
	{Job, "jobs", "job-controller", Pod, usualPath,
		template(func(o *batchv1.Job) *corev1.PodTemplateSpec { return &o.Spec.Template })},
	{ReplicaSet, "replicasets", "replicaset-controller", Pod, usualPath,
		template(func(o *appsv1.ReplicaSet) *corev1.PodTemplateSpec { return &o.Spec.Template })},
	{ReplicationController, "replicationcontrollers", "replication-controller", Pod, usualPath,
		template(func(o *corev1.ReplicationController) *corev1.PodTemplateSpec { return o.Spec.Template })},
	{PodTemplate, "podtemplates", "", schema.GroupKind{}, fieldpath.New("template", "spec"),
		template(func(o *corev1.PodTemplate) *corev1.PodTemplateSpec { return &o.Template })},
}

func template[O metav1.Object](of func(O) *corev1.PodTemplateSpec) func(metav1.Object) (*metav1.ObjectMeta, *corev1.PodSpec) {
	return func(object metav1.Object) (*metav1.ObjectMeta, *corev1.PodSpec) {
		if o, ok := object.(O); ok && of(o) != nil {
			return &of(o).ObjectMeta, &of(o).Spec
		}
		return nil, nil
	}
}

// PodOf returns an object's kind, and its pod or pod template. The spec is nil if it has none, and otherwise points
// into the object.
func PodOf(object metav1.Object) (Kind, *metav1.ObjectMeta, *corev1.PodSpec) {
	for _, kind := range All {
		if metadata, spec := kind.pod(object); spec != nil {
			return kind, metadata, spec
		}
	}
	return Kind{}, nil, nil
}

// GroupVersionKind is the kind as a scheme knows it.
func (k Kind) GroupVersionKind() schema.GroupVersionKind { return k.WithVersion("v1") }

// GroupResource is the kind as RBAC knows it.
func (k Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

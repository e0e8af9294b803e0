package kinds

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// The names of Kubernetes's own kinds.
var (
	Pod                   = schema.GroupKind{Kind: "Pod"}
	PodTemplate           = schema.GroupKind{Kind: "PodTemplate"}
	ReplicationController = schema.GroupKind{Kind: "ReplicationController"}
	Node                  = schema.GroupKind{Kind: "Node"}
	Deployment            = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	ReplicaSet            = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	StatefulSet           = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	DaemonSet             = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	Job                   = schema.GroupKind{Group: "batch", Kind: "Job"}
	CronJob               = schema.GroupKind{Group: "batch", Kind: "CronJob"}
)

var usualPath = fieldpath.New("spec", "template", "spec")

// BuiltIn are the table's rows for Kubernetes's own kinds, in the order in which they are shown: pods, then what people
// edit, then what is made from that.
var BuiltIn = []Kind{
	{
		GroupKind: Pod, Pods: Templates, Resource: "pods", Writable: PodAndContainers,
		SpecPath: fieldpath.New("spec"),
		pod:      podItself,
	},
	{
		GroupKind: Deployment, Pods: Templates, Resource: "deployments", Writable: PodAndContainers,
		Controller: "deployment-controller", Child: ReplicaSet,
		SpecPath: usualPath,
		pod:      template(func(o *appsv1.Deployment) *corev1.PodTemplateSpec { return &o.Spec.Template }),
	},
	{
		GroupKind: StatefulSet, Pods: Templates, Resource: "statefulsets", Writable: PodAndContainers,
		Controller: "statefulset-controller", Child: Pod,
		SpecPath: usualPath,
		pod:      template(func(o *appsv1.StatefulSet) *corev1.PodTemplateSpec { return &o.Spec.Template }),
	},
	{
		GroupKind: DaemonSet, Pods: Templates, Resource: "daemonsets", Writable: PodAndContainers,
		Controller: "daemon-set-controller", Child: Pod,
		SpecPath: usualPath,
		pod:      template(func(o *appsv1.DaemonSet) *corev1.PodTemplateSpec { return &o.Spec.Template }),
	},
	{
		GroupKind: CronJob, Pods: Templates, Resource: "cronjobs", Writable: PodAndContainers,
		Controller: "cronjob-controller", Child: Job,
		SpecPath: fieldpath.New("spec", "jobTemplate") + usualPath,
		pod: template(func(o *batchv1.CronJob) *corev1.PodTemplateSpec {
			return &o.Spec.JobTemplate.Spec.Template
		}),
	},
	{
		GroupKind: Job, Pods: Templates, Resource: "jobs", Writable: PodAndContainers,
		Controller: "job-controller", Child: Pod,
		SpecPath: usualPath,
		pod:      template(func(o *batchv1.Job) *corev1.PodTemplateSpec { return &o.Spec.Template }),
	},
	{
		GroupKind: ReplicaSet, Pods: Templates, Resource: "replicasets", Writable: PodAndContainers,
		Controller: "replicaset-controller", Child: Pod,
		SpecPath: usualPath,
		pod:      template(func(o *appsv1.ReplicaSet) *corev1.PodTemplateSpec { return &o.Spec.Template }),
	},
	{
		GroupKind: ReplicationController, Pods: Templates, Resource: "replicationcontrollers",
		Writable:   PodAndContainers,
		Controller: "replication-controller", Child: Pod,
		SpecPath: usualPath,
		pod:      template(func(o *corev1.ReplicationController) *corev1.PodTemplateSpec { return o.Spec.Template }),
	},
	{
		GroupKind: PodTemplate, Pods: Templates, Resource: "podtemplates", Writable: PodAndContainers,
		SpecPath: fieldpath.New("template", "spec"),
		pod:      template(func(o *corev1.PodTemplate) *corev1.PodTemplateSpec { return &o.Template }),
	},
}

func podItself(object metav1.Object) (*metav1.ObjectMeta, *corev1.PodSpec) {
	if pod, ok := object.(*corev1.Pod); ok {
		return &pod.ObjectMeta, &pod.Spec
	}
	return nil, nil
}

func template[O metav1.Object](
	of func(O) *corev1.PodTemplateSpec,
) func(metav1.Object) (*metav1.ObjectMeta, *corev1.PodSpec) {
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
	for _, kind := range BuiltIn {
		if metadata, spec := kind.pod(object); spec != nil {
			return kind, metadata, spec
		}
	}
	return Kind{}, nil, nil
}

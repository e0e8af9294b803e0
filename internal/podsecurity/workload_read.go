package podsecurity

import (
	"cmp"
	"encoding/json"
	"hash/maphash"
	"maps"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

const (
	buildLabel            = "openshift.io/build.name"
	helmReleaseAnnotation = "meta.helm.sh/release-name"
)

// KnativeRevision owns a Deployment, which is at zero whenever no request comes.
var KnativeRevision = schema.GroupKind{Group: "serving.knative.dev", Kind: "Revision"}

// NewWorkload takes an object of one of Kubernetes's own kinds, also a pod or Job that has finished and an old
// revision. It returns false for one that holds no pod spec.
func NewWorkload(object metav1.Object) (Workload, bool) {
	kind, specPath, template := TemplateOf(object)
	if template == nil {
		return Workload{}, false
	}
	w := NewWorkloadAt(ObjectOf(kind, object), specPath, template)
	w.created = object.GetCreationTimestamp().Unix()
	w.FromHelm = IsFromHelm(object)
	if w.Kind == KindPod {
		_, w.IsBuild = object.GetLabels()[buildLabel]
	} else {
		w.Digest = DigestOf(template)
	}
	if at, ended := endOf(object); ended {
		w.Ended = max(at.Unix(), w.created, 1)
	}
	if !w.Owner.IsZero() {
		w.Revision, w.Idle = revisionOf(object, w.Owner)
	}
	if w.Idle {
		for _, entry := range object.GetManagedFields() {
			w.created = max(w.created, ptr.Deref(entry.Time, metav1.Time{}).Unix())
		}
	}
	return w, true
}

// IsFromHelm reports whether a Helm release has made an object.
func IsFromHelm(object metav1.Object) bool {
	return object.GetAnnotations()[helmReleaseAnnotation] != ""
}

// TemplateOf returns the pod or the template of one of Kubernetes's own kinds, or nil, with the kind and the place of
// its spec. The template shares its fields with the object.
func TemplateOf(object metav1.Object) (schema.GroupVersionKind, fieldpath.Path, *corev1.PodTemplateSpec) {
	if revision, ok := object.(*appsv1.ControllerRevision); ok {
		path := fieldpath.New("data", "spec", "template", "spec")
		return appsv1.SchemeGroupVersion.WithKind("ControllerRevision"), path, templateInRevision(revision)
	}
	kind, metadata, spec := kinds.PodOf(object)
	if spec == nil {
		return schema.GroupVersionKind{}, "", nil
	}
	return kind.GroupVersionKind(), kind.SpecPath, &corev1.PodTemplateSpec{ObjectMeta: *metadata, Spec: *spec}
}

// templateInRevision reads those of StatefulSets and DaemonSets. Other projects keep other things in them.
func templateInRevision(revision *appsv1.ControllerRevision) *corev1.PodTemplateSpec {
	owner := ObjectOf(schema.GroupVersionKind{}, revision).Owner.GroupKind
	if owner != kinds.StatefulSet && owner != kinds.DaemonSet {
		return nil
	}
	var patch struct {
		Spec struct {
			Template json.RawMessage `json:"template"`
		} `json:"spec"`
	}
	if json.Unmarshal(revision.Data.Raw, &patch) != nil {
		return nil
	}
	template, _ := DecodeTemplate(patch.Spec.Template) // The controller could not go back to a broken one.
	return template
}

// revisionOf also says whether a revision is at zero. That takes in the current one of an owner which is itself at
// zero, and whose own template counts.
func revisionOf(object metav1.Object, owner Ref) (number int32, idle bool) {
	annotations := object.GetAnnotations()
	parsed, _ := strconv.ParseInt(cmp.Or(annotations["deployment.kubernetes.io/revision"],
		annotations["rollout.argoproj.io/revision"], annotations["openshift.io/deployment-config.latest-version"]), 10, 32)
	switch o := object.(type) {
	case *appsv1.ReplicaSet:
		return int32(parsed), ptr.Deref(o.Spec.Replicas, 1) == 0
	case *corev1.ReplicationController:
		return int32(parsed), ptr.Deref(o.Spec.Replicas, 1) == 0
	case *appsv1.ControllerRevision:
		return int32(o.Revision), true //nolint:gosec // It counts a workload's edits.
	case *appsv1.Deployment:
		return 0, owner.GroupKind == KnativeRevision && ptr.Deref(o.Spec.Replicas, 1) == 0
	default:
		return 0, false
	}
}

// endOf says whether a pod or Job has finished, and when, if it tells.
func endOf(object metav1.Object) (at time.Time, ended bool) {
	switch o := object.(type) {
	case *corev1.Pod:
		for _, container := range o.Status.ContainerStatuses {
			if end := container.State.Terminated; end != nil && end.FinishedAt.After(at) {
				at = end.FinishedAt.Time
			}
		}
		return at, o.Status.Phase == corev1.PodSucceeded || o.Status.Phase == corev1.PodFailed
	case *batchv1.Job:
		for _, condition := range o.Status.Conditions {
			isEnd := condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed
			if isEnd && condition.Status == corev1.ConditionTrue {
				return condition.LastTransitionTime.Time, true
			}
		}
	}
	return at, false
}

// A Digest stands for a whole template within one process.
type Digest uint64

var digestSeed = maphash.MakeSeed()

// generatedLabels are added by Kubernetes's controllers to the templates that they pass on.
var generatedLabels = []string{
	appsv1.DefaultDeploymentUniqueLabelKey, "rollouts-pod-template-hash",
	batchv1.ControllerUidLabel, batchv1.JobNameLabel, "controller-uid", "job-name",
}

// DigestOf is the same for a Deployment and its ReplicaSet, and for a CronJob and its Jobs.
func DigestOf(template *corev1.PodTemplateSpec) Digest {
	plain := corev1.PodTemplateSpec{Spec: template.Spec}
	plain.Labels, plain.Annotations = maps.Clone(template.Labels), template.Annotations
	for _, key := range generatedLabels {
		delete(plain.Labels, key)
	}
	encoded, err := plain.Marshal()
	if err != nil {
		panic(err) // The generated encoder has no failing path for these fields.
	}
	return Digest(maphash.Bytes(digestSeed, encoded) | 1)
}

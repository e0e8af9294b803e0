package podsecurity

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/words"
)

// KindPod is the Kind of a Workload that is a pod, not a template.
const KindPod = "Pod"

// DefaultAccount is the service account of a pod that names none.
const DefaultAccount = "default"

// buildLabel marks the pods of OpenShift builds, which are exempt from Pod Security.
const buildLabel = "openshift.io/build.name"

// Workload is what the standards need to know of a pod or a pod template.
type Workload struct {
	Object `json:",inline"`

	// SpecPath is where the pod spec is in the object.
	SpecPath fieldpath.Path `json:"-"`
	// Part is set if SpecPath leads to one field of a pod, outside any pod spec. See podspecs.Found.
	Part fieldpath.Path `json:"-"`

	// Ended is when a pod or Job finished or was deleted, in Unix seconds. It is 0 for one that has not.
	Ended int64 `json:"-"`

	created               int64
	account, runtimeClass string
	shape                 *Shape
	// remembered is set in the place of a shape, for work that is known only from a record.
	remembered *RecentWork
}

// Created is when it was created, in Unix seconds.
func (w Workload) Created() int64 { return w.created }

// Account is the name of its service account.
func (w Workload) Account() string { return w.account }

// Shape is what the checks read of it. Remembered work has none.
func (w Workload) Shape() *Shape { return w.shape }

// WithShape returns the workload as it would be with other fields.
func (w Workload) WithShape(shape *Shape) Workload {
	w.shape = shape
	return w
}

// Remembered is nil unless the workload is known only from a record.
func (w Workload) Remembered() *RecentWork { return w.remembered }

// IsRun reports whether a workload is one run of something, as a pod or a Job is, and not a template for many.
func (w Workload) IsRun() bool {
	kind := w.Ref().GroupKind
	return kind == kinds.Pod || kind == kinds.Job
}

// RuntimeClass is the name of its runtime class, or empty.
func (w Workload) RuntimeClass() string { return w.runtimeClass }

// Gone returns a deleted pod or Job as one that has ended.
func (w Workload) Gone(now time.Time) Workload {
	w.Ended = cmp.Or(w.Ended, now.Unix())
	return w
}

// NewWorkloadAt takes one pod template of an object of any kind. specPath is where its spec is.
func NewWorkloadAt(object Object, specPath fieldpath.Path, template *corev1.PodTemplateSpec) Workload {
	spec := &template.Spec
	return Workload{
		Object:   object,
		SpecPath: specPath,
		shape:    ShapeOf(template),
		account: Intern(cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount, DefaultAccount)),
		runtimeClass: Intern(ptr.Deref(spec.RuntimeClassName, "")),
	}
}

// NewWorkload takes an object of one of Kubernetes's own kinds, also a pod or Job that has finished. It returns false
// for one that is no workload, and for one that will make no pod.
func NewWorkload(object metav1.Object) (Workload, bool) {
	kind, metadata, spec := kinds.PodOf(object)
	_, isBuild := object.GetLabels()[buildLabel]
	if spec == nil || isBuild && kind.GroupKind == kinds.Pod || isOldRevision(object) {
		return Workload{}, false
	}
	workload := NewWorkloadAt(ObjectOf(kind.GroupVersionKind(), object), kind.SpecPath,
		&corev1.PodTemplateSpec{ObjectMeta: *metadata, Spec: *spec})
	workload.created = object.GetCreationTimestamp().Unix()
	if at, ended := endOf(object); ended {
		workload.Ended = max(at.Unix(), workload.created, 1)
	}
	return workload, true
}

var knativeRevision = schema.GroupKind{Group: "serving.knative.dev", Kind: "Revision"}

// isOldRevision knows what an owner keeps at zero replicas for a rollback. That takes in the current revision of an
// owner which is itself at zero, and whose own template counts.
func isOldRevision(object metav1.Object) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	switch o := object.(type) {
	case *appsv1.ReplicaSet:
		return owner != nil && ptr.Deref(o.Spec.Replicas, 1) == 0
	case *corev1.ReplicationController:
		return owner != nil && ptr.Deref(o.Spec.Replicas, 1) == 0
	case *appsv1.Deployment: // Knative makes one for each Revision.
		return owner != nil && NewRef(owner.APIVersion, owner.Kind, "").GroupKind == knativeRevision &&
			ptr.Deref(o.Spec.Replicas, 1) == 0
	default:
		return false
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
			if condition.Status == corev1.ConditionTrue &&
				(condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed) {
				return condition.LastTransitionTime.Time, true
			}
		}
	}
	return at, false
}

// Blocker is a workload that fails a level.
type Blocker struct {
	Workload `json:",inline"`

	Failures []Failure `json:"failures"`

	// standard is what it was judged by.
	standard standard
}

// Describe names the workload, its owner and what it fails.
func (b Blocker) Describe() string {
	kind, owner := b.Kind, ""
	if kind == KindPod {
		kind = "pod"
	}
	if !b.Owner.IsZero() {
		owner = " (of " + b.Owner.String() + ")"
	}
	if b.remembered != nil {
		owner += ", last seen at " + words.Time(b.remembered.Seen) + ","
	}
	failures := make([]string, len(b.Failures))
	for i, failure := range b.Failures {
		failures[i] = failure.String()
	}
	return fmt.Sprintf("%s %s/%s%s would fail %s (%s)", kind, b.Namespace, b.Name, owner, b.standard.level,
		strings.Join(failures, "; "))
}

// Blockers returns the workloads that fail a level, in the order given.
func (j Judge) Blockers(level Level, workloads []Workload) []Blocker {
	if level == Privileged {
		return nil
	}
	var blockers []Blocker
	for _, workload := range workloads {
		var failures []Failure
		if workload.remembered != nil {
			failures = workload.remembered.failures(level)
		} else {
			failures = j.Failures(level, workload.shape)
		}
		if len(failures) > 0 {
			blockers = append(blockers, Blocker{workload, failures, standard{j, level}})
		}
	}
	return blockers
}

// Verdict is the strictest level that all of a namespace's workloads pass.
func (j Judge) Verdict(workloads []Workload) Verdict {
	if len(workloads) == 0 {
		return Verdict{Waiting: v1alpha1.ReasonNoWorkloads}
	}
	restricted := j.Blockers(Restricted, workloads)
	if len(restricted) == 0 {
		return Verdict{Level: Restricted}
	}
	if baseline := j.Blockers(Baseline, workloads); len(baseline) > 0 {
		return Verdict{Level: Privileged, Blockers: baseline}
	}
	return Verdict{Level: Baseline, Blockers: restricted}
}

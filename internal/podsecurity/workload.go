package podsecurity

import (
	"fmt"
	"slices"
	"strings"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/fieldpath"
	"github.com/posture-operator/posture/internal/kinds"
)

// KindPod is the Kind of a Workload that is a pod, not a template.
const KindPod = "Pod"

// buildLabel marks the pods of OpenShift builds, which are exempt from Pod Security.
const buildLabel = "openshift.io/build.name"

// Object names what a workload or a finding belongs to.
type Object struct {
	APIVersion string    `json:"-"`
	Kind       string    `json:"kind"`
	Namespace  string    `json:"-"`
	Name       string    `json:"name"`
	UID        types.UID `json:"-"`
	// Owner is its controller, such as "ReplicaSet web-7d9", if it has one.
	Owner string `json:"owner,omitempty"`
	// Source is nil for an object that was read from a cluster.
	Source fieldpath.Locator `json:"-"`
}

// ObjectOf names an object of a kind.
func ObjectOf(kind schema.GroupVersionKind, metadata metav1.Object) Object {
	object := Object{
		APIVersion: intern(kind.GroupVersion().String()), Kind: intern(kind.Kind),
		Namespace: intern(metadata.GetNamespace()), Name: metadata.GetName(), UID: metadata.GetUID(),
	}
	if owner := metav1.GetControllerOfNoCopy(metadata); owner != nil {
		object.Owner = intern(owner.Kind + " " + owner.Name)
	}
	return object
}

// Workload is what the standards need to know of a pod or a pod template.
type Workload struct {
	Object `json:",inline"`

	// SpecPath is where the pod spec is in the object.
	SpecPath fieldpath.Path `json:"-"`

	shape shape
}

// NewWorkloadAt takes one pod template of an object of any kind. specPath is where its spec is.
func NewWorkloadAt(object Object, specPath fieldpath.Path, template *corev1.PodTemplateSpec) Workload {
	return Workload{Object: object, SpecPath: specPath, shape: shapeOf(template)}
}

// NewWorkload takes an object of one of Kubernetes's own kinds. It returns false for one that is no workload, and for
// one that runs no pod and will make none.
func NewWorkload(object metav1.Object) (Workload, bool) {
	kind, metadata, spec := kinds.PodOf(object)
	if spec == nil || !counts(object) {
		return Workload{}, false
	}
	return NewWorkloadAt(ObjectOf(kind.GroupVersionKind(), object), kind.SpecPath, &corev1.PodTemplateSpec{ObjectMeta: *metadata, Spec: *spec}), true
}

// counts is false for a finished pod or Job, a build pod, and a Deployment's old revision.
func counts(object metav1.Object) bool {
	switch o := object.(type) {
	case *corev1.Pod:
		_, build := o.Labels[buildLabel]
		return !build && o.Status.Phase != corev1.PodSucceeded && o.Status.Phase != corev1.PodFailed
	case *appsv1.ReplicaSet:
		return !isOldRevision(o)
	case *batchv1.Job:
		return !slices.ContainsFunc(o.Status.Conditions, endsJob)
	default:
		return true
	}
}

// isOldRevision also takes in the current revision of a Deployment at zero, for which the Deployment itself speaks.
func isOldRevision(set *appsv1.ReplicaSet) bool {
	owner := metav1.GetControllerOfNoCopy(set)
	return owner != nil && owner.Kind == "Deployment" && set.Spec.Replicas != nil && *set.Spec.Replicas == 0
}

func endsJob(condition batchv1.JobCondition) bool {
	return condition.Status == corev1.ConditionTrue && (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed)
}

func intern(s string) string { return unique.Make(s).Value() }

// Blocker is a workload that fails a level.
type Blocker struct {
	Workload `json:",inline"`

	Failures []Failure `json:"failures"`

	// judge and level are what it was judged by.
	judge Judge
	level Level
}

// Describe names the workload, its owner and what it fails.
func (b Blocker) Describe(namespace string, level Level) string {
	kind, owner := b.Kind, ""
	if kind == KindPod {
		kind = "pod"
	}
	if b.Owner != "" {
		owner = " (of " + b.Owner + ")"
	}
	failures := make([]string, len(b.Failures))
	for i, failure := range b.Failures {
		failures[i] = failure.String()
	}
	return fmt.Sprintf("%s %s/%s%s would fail %s (%s)", kind, namespace, b.Name, owner, level, strings.Join(failures, "; "))
}

// Blockers returns the workloads that fail a level, in the order given.
func (j Judge) Blockers(level Level, workloads []Workload) []Blocker {
	if level == Privileged {
		return nil
	}
	var blockers []Blocker
	judged := map[shape][]Failure{}
	for _, workload := range workloads {
		failures, known := judged[workload.shape]
		if !known {
			failures = j.failures(level, workload.shape.template())
			judged[workload.shape] = failures
		}
		if len(failures) > 0 {
			blockers = append(blockers, Blocker{workload, failures, j, level})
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

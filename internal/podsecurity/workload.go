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

	"github.com/posture-operator/posture/api/v1alpha1"
)

// KindPod is the Kind of a Workload that is a pod, not a template.
const KindPod = "Pod"

// buildLabel marks the pods of OpenShift builds, which are exempt from Pod Security.
const buildLabel = "openshift.io/build.name"

// Workload is what the standards need to know of a pod or a pod template.
type Workload struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Owner is its controller, such as "ReplicaSet web-7d9", if it has one.
	Owner string `json:"owner,omitempty"`

	shape shape
}

// NewWorkload returns false for an object that is no workload, or one that will make no more pods and holds nothing:
// a finished pod or Job, a build pod, a Deployment's old revision.
func NewWorkload(object metav1.Object) (Workload, bool) {
	kind, template := templateOf(object)
	if template == nil {
		return Workload{}, false
	}
	workload := Workload{Kind: kind, Name: object.GetName(), shape: shapeOf(template)}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		workload.Owner = intern(owner.Kind + " " + owner.Name)
	}
	return workload, true
}

func templateOf(object metav1.Object) (kind string, template *corev1.PodTemplateSpec) {
	switch o := object.(type) {
	case *corev1.Pod:
		if _, build := o.Labels[buildLabel]; !build && o.Status.Phase != corev1.PodSucceeded && o.Status.Phase != corev1.PodFailed {
			return KindPod, &corev1.PodTemplateSpec{ObjectMeta: o.ObjectMeta, Spec: o.Spec}
		}
	case *corev1.PodTemplate:
		return "PodTemplate", &o.Template
	case *corev1.ReplicationController:
		return "ReplicationController", o.Spec.Template
	case *appsv1.Deployment:
		return "Deployment", &o.Spec.Template
	case *appsv1.ReplicaSet:
		if !isOldRevision(o) {
			return "ReplicaSet", &o.Spec.Template
		}
	case *appsv1.StatefulSet:
		return "StatefulSet", &o.Spec.Template
	case *appsv1.DaemonSet:
		return "DaemonSet", &o.Spec.Template
	case *batchv1.Job:
		if !slices.ContainsFunc(o.Status.Conditions, endsJob) {
			return "Job", &o.Spec.Template
		}
	case *batchv1.CronJob:
		return "CronJob", &o.Spec.JobTemplate.Spec.Template
	}
	return "", nil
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
			blockers = append(blockers, Blocker{workload, failures})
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

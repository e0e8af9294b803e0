// Package status says how a reconcile ended, as the three conditions that every policy has.
package status

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/words"
)

// MaxMessage is the most bytes that a message in status may have.
const MaxMessage = 2048

var conditionTypes = []string{v1alpha1.ConditionReady, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled}

// Policy is any of posture's kinds.
type Policy interface {
	metav1.Object
	runtime.Object
	PolicyStatus() *v1alpha1.PolicyStatus
}

// Outcome is how a reconcile ended: which condition is True, and why.
type Outcome struct {
	Condition string
	Reason    string
	Message   string
}

// Ready means that the cluster is as the policy asks.
func Ready(reason, message string) Outcome { return Outcome{v1alpha1.ConditionReady, reason, message} }

// Reconciling means that the operator is getting there, or trying again.
func Reconciling(reason, message string) Outcome {
	return Outcome{v1alpha1.ConditionReconciling, reason, message}
}

// Stalled means that nothing more will happen until someone acts.
func Stalled(reason, message string) Outcome {
	return Outcome{v1alpha1.ConditionStalled, reason, message}
}

// Of returns the outcome that a policy's status holds. It is empty until status describes the present spec.
func Of(policy Policy) Outcome {
	stored := policy.PolicyStatus()
	for _, kind := range conditionTypes {
		c := meta.FindStatusCondition(stored.Conditions, kind)
		if c != nil && c.Status == metav1.ConditionTrue && stored.ObservedGeneration == policy.GetGeneration() {
			return Outcome{kind, c.Reason, c.Message}
		}
	}
	return Outcome{}
}

// SetOn makes the outcome the conditions of a policy, for its present spec.
func (o Outcome) SetOn(policy Policy) {
	status, generation := policy.PolicyStatus(), policy.GetGeneration()
	status.ObservedGeneration = generation
	for _, kind := range conditionTypes {
		condition := metav1.Condition{
			Type: kind, Status: metav1.ConditionFalse, Reason: o.Reason, ObservedGeneration: generation,
		}
		if kind == o.Condition {
			condition.Status = metav1.ConditionTrue
		}
		if kind == o.Condition || kind == v1alpha1.ConditionReady {
			condition.Message = words.Shorten(o.Message, MaxMessage)
		}
		meta.SetStatusCondition(&status.Conditions, condition)
	}
}

// Cap returns the first entries of a sorted list that status has room for, and how many are left out.
func Cap[T any](sorted []T) (listed []T, omitted int32) {
	n := min(len(sorted), v1alpha1.MaxListed)
	return sorted[:n], int32(len(sorted) - n) //nolint:gosec // No list of objects comes near 2^31.
}

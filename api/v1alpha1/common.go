package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The conditions of every kind, as kstatus reads them. Exactly one is True.
const (
	// ConditionReady means that the cluster is as the policy asks.
	ConditionReady = "Ready"
	// ConditionReconciling means that the operator is getting there, or trying again.
	ConditionReconciling = "Reconciling"
	// ConditionStalled means that nothing more will happen until someone acts.
	ConditionStalled = "Stalled"
)

// Reasons that every kind may give.
const (
	ReasonSynced           = "Synced"
	ReasonDryRun           = "DryRun"
	ReasonLoading          = "Loading"
	ReasonRetrying         = "Retrying"
	ReasonInvalidSpec      = "InvalidSpec"
	ReasonAPIMissing       = "APIMissing"
	ReasonPermissionDenied = "PermissionDenied"
	ReasonOverlap          = "Overlap"
)

// MaxListed is the most entries that a list in status holds. The rest are counted.
const MaxListed = 20

// PolicyStatus is the part of status that every kind has.
type PolicyStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Reconciling and Stalled. Exactly one is True.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// CompareSeniority orders policies of one priority: the older first, by name on a tie.
func CompareSeniority[P metav1.Object](a, b P) int {
	return cmp.Or(
		a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
		cmp.Compare(a.GetName(), b.GetName()),
	)
}

// Prioritized is a policy of any kind.
// +kubebuilder:object:generate=false
type Prioritized interface {
	metav1.Object
	// Priority is spec.priority.
	Priority() int32
}

// ComparePrecedence orders policies by which one acts where they overlap: the higher priority first, then by seniority.
func ComparePrecedence[P Prioritized](a, b P) int {
	return cmp.Or(cmp.Compare(b.Priority(), a.Priority()), CompareSeniority(a, b))
}

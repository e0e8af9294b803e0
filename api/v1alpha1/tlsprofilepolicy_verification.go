package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionVerified is the fourth condition of a TLSProfilePolicy that has spec.verify. It is True if every kubelet was
// seen to accept just what the profile allows, False if any differs, and else Unknown.
const ConditionVerified = "Verified"

// Reasons of the condition Verified. It may also give RollingOut, or the reason why the policy is stalled.
const (
	ReasonKubeletsMatch       = "KubeletsMatch"
	ReasonKubeletsDiffer      = "KubeletsDiffer"
	ReasonKubeletsUnreachable = "KubeletsUnreachable"
	ReasonNoNodes             = "NoNodes"
	ReasonVerifying           = "Verifying"
)

// TLSVerification is the result of the operator's handshakes with kubelets.
type TLSVerification struct {
	// Time is that of the oldest answer: every node that is counted here was asked then or later.
	Time metav1.Time `json:"time"`
	// Nodes is how many nodes the policy's pools have.
	Nodes int32 `json:"nodes"`
	// Matching is how many of them accept just what the profile allows.
	Matching int32 `json:"matching"`
	// Differing is how many accept more or less.
	Differing int32 `json:"differing"`
	// Unreachable is how many gave no whole answer.
	Unreachable int32 `json:"unreachable"`
	// DifferingNodes are the first 20 that differ, by name.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	DifferingNodes []UnverifiedNode `json:"differingNodes,omitempty"`
	// UnreachableNodes are the first 20 that could not be reached, by name.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	UnreachableNodes []UnverifiedNode `json:"unreachableNodes,omitempty"`
}

// UnverifiedNode is a node whose kubelet differs from the profile, or could not be reached.
type UnverifiedNode struct {
	// Name is the node's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Pool is the node's MachineConfigPool.
	// +kubebuilder:validation:MaxLength=253
	Pool string `json:"pool"`
	// Message lists the differences, or gives the error.
	// +kubebuilder:validation:MaxLength=2048
	Message string `json:"message"`
}

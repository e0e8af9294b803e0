package v1alpha1

import (
	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PoolLabel marks a KubeletConfig as posture's, and names its pool. It is a label because the Machine Config Operator
// replaces annotations.
const PoolLabel = "posture-operator.io/pool"

// MaxPools is the most pools that one TLSProfilePolicy may select.
const MaxPools = 200

// Reasons of a TLSProfilePolicy's conditions. The state of the pool that is furthest behind is a reason too.
const (
	ReasonUnknownCipher = "UnknownCipher"
	ReasonNoAPIServer   = "NoAPIServer"
	ReasonNoPools       = "NoPools"
	ReasonTooManyPools  = "TooManyPools"
)

// Reasons of the adjustments to a TLS profile.
const (
	ReasonVersionRaised    = "VersionRaised"
	ReasonVersionLowered   = "VersionLowered"
	ReasonProfileDefaulted = "ProfileDefaulted"
	ReasonCiphersRespelled = "CiphersRespelled"
	ReasonCiphersRepeated  = "CiphersRepeated"
	ReasonCiphersDropped   = "CiphersDropped"
	ReasonCiphersFilled    = "CiphersFilled"
	ReasonHTTP2CipherAdded = "HTTP2CipherAdded"
	ReasonGroupsDropped    = "GroupsDropped"
	ReasonGroupAdded       = "GroupAdded"
)

// TLSProfileSource is where a requested profile came from.
// +kubebuilder:validation:Enum=Spec;APIServer;Default
type TLSProfileSource string

// The sources. Default is the platform's Intermediate, on a cluster that has never shown the policy an APIServer.
const (
	ProfileFromSpec      TLSProfileSource = "Spec"
	ProfileFromAPIServer TLSProfileSource = "APIServer"
	ProfileFromDefault   TLSProfileSource = "Default"
)

// PoolState is how far a pool is from having a policy's profile.
// +kubebuilder:validation:Enum=Pending;RollingOut;Paused;Degraded;Failed;Shadowed;Held;Contested;Ambiguous;Overlap;WouldReboot;Done;NoMachines
type PoolState string

// The states of a pool.
const (
	// PoolPending waits for the Machine Config Operator to accept or render a KubeletConfig.
	PoolPending PoolState = "Pending"
	// PoolRollingOut has machines that are yet to reboot into the content.
	PoolRollingOut PoolState = "RollingOut"
	// PoolPaused lacks the content, and it or its policy is paused.
	PoolPaused PoolState = "Paused"
	// PoolDegraded reports itself degraded.
	PoolDegraded PoolState = "Degraded"
	// PoolFailed has a KubeletConfig that was refused.
	PoolFailed PoolState = "Failed"
	// PoolShadowed gets its TLS settings from another object or a drop-in, which posture cannot outrank.
	PoolShadowed PoolState = "Shadowed"
	// PoolHeld has another KubeletConfig, which posture may not or cannot merge.
	PoolHeld PoolState = "Held"
	// PoolContested has had too many repairs in a day.
	PoolContested PoolState = "Contested"
	// PoolAmbiguous has no labels that tell it from every other pool.
	PoolAmbiguous PoolState = "Ambiguous"
	// PoolOverlap belongs to a policy that takes precedence.
	PoolOverlap PoolState = ReasonOverlap
	// PoolWouldReboot would get new content if the policy were not a dry run.
	PoolWouldReboot PoolState = "WouldReboot"
	// PoolDone has the content on every machine or, under handBack, on none.
	PoolDone PoolState = "Done"
	// PoolNoMachines has the content ready for any machine that joins it.
	PoolNoMachines PoolState = "NoMachines"
)

// PoolStates are all the states, the one that most needs attention first.
var PoolStates = []PoolState{
	PoolContested, PoolFailed, PoolDegraded, PoolShadowed, PoolHeld, PoolAmbiguous, PoolPaused,
	PoolWouldReboot, PoolRollingOut, PoolPending, PoolOverlap, PoolDone, PoolNoMachines,
}

// TLSProfileSummary is a profile, spelled out.
type TLSProfileSummary struct {
	// Type is the profile's type.
	Type configv1.TLSProfileType `json:"type"`
	// MinTLSVersion is its minimum version.
	MinTLSVersion configv1.TLSProtocolVersion `json:"minTLSVersion"`
	// Ciphers are its cipher suites.
	// +listType=atomic
	// +optional
	Ciphers []string `json:"ciphers,omitempty"`
}

// TLSAdjustment is one way in which the effective profile differs from the requested one.
type TLSAdjustment struct {
	// Reason is the kind of adjustment, for programs.
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason"`
	// Message says what was changed and why.
	// +kubebuilder:validation:MaxLength=2048
	Message string `json:"message"`
}

// PoolCounts counts a policy's pools.
type PoolCounts struct {
	// Selected is how many pools the policy selects.
	Selected int32 `json:"selected"`
	// RollingOut is how many of them are rebooting into one of its changes.
	RollingOut int32 `json:"rollingOut"`
	// Done is how many of them have the content on every machine.
	Done int32 `json:"done"`
}

// PoolStatus is the state of one MachineConfigPool.
type PoolStatus struct {
	// Name is the pool's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// State is how far the pool is from having the profile.
	State PoolState `json:"state"`
	// Message says what happened, to what, and what to do next.
	// +kubebuilder:validation:MaxLength=2048
	Message string `json:"message"`
	// KubeletConfig is the name of posture's object for the pool.
	// +optional
	KubeletConfig string `json:"kubeletConfig,omitempty"`
	// MergedFrom is the other KubeletConfig whose settings it carries.
	// +optional
	MergedFrom string `json:"mergedFrom,omitempty"`
	// KeptSettings names what other writers have added to posture's object, and posture keeps.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	KeptSettings string `json:"keptSettings,omitempty"`
	// Machines is how many machines the pool has.
	Machines int32 `json:"machines"`
	// UpdatedMachines is how many of them are known to have the content.
	UpdatedMachines int32 `json:"updatedMachines"`
}

// UnreachedPool is a custom pool that takes the MachineConfigs of a selected pool, but not its TLS profile.
type UnreachedPool struct {
	// Name is the pool's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Message says why, and what to do.
	// +kubebuilder:validation:MaxLength=2048
	Message string `json:"message"`
}

// PoolRepair is one time that posture had to undo or outrank another writer.
type PoolRepair struct {
	// Time is when.
	Time metav1.Time `json:"time"`
	// Cause says who did what.
	// +kubebuilder:validation:MaxLength=2048
	Cause string `json:"cause"`
}

// PoolRecord is what the operator remembers of a pool across restarts.
type PoolRecord struct {
	// Pool is its name.
	// +kubebuilder:validation:MaxLength=253
	Pool string `json:"pool"`
	// Written is a digest of the content last written. Having to write the same again is a repair.
	// +optional
	Written string `json:"written,omitempty"`
	// Delivered is true once every machine has had that content, so that a later rollout is known to be another's.
	// +optional
	Delivered bool `json:"delivered,omitempty"`
	// Outdated is the pool's rendered configuration from before that content. It tells the old from the new where no
	// kubelet.conf can be found to compare.
	// +optional
	Outdated string `json:"outdated,omitempty"`
	// Repairs are those of the last 24 hours, oldest first.
	// +kubebuilder:validation:MaxItems=3
	// +listType=atomic
	// +optional
	Repairs []PoolRepair `json:"repairs,omitempty"`
	// Repairing is true from when the last repair is counted until it is written, so that it counts once.
	// +optional
	Repairing bool `json:"repairing,omitempty"`
	// Kept is the part of the KubeletConfig's spec that other writers have added, as JSON. It is put back if the
	// object is deleted.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Kept string `json:"kept,omitempty"`
	// Yielded is true from when another policy is seen to act on the pool until this one does.
	// +optional
	Yielded bool `json:"yielded,omitempty"`
	// TakeoverTime is when the policy may begin to act on a pool that was another policy's.
	// +optional
	TakeoverTime *metav1.Time `json:"takeoverTime,omitempty"`
}

// TLSProfilePolicyStatus says what the kubelets get, and how far each pool is.
type TLSProfilePolicyStatus struct {
	PolicyStatus `json:",inline"`

	// Source is where the requested profile came from.
	// +optional
	Source TLSProfileSource `json:"source,omitempty"`
	// Requested is the profile before the clamp.
	// +optional
	Requested *TLSProfileSummary `json:"requested,omitempty"`
	// Effective is the profile that goes into KubeletConfigs.
	// +optional
	Effective *TLSProfileSummary `json:"effective,omitempty"`
	// TLSMinVersion is what kubelet.conf will hold.
	// +optional
	TLSMinVersion configv1.TLSProtocolVersion `json:"tlsMinVersion,omitempty"`
	// TLSCipherSuites is what kubelet.conf will hold: IANA names.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	TLSCipherSuites []string `json:"tlsCipherSuites,omitempty"`
	// TLSCurvePreferences is what kubelet.conf will hold of the profile's groups: their IANA numbers.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	TLSCurvePreferences []int32 `json:"tlsCurvePreferences,omitempty"`
	// Adjustments are the differences between the requested and the effective profile, one for each reason.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Adjustments []TLSAdjustment `json:"adjustments,omitempty"`

	// PoolCounts counts the pools, listed or not.
	// +optional
	PoolCounts *PoolCounts `json:"poolCounts,omitempty"`
	// Pools are the first 20, by name.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Pools []PoolStatus `json:"pools,omitempty"`
	// OmittedPools is how many are not listed.
	// +optional
	OmittedPools int32 `json:"omittedPools,omitempty"`
	// UnreachedPools are the first 20 custom pools that seem to inherit from a selected pool, but do not get its
	// profile, and that no policy acts on.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	UnreachedPools []UnreachedPool `json:"unreachedPools,omitempty"`

	// Verification is what the kubelets were last seen to accept. It is there while spec.verify is.
	// +optional
	Verification *TLSVerification `json:"verification,omitempty"`

	// Records are the operator's memory, by pool. Removing them resets the count of repairs.
	// +kubebuilder:validation:MaxItems=200
	// +listType=atomic
	// +optional
	Records []PoolRecord `json:"records,omitempty"`
}

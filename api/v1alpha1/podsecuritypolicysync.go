package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SyncLabel opts a namespace out of syncing with "false", and an openshift-* namespace in with "true".
const SyncLabel = "security.openshift.io/scc.podSecurityLabelSync"

// PodSecurityLevel is one of the Pod Security Standards.
// +kubebuilder:validation:Enum=restricted;baseline;privileged
type PodSecurityLevel string

// The levels, strictest first.
const (
	LevelRestricted PodSecurityLevel = "restricted"
	LevelBaseline   PodSecurityLevel = "baseline"
	LevelPrivileged PodSecurityLevel = "privileged"
)

// PodSecurityMode is what Pod Security Admission does with a pod that fails a level.
// +kubebuilder:validation:Enum=enforce;audit;warn
type PodSecurityMode string

// The modes.
const (
	ModeEnforce PodSecurityMode = "enforce"
	ModeAudit   PodSecurityMode = "audit"
	ModeWarn    PodSecurityMode = "warn"
)

// LevelSource is what a namespace's level is worked out from.
// +kubebuilder:validation:Enum=SCC;Workloads
type LevelSource string

// The sources.
const (
	SourceSCC       LevelSource = "SCC"
	SourceWorkloads LevelSource = "Workloads"
)

// TightenPolicy says when the enforce label may be set, tightened or moved to another version.
// +kubebuilder:validation:Enum=WhenPodsPass;Always
type TightenPolicy string

// The tighten policies.
const (
	TightenWhenPodsPass TightenPolicy = "WhenPodsPass"
	TightenAlways       TightenPolicy = "Always"
)

// ConflictPolicy says what happens to a label that another field manager owns.
// +kubebuilder:validation:Enum=Yield;Overwrite
type ConflictPolicy string

// The conflict policies.
const (
	ConflictsYield     ConflictPolicy = "Yield"
	ConflictsOverwrite ConflictPolicy = "Overwrite"
)

// Reasons of a PodSecurityPolicySync's conditions, findings and Events.
const (
	ReasonSyncing         = "Syncing"
	ReasonPodsWouldFail   = "PodsWouldFail"
	ReasonSettling        = "Settling"
	ReasonOptInHeld       = "OptInHeld"
	ReasonCapped          = "Capped"
	ReasonKeptStricter    = "KeptStricter"
	ReasonYielded         = "Yielded"
	ReasonOpenShiftSyncer = "OpenShiftSyncer"
	ReasonContested       = "Contested"
	ReasonRefused         = "Refused"
	ReasonNoWorkloads     = "NoWorkloads"
	ReasonNoUIDRange      = "NoUIDRange"
	ReasonNoSCCs          = "NoSCCs"
	ReasonLevelChanged    = "LevelChanged"
	ReasonLabelOverwrite  = "LabelOverwritten"
	ReasonOptedIn         = "OptedIn"
)

// PodSecurityPolicySyncSpec says which namespaces get which Pod Security labels.
// +kubebuilder:validation:XValidation:rule="!has(self.source) || self.source != 'Workloads' || has(self.loosest)",message="spec.loosest is required when spec.source is Workloads: state the loosest level that a namespace's own workloads may earn it",fieldPath=".loosest",reason=FieldValueRequired
type PodSecurityPolicySyncSpec struct {
	// NamespaceSelector picks the namespaces; {} selects all. The platform's own namespaces are never synced, and
	// other openshift-* namespaces only when their sync label is "true".
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, e.operator in ['In', 'NotIn'] ? has(e.values) && size(e.values) > 0 : e.operator in ['Exists', 'DoesNotExist'] && (!has(e.values) || size(e.values) == 0))",message="each of matchExpressions needs the operator In or NotIn with values, or Exists or DoesNotExist without"
	// +required
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`

	// Source is SCC, for the level that admits everything the service accounts' SCCs admit, or Workloads, for the
	// strictest level that the namespace's pods and workload templates pass.
	// +kubebuilder:default=SCC
	// +optional
	Source LevelSource `json:"source,omitempty"`

	// Modes are the labels to keep. Taking a mode out removes posture's label for it.
	// +kubebuilder:default={audit,warn}
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=3
	// +listType=set
	// +optional
	Modes []PodSecurityMode `json:"modes,omitempty"`

	// Version of the standards to judge by and to write: latest, which is the server's version, or v1.24 and so on.
	// +kubebuilder:default=latest
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:XValidation:rule="self.matches('^(latest|v1[.](0|[1-9][0-9]{0,2}))$')",message="must be latest, or a minor version such as v1.34"
	// +optional
	Version string `json:"version,omitempty"`

	// Loosest caps the level that is written. It is privileged by default for SCC; Workloads must state it.
	// +optional
	Loosest PodSecurityLevel `json:"loosest,omitempty"`

	// SettleTime is how long a level must stand before it is enforced, for Workloads only. At least 1s.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=24
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')",message="must be a duration of 1s or more, such as 90s, 10m or 24h"
	// +optional
	SettleTime *metav1.Duration `json:"settleTime,omitempty"`

	// Tighten is WhenPodsPass, which holds the enforce label while a live pod would fail the new one, or Always.
	// +kubebuilder:default=WhenPodsPass
	// +optional
	Tighten TightenPolicy `json:"tighten,omitempty"`

	// Conflicts is Yield, which leaves alone a label that another field manager owns, or Overwrite.
	// +kubebuilder:default=Yield
	// +optional
	Conflicts ConflictPolicy `json:"conflicts,omitempty"`

	// OptInOperatorNamespaces sets the sync label to "true" on each selected openshift-* namespace that holds an
	// operator and has no such label, once its pods pass the level that would follow.
	// +optional
	OptInOperatorNamespaces bool `json:"optInOperatorNamespaces,omitempty"`

	// DryRun reports in status what would change, and writes nothing else.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
}

// NamespaceCounts counts a policy's namespaces.
type NamespaceCounts struct {
	// Synced is how many namespaces the policy acts on, or would in a dry run.
	Synced int32 `json:"synced"`
	// Restricted is how many of them come out at restricted.
	Restricted int32 `json:"restricted"`
	// Baseline is how many of them come out at baseline.
	Baseline int32 `json:"baseline"`
	// Privileged is how many of them come out at privileged.
	Privileged int32 `json:"privileged"`
}

// NamespaceFinding is something to know about one namespace.
type NamespaceFinding struct {
	// Namespace is its name.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`
	// Reason is the kind of finding, for programs.
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason"`
	// Message says what happened, to what, and what to do next.
	// +kubebuilder:validation:MaxLength=2048
	Message string `json:"message"`
}

// NamespaceFindings lists the first findings of one sort, by namespace, and counts the rest.
type NamespaceFindings struct {
	// Count is the number of namespaces, listed or not.
	Count int32 `json:"count"`
	// Items are the first 20.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	Items []NamespaceFinding `json:"items"`
	// Omitted is how many are not listed.
	// +optional
	Omitted int32 `json:"omitted,omitempty"`
}

// PodSecurityPolicySyncStatus sums up the policy's namespaces.
type PodSecurityPolicySyncStatus struct {
	PolicyStatus `json:",inline"`

	// Namespaces counts the namespaces by level.
	// +optional
	Namespaces *NamespaceCounts `json:"namespaces,omitempty"`
	// Held lists the namespaces whose enforce label, or opt-in, waits for pods to pass or for the level to settle.
	// +optional
	Held *NamespaceFindings `json:"held,omitempty"`
	// Capped lists the namespaces that need a looser level than spec.loosest, with what asks for it.
	// +optional
	Capped *NamespaceFindings `json:"capped,omitempty"`
	// Conflicting lists the namespaces where another field manager keeps a label, and names it.
	// +optional
	Conflicting *NamespaceFindings `json:"conflicting,omitempty"`
	// Waiting lists the namespaces whose level cannot be told yet.
	// +optional
	Waiting *NamespaceFindings `json:"waiting,omitempty"`
	// Failed lists the namespaces where the API server refused a request.
	// +optional
	Failed *NamespaceFindings `json:"failed,omitempty"`
	// Overlapping lists the selected namespaces that an older policy syncs.
	// +optional
	Overlapping *NamespaceFindings `json:"overlapping,omitempty"`
	// WouldChange lists, in a dry run, the labels that would be written.
	// +optional
	WouldChange *NamespaceFindings `json:"wouldChange,omitempty"`
}

// PodSecurityPolicySync labels namespaces with the Pod Security level that their SCCs or workloads need.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=pssync,categories=posture
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.spec.source`
// +kubebuilder:printcolumn:name="Restricted",type=integer,JSONPath=`.status.namespaces.restricted`
// +kubebuilder:printcolumn:name="Baseline",type=integer,JSONPath=`.status.namespaces.baseline`
// +kubebuilder:printcolumn:name="Privileged",type=integer,JSONPath=`.status.namespaces.privileged`
// +kubebuilder:printcolumn:name="Held",type=integer,JSONPath=`.status.held.count`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type PodSecurityPolicySync struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec PodSecurityPolicySyncSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status PodSecurityPolicySyncStatus `json:"status,omitzero"`
}

// PolicyStatus returns the part of status that every kind has.
func (p *PodSecurityPolicySync) PolicyStatus() *PolicyStatus { return &p.Status.PolicyStatus }

// PodSecurityPolicySyncList is a list of PodSecurityPolicySync.
//
// +kubebuilder:object:root=true
type PodSecurityPolicySyncList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PodSecurityPolicySync `json:"items"`
}

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SyncLabel opts a namespace out of syncing with "false", and an openshift-* namespace in with "true".
const SyncLabel = "security.openshift.io/scc.podSecurityLabelSync"

// ReceiptLabel is where posture notes which Pod Security labels of a namespace are its own. Unlike an annotation, it
// can be written only by those who may label the namespace.
const ReceiptLabel = "posture-operator.io/receipt"

// Annotations of a namespace.
const (
	// RecordAnnotation is where posture notes which labels it wrote, when and why enforce last changed, and recent work.
	RecordAnnotation = "posture-operator.io/pod-security"
	// ForgetAnnotation is set by users to a time. Work that had ended by then no longer counts, and no pod is
	// awaited of an object that was made by then.
	ForgetAnnotation = "posture-operator.io/forget-work-until"
)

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
// +kubebuilder:validation:Enum=WhenPodsPass;Always;Stepwise
type TightenPolicy string

// The tighten policies.
const (
	TightenWhenPodsPass TightenPolicy = "WhenPodsPass"
	TightenAlways       TightenPolicy = "Always"
	TightenStepwise     TightenPolicy = "Stepwise"
)

// ConflictPolicy says what happens to a label that another field manager owns.
// +kubebuilder:validation:Enum=Yield;Overwrite
type ConflictPolicy string

// The conflict policies.
const (
	ConflictsYield     ConflictPolicy = "Yield"
	ConflictsOverwrite ConflictPolicy = "Overwrite"
)

// WorkloadKind names a kind whose objects hold pod templates.
type WorkloadKind struct {
	// Group is the kind's API group, such as example.com.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +required
	Group string `json:"group"`
	// Kind is its name, such as Furnace.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z][-A-Za-z0-9]*$`
	// +required
	Kind string `json:"kind"`
}

// PodSecurityException lets one namespace enforce a looser level.
type PodSecurityException struct {
	// Namespace is its name.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +required
	Namespace string `json:"namespace"`
	// Level is enforced at once, even if it is looser than spec.loosest. audit and warn stay as they are.
	// +required
	Level PodSecurityLevel `json:"level"`
	// Until is when it ends, such as 2027-03-31T00:00:00Z. The label then tightens as soon as the work passes. With
	// neither this nor untilDate, it has no end.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]{1,9})?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$`
	// +optional
	Until metav1.Time `json:"until,omitzero"`

	// OLM v1 refuses an upgrade that changes the pattern or the format of until, so a date needs a field of its own.

	// UntilDate is its last day in UTC, such as 2027-03-31. If until is set too, the earlier counts.
	// +kubebuilder:validation:Format=date
	// +optional
	UntilDate string `json:"untilDate,omitempty"`
	// Reason says why, such as a ticket's number. It is shown in status, Events and reports.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`\S`
	// +required
	Reason string `json:"reason"`
}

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

	// Version of the standards to judge by and to write: v1.24 and so on, or latest. With latest, enforce is pinned to
	// the server's version, and follows an upgrade once the workloads pass.
	// +kubebuilder:default=latest
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:XValidation:rule="self.matches('^(latest|v1[.](0|[1-9][0-9]{0,2}))$')",message="must be latest, or a minor version such as v1.34"
	// +optional
	Version string `json:"version,omitempty"`

	// Loosest caps the level that is written. It is privileged by default for SCC; Workloads must state it.
	// +optional
	Loosest PodSecurityLevel `json:"loosest,omitempty"`

	// Strictest is the strictest level that enforce is set to. A label that is stricter already stays, and audit and
	// warn are not capped.
	// +optional
	Strictest PodSecurityLevel `json:"strictest,omitempty"`

	// RollbackWindow is how long the revision that a rollback returns to still holds a tightening. 0s turns it off.
	// +kubebuilder:default="24h"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=24
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) <= duration('87600h')",message="must be a duration of at most 87600h, such as 0s, 90m or 24h"
	// +optional
	RollbackWindow *metav1.Duration `json:"rollbackWindow,omitempty"`

	// SettleTime is how long a level must stand before it is enforced, for Workloads only. At least 1s.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=24
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')",message="must be a duration of 1s or more, such as 90s, 10m or 24h"
	// +optional
	SettleTime *metav1.Duration `json:"settleTime,omitempty"`

	// Tighten is WhenPodsPass, which holds the enforce label while a workload would fail the new one; Stepwise, which
	// meanwhile enforces baseline if everything passes that; or Always.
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

	// Priority decides which policy acts where several select a namespace: the higher, and on a tie the older.
	// +optional
	Priority int32 `json:"priority,omitempty"`

	// WorkloadKinds are more kinds that pass their pod templates on as they are, beside the well-known ones. The
	// operator needs list and watch on each.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=group
	// +listMapKey=kind
	// +optional
	WorkloadKinds []WorkloadKind `json:"workloadKinds,omitempty"`

	// Lookback is how long work that left no stored template, such as a Helm hook, still counts after it has ended. It is
	// for Workloads only, and 0s turns it off.
	// +kubebuilder:default="192h"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=24
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) <= duration('87600h')",message="must be a duration of at most 87600h, such as 0s, 90m or 192h"
	// +optional
	Lookback *metav1.Duration `json:"lookback,omitempty"`

	// WarnLevel makes audit and warn at least this strict, whatever enforce is.
	// +optional
	WarnLevel PodSecurityLevel `json:"warnLevel,omitempty"`

	// EnforceSelector narrows enforce to those of the selected namespaces that it matches. One that stops matching keeps
	// its label.
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, e.operator in ['In', 'NotIn'] ? has(e.values) && size(e.values) > 0 : e.operator in ['Exists', 'DoesNotExist'] && (!has(e.values) || size(e.values) == 0))",message="each of matchExpressions needs the operator In or NotIn with values, or Exists or DoesNotExist without"
	// +optional
	EnforceSelector *metav1.LabelSelector `json:"enforceSelector,omitempty"`

	// EmptyNamespaces is the level of a namespace with no workload, for Workloads only. By default it gets no label yet.
	// +optional
	EmptyNamespaces PodSecurityLevel `json:"emptyNamespaces,omitempty"`

	// Exceptions loosen enforce in single namespaces. A namespace can have one.
	// +kubebuilder:validation:MaxItems=2000
	// +listType=map
	// +listMapKey=namespace
	// +optional
	Exceptions []PodSecurityException `json:"exceptions,omitempty"`

	// WorkloadExceptions let single accounts fail single checks. enforce is loosened as far as they need, and an admission
	// policy holds all else in the namespace to the level that it has without them. A namespace can have several.
	// +kubebuilder:validation:MaxItems=2000
	// +listType=atomic
	// +optional
	WorkloadExceptions []WorkloadException `json:"workloadExceptions,omitempty"`

	// ExemptUsers repeats exemptions.usernames of the API server's Pod Security configuration, which no API shows, for the
	// namespaces with workload exceptions. OpenShift's build controller need not be named.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=256
	// +kubebuilder:validation:items:Pattern=`^[-A-Za-z0-9._/:@#]+$`
	// +listType=set
	// +optional
	ExemptUsers []string `json:"exemptUsers,omitempty"`

	// Paused stops every write but that of status. The policy keeps its namespaces, so no other takes them over.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// HandBack removes posture's labels and its record from the policy's namespaces, and writes no more.
	// +optional
	HandBack bool `json:"handBack,omitempty"`

	// Reports keeps a report object of openreports.io or wgpolicyk8s.io in each namespace that has findings.
	// +optional
	Reports bool `json:"reports,omitempty"`
}

// PodSecurityPolicySync labels namespaces with the Pod Security level that their SCCs or workloads need. It is not the
// removed PodSecurityPolicy, and needs none.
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
// +kubebuilder:printcolumn:name="Enforced-Restricted",type=integer,JSONPath=`.status.enforced.restricted`
// +kubebuilder:printcolumn:name="Enforced-Baseline",type=integer,JSONPath=`.status.enforced.baseline`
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

// Priority is spec.priority.
func (p *PodSecurityPolicySync) Priority() int32 { return p.Spec.Priority }

// PodSecurityPolicySyncList is a list of PodSecurityPolicySync.
//
// +kubebuilder:object:root=true
type PodSecurityPolicySyncList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PodSecurityPolicySync `json:"items"`
}

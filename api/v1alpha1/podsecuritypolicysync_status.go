package v1alpha1

// Reasons of a PodSecurityPolicySync's conditions, findings and Events.
const (
	ReasonSyncing          = "Syncing"
	ReasonPodsWouldFail    = "PodsWouldFail"
	ReasonSettling         = "Settling"
	ReasonOptInHeld        = "OptInHeld"
	ReasonCapped           = "Capped"
	ReasonKeptStricter     = "KeptStricter"
	ReasonYielded          = "Yielded"
	ReasonOpenShiftSyncer  = "OpenShiftSyncer"
	ReasonContested        = "Contested"
	ReasonOftenRemoved     = "OftenRemoved"
	ReasonRefused          = "Refused"
	ReasonNoWorkloads      = "NoWorkloads"
	ReasonNoUIDRange       = "NoUIDRange"
	ReasonNoSCCs           = "NoSCCs"
	ReasonLevelChanged     = "LevelChanged"
	ReasonLabelOverwrite   = "LabelOverwritten"
	ReasonOptedIn          = "OptedIn"
	ReasonUnreadable       = "Unreadable"
	ReasonTakingOver       = "TakingOver"
	ReasonLeftBehind       = "LeftBehind"
	ReasonRollbackWindow   = "RollbackWindow"
	ReasonNextPodFails     = "NextPodFails"
	ReasonNoSCCAdmits      = "NoSCCAdmits"
	ReasonHooksNotSeen     = "HooksNotSeen"
	ReasonRecentWork       = "RecentWork"
	ReasonPodsRefused      = "PodsRefused"
	ReasonRunningPodFails  = "RunningPodFails"
	ReasonDefaultLoosened  = "DefaultLoosened"
	ReasonSyncPaused       = "Paused"
	ReasonHandedBack       = "HandedBack"
	ReasonExceptionActive  = "ExceptionActive"
	ReasonExceptionEnding  = "ExceptionEnding"
	ReasonExceptionEnded   = "ExceptionEnded"
	ReasonExceptionOverdue = "ExceptionOverdue"
	ReasonExceptionUnused  = "ExceptionUnused"
	ReasonGuardChanged     = "GuardChanged"
	ReasonGuardUnproven    = "GuardUnproven"
	ReasonGuardMissing     = "GuardMissing"
	ReasonGuardRestored    = "GuardRestored"
)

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

// EnforcedCounts counts a policy's namespaces by the level that is enforced: their guard's, or else their label's.
type EnforcedCounts struct {
	// Restricted is how many enforce restricted.
	Restricted int32 `json:"restricted"`
	// Baseline is how many enforce baseline.
	Baseline int32 `json:"baseline"`
	// Privileged is how many enforce privileged.
	Privileged int32 `json:"privileged"`
	// Unset is how many have no enforce label, and so the API server's default.
	Unset int32 `json:"unset"`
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

	// Namespaces counts the namespaces by the level that they come out at, whether or not that is enforced yet.
	// +optional
	Namespaces *NamespaceCounts `json:"namespaces,omitempty"`
	// Enforced counts the same namespaces by their enforce label, or by their guard's level where they have one.
	// +optional
	Enforced *EnforcedCounts `json:"enforced,omitempty"`
	// Refusing lists the namespaces where Pod Security is refusing the pods of a controller.
	// +optional
	Refusing *NamespaceFindings `json:"refusing,omitempty"`
	// AtRisk lists the namespaces where the replacement of a pod would be refused.
	// +optional
	AtRisk *NamespaceFindings `json:"atRisk,omitempty"`
	// Exceptions lists the namespaces that have an exception, those that are overdue or end soon first.
	// +optional
	Exceptions *NamespaceFindings `json:"exceptions,omitempty"`
	// WorkloadExceptions lists the namespaces that have workload exceptions or a guard, those in trouble first.
	// +optional
	WorkloadExceptions *NamespaceFindings `json:"workloadExceptions,omitempty"`
	// Remembered lists the namespaces whose level rests on work that has ended, with the command that forgets it.
	// +optional
	Remembered *NamespaceFindings `json:"remembered,omitempty"`
	// Held lists the namespaces whose enforce label, or opt-in, waits for pods to pass or for the level to settle.
	// +optional
	Held *NamespaceFindings `json:"held,omitempty"`
	// Capped lists the namespaces that need a looser level than spec.loosest, with what asks for it.
	// +optional
	Capped *NamespaceFindings `json:"capped,omitempty"`
	// Unadmitted lists the namespaces with a template that no SCC of its account admits.
	// +optional
	Unadmitted *NamespaceFindings `json:"unadmitted,omitempty"`
	// Unseen lists the namespaces whose Helm releases the operator may not read, so that it has not seen their hooks.
	// +optional
	Unseen *NamespaceFindings `json:"unseen,omitempty"`
	// Conflicting lists the namespaces where another field manager keeps a label, and names it.
	// +optional
	Conflicting *NamespaceFindings `json:"conflicting,omitempty"`
	// Waiting lists the namespaces whose level cannot be told yet.
	// +optional
	Waiting *NamespaceFindings `json:"waiting,omitempty"`
	// Failed lists the namespaces where the API server refused a request.
	// +optional
	Failed *NamespaceFindings `json:"failed,omitempty"`
	// Overlapping lists the selected namespaces that another policy syncs.
	// +optional
	Overlapping *NamespaceFindings `json:"overlapping,omitempty"`
	// WouldChange lists, in a dry run or while paused, the labels that would be written.
	// +optional
	WouldChange *NamespaceFindings `json:"wouldChange,omitempty"`
}

package v1alpha1

// PodSecurityCheck is the ID that Kubernetes gives one check of the standards, as in a finding's id.
// +kubebuilder:validation:Enum=allowPrivilegeEscalation;appArmorProfile;capabilities_baseline;capabilities_restricted;hostNamespaces;hostPathVolumes;hostPorts;hostProbesAndHostLifecycle;privileged;procMount;procMount_restricted;restrictedVolumes;runAsNonRoot;runAsUser;seLinuxOptions;seccompProfile_baseline;seccompProfile_restricted;sysctls;windowsHostProcess
type PodSecurityCheck string

// WorkloadException lets the pods of one service account fail some checks. Whoever may create pods in the namespace can
// use that account.
type WorkloadException struct {
	// Namespace is its name.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +required
	Namespace string `json:"namespace"`
	// ServiceAccount is the name of the pods' account.
	// +kubebuilder:validation:MaxLength=227
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	// +required
	ServiceAccount string `json:"serviceAccount"`
	// Checks are those that the pods may fail. All others still hold.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +required
	Checks []PodSecurityCheck `json:"checks"`
	// Images narrow it to containers whose image, as the pod states it, matches one of these. * stands for any
	// characters. A field of the pod, such as hostPID or a volume, needs all of its images to match.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=512
	// +kubebuilder:validation:items:Pattern=`^[-A-Za-z0-9._/:@*]+$`
	// +listType=atomic
	// +optional
	Images []string `json:"images,omitempty"`
	// Until is its last day in UTC, such as 2027-03-31, or the time at which it ends. By default it has no end.
	// +kubebuilder:validation:MaxLength=35
	// +kubebuilder:validation:XValidation:rule="timestamp(size(self) == 10 ? self + 'T00:00:00Z' : self).getFullYear() > 0",message="must be a date such as 2027-03-31, or a time such as 2027-03-31T12:00:00Z"
	// +optional
	Until string `json:"until,omitempty"`
	// Reason says why, such as a ticket's number. It is shown in status and reports.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`\S`
	// +required
	Reason string `json:"reason"`
}

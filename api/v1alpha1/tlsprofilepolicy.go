package v1alpha1

import (
	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OtherConfigsPolicy says what happens on a pool that has a KubeletConfig of someone else's.
// +kubebuilder:validation:Enum=Merge;Hold
type OtherConfigsPolicy string

// The policies for other KubeletConfigs.
const (
	OtherConfigsMerge OtherConfigsPolicy = "Merge"
	OtherConfigsHold  OtherConfigsPolicy = "Hold"
)

// TLSSecurityProfile has the shape of OpenShift's tlsSecurityProfile. Unlike OpenShift's, it cannot be written in a
// way that silently means Intermediate.
// +kubebuilder:validation:XValidation:rule="!has(self.old) || self.type == 'Old'",message="old may be set only when type is Old",fieldPath=".old"
// +kubebuilder:validation:XValidation:rule="!has(self.intermediate) || self.type == 'Intermediate'",message="intermediate may be set only when type is Intermediate",fieldPath=".intermediate"
// +kubebuilder:validation:XValidation:rule="!has(self.modern) || self.type == 'Modern'",message="modern may be set only when type is Modern",fieldPath=".modern"
// +kubebuilder:validation:XValidation:rule="has(self.custom) == (self.type == 'Custom')",message="custom must be set when type is Custom, and only then",fieldPath=".custom"
type TLSSecurityProfile struct {
	// Type is Old (TLS 1.0 and later), Intermediate (1.2), Modern (1.3) or Custom.
	// +required
	Type configv1.TLSProfileType `json:"type"`
	// Old may be {} when type is Old.
	// +optional
	Old *configv1.OldTLSProfile `json:"old,omitempty"`
	// Intermediate may be {} when type is Intermediate.
	// +optional
	Intermediate *configv1.IntermediateTLSProfile `json:"intermediate,omitempty"`
	// Modern may be {} when type is Modern.
	// +optional
	Modern *configv1.ModernTLSProfile `json:"modern,omitempty"`
	// Custom is required when type is Custom.
	// +optional
	Custom *CustomTLSProfile `json:"custom,omitempty"`
}

// CustomTLSProfile is a minimum version with a list of cipher suites.
type CustomTLSProfile struct {
	// MinTLSVersion is the oldest version to accept, before the clamp.
	// +required
	MinTLSVersion configv1.TLSProtocolVersion `json:"minTLSVersion"`
	// Ciphers are OpenSSL or IANA names in any letter case. An entry may hold several, between colons, commas or spaces.
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=4096
	// +listType=atomic
	// +optional
	Ciphers []string `json:"ciphers,omitempty"`
	// Groups are the key exchange groups. Kubelets take them from Kubernetes 1.36; until then status says that they
	// are dropped.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Groups []configv1.TLSGroup `json:"groups,omitempty"`
}

// OpenShift returns the same profile as OpenShift's type, or nil for nil.
func (p *TLSSecurityProfile) OpenShift() *configv1.TLSSecurityProfile {
	if p == nil {
		return nil
	}
	profile := &configv1.TLSSecurityProfile{Type: p.Type, Old: p.Old, Intermediate: p.Intermediate, Modern: p.Modern}
	if c := p.Custom; c != nil {
		profile.Custom = &configv1.CustomTLSProfile{
			TLSProfileSpec: configv1.TLSProfileSpec{MinTLSVersion: c.MinTLSVersion, Ciphers: c.Ciphers, Groups: c.Groups},
		}
	}
	return profile
}

// TLSClamp bounds a profile's minimum version. A kubelet always accepts every later version.
// +kubebuilder:validation:XValidation:rule="self.minVersion <= self.maxVersion",message="minVersion must not exceed maxVersion, which is VersionTLS12 unless it is set",fieldPath=".minVersion"
type TLSClamp struct {
	// MinVersion is what a lower minimum is raised to.
	// +kubebuilder:default=VersionTLS11
	// +optional
	MinVersion configv1.TLSProtocolVersion `json:"minVersion,omitempty"`
	// MaxVersion is what a higher minimum is lowered to; VersionTLS13 lets Modern through. It is not applied to a
	// profile inherited from the APIServer.
	// +kubebuilder:default=VersionTLS12
	// +optional
	MaxVersion configv1.TLSProtocolVersion `json:"maxVersion,omitempty"`
}

// TLSVerify has the operator shake hands with the kubelets of the policy's pools.
type TLSVerify struct {
	// Interval is how long a kubelet's answer is trusted, from 1s to 168h.
	// +kubebuilder:default="1h"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=24
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')",message="must be a duration from 1s to 168h"
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`
}

// TLSProfilePolicySpec says which pools' kubelets get which TLS profile.
type TLSProfilePolicySpec struct {
	// MachineConfigPoolSelector picks the pools. As in a KubeletConfig, {} selects none. A pool that enters the
	// selection reboots its nodes. One that leaves it keeps its KubeletConfig.
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, e.operator in ['In', 'NotIn'] ? has(e.values) && size(e.values) > 0 : e.operator in ['Exists', 'DoesNotExist'] && (!has(e.values) || size(e.values) == 0))",message="each of matchExpressions needs the operator In or NotIn with values, or Exists or DoesNotExist without"
	// +required
	MachineConfigPoolSelector metav1.LabelSelector `json:"machineConfigPoolSelector"`

	// TLSSecurityProfile is the profile to clamp. If it is absent, that of the APIServer named cluster is followed.
	// +optional
	TLSSecurityProfile *TLSSecurityProfile `json:"tlsSecurityProfile,omitempty"`

	// Clamp bounds the profile's minimum version.
	// +kubebuilder:default={minVersion:VersionTLS11,maxVersion:VersionTLS12}
	// +optional
	Clamp TLSClamp `json:"clamp,omitzero"`

	// OtherConfigs is Merge, which carries the settings of a pool's other KubeletConfig into posture's, or Hold,
	// which writes nothing on such a pool.
	// +kubebuilder:default=Merge
	// +optional
	OtherConfigs OtherConfigsPolicy `json:"otherConfigs,omitempty"`

	// DryRun reports in status which pools would reboot, and writes nothing else.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`

	// Paused keeps the policy's pools and its status, and writes no KubeletConfig.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// HandBack takes posture's TLS settings off the policy's pools, which reboots them. What others have added stays.
	// +optional
	HandBack bool `json:"handBack,omitempty"`

	// Priority decides which policy acts on a pool that several select: the higher, and on a tie the older.
	// +optional
	Priority int32 `json:"priority,omitempty"`

	// Verify has the operator check by handshake what the kubelets accept, and gives the condition Verified. It never
	// causes a write to a KubeletConfig.
	// +optional
	Verify *TLSVerify `json:"verify,omitempty"`
}

// TLSProfilePolicy gives the kubelets of MachineConfigPools a TLS profile, clamped to safe versions. Creating or
// changing one reboots the nodes of those pools. Deleting one leaves them as they are.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=tlspolicy,categories=posture
// +kubebuilder:printcolumn:name="Requested",type=string,JSONPath=`.status.requested.type`
// +kubebuilder:printcolumn:name="Effective",type=string,JSONPath=`.status.effective.type`
// +kubebuilder:printcolumn:name="Min-TLS",type=string,JSONPath=`.status.tlsMinVersion`
// +kubebuilder:printcolumn:name="Pools",type=integer,JSONPath=`.status.poolCounts.selected`
// +kubebuilder:printcolumn:name="Done",type=integer,JSONPath=`.status.poolCounts.done`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Verified",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Verified")].status`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type TLSProfilePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec TLSProfilePolicySpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status TLSProfilePolicyStatus `json:"status,omitzero"`
}

// PolicyStatus returns the part of status that every kind has.
func (p *TLSProfilePolicy) PolicyStatus() *PolicyStatus { return &p.Status.PolicyStatus }

// Priority returns spec.priority.
func (p *TLSProfilePolicy) Priority() int32 { return p.Spec.Priority }

// TLSProfilePolicyList is a list of TLSProfilePolicy.
//
// +kubebuilder:object:root=true
type TLSProfilePolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []TLSProfilePolicy `json:"items"`
}

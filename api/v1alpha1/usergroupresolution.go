package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ForgeryPolicy says what happens to a new object that claims another user's name.
// +kubebuilder:validation:Enum=Replace;Deny
type ForgeryPolicy string

// The forgery policies.
const (
	ForgeryReplace ForgeryPolicy = "Replace"
	ForgeryDeny    ForgeryPolicy = "Deny"
)

// FailurePolicy says what happens to a request that cannot be stamped.
// +kubebuilder:validation:Enum=Fail;Ignore
type FailurePolicy string

// The failure policies.
const (
	FailureFail   FailurePolicy = "Fail"
	FailureIgnore FailurePolicy = "Ignore"
)

// LegacyLabelPolicy says what the label that once named a pod's user means now.
// +kubebuilder:validation:Enum=Ignore;Allow;Deny
type LegacyLabelPolicy string

// The legacy label policies.
const (
	LegacyLabelIgnore LegacyLabelPolicy = "Ignore"
	LegacyLabelAllow  LegacyLabelPolicy = "Allow"
	LegacyLabelDeny   LegacyLabelPolicy = "Deny"
)

// GroupSource is a place where a user's groups are found.
// +kubebuilder:validation:Enum=request;openShift;ldap
type GroupSource string

// The group sources.
const (
	GroupsFromRequest   GroupSource = "request"
	GroupsFromOpenShift GroupSource = "openShift"
	GroupsFromLDAP      GroupSource = "ldap"
)

// ReasonDirectoryUnavailable is the reason of a UserGroupResolution whose LDAP directory cannot be searched.
const ReasonDirectoryUnavailable = "DirectoryUnavailable"

// More reasons of a UserGroupResolution.
const (
	// ReasonWebhookUnreachable means that the API server gets no answer from the webhook, or that its Service is gone.
	ReasonWebhookUnreachable = "WebhookUnreachable"
	// ReasonWebhookContested means that another writer keeps undoing the webhook's configuration.
	ReasonWebhookContested = "WebhookContested"
	// ReasonExcluded means that another writer has taken selected namespaces out of the webhook's selector.
	ReasonExcluded = "Excluded"
	// ReasonCriticalWorkload marks a workload that the cluster may need, and whose template names a user.
	ReasonCriticalWorkload = "CriticalWorkload"
	// ReasonUnverifiedLabels means that a pod has a user or group label which its stamp does not bear out.
	ReasonUnverifiedLabels = "UnverifiedLabels"
	// ReasonSchedulerConflict means that YuniKorn's admission controller refuses the pods that posture stamps.
	ReasonSchedulerConflict = "SchedulerConflict"
)

// NamePattern is a regular expression, in RE2's syntax, that must match the whole of a name.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=256
// +kubebuilder:validation:XValidation:rule="'x'.matches(self) in [true, false]",message="must be a regular expression, such as team-.*"
type NamePattern string

// UserGroupResolutionSpec says where pods and workloads are stamped with their creator, and who is trusted.
// +kubebuilder:validation:XValidation:rule="!has(self.userLabel) || !has(self.groupLabel) || self.userLabel != self.groupLabel.key",message="must differ from spec.groupLabel.key",fieldPath=".userLabel"
// +kubebuilder:validation:XValidation:rule="self.legacyLabel.policy == 'Ignore' || (!has(self.userLabel) || self.userLabel != self.legacyLabel.key) && (!has(self.groupLabel) || self.groupLabel.key != self.legacyLabel.key)",message="must be Ignore while userLabel or groupLabel has the same key",fieldPath=".legacyLabel.policy"
type UserGroupResolutionSpec struct {
	// NamespaceSelector picks the namespaces; {} selects all. The operator's own namespace, kube-*, openshift and
	// openshift-* are never covered.
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, e.operator in ['In', 'NotIn'] ? has(e.values) && size(e.values) > 0 : e.operator in ['Exists', 'DoesNotExist'] && (!has(e.values) || size(e.values) == 0))",message="each of matchExpressions needs the operator In or NotIn with values, or Exists or DoesNotExist without"
	// +required
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`

	// Priority decides which policy acts in a namespace that several select: the higher, and on a tie the older.
	// +optional
	Priority int32 `json:"priority,omitempty"`

	// UserLabel is the key of a label in which pods also get their verified user. A name that is no valid label value
	// is shortened and given a hash.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:XValidation:rule="self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')",message="must be a label key, such as example.com/user"
	// +optional
	UserLabel string `json:"userLabel,omitempty"`

	// GroupLabel is a label in which pods get one of their user's groups.
	// +optional
	GroupLabel *GroupLabel `json:"groupLabel,omitempty"`

	// OnForgery is Replace, which corrects a claim to another user's name and warns, or Deny.
	// +kubebuilder:default=Replace
	// +optional
	OnForgery ForgeryPolicy `json:"onForgery,omitempty"`

	// FailurePolicy is Fail, which refuses a request while the webhook, an owner or a group source cannot be reached,
	// or Ignore, which lets it through. With Ignore a stamp can be forged while the webhook is down. With Fail, the
	// pods that the cluster itself needs still start, without a stamp.
	// +kubebuilder:default=Fail
	// +optional
	FailurePolicy FailurePolicy `json:"failurePolicy,omitempty"`

	// LegacyLabel is for setups that name the user in a label.
	// +kubebuilder:default={}
	// +optional
	LegacyLabel LegacyLabel `json:"legacyLabel,omitzero"`

	// Delegates may state any identity on what they create, and may hand a workload to someone else.
	// +optional
	Delegates Delegates `json:"delegates,omitzero"`

	// Restorers create objects from backups. What they create keeps its stamp only if its seal was good, and is never
	// stamped with their own name. A requester who is listed here is no delegate.
	// +optional
	Restorers Restorers `json:"restorers,omitzero"`

	// Controllers are more kinds to stamp, whose children inherit the stamp.
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a == b))",message="must not list the same kind and account twice"
	// +listType=atomic
	// +optional
	Controllers []OwnerController `json:"controllers,omitempty"`

	// Groups says which groups go into a stamp.
	// +kubebuilder:default={sources:{request}}
	// +optional
	Groups GroupResolution `json:"groups,omitzero"`
}

// LegacyLabel is the label that named a pod's user before the annotation did.
type LegacyLabel struct {
	// Key is the label's key.
	// +kubebuilder:default="yunikorn.apache.org/username"
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:XValidation:rule="self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')",message="must be a label key, such as example.com/user"
	// +optional
	Key string `json:"key,omitempty"`

	// Policy is Ignore; Allow, under which the label names the user, whoever wrote it; or Deny, which refuses a new
	// object that carries it.
	// +kubebuilder:default=Ignore
	// +optional
	Policy LegacyLabelPolicy `json:"policy,omitempty"`
}

// Delegates are the requesters who act for others, such as a gateway.
type Delegates struct {
	// Users are patterns for the requester's name.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Users []NamePattern `json:"users,omitempty"`

	// Groups are patterns for the groups that the API server reports for the requester.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Groups []NamePattern `json:"groups,omitempty"`
}

// Restorers are the requesters who restore backups, such as Velero.
type Restorers Delegates

// GroupLabel says which one of a user's groups a pod is labeled with.
type GroupLabel struct {
	// Key is the label's key.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:XValidation:rule="self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')",message="must be a label key, such as example.com/team"
	// +required
	Key string `json:"key"`

	// Groups are names, not patterns. The label holds the first of them that is in the pod's stamp, and is left off if
	// there is none.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +required
	Groups []string `json:"groups"`
}

// OwnerController is a namespaced kind that owns pods or workloads, and the account that creates them for it.
type OwnerController struct {
	// Group is the kind's API group, such as sparkoperator.k8s.io.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +required
	Group string `json:"group"`

	// Kind is its name, such as SparkApplication.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Z][A-Za-z0-9]*$`
	// +required
	Kind string `json:"kind"`

	// ServiceAccount is the account that the kind's controller runs as.
	// +required
	ServiceAccount ServiceAccountReference `json:"serviceAccount"`
}

// ServiceAccountReference names a service account.
type ServiceAccountReference struct {
	// Namespace is the account's namespace.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +required
	Namespace string `json:"namespace"`

	// Name is the account's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +required
	Name string `json:"name"`
}

// GroupResolution says where a user's groups come from. They are merged, filtered and sorted once, at creation.
// +kubebuilder:validation:XValidation:rule="!('ldap' in self.sources) || has(self.ldap)",message="is required when sources holds ldap",fieldPath=".ldap",reason=FieldValueRequired
// +kubebuilder:validation:XValidation:rule="!has(self.ldap) || 'ldap' in self.sources",message="must hold ldap when spec.groups.ldap is set",fieldPath=".sources"
type GroupResolution struct {
	// Sources are request, for the groups that the API server reports; openShift, for Group objects; and ldap.
	// +kubebuilder:default={request}
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=3
	// +listType=set
	// +optional
	Sources []GroupSource `json:"sources,omitempty"`

	// Include keeps only the groups that match one of these patterns. Empty keeps all.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Include []NamePattern `json:"include,omitempty"`

	// Exclude drops the groups that match one of these patterns, even if they are included.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Exclude []NamePattern `json:"exclude,omitempty"`

	// LDAP is the directory to ask.
	// +optional
	LDAP *LDAPDirectory `json:"ldap,omitempty"`
}

// ControllerStatus says whether the children of one kind in spec.controllers can inherit.
type ControllerStatus struct {
	// Kind is the kind and its group, such as Workflow.argoproj.io.
	// +kubebuilder:validation:MaxLength=317
	Kind string `json:"kind"`
	// Reason is Synced, APIMissing, PermissionDenied or InvalidSpec.
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason"`
	// Message says what to do, with the RBAC rule to add if one is missing.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Message string `json:"message,omitempty"`
}

// UserGroupResolutionStatus says what the policy covers.
type UserGroupResolutionStatus struct {
	PolicyStatus `json:",inline"`

	// CoveredNamespaces is how many namespaces are stamped under this policy.
	// +optional
	CoveredNamespaces *int32 `json:"coveredNamespaces,omitempty"`
	// Overlapping lists the selected namespaces that another policy covers.
	// +optional
	Overlapping *NamespaceFindings `json:"overlapping,omitempty"`
	// Excluded lists the selected namespaces that another writer, such as AKS, has taken out of the webhook's selector.
	// +optional
	Excluded *NamespaceFindings `json:"excluded,omitempty"`
	// Critical lists the selected namespaces with a workload that the cluster may need, such as its network's, and
	// whose template names a user. Such pods start while the webhook is down only once that name is taken out.
	// +optional
	Critical *NamespaceFindings `json:"critical,omitempty"`
	// UnverifiedLabels lists the namespaces with a pod whose user or group label its stamp does not bear out.
	// +optional
	UnverifiedLabels *NamespaceFindings `json:"unverifiedLabels,omitempty"`
	// PublicSealKeys are the keys that the commands check seals with, between commas.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	PublicSealKeys string `json:"publicSealKeys,omitempty"`
	// SealKeys are the IDs of the keys whose seals are trusted. The first signs new ones.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=8
	// +listType=atomic
	// +optional
	SealKeys []string `json:"sealKeys,omitempty"`
	// Controllers has an entry for each kind in spec.controllers.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Controllers []ControllerStatus `json:"controllers,omitempty"`
}

// UserGroupResolution stamps pods and workloads with the user who really created them, and that user's groups.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=ugr,categories=posture
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 200",message="metadata.name must have at most 200 characters, since it becomes part of a webhook's name"
// +kubebuilder:printcolumn:name="Namespaces",type=integer,JSONPath=`.status.coveredNamespaces`
// +kubebuilder:printcolumn:name="Forgery",type=string,JSONPath=`.spec.onForgery`
// +kubebuilder:printcolumn:name="Failure",type=string,JSONPath=`.spec.failurePolicy`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type UserGroupResolution struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec UserGroupResolutionSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status UserGroupResolutionStatus `json:"status,omitzero"`
}

// PolicyStatus returns the part of status that every kind has.
func (p *UserGroupResolution) PolicyStatus() *PolicyStatus { return &p.Status.PolicyStatus }

// Priority is spec.priority.
func (p *UserGroupResolution) Priority() int32 { return p.Spec.Priority }

// UserGroupResolutionList is a list of UserGroupResolution.
//
// +kubebuilder:object:root=true
type UserGroupResolutionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []UserGroupResolution `json:"items"`
}

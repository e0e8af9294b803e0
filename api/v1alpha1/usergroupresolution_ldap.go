package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LDAPSchema says how a group's entry lists its members.
// +kubebuilder:validation:Enum=RFC2307bis;RFC2307
type LDAPSchema string

// The schemas.
const (
	// SchemaRFC2307bis lists members by DN, as Active Directory does too.
	SchemaRFC2307bis LDAPSchema = "RFC2307bis"
	// SchemaRFC2307 lists members by name.
	SchemaRFC2307 LDAPSchema = "RFC2307"
)

// LDAPGroupNames says what a group is called in a stamp.
// +kubebuilder:validation:Enum=Short;DN
type LDAPGroupNames string

// The forms of a group's name.
const (
	GroupNamesShort LDAPGroupNames = "Short"
	GroupNamesDN    LDAPGroupNames = "DN"
)

// LDAPAttribute is the name of an attribute, in any case.
// +kubebuilder:validation:MaxLength=64
// +kubebuilder:validation:Pattern=`^[A-Za-z][-A-Za-z0-9]*$`
type LDAPAttribute string

// LDAPFilter is a search filter, such as (objectClass=person).
// +kubebuilder:validation:MaxLength=1024
// +kubebuilder:validation:XValidation:rule="self.startsWith('(') && self.endsWith(')')",message="must be an LDAP filter in parentheses, such as (objectClass=person)"
type LDAPFilter string

// LDAPDirectory says how to find a user's groups in a directory.
// +kubebuilder:validation:XValidation:rule="self.nestingDepth == 0 || !has(self.groupSearch) || self.groupSearch.schema != 'RFC2307'",message="must be 0 with the schema RFC2307, whose groups hold only users",fieldPath=".nestingDepth"
type LDAPDirectory struct {
	// URL is ldaps://host[:port], or ldap://host[:port] for StartTLS. Nothing is sent in the clear.
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^ldaps?://([-A-Za-z0-9._]+|[[][0-9A-Fa-f:.]+[]])(:[0-9]{1,5})?/?$')",message="must be ldaps://host[:port], or ldap://host[:port] for StartTLS"
	// +required
	URL string `json:"url"`

	// CA holds the certificates, as PEM, of the authorities to trust for the server. Empty trusts the public ones.
	// +kubebuilder:validation:MaxLength=65536
	// +kubebuilder:validation:XValidation:rule="self.contains('-----BEGIN CERTIFICATE-----') && !self.contains('PRIVATE KEY')",message="must hold certificates as PEM, not in base64, and no private key"
	// +optional
	CA string `json:"ca,omitempty"`

	// BindSecretName names a Secret in the operator's namespace, whose key username holds the DN to bind as, and
	// password its password. It is read anew for each connection. Empty searches anonymously.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	BindSecretName string `json:"bindSecretName,omitempty"`

	// UserSearch finds the user's entry.
	// +required
	UserSearch LDAPUserSearch `json:"userSearch"`

	// GroupSearch finds the groups that list the user. Without it, the groups are those in the user's memberOf.
	// +optional
	GroupSearch *LDAPGroupSearch `json:"groupSearch,omitempty"`

	// GroupNames is Short, the default, for names such as admins, or DN, which keeps groups of the same name in
	// different OUs apart.
	// +optional
	GroupNames LDAPGroupNames `json:"groupNames,omitempty"`

	// NestingDepth is how many levels of groups that hold groups are followed. Cycles are harmless.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=16
	// +optional
	NestingDepth int32 `json:"nestingDepth,omitempty"`

	// Timeout bounds one user's whole lookup, from 100ms to 6s. The API server waits 10s for the webhook.
	// +kubebuilder:default="3s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=24
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s))+$') && duration(self) >= duration('100ms') && duration(self) <= duration('6s')",message="must be a duration from 100ms to 6s"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// Cache says how long answers are kept.
	// +kubebuilder:default={}
	// +optional
	Cache LDAPCache `json:"cache,omitzero"`
}

// LDAPUserSearch finds the one entry of a user.
type LDAPUserSearch struct {
	// BaseDN is the subtree to search.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +required
	BaseDN string `json:"baseDN"`

	// Filter is one more condition that the entry must meet.
	// +optional
	Filter LDAPFilter `json:"filter,omitempty"`

	// NameAttribute holds the name that Kubernetes knows the user by.
	// +kubebuilder:default=uid
	// +optional
	NameAttribute LDAPAttribute `json:"nameAttribute,omitempty"`

	// MemberOfAttribute lists the DNs of an entry's groups. It is used when there is no groupSearch, and the first
	// value in each DN is the group's name.
	// +kubebuilder:default=memberOf
	// +optional
	MemberOfAttribute LDAPAttribute `json:"memberOfAttribute,omitempty"`
}

// LDAPGroupSearch finds the groups that list a member.
type LDAPGroupSearch struct {
	// BaseDN is the subtree to search.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +required
	BaseDN string `json:"baseDN"`

	// Filter is one more condition that a group must meet.
	// +optional
	Filter LDAPFilter `json:"filter,omitempty"`

	// Schema is RFC2307bis, where a group lists its members by DN, or RFC2307, where it lists them by name.
	// +kubebuilder:default=RFC2307bis
	// +optional
	Schema LDAPSchema `json:"schema,omitempty"`

	// MemberAttribute lists the members. The default is member for RFC2307bis, and memberUid for RFC2307.
	// +optional
	MemberAttribute LDAPAttribute `json:"memberAttribute,omitempty"`

	// NameAttribute holds the group's name.
	// +kubebuilder:default=cn
	// +optional
	NameAttribute LDAPAttribute `json:"nameAttribute,omitempty"`
}

// LDAPCache says how long each replica keeps the directory's answers.
type LDAPCache struct {
	// TTL is how long a user's groups are used before the directory is asked again.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=24
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) <= duration('24h')",message="must be a duration from 0s to 24h"
	// +optional
	TTL *metav1.Duration `json:"ttl,omitempty"`

	// NegativeTTL is how long it is remembered that a user has no entry.
	// +kubebuilder:default="1m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=24
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) <= duration('24h')",message="must be a duration from 0s to 24h"
	// +optional
	NegativeTTL *metav1.Duration `json:"negativeTTL,omitempty"`

	// MaxStale is the greatest age of an answer that is used while the directory cannot be searched.
	// +kubebuilder:default="1h"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=24
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) <= duration('168h')",message="must be a duration from 0s to 168h"
	// +optional
	MaxStale *metav1.Duration `json:"maxStale,omitempty"`
}

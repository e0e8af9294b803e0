// Package v1alpha1 holds posture's three kinds. All are cluster-scoped.
//
// +kubebuilder:object:generate=true
// +groupName=posture-operator.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: "posture-operator.io", Version: "v1alpha1"}

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&PodSecurityPolicySync{}, &PodSecurityPolicySyncList{},
		&TLSProfilePolicy{}, &TLSProfilePolicyList{},
		&UserGroupResolution{}, &UserGroupResolutionList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

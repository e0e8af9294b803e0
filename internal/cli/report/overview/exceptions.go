package overview

import (
	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// WorkloadException is an item of a PodSecurityPolicySync's workloadExceptions, and the cluster that needs it.
type WorkloadException struct {
	Destination string `json:"destination,omitempty"`

	v1alpha1.WorkloadException
}

// ExceptionsToAdmit returns the entries that would admit the blockers of some namespaces.
func ExceptionsToAdmit(namespaces []Namespace) []WorkloadException {
	var all []WorkloadException
	for _, n := range namespaces {
		if n.IsPlatform {
			continue
		}
		for _, entry := range podsecurity.NeededExceptions(WithoutPlaces(n.Blockers)) {
			all = append(all, WorkloadException{n.Destination, entry})
		}
	}
	return all
}

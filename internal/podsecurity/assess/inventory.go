package assess

import (
	"fmt"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// Inventory is what the decisions need of some namespaces.
type Inventory struct {
	// Namespaces are sorted by name.
	Namespaces []*plan.Namespace
	// Warnings are about the input, and do not make the answer partial.
	Warnings []string

	// Unread names what could not be read, and so makes the answer about every namespace partial.
	Unread         []string
	PoliciesUnread bool
	// BeyondTeam is the part of Unread that the role admin does not cover, in an inventory of one namespace.
	BeyondTeam []string
	// HoldsOperator has the namespaces with an operator of their own, if a policy opts those in.
	HoldsOperator map[string]bool
	// Facts gives what was read of a namespace.
	Facts func(namespace string) plan.Facts
	// Evidence is for the review of SCCs.
	Evidence SCCEvidence

	Server   podsecurity.Server
	Policies plan.Policies
	// Source, if set, overrules the policies'.
	Source v1alpha1.LevelSource
}

// SetPolicies compiles the policies, and warns of those that are invalid.
func (i *Inventory) SetPolicies(objects []v1alpha1.PodSecurityPolicySync) {
	var invalid map[string]error
	i.Policies, invalid = plan.NewPolicies(objects)
	for _, object := range objects {
		if err := invalid[object.Name]; err != nil {
			i.Warnings = append(i.Warnings, fmt.Sprintf("PodSecurityPolicySync %s selects nothing: %v", object.Name, err))
		}
	}
}

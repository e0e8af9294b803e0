package podsecurity

import (
	"fmt"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Inventory is what the decisions need of some namespaces.
type Inventory struct {
	// Namespaces are sorted by name.
	Namespaces []*Namespace
	// Warnings are about the input, and do not make the answer partial.
	Warnings []string

	Server   Server
	Policies Policies
	// Source, if set, overrules the policies'.
	Source v1alpha1.LevelSource
	// Access is nil where there are no SCCs.
	Access    *Access
	Local     func(namespace string) LocalAccess
	Workloads func(namespace string) []Workload
	// TemplatesOnly says that there is no pod to look at, as in manifests that were never applied.
	TemplatesOnly bool
}

// SetPolicies compiles the policies, and warns of those that are invalid.
func (i *Inventory) SetPolicies(objects []v1alpha1.PodSecurityPolicySync) {
	var invalid map[string]error
	i.Policies, invalid = NewPolicies(objects)
	for _, object := range objects {
		if err := invalid[object.Name]; err != nil {
			i.Warnings = append(i.Warnings, fmt.Sprintf("PodSecurityPolicySync %s selects nothing: %v", object.Name, err))
		}
	}
}

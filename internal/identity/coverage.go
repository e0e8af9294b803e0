package identity

// Namespace is what a namespaceSelector sees.
type Namespace struct {
	Name   string
	Labels map[string]string
}

// Coverage says what becomes of the namespaces that a policy selects.
type Coverage struct {
	// Covered are stamped under the policy.
	Covered []string
	// Overlapping are left to another policy.
	Overlapping []Overlap
}

// Overlap is a namespace in which another policy acts.
type Overlap struct {
	Namespace string
	Acting    *Policy
}

// CoverageOf sorts the namespaces that a policy selects, and keeps their order. It leaves Exempt to the caller.
func (ps Policies) CoverageOf(policy *Policy, namespaces []Namespace) Coverage {
	var coverage Coverage
	for _, namespace := range namespaces {
		if !policy.Selects(namespace.Labels) {
			continue
		}
		if acting := ps.Acting(namespace.Labels); acting != policy {
			coverage.Overlapping = append(coverage.Overlapping, Overlap{namespace.Name, acting})
		} else {
			coverage.Covered = append(coverage.Covered, namespace.Name)
		}
	}
	return coverage
}

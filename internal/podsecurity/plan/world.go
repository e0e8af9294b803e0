package plan

import (
	"slices"
	"time"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// Rules are what every namespace is judged by. They are replaced whole, never changed. A policy that has not changed
// keeps its pointer from one set to the next, by which a result is known to be current.
type Rules struct {
	Policies Policies
	// Invalid has the fault of each policy that selects nothing, by name.
	Invalid map[string]error
	Server  podsecurity.Server
}

// Any reports whether something is true of any of the policies.
func (r *Rules) Any(is func(*Policy) bool) bool { return slices.ContainsFunc(r.Policies, is) }

// Concerns reports whether a policy has anything to do or say in a namespace.
func (p *Policy) Concerns(namespace *Namespace, holdsOperator bool) bool {
	if !p.Selects(*namespace) {
		return false
	}
	mayOptIn := p.OptInOperatorNamespaces && !p.HandBack && holdsOperator && namespace.MayOptIn()
	return namespace.Exemption() == "" || mayOptIn
}

// World is what the operator's copy of the cluster says of one namespace.
type World struct {
	Rules *Rules
	// Namespace is nil if it is gone.
	Namespace *Namespace
	// Listed must be read before the facts, so that they are at least as recent as it says.
	Listed Listed
	// ChangedAt is when the last change that bears on the namespace was heard of, and Deleted are the pods and Jobs
	// that have gone. Both cover the time since the last step.
	ChangedAt time.Time
	Deleted   []podsecurity.Workload

	acting   *Policy
	concerns []concern
}

// A concern is a policy that selects the namespace. It has facts unless another policy acts in its place.
type concern struct {
	policy *Policy
	facts  Facts
}

// Listed has the times at which the lists behind a namespace's facts began.
type Listed struct{ Policies, Grants, Workloads time.Time }

// Need says which facts a write rests on, and from when on a list must show them.
type Need struct {
	Since time.Time
	// The policies are always needed.
	Grants, Workloads bool
}

// Meets reports whether the lists are recent enough.
func (l Listed) Meets(need Need) bool {
	tooOld := l.Policies.Before(need.Since) ||
		need.Grants && l.Grants.Before(need.Since) ||
		need.Workloads && l.Workloads.Before(need.Since)
	return !tooOld
}

// Read finds the policies that concern the namespace, and reads the facts of those that decide on it.
func (w *World) Read(holdsOperator bool, factsFor func(*Policy) Facts) {
	w.acting = w.Rules.Policies.Acting(*w.Namespace)
	for _, policy := range w.Rules.Policies {
		if !policy.Concerns(w.Namespace, holdsOperator) {
			continue
		}
		c := concern{policy: policy}
		if policy == w.acting || policy.DryRun {
			c.facts = factsFor(policy)
		}
		w.concerns = append(w.concerns, c)
	}
}

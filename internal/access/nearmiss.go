package access

import (
	"cmp"
	"slices"
)

// NearMiss is a rule that looks as if it allowed the request, and what keeps it from that. Its binding holds only the
// subjects that it matters to, and is zero for a role that nothing binds.
type NearMiss struct {
	Permit

	Gaps []Gap
}

func (m *NearMiss) hasMistake() bool {
	return slices.ContainsFunc(m.Gaps, func(gap Gap) bool {
		return gap.Kind == JoinedValues || gap.Kind == Misspelled || gap.Kind == NotAWildcard
	})
}

// rank puts the likeliest causes of a surprise first.
func (m *NearMiss) rank() int {
	switch {
	case m.hasMistake():
		return 0
	case m.Gaps[0].Kind == OneNamespace:
		return 3
	case m.Binding.Namespace != "":
		return 1
	default:
		return 2
	}
}

// nearMisses returns the rules that come near the request as it was typed. grants are the answer to it.
func (x *index) nearMisses(q Question, grants []Grant) []NearMiss {
	granted, allowed := grantedBy{}, map[Subject]bool{}
	for _, grant := range grants {
		for _, subject := range grant.Binding.Subjects {
			granted[grant.keyFor(subject)] = true
			allowed[subject] = allowed[subject] || grant.Limit.IsZero()
		}
	}
	first := x.routes(q)[0]
	var misses []NearMiss
	for role, rules := range x.Rules {
		if role.Namespace != "" && !q.looksAt(role.Namespace) {
			continue
		}
		for index, rule := range rules {
			if gaps, isNear := q.gaps(rule); isNear {
				near := NearMiss{Permit{Role: role, Index: index, Rule: rule}, gaps}
				misses = append(misses, x.missesOfRule(q, first, near, granted)...)
			}
		}
	}
	kept := misses[:0]
	for _, miss := range misses {
		// For a subject that another rule allows, only mistakes are listed.
		if !miss.hasMistake() {
			miss.Permit = miss.only(func(subject Subject) bool { return !allowed[subject] })
		}
		if miss.hasMistake() || len(miss.Binding.Subjects) > 0 {
			kept = append(kept, miss)
		}
	}
	return sortLarge(kept, func(a, b *NearMiss) int {
		return cmp.Or(a.rank()-b.rank(), comparePermits(&a.Permit, &b.Permit))
	})
}

// grantedBy says which rules allow the request to which subjects, in whole or in part.
type grantedBy map[permitKey]bool

// missesOfRule takes a rule with its gaps through each of its bindings.
func (x *index) missesOfRule(q Question, first route, near NearMiss, granted grantedBy) []NearMiss {
	if q.Name != "" && slices.Contains(near.Rule.ResourceNames, q.signerPattern()) {
		near.Gaps = slices.DeleteFunc(near.Gaps, func(gap Gap) bool { return gap.Field == "resourceNames" })
	}
	var misses []NearMiss
	isBound := false
	for _, binding := range x.byRole[near.Role] {
		if binding.Namespace != "" && !q.looksAt(binding.Namespace) {
			continue
		}
		miss := near
		miss.Binding, isBound = *binding, true
		misses = append(misses, miss.asBound(q, first, granted)...)
	}
	if !isBound && near.hasMistake() {
		return []NearMiss{near}
	}
	return misses
}

// asBound returns the near misses of a rule under one binding.
func (m *NearMiss) asBound(q Question, first route, granted grantedBy) []NearMiss {
	namespace := m.Binding.Namespace
	applies := namespace == "" || namespace == q.CheckedIn()
	isNamed := len(m.Gaps) == 1 && m.Gaps[0].Kind == NamedObjects
	switch {
	case m.hasMistake(), len(m.Gaps) > 0 && !isNamed && applies:
		return []NearMiss{*m}
	case len(m.Gaps) > 0 && !isNamed:
		return nil
	}
	var misses []NearMiss
	refused := m.only(func(subject Subject) bool { return !granted[m.keyFor(subject)] })
	gap, found := first.whyNot(m.Permit)
	if found && len(refused.Binding.Subjects) > 0 {
		misses = append(misses, NearMiss{refused, []Gap{gap}})
	}
	// The rest have a limited grant. It is a near miss too, of the whole question, where one thing limits it.
	m.Permit = m.only(func(subject Subject) bool { return granted[m.keyFor(subject)] })
	switch {
	case isNamed && applies:
		misses = append(misses, *m)
	case !isNamed && !applies && q.AllNamespaces:
		misses = append(misses, NearMiss{m.Permit, []Gap{{Kind: OneNamespace, Written: []string{namespace}}}})
	}
	return misses
}

// whyNot says why a rule for the very verb and resource does not allow the request.
func (r route) whyNot(permit Permit) (Gap, bool) {
	switch {
	case permit.Binding.Namespace != "" && r.check.scope() == clusterWide:
		return Gap{Kind: ClusterScoped}, true
	case r.check.withoutName && len(permit.Rule.ResourceNames) > 0:
		return Gap{
			Kind:    NameNotChecked,
			Field:   "resourceNames",
			Written: permit.Rule.ResourceNames,
			Meant:   []string{r.check.Verb},
		}, true
	case len(r.second) > 0:
		return Gap{Kind: SecondCheck, Meant: []string{r.second[0].Verb + " " + r.second[0].Target()}}, true
	}
	return Gap{}, false
}

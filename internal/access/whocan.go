package access

import (
	"maps"
	"slices"
	"strings"
)

// Grant is a permit that allows a request, in whole or in part.
type Grant struct {
	Permit

	Limit Limit
	// Reason is set where the rule is not one for the request as it was typed.
	Reason Reason
	// Also is the rule that passes the request's second check, if it has one.
	Also []Permit
}

// Answer is who may, who nearly may, and who could get there.
type Answer struct {
	// Grants has those with a limit too.
	Grants     []Grant
	NearMisses []NearMiss
	OtherWays  []OtherWay
	Caveats    []Caveat
	// MissingRoles are the bindings that bear on the question, to roles whose rules are not all there.
	MissingRoles []Binding
}

// WhoCan answers a question. Grants come from the namespaces that it asks about. Other ways may come from any in the
// snapshot, since a service account of one namespace may have grants in another.
func (s Snapshot) WhoCan(q Question) Answer {
	x := newIndex(s)
	answer := Answer{Caveats: s.caveats(q)}
	answer.Grants = sortLarge(x.grants(q), func(a, b *Grant) int { return comparePermits(&a.Permit, &b.Permit) })
	answer.NearMisses = x.nearMisses(q, answer.Grants)
	answer.OtherWays = x.otherWays(q, answer.Grants)
	for _, binding := range s.Bindings {
		_, counts := q.boundIn(binding.Namespace, Limit{})
		if counts && s.LacksRoleOf(binding) {
			answer.MissingRoles = append(answer.MissingRoles, binding)
		}
	}
	return answer
}

// grants returns who may make a request, by any route.
func (x *index) grants(q Question) []Grant {
	routes := x.routes(q)
	grants := x.follow(routes[0])
	mayRepeat := len(routes[0].second) > 0
	for _, route := range routes[1:] {
		more := x.follow(route)
		grants = append(grants, more...)
		mayRepeat = mayRepeat || len(more) > 0
	}
	if mayRepeat {
		grants = withoutRepeats(grants)
	}
	if q.IsAboutSCCs() {
		for _, name := range slices.Sorted(maps.Keys(x.SCCs)) {
			permit := sccPermit(name, x.SCCs[name])
			permit.Check = q.Request
			limit, matches := q.coveredBy(permit.Rule)
			if matches && len(permit.Binding.Subjects) > 0 {
				grants = append(grants, Grant{Permit: permit, Limit: limit, Reason: ListedInSCC})
			}
		}
	}
	return grants
}

// withoutRepeats keeps the first of the grants that one rule gives one subject. A rule for every verb serves two
// routes.
func withoutRepeats(grants []Grant) []Grant {
	type key struct {
		permitKey

		namespace, names string
	}
	kept, seen := grants[:0], make(map[key]bool, len(grants))
	for _, grant := range grants {
		grant.Permit = grant.only(func(subject Subject) bool {
			k := key{grant.keyFor(subject), grant.Limit.Namespace, strings.Join(grant.Limit.Names, "\x00")}
			isNew := !seen[k]
			seen[k] = true
			return isNew
		})
		if len(grant.Binding.Subjects) > 0 {
			kept = append(kept, grant)
		}
	}
	return kept
}

// follow returns who passes all the checks of a route.
func (x *index) follow(r route) []Grant {
	matching := x.matching(r.check)
	for i := range matching {
		matching[i].Reason = r.reason
	}
	if len(r.second) == 0 {
		return matching
	}
	var grants []Grant
	for _, grant := range matching {
		x.eachHolder(grant.Permit, func(subject Subject) bool {
			passed := x.passSecond(r, grant, subject)
			grants = append(grants, passed...)
			return len(passed) > 0
		})
	}
	return grants
}

// passSecond returns what is left of a grant to one subject after a route's second check.
func (x *index) passSecond(r route, grant Grant, subject Subject) []Grant {
	var grants []Grant
	for _, check := range r.second {
		for _, second := range x.heldBy(subject, check.in(grant.Limit.Namespace)) {
			if r.secondOnAny {
				second.Limit.Names = nil
			}
			if limit, overlaps := grant.Limit.and(second.Limit); overlaps {
				grants = append(grants, Grant{grant.to(subject), limit, grant.Reason, []Permit{second.Permit}})
			}
		}
	}
	return grants
}

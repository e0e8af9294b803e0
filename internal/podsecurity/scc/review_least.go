package scc

import (
	"cmp"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// maxNewSet is how many SCCs are tried together in the place of an account's. Those that it uses now are tried
// whatever their number.
const maxNewSet = 3

// candidates are the SCCs that admit one of an account's jobs, and give it nothing that it has not got.
func (r *reviewer) candidates(a *account) []*constraint {
	var held []Cause
	for _, c := range union(r.everyone, a.granted...) {
		held = append(held, r.needOf(c).Causes...)
	}
	isNew := func(cause Cause) bool {
		return !slices.ContainsFunc(held, func(held Cause) bool { return covers(held, cause) })
	}
	var candidates []*constraint
	for _, indexed := range r.access.byName {
		c := indexed.constraint
		if slices.Contains(r.everyone, c) || slices.ContainsFunc(r.needOf(c).Causes, isNew) {
			continue
		}
		if slices.ContainsFunc(a.jobs, func(j *job) bool { return j.under(c).Admitted() }) {
			candidates = append(candidates, c)
		}
	}
	return union(candidates)
}

// covers reports whether one freedom of an SCC takes in another.
func covers(held, other Cause) bool {
	rule := func(cause Cause) string {
		name, _, _ := strings.Cut(cause.Field, ".")
		return strings.Replace(name, "defaultAddCapabilities", "allowedCapabilities", 1)
	}
	wide := held.Value == "*" || held.Value == runAsAny
	return rule(held) == rule(other) && (wide || held.Value == other.Value)
}

// least returns the strictest set of candidates that serves an account. It returns false if not even what the account
// is granted serves, as when a workload is refused.
func (r *reviewer) least(a *account, candidates []*constraint, view outlook) ([]*constraint, bool) {
	best, found := a.granted, r.serves(a, a.granted, view)
	try := func(set []*constraint) {
		if r.compare(set, best) < 0 && r.serves(a, set, view) {
			best, found = set, true
		}
	}
	try(slices.DeleteFunc(slices.Clone(a.granted), func(c *constraint) bool {
		return !slices.ContainsFunc(a.jobs, func(j *job) bool { return j.now.SCC == c.Name })
	}))
	var extend func(set, rest []*constraint)
	extend = func(set, rest []*constraint) {
		try(set)
		// One more SCC makes no set stricter.
		if len(set) == maxNewSet || r.compare(set, best) >= 0 {
			return
		}
		for i, c := range rest {
			extend(append(slices.Clip(set), c), rest[i+1:])
		}
	}
	extend(nil, candidates)
	return best, found
}

// serves reports whether an account's jobs run under a set in the place of what it is granted. They must also run once
// the set is added and while the grants are revoked one by one, in any order.
func (r *reviewer) serves(a *account, set []*constraint, view outlook) bool {
	kept := union(r.everyone, set...)
	meanwhile := union(kept, a.granted...)
	for _, j := range a.jobs {
		last := j.first(kept)
		if last == nil || !j.runsUnder(last, view) {
			return false
		}
		harms := func(c *constraint) bool { return j.endsAt(c) && !j.runsUnder(c, view) }
		if j.now.Admitted() && slices.ContainsFunc(meanwhile[:slices.Index(meanwhile, last)], harms) {
			return false
		}
	}
	return true
}

// compare puts the stricter of two sets first: the one whose loosest SCC is stricter, and so on down. Of two that
// allow as much, it prefers neither, so that no grant is traded for its like.
func (r *reviewer) compare(a, b []*constraint) int {
	byLooseness := func(a, b *constraint) int {
		needA, needB := r.needOf(a), r.needOf(b)
		return cmp.Or(
			cmp.Compare(podsecurity.Looseness(needA.Level), podsecurity.Looseness(needB.Level)),
			cmp.Compare(a.score, b.score),
			cmp.Compare(len(needA.Causes), len(needB.Causes)),
		)
	}
	loosestFirst := func(set []*constraint) []*constraint {
		return slices.SortedFunc(slices.Values(set), func(a, b *constraint) int { return byLooseness(b, a) })
	}
	return slices.CompareFunc(loosestFirst(a), loosestFirst(b), byLooseness)
}

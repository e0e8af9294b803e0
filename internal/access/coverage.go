package access

import "slices"

// coverage records how much of one question each subject has already.
type coverage struct {
	index  *index
	limits map[grantee][]Limit
}

type grantee struct {
	subject   Subject
	namespace string
}

func (x *index) newCoverage() coverage { return coverage{x, map[grantee][]Limit{}} }

func (c coverage) add(subject Subject, limit Limit) {
	key := grantee{subject, limit.Namespace}
	c.limits[key] = append(c.limits[key], limit)
}

// has reports whether a subject, or a group that it is in, has all that is wanted.
func (c coverage) has(subject Subject, wanted Limit) bool {
	if subject == masters {
		return true
	}
	for _, as := range c.index.withGroups(subject) {
		if anyHasNames(c.limits[grantee{as, ""}], wanted.Names) {
			return true
		}
		if wanted.Namespace != "" && anyHasNames(c.limits[grantee{as, wanted.Namespace}], wanted.Names) {
			return true
		}
	}
	return false
}

// addIfNew records a limit unless the subject has it already, and reports whether it did.
func (c coverage) addIfNew(subject Subject, limit Limit) bool {
	if c.has(subject, limit) {
		return false
	}
	c.add(subject, limit)
	return true
}

// anyHasNames reports whether the limits together cover each of the names. Nil stands for all names.
func anyHasNames(limits []Limit, names []string) bool {
	if names == nil {
		return slices.ContainsFunc(limits, func(limit Limit) bool { return limit.Names == nil })
	}
	for _, name := range names {
		if !slices.ContainsFunc(limits, func(limit Limit) bool { return limit.hasName(name) }) {
			return false
		}
	}
	return true
}

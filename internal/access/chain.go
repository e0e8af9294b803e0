package access

import (
	"cmp"
	"slices"
	"strings"
)

// Path is a step that one subject takes, and those that follow. Paths share their ends.
type Path struct {
	// Permit is for that one subject. It has no binding where the step before gave it to them.
	Permit

	// Reason is empty, or that of a grant, where the step is the request itself.
	Reason Reason
	// Also holds the other rules that the step takes.
	Also []Permit
	// Via is the identity or the role that the step gives, if it gives one.
	Via  Ref
	Next *Path
}

// A holding is a part of a question that a subject has, or can get.
type holding struct {
	subject Subject
	limit   Limit
	// path is nil for system:masters, which needs no rule.
	path *Path
	// isGrant says that the path is a grant and nothing more.
	isGrant bool
	// isListed marks a single takeover of someone with a grant. who-can lists all of those, and not just the first.
	isListed bool
	// isDetour marks a path that gains its subject nothing, but that serves someone who impersonates them.
	isDetour bool
}

// holdings returns one for each subject of a grant.
func (g Grant) holdings(via Ref) []holding {
	all := make([]holding, len(g.Binding.Subjects))
	for i, subject := range g.Binding.Subjects {
		path := &Path{Permit: g.to(subject), Reason: g.Reason, Also: g.Also, Via: via}
		all[i] = holding{subject: subject, limit: g.Limit, path: path}
	}
	return all
}

// width orders limits from the widest to the narrowest.
func (l Limit) width() int { return 2*min(len(l.Names), 1) + min(len(l.Namespace), 1) }

func sortWidestFirst(all []holding) {
	slices.SortStableFunc(all, func(a, b holding) int { return cmp.Compare(a.limit.width(), b.limit.width()) })
}

// impersonates reports whether the first step is to impersonate. That takes the subject's own credentials: whoever only
// impersonates them cannot take it.
func (h holding) impersonates() bool {
	return h.path != nil && strings.HasPrefix(h.path.Check.Verb, "impersonate")
}

// A search finds who has a part of one question, through any number of identities.
type search struct {
	*index

	// known has what each subject has been found to have. passedOn has the part that one gets by impersonating them.
	known, passedOn coverage
}

func (x *index) newSearch() search { return search{x, x.newCoverage(), x.newCoverage()} }

// record notes a holding, and returns it if it adds anything.
func (s search) record(h holding) (holding, bool) {
	isNew := s.known.addIfNew(h.subject, h.limit)
	passesOnMore := !h.impersonates() && s.passedOn.addIfNew(h.subject, h.limit)
	h.isDetour = !isNew
	return h, isNew || passesOnMore
}

// isDone reports whether a takeover can add nothing to that much of the question.
func (s search) isDone(t takeover, limit Limit) bool {
	if t.reason == Impersonate && t.preparation == nil {
		return s.known.has(t.subject(), limit)
	}
	return s.passedOn.has(t.subject(), limit)
}

// run returns the direct holdings, those of the indirect that add to them, and the chains that lead to either.
//
// It goes breadth first, backwards from the holders, so each path is a shortest one. A subject is kept only for what it
// gains, which also ends the search where identities lead to each other.
func (s search) run(direct, indirect []holding) []holding {
	found := slices.Clone(direct)
	for _, h := range direct {
		s.record(h)
	}
	sortWidestFirst(indirect)
	for _, candidate := range indirect {
		if h, adds := s.record(candidate); adds {
			found = append(found, h)
		}
	}
	all := s.takeovers()
	var previous []holding
	current := append([]holding{{subject: masters, isGrant: true}}, found...)
	for len(current)+len(previous) > 0 {
		sortWidestFirst(current)
		next := s.stepBack(current, all.sure)
		next = append(next, s.stepBack(current, all.throughPod)...)
		// These take two steps, so they start from one round earlier.
		next = append(next, s.stepBack(previous, all.prepared)...)
		found = append(found, next...)
		previous, current = current, next
	}
	return found
}

// stepBack returns who gains something by taking over one of the holders, which must be sorted widest first.
func (s search) stepBack(holders []holding, set takeoverSet) []holding {
	var found []holding
	for i, holder := range holders {
		if i == 0 || holder.limit.width() != holders[i-1].limit.width() {
			set = set.without(func(t takeover) bool { return s.isDone(t, Limit{}) })
		}
		s.eachTakeoverOf(holder, set, func(t takeover, identity Ref) {
			if s.isDone(t, holder.limit) {
				return
			}
			if h, adds := s.record(t.gain(identity, holder)); adds {
				found = append(found, h)
			}
		})
	}
	return found
}

// gain is what a takeover's subject has once it acts as a holder.
func (t takeover) gain(identity Ref, holder holding) holding {
	path := &Path{t.grant.Permit, t.reason, t.grant.Also, identity, holder.path}
	if t.preparation != nil {
		first := *t.preparation
		first.Next = path
		path = &first
	}
	isListed := holder.isGrant && t.preparation == nil
	return holding{subject: t.subject(), limit: holder.limit, path: path, isListed: isListed}
}

// passes reports whether a subject takes one of the path's steps.
func (p *Path) passes(subject Subject) bool {
	return p != nil && (p.Binding.Subjects[0] == subject || p.Next.passes(subject))
}

func (p *Path) length() int {
	if p == nil {
		return 0
	}
	return 1 + p.Next.length()
}

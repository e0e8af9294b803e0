package scc

import (
	"cmp"
	"slices"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// needs says, for each job that ends at one of the needed SCCs, why it cannot do with what everyone has.
func (r *reviewer) needs(a *account) []Reason {
	var reasons []Reason
	kept := union(r.everyone, a.needed...)
	for _, j := range a.jobs {
		c := cmp.Or(named(a.needed, j.now.SCC), j.first(kept))
		if slices.Contains(a.needed, c) && j.under(c).Admitted() {
			reasons = append(reasons, r.needsOf(j, c)...)
		}
	}
	return oncePerOwner(reasons)
}

func (r *reviewer) needsOf(j *job, c *constraint) []Reason {
	common := j.first(r.everyone)
	if common == nil || !j.under(common).Admitted() {
		faults := j.nearestRefusal(r.everyone).Faults
		return []Reason{{Kind: StatedFields, Workload: j.workload, SCC: c.Name, Faults: faults}}
	}
	var reasons []Reason
	for _, user := range j.otherUsers(j.under(common), assumeAnyUID) {
		image, seen := j.image(user.Container)
		if seen && user.UID == nil {
			reasons = append(reasons, Reason{ImageUser, j.workload, c.Name, nil, user.Container, image.UID})
		}
	}
	if len(reasons) == 0 && !j.runsUnder(common, assumeAnyUID) {
		return []Reason{{Kind: FilledIn, Workload: j.workload, SCC: c.Name}}
	}
	return reasons
}

// doubts are the reasons to leave all of an account's grants, whatever its jobs need.
func (r *reviewer) doubts(a *account, candidates []*constraint) []Reason {
	var doubts []Reason
	if r.Evidence.Incomplete && !slices.Equal(a.needed, a.granted) {
		doubts = append(doubts, Reason{Kind: UnreadWorkloads})
	}
	for _, c := range a.granted {
		pod, found := r.mayHaveCreated(a, c)
		if found && !slices.Contains(a.needed, c) {
			doubts = append(doubts, Reason{Kind: CreatorsSCC, Workload: pod, SCC: c.Name})
		}
	}
	kept := union(r.everyone, a.needed...)
	for _, j := range a.jobs {
		last := j.first(kept)
		if last == nil || !j.under(last).Admitted() {
			nearest := j.nearestRefusal(union(kept, candidates...))
			doubt := Reason{Kind: NotAdmitted, Workload: j.workload, SCC: nearest.SCC, Faults: nearest.Faults}
			doubts = append(doubts, doubt)
		}
	}
	return oncePerOwner(doubts)
}

// mayHaveCreated returns a pod that runs under an SCC of its creator's, where the account may use that SCC.
func (r *reviewer) mayHaveCreated(a *account, c *constraint) (podsecurity.Workload, bool) {
	pod, found := r.byCreator[c.Name]
	holdsEverywhere := func(grant Grant) bool {
		return grant.SCC == c.Name && (grant.Binding == nil || grant.Binding.Namespace == "")
	}
	if !found && slices.ContainsFunc(a.grants, holdsEverywhere) {
		pod, found = r.Evidence.Elsewhere[c.Name]
	}
	return pod, found
}

// unseenImages returns the containers that would get another user under a set that is hoped for.
func (r *reviewer) unseenImages(a *account, hoped []*constraint) []Reason {
	var reasons []Reason
	meanwhile := union(union(r.everyone, hoped...), a.granted...)
	for _, j := range a.jobs {
		last := j.first(union(r.everyone, hoped...))
		for _, c := range meanwhile[:slices.Index(meanwhile, last)+1] {
			if !j.under(c).Admitted() {
				continue
			}
			for _, user := range j.otherUsers(j.under(c), onlyKnown) {
				reason := Reason{Kind: UnseenImage, Workload: j.workload, SCC: last.Name, Container: user.Container}
				reasons = append(reasons, reason)
			}
		}
	}
	return oncePerOwner(reasons)
}

// oncePerOwner drops the reasons of pods and ReplicaSets that repeat their owner's, or each other's.
func oncePerOwner(reasons []Reason) []Reason {
	type likeness struct {
		kind           ReasonKind
		top            podsecurity.Ref
		scc, container string
	}
	var kept []Reason
	places := map[likeness]int{}
	for _, reason := range reasons {
		key := likeness{reason.Kind, reason.Workload.Top(), reason.SCC, reason.Container}
		at, known := places[key]
		switch {
		case !known:
			places[key] = len(kept)
			kept = append(kept, reason)
		case reason.Workload.Ref() == key.top:
			kept[at] = reason
		}
	}
	return kept
}

package access

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
)

// listTakeovers lists every way to act as someone who has a grant.
func (f *wayFinder) listTakeovers(holders []holding) {
	all := f.takeovers()
	for _, set := range []takeoverSet{all.sure, all.throughPod} {
		f.eachGain(holders, set, func(t takeover, limit Limit, identity Ref) {
			f.list(t.reason, Grant{Permit: t.grant.Permit, Limit: limit, Also: t.grant.Also}, identity)
		})
	}
}

// eachGain visits each takeover of a holder, with what it gains. One that gains everything is not visited for less.
func (f *wayFinder) eachGain(holders []holding, set takeoverSet, visit func(takeover, Limit, Ref)) {
	holders = append(slices.Clip(holders), holding{subject: masters})
	sortWidestFirst(holders)
	set = set.without(func(t takeover) bool { return f.granted.has(t.subject(), Limit{}) })
	gainsAll := map[*Grant]bool{}
	for _, holder := range holders {
		f.eachTakeoverOf(holder, set, func(t takeover, identity Ref) {
			if holder.limit.IsZero() {
				gainsAll[t.grant] = true
			} else if gainsAll[t.grant] {
				return
			}
			visit(t, holder.limit, identity)
		})
	}
}

// impersonateConstrained finds impersonation that is allowed only for some requests. It can only end a chain.
func (f *wayFinder) impersonateConstrained(holders []holding) {
	if f.Server.isBefore(constrainedImpersonationSince) {
		return
	}
	all := Question{AllNamespaces: true}
	for _, mode := range []struct {
		name, kind string
		as         Question
	}{
		{"user-info", rbacv1.UserKind, all.about("impersonate", users, "")},
		{"serviceaccount", rbacv1.ServiceAccountKind, all.about("impersonate", accounts, "")},
	} {
		as := mode.as
		as.Verb, as.Group = "impersonate:"+mode.name, authenticationGroup
		on := f.question.with(f.question.Verb, f.question.Subresource)
		on.Verb = "impersonate-on:" + mode.name + ":" + on.Verb
		set := newTakeoverSet()
		impersonation := &technique{reason: Impersonate, kind: mode.kind, namesIdentity: true}
		for _, grant := range f.matching(as) {
			f.eachHolder(grant.Permit, func(subject Subject) bool {
				set.add(takeover{technique: impersonation, grant: &Grant{Permit: grant.to(subject), Limit: grant.Limit}})
				return len(f.heldBy(subject, on)) > 0
			})
		}
		f.eachGain(holders, set, func(t takeover, gained Limit, identity Ref) {
			for _, held := range f.heldBy(t.subject(), on) {
				if limit, overlaps := held.Limit.and(gained); overlaps {
					f.add(Impersonate, Grant{Permit: t.grant.Permit, Limit: limit, Also: []Permit{held.Permit}}, identity)
				}
			}
		})
	}
}

// editSCC finds who may add themselves to the SCC that is asked about.
func (f *wayFinder) editSCC() {
	q := f.question
	if q.IsAboutSCCs() {
		q.ClusterScoped = true
		f.addAllowed(EditSCC, q.with("update", ""), q.with("patch", ""))
	}
}

package access

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The reasons of other ways: acting as someone who has a grant.
const (
	Impersonate  Reason = "Impersonate"
	RequestToken Reason = "RequestToken"
	RunAsAccount Reason = "RunAsAccount"
	JoinGroup    Reason = "JoinGroup"
	EditSCC      Reason = "EditSCC"
)

// A target is someone who has a grant, and its limit.
type target struct {
	Ref

	limit Limit
}

// targets has those with no limit first, both in all and in each namespace of service accounts.
type targets struct {
	all         []target
	byNamespace map[string][]target
}

func newTargets(all []target) targets {
	slices.SortStableFunc(all, func(a, b target) int {
		return cmp.Compare(len(a.limit.Namespace)+len(a.limit.Names), len(b.limit.Namespace)+len(b.limit.Names))
	})
	byNamespace := map[string][]target{}
	for _, t := range all {
		byNamespace[t.Namespace] = append(byNamespace[t.Namespace], t)
	}
	return targets{all, byNamespace}
}

// reachedFrom returns those that a binding in a namespace can be about. A ClusterRoleBinding's is empty.
func (t targets) reachedFrom(namespace string) []target {
	if namespace == "" {
		return t.all
	}
	if len(t.byNamespace[""]) == 0 {
		return t.byNamespace[namespace]
	}
	return slices.Concat(t.byNamespace[namespace], t.byNamespace[""])
}

// targetsByKind sorts the subjects of the grants. A group of service accounts is both a group and its accounts.
func (f *wayFinder) targetsByKind() (userTargets, groupTargets, accountTargets []target) {
	for _, grant := range f.grants {
		for _, subject := range grant.Binding.Subjects {
			account, isAccount := subject.Accounts()
			if isAccount {
				accountTargets = append(
					accountTargets, target{Ref{rbacv1.ServiceAccountKind, account.Namespace, account.Name}, grant.Limit},
				)
			}
			if subject.IsGroup {
				groupTargets = append(groupTargets, target{Ref{Kind: rbacv1.GroupKind, Name: subject.Name}, grant.Limit})
			} else if !isAccount {
				userTargets = append(userTargets, target{Ref{Kind: rbacv1.UserKind, Name: subject.Name}, grant.Limit})
			}
		}
	}
	return userTargets, groupTargets, accountTargets
}

func (f *wayFinder) becomeSomeoneElse() {
	userTargets, groupTargets, accountTargets := f.targetsByKind()
	people, serviceAccounts := newTargets(userTargets), newTargets(accountTargets)
	anywhere := Question{AllNamespaces: true}
	asUser, asAccount := anywhere.about("impersonate", users, ""), anywhere.about("impersonate", accounts, "")

	f.become(Impersonate, f.matching(asUser), people, nil)
	withMasters := newTargets(append(slices.Clone(groupTargets), target{Ref: Ref{Kind: rbacv1.GroupKind, Name: Masters}}))
	f.become(
		Impersonate, f.matching(anywhere.about("impersonate", groups, "")), withMasters,
		func(subject Subject) []Grant {
			// A group can be impersonated only along with a user. Any will do.
			held := f.heldBy(subject, asUser, asAccount)
			if len(held) > 0 {
				return []Grant{{Permit: held[0].Permit}}
			}
			return nil
		},
	)
	f.becomeConstrained("user-info", asUser, people)
	f.editLists(groupTargets)
	if len(accountTargets) == 0 {
		return
	}
	f.become(Impersonate, f.matching(asAccount), serviceAccounts, nil)
	f.becomeConstrained("serviceaccount", asAccount, serviceAccounts)
	f.become(RequestToken, f.matching(anywhere.about("create", accounts, "token")), serviceAccounts, nil)
	for _, running := range [][]Grant{f.index.grants(anywhere.about("create", pods, "")), f.writingWorkloads(anywhere)} {
		for i := range running {
			running[i].Limit.Names = nil // They are the names of workloads, which may run as any account.
		}
		f.become(RunAsAccount, running, serviceAccounts, nil)
	}
}

// becomeConstrained covers impersonation that is allowed only for some requests.
func (f *wayFinder) becomeConstrained(mode string, as Question, whom targets) {
	if f.Server.isBefore(constrainedImpersonationSince) {
		return
	}
	as.Verb, as.Group = "impersonate:"+mode, authenticationGroup
	on := f.question.with(f.question.Verb, f.question.Subresource)
	on.Verb = "impersonate-on:" + mode + ":" + on.Verb
	f.become(Impersonate, f.matching(as), whom, func(subject Subject) []Grant { return f.heldBy(subject, on) })
}

// editLists finds who may add themselves to a Group object that has a grant, or to the SCC that is asked about.
func (f *wayFinder) editLists(groupTargets []target) {
	groupObjects := slices.DeleteFunc(groupTargets, func(t target) bool {
		_, exists := f.Members[t.Name]
		return !exists
	})
	edit := f.question.about("update", schema.GroupResource{Group: "user.openshift.io", Resource: "groups"}, "")
	edit.ClusterScoped = true
	f.become(JoinGroup, f.matching(edit, edit.with("patch", "")), newTargets(groupObjects), nil)
	q := f.question
	if q.IsAboutSCCs() {
		q.ClusterScoped = true
		f.addAllowed(EditSCC, q.with("update", ""), q.with("patch", ""))
	}
}

// become records whom each grant lets its subjects act as. If there is a second check, it returns the grants that pass
// it.
func (f *wayFinder) become(reason Reason, grants []Grant, whom targets, second func(Subject) []Grant) {
	for _, grant := range grants {
		candidates := whom.reachedFrom(grant.Binding.Namespace)
		if len(candidates) == 0 {
			continue
		}
		f.eachHolder(grant.Permit, func(subject Subject) bool {
			if f.hasAlready(subject, Limit{}) {
				return true
			}
			way := Grant{Permit: grant.to(subject), Also: grant.Also}
			if second == nil {
				f.addTargets(reason, way, grant.Limit, candidates)
				return true
			}
			passed := second(subject)
			for _, also := range passed {
				way.Limit, way.Also = also.Limit, []Permit{also.Permit}
				f.addTargets(reason, way, grant.Limit, candidates)
			}
			return len(passed) > 0
		})
	}
}

// addTargets records a way through each of the candidates that are within reach.
func (f *wayFinder) addTargets(reason Reason, way Grant, reach Limit, candidates []target) {
	hasAll, within := false, way.Limit
	for _, t := range candidates {
		if hasAll && !t.limit.IsZero() || t.Name != "" && !reach.hasName(t.Name) {
			continue
		}
		var overlaps bool
		way.Limit, overlaps = within.and(t.limit)
		if !overlaps {
			continue
		}
		hasAll = hasAll || t.limit.IsZero()
		t.Namespace = cmp.Or(t.Namespace, reach.Namespace)
		if t.Name == "" && reach.Names != nil {
			t.Name = reach.Names[0]
		}
		f.add(reason, way, t.Ref)
	}
}

package rbac

import (
	"cmp"
	"slices"
)

// index finds a snapshot's bindings by role and by subject. Thousands of them share a few roles, so a question judges
// each role once.
type index struct {
	Snapshot

	byRole map[RoleKey][]*Binding
	// bySubject and byNamespace have ClusterRoleBindings under the empty namespace.
	bySubject   map[Subject]map[string][]*Binding
	byNamespace map[string][]*Binding
	// listedIn has, for each user, the Group objects that list them.
	listedIn map[string][]string
}

func newIndex(s Snapshot) *index {
	x := &index{
		Snapshot: s, byRole: map[RoleKey][]*Binding{}, bySubject: map[Subject]map[string][]*Binding{},
		byNamespace: map[string][]*Binding{}, listedIn: s.groupsByMember(),
	}
	for i := range s.Bindings {
		binding := &s.Bindings[i]
		if len(binding.Subjects) == 0 {
			continue
		}
		x.byRole[binding.RoleKey()] = append(x.byRole[binding.RoleKey()], binding)
		x.byNamespace[binding.Namespace] = append(x.byNamespace[binding.Namespace], binding)
		for _, subject := range binding.Subjects {
			if x.bySubject[subject] == nil {
				x.bySubject[subject] = map[string][]*Binding{}
			}
			x.bySubject[subject][binding.Namespace] = append(x.bySubject[subject][binding.Namespace], binding)
		}
	}
	return x
}

// matching returns each bound rule that passes one of the checks, in a steady order.
func (x *index) matching(checks ...Question) []Grant {
	var grants []Grant
	for role, bindings := range x.byRole {
		for index, rule := range x.Rules[role] {
			for _, check := range checks {
				covered, matches := check.coveredBy(rule)
				if !matches {
					continue
				}
				for _, binding := range bindings {
					if limit, holds := check.boundIn(binding.Namespace, covered); holds {
						grants = append(grants, Grant{Permit: Permit{Binding: *binding, Role: role, Index: index, Rule: rule, Check: check.Request}, Limit: limit})
					}
				}
				break
			}
		}
	}
	sortGrants(grants)
	return grants
}

func sortGrants(grants []Grant) {
	slices.SortStableFunc(grants, func(a, b Grant) int { return comparePermits(a.Permit, b.Permit) })
}

// bindingsOf returns the bindings that reach a subject, itself or through its groups, and that bear on a question.
func (x *index) bindingsOf(subject Subject, q Question) []*Binding {
	var bindings []*Binding
	for _, as := range x.withGroups(subject) {
		byNamespace := x.bySubject[as]
		bindings = append(bindings, byNamespace[""]...)
		switch namespace := cmp.Or(q.CheckedIn(), q.Namespace); {
		case q.scope() == clusterWide:
		case namespace != "":
			bindings = append(bindings, byNamespace[namespace]...)
		default:
			for namespace, local := range byNamespace {
				if namespace != "" && q.looksAt(namespace) {
					bindings = append(bindings, local...)
				}
			}
		}
	}
	slices.SortStableFunc(bindings, func(a, b *Binding) int { return cmp.Compare(a.Namespace, b.Namespace) })
	return bindings
}

// heldBy returns the grants by which a subject passes one of the checks. If one has no limit, it returns that alone.
func (x *index) heldBy(subject Subject, checks ...Question) []Grant {
	var grants []Grant
	for _, check := range checks {
		for _, binding := range x.bindingsOf(subject, check) {
			for index, rule := range x.Rules[binding.RoleKey()] {
				limit, holds := check.coveredBy(rule)
				if holds {
					limit, holds = check.boundIn(binding.Namespace, limit)
				}
				if !holds {
					continue
				}
				permit := Permit{Binding: *binding, Role: binding.RoleKey(), Index: index, Rule: rule, Check: check.Request}
				grant := Grant{Permit: permit.to(subject), Limit: limit}
				if limit.IsZero() {
					return []Grant{grant}
				}
				grants = append(grants, grant)
			}
		}
	}
	return grants
}

// eachHolder calls try for each subject of a permit. Where it fails for a group, some of those in the group may still
// have what the group lacks, so it is called for each of them that is known.
func (x *index) eachHolder(permit Permit, try func(Subject) bool) {
	for _, subject := range permit.Binding.Subjects {
		if try(subject) || !subject.IsGroup {
			continue
		}
		for _, member := range x.knownIn(subject, permit.Binding.Namespace) {
			try(member)
		}
	}
}

// knownIn returns those in a group who may have grants of their own in a namespace, or with none in any.
func (x *index) knownIn(group Subject, namespace string) []Subject {
	var members []Subject
	for _, user := range x.Members[group.Name] {
		members = append(members, Subject{Name: user})
	}
	if !isImplied(group.Name) {
		return members
	}
	add := func(binding *Binding) {
		for _, subject := range binding.Subjects {
			if slices.Contains(x.impliedGroups(subject), group.Name) {
				members = append(members, subject)
			}
		}
	}
	if namespace == "" {
		for i := range x.Bindings {
			add(&x.Bindings[i])
		}
	} else {
		for _, binding := range slices.Concat(x.byNamespace[""], x.byNamespace[namespace]) {
			add(binding)
		}
	}
	slices.SortFunc(members, compareSubjects)
	return slices.Compact(members)
}

// withGroups returns a subject and the groups that it is known to be in.
func (x *index) withGroups(subject Subject) []Subject {
	names := x.impliedGroups(subject)
	if !subject.IsGroup {
		names = append(names, x.listedIn[subject.Name]...)
	}
	all := append(make([]Subject, 0, len(names)+1), subject)
	for _, name := range names {
		all = append(all, Subject{name, true})
	}
	return all
}

package access

import (
	"cmp"
	"slices"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
)

// index finds a snapshot's bindings by role and by subject. Thousands of them share a few roles, so a question judges
// each role once.
type index struct {
	Snapshot

	// roles has those that are bound, in the order of their first bindings.
	roles  []boundRole
	byRole map[RoleKey][]*Binding
	// bySubject and byNamespace have ClusterRoleBindings under the empty namespace.
	bySubject   map[Subject]map[string][]*Binding
	byNamespace map[string][]*Binding
	// listedIn has, for each user, the Group objects that list them.
	listedIn map[string][]string
	// controllers has the accounts of the controller manager.
	controllers map[Ref]bool

	// groupsOf and takeovers keep what has been worked out once.
	groupsOf  map[Subject][]Subject
	takeovers func() takeovers
}

type boundRole struct {
	key      RoleKey
	rules    []rbacv1.PolicyRule
	bindings []*Binding
}

func newIndex(s Snapshot) *index {
	x := &index{
		Snapshot: s, byRole: map[RoleKey][]*Binding{}, bySubject: map[Subject]map[string][]*Binding{},
		byNamespace: map[string][]*Binding{}, listedIn: s.groupsByMember(),
		controllers: map[Ref]bool{}, groupsOf: map[Subject][]Subject{},
	}
	x.takeovers = sync.OnceValue(x.findTakeovers)
	for i := range s.Bindings {
		binding := &s.Bindings[i]
		if len(binding.Subjects) == 0 {
			continue
		}
		if account, isController := binding.controllerAccount(); isController {
			x.controllers[account] = true
		}
		if x.byRole[binding.RoleKey()] == nil {
			x.roles = append(x.roles, boundRole{key: binding.RoleKey(), rules: s.Rules[binding.RoleKey()]})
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
	for i := range x.roles {
		x.roles[i].bindings = x.byRole[x.roles[i].key]
	}
	return x
}

// matching returns each bound rule that passes one of the checks. The checks must be about the same namespaces.
func (x *index) matching(checks ...Question) []Grant {
	type match struct {
		Grant

		bindings []*Binding
	}
	var (
		matches []match
		most    int
	)
	for _, role := range x.roles {
		for index, rule := range role.rules {
			for i := range checks {
				// Most rules fail here, which spares copying the question.
				if !slices.Contains(rule.Verbs, checks[i].Verb) && !slices.Contains(rule.Verbs, rbacv1.VerbAll) {
					continue
				}
				if limit, covers := checks[i].coveredBy(rule); covers {
					permit := Permit{Role: role.key, Index: index, Rule: rule, Check: checks[i].Request}
					matches = append(matches, match{Grant{Permit: permit, Limit: limit}, role.bindings})
					most += len(role.bindings)
					break
				}
			}
		}
	}
	var grants []Grant
	if most > 0 && checks[0].AllNamespaces {
		grants = make([]Grant, 0, most)
	}
	for _, match := range matches {
		for _, binding := range match.bindings {
			if limit, holds := checks[0].boundIn(binding.Namespace, match.Limit); holds {
				grant := match.Grant
				grant.Binding, grant.Limit = *binding, limit
				grants = append(grants, grant)
			}
		}
	}
	return grants
}

// allowed returns who passes one of the checks. A single one is followed along each of its routes.
func (x *index) allowed(checks []Question) []Grant {
	if len(checks) == 1 {
		return x.grants(checks[0])
	}
	return x.matching(checks...)
}

// sortLarge sorts values that are too large to be moved about many times. Equal ones keep their order.
func sortLarge[T any](values []T, compare func(a, b *T) int) []T {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(compare(&values[a], &values[b]), a-b) })
	sorted := make([]T, len(values))
	for i, from := range order {
		sorted[i] = values[from]
	}
	return sorted
}

// bindingsOf returns the bindings that reach a subject, itself or through its groups, and that bear on a question.
func (x *index) bindingsOf(subject Subject, q Question) []*Binding {
	var bindings []*Binding
	for _, as := range x.withGroups(subject) {
		byNamespace := x.bySubject[as]
		bindings = append(bindings, byNamespace[""]...)
		namespace := cmp.Or(q.CheckedIn(), q.Namespace)
		switch {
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
	if all, found := x.groupsOf[subject]; found {
		return all
	}
	names := x.impliedGroups(subject)
	if !subject.IsGroup {
		names = append(names, x.listedIn[subject.Name]...)
	}
	all := append(make([]Subject, 0, len(names)+1), subject)
	for _, name := range names {
		all = append(all, Subject{name, true})
	}
	x.groupsOf[subject] = all
	return all
}

package rbac

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// RoleKey names a Role, or with no namespace a ClusterRole.
type RoleKey struct{ Namespace, Name string }

// Snapshot is the roles and bindings that bear on a question.
type Snapshot struct {
	Rules    map[RoleKey][]rbacv1.PolicyRule
	Bindings []Binding
}

// Question asks who may make a request.
type Question struct {
	Request

	// Path is set, in place of a resource, for a URL such as /healthz.
	Path string
	// Namespace is empty for a request at the cluster scope, which only ClusterRoleBindings allow.
	Namespace string
	// Aliases are the resource's other names, such as its singular. Only kubectl takes them, so they make near misses.
	Aliases []string
}

// Permit is a rule and a binding that gives it to someone.
type Permit struct {
	// Binding is zero in the near miss of a role that nothing binds.
	Binding Binding
	Role    RoleKey
	// Index is the rule's place in the role.
	Index int
	Rule  rbacv1.PolicyRule
}

// NearMiss is a rule that looks as if it allowed the request, and what keeps it from that. Its binding holds only the
// subjects that it matters to.
type NearMiss struct {
	Permit

	Gaps []Gap
}

// Answer is who may, and who nearly may.
type Answer struct {
	Permits    []Permit
	NearMisses []NearMiss
}

// WhoCan answers a question. A binding to a role that does not exist grants nothing. RoleBindings outside the
// question's scope make near misses, so leave out of the snapshot those that are of no interest.
func (s Snapshot) WhoCan(question Question) Answer {
	// Thousands of bindings share a few roles, so each role is judged once.
	relevant := map[RoleKey][]NearMiss{}
	for role, rules := range s.Rules {
		for index, rule := range rules {
			if gaps, isNear := question.gaps(rule); isNear {
				relevant[role] = append(relevant[role], NearMiss{Permit{Role: role, Index: index, Rule: rule}, gaps})
			}
		}
	}
	var answer Answer
	bound := map[RoleKey]bool{}
	for _, binding := range s.Bindings {
		role := RoleKey{Name: binding.Role.Name}
		if !binding.Role.IsCluster() {
			role.Namespace = binding.Namespace
		}
		applies := binding.Namespace == "" || binding.Namespace == question.Namespace
		if len(binding.Subjects) == 0 {
			continue
		}
		bound[role] = true
		for _, match := range relevant[role] {
			match.Binding = binding
			switch {
			case applies && len(match.Gaps) == 0:
				answer.Permits = append(answer.Permits, match.Permit)
			case applies, match.hasMistake():
				answer.NearMisses = append(answer.NearMisses, match)
			case len(match.Gaps) == 0:
				match.Gaps = []Gap{{Kind: OneNamespace, Written: []string{binding.Namespace}}}
				answer.NearMisses = append(answer.NearMisses, match)
			}
		}
	}
	for role, matches := range relevant {
		if !bound[role] {
			answer.NearMisses = append(answer.NearMisses, slices.DeleteFunc(matches, func(m NearMiss) bool { return !m.hasMistake() })...)
		}
	}
	answer.dropAllowedSubjects()
	slices.SortFunc(answer.Permits, comparePermits)
	slices.SortFunc(answer.NearMisses, func(a, b NearMiss) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), comparePermits(a.Permit, b.Permit))
	})
	return answer
}

// dropAllowedSubjects leaves out who is allowed by another rule. A mistake is worth telling even then.
func (a *Answer) dropAllowedSubjects() {
	allowed := map[Subject]bool{}
	for _, permit := range a.Permits {
		for _, subject := range permit.Binding.Subjects {
			allowed[subject] = true
		}
	}
	var kept []NearMiss
	for _, miss := range a.NearMisses {
		if !miss.hasMistake() {
			miss.Binding.Subjects = slices.DeleteFunc(slices.Clone(miss.Binding.Subjects), func(s Subject) bool { return allowed[s] })
		}
		if miss.hasMistake() || len(miss.Binding.Subjects) > 0 {
			kept = append(kept, miss)
		}
	}
	a.NearMisses = kept
}

func comparePermits(a, b Permit) int {
	return cmp.Or(
		cmp.Compare(a.Binding.Namespace, b.Binding.Namespace), cmp.Compare(a.Binding.Name, b.Binding.Name),
		cmp.Compare(a.Role.Namespace, b.Role.Namespace), cmp.Compare(a.Role.Name, b.Role.Name), cmp.Compare(a.Index, b.Index),
	)
}

// MatchesPath reports whether an entry of nonResourceURLs covers a path. URLs have one wildcard: a final "*".
func MatchesPath(pattern, path string) bool {
	return pattern == path || strings.HasSuffix(pattern, "*") && strings.HasPrefix(path, strings.TrimRight(pattern, "*"))
}

func coversPath(rule rbacv1.PolicyRule, path string) bool {
	return slices.ContainsFunc(rule.NonResourceURLs, func(pattern string) bool { return MatchesPath(pattern, path) })
}

// Mentions reports whether some rule names a resource, or a subresource of it, outright.
func (s Snapshot) Mentions(group, resource string) bool {
	names := func(entry string) bool { return entry == resource || strings.HasPrefix(entry, resource+"/") }
	for _, rules := range s.Rules {
		for _, rule := range rules {
			if coversGroup(rule, Request{Group: group}) && slices.ContainsFunc(rule.Resources, names) {
				return true
			}
		}
	}
	return false
}

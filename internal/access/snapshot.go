package access

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// RoleKey names a Role, or with no namespace a ClusterRole.
type RoleKey struct{ Namespace, Name string }

// Snapshot is what decides access, as a cluster or files hold it.
type Snapshot struct {
	Rules    map[RoleKey][]rbacv1.PolicyRule
	Bindings []Binding
	// Aggregated has the ClusterRoles that gather their rules from others.
	Aggregated map[string]bool
	// Incomplete has the roles of which only some rules are known.
	Incomplete map[RoleKey]bool
	// SCCs has, for each SecurityContextConstraints, the users and groups that it lists itself.
	SCCs map[string][]Subject
	// Members has the users of each of OpenShift's Group objects.
	Members map[string][]string
	// HasOAuth says that people log in through OpenShift's OAuth server.
	HasOAuth bool
	Server   Server
	// Existing is nil where it was not read.
	Existing *Existing
	// IsFromFiles says that a role which is not here may exist all the same.
	IsFromFiles bool
}

// Server is what is known of the API server.
type Server struct {
	// Minor is 35 for Kubernetes 1.35. It is 0 for files, which may go to any version.
	Minor int
	// Resources has each resource that it serves, with its subresources. If it is nil, any may be served.
	Resources map[schema.GroupResource][]string
}

func (s Server) isBefore(minor int) bool { return s.Minor > 0 && s.Minor < minor }

func (s Server) serves(request Request) bool {
	if s.Resources == nil {
		return true
	}
	subresources, found := s.Resources[request.GroupResource()]
	return found && (request.Subresource == "" || slices.Contains(subresources, request.Subresource))
}

// GroupsNaming returns the API groups of the rules that name a resource, or a subresource of it, outright.
func (s Snapshot) GroupsNaming(resource string) []string {
	names := func(entry string) bool { return entry == resource || strings.HasPrefix(entry, resource+"/") }
	groups := map[string]bool{}
	for _, rules := range s.Rules {
		for _, rule := range rules {
			if slices.ContainsFunc(rule.Resources, names) {
				for _, group := range rule.APIGroups {
					groups[group] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(groups))
}

const (
	clusterAdmin = "cluster-admin"
	// sccRolePrefix starts the name of the ClusterRole that OpenShift keeps for the use of an SCC.
	sccRolePrefix = "system:openshift:scc:"
)

// IsAssumed reports whether it is one of the roles whose rules AssumeDefaultRoles knows.
func (r RoleRef) IsAssumed() bool {
	return r.IsCluster() && (r.Name == clusterAdmin || strings.HasPrefix(r.Name, sccRolePrefix))
}

// AssumeDefaultRoles is for a snapshot of files. Where they lack cluster-admin, or a role that OpenShift makes for an
// SCC, it fills in the rules that the role has in every cluster. The role still counts as incomplete.
func (s Snapshot) AssumeDefaultRoles() {
	assume := func(name string, rules ...rbacv1.PolicyRule) {
		if _, found := s.Rules[RoleKey{Name: name}]; !found {
			s.Rules[RoleKey{Name: name}] = rules
			s.Incomplete[RoleKey{Name: name}] = true
		}
	}
	all := []string{"*"}
	assume(clusterAdmin,
		rbacv1.PolicyRule{Verbs: all, APIGroups: all, Resources: all},
		rbacv1.PolicyRule{Verbs: all, NonResourceURLs: all})
	for _, binding := range s.Bindings {
		scc, isForSCC := strings.CutPrefix(binding.Role.Name, sccRolePrefix)
		if isForSCC && binding.Role.IsCluster() {
			assume(binding.Role.Name, sccPermit(scc, nil).Rule)
		}
	}
}

// LacksRoleOf reports whether a binding gives someone a role whose rules are not all there.
func (s Snapshot) LacksRoleOf(binding Binding) bool {
	_, found := s.Rules[binding.RoleKey()]
	return len(binding.Subjects) > 0 && (!found || s.Incomplete[binding.RoleKey()])
}

// Permit is a rule and a binding that gives it to someone.
type Permit struct {
	// Binding holds only the subjects that the answer is about.
	Binding Binding
	Role    RoleKey
	// Index is the rule's place in the role.
	Index int
	Rule  rbacv1.PolicyRule
	// Check is the request that the rule was found to cover, which may be another than was asked about.
	Check Request
	// SCC is set where an SCC lists the subjects itself. There is no role then, and Binding has only the subjects.
	SCC string
}

// SCCSubjects returns the users and groups that an SCC lists.
func SCCSubjects(users, groups []string) []Subject {
	var subjects []Subject
	for _, user := range users {
		subjects = append(subjects, Subject{Name: user})
	}
	for _, group := range groups {
		subjects = append(subjects, Subject{group, true})
	}
	return subjects
}

// sccPermit writes an SCC's own list as the rule that would do the same.
func sccPermit(name string, subjects []Subject) Permit {
	return Permit{SCC: name, Binding: Binding{Subjects: subjects}, Rule: rbacv1.PolicyRule{
		Verbs:         []string{"use"},
		APIGroups:     []string{sccs.Group},
		Resources:     []string{sccs.Resource},
		ResourceNames: []string{name},
	}}
}

// only returns the permit for those of its subjects that keep accepts.
func (p Permit) only(keep func(Subject) bool) Permit {
	drop := func(subject Subject) bool { return !keep(subject) }
	p.Binding.Subjects = slices.DeleteFunc(slices.Clone(p.Binding.Subjects), drop)
	return p
}

// to returns the permit for one subject.
func (p Permit) to(subject Subject) Permit {
	if len(p.Binding.Subjects) != 1 || p.Binding.Subjects[0] != subject {
		p.Binding.Subjects = []Subject{subject}
	}
	return p
}

// permitKey names one rule as one binding gives it to one subject.
type permitKey struct {
	namespace, binding string
	role               RoleKey
	index              int
	scc                string
	subject            Subject
}

func (p Permit) keyFor(subject Subject) permitKey {
	return permitKey{p.Binding.Namespace, p.Binding.Name, p.Role, p.Index, p.SCC, subject}
}

func compareBindings(a, b *Binding) int {
	return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
}

func comparePermits(a, b *Permit) int {
	order := compareBindings(&a.Binding, &b.Binding)
	if order != 0 {
		return order
	}
	return cmp.Or(
		strings.Compare(a.Role.Namespace, b.Role.Namespace), strings.Compare(a.Role.Name, b.Role.Name),
		a.Index-b.Index, strings.Compare(a.SCC, b.SCC),
	)
}

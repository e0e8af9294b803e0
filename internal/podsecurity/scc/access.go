// Package scc says who may use which SecurityContextConstraints, what admission makes of a pod under them, and which
// Pod Security level such pods need.
package scc

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	securityv1 "github.com/openshift/api/security/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// UIDRangeGrace is how long a new namespace is given to get its UID range. After that it is judged without one,
// since an SCC that needs the range admits no pod until it comes.
const UIDRangeGrace = 5 * time.Second

// Role is a Role or ClusterRole, cut down to its rules that allow the use of an SCC.
type Role struct {
	Name  string
	Rules []rbacv1.PolicyRule
	// OtherRights says that the whole role is about more than the use of SCCs.
	OtherRights bool
}

func use(scc string) access.Request {
	return access.Request{Verb: "use", Group: securityv1.GroupName, Resource: "securitycontextconstraints", Name: scc}
}

// NewRole returns false for a role that allows the use of no SCC.
func NewRole(name string, rules []rbacv1.PolicyRule) (Role, bool) {
	role := Role{Name: name}
	for _, rule := range rules {
		if access.AllowsSomeName(rule, use("")) {
			role.Rules = append(role.Rules, rule)
		}
		if !slices.Equal(rule.Resources, []string{use("").Resource}) || !slices.Equal(rule.Verbs, []string{"use"}) {
			role.OtherRights = true
		}
	}
	return role, len(role.Rules) > 0
}

// Allows reports whether the role allows the use of an SCC.
func (r Role) Allows(scc string) bool {
	return slices.ContainsFunc(r.Rules, func(rule rbacv1.PolicyRule) bool { return access.Allows(rule, use(scc)) })
}

// Subjects are the users and groups that an SCC itself names.
func Subjects(scc *SCC) []access.Subject { return access.SCCSubjects(scc.Users, scc.Groups) }

// Grant is one chain from an account to an SCC's fields.
type Grant struct {
	// Account is a service account's name, or empty for every account in the namespace.
	Account string
	// Subject is what the binding or the SCC calls it.
	Subject access.Subject
	// Binding leads to the role that allows the use. It is nil if the SCC's own users or groups name the subject.
	Binding *access.Binding
	SCC     string
	Need    Need

	assumed bool
}

// String gives the chain on one line, down to the first of its causes.
func (g Grant) String() string {
	who, list := "account "+g.Account, "users"
	if g.Subject.IsGroup {
		who, list = "every account (group "+g.Subject.Name+")", "groups"
	}
	how := "the SCC's " + list
	if g.Binding != nil {
		how = fmt.Sprintf("%s %s and %s %s", g.Binding.Kind(), g.Binding.Name, g.Binding.Role.Kind, g.Binding.Role.Name)
	}
	text := fmt.Sprintf("%s may use SCC %s through %s", who, g.SCC, how)
	if len(g.Need.Causes) > 0 {
		text += " (" + g.Need.Causes[0].String() + ")"
	}
	return text
}

// Access is the cluster-wide half of who may use which SCC, indexed so that judging one namespace does not depend on
// the size of the cluster. It is safe for concurrent use.
type Access struct {
	sccs         []*SCC
	byName       map[string]indexedSCC
	clusterRoles map[string]Role
	// grants are by the namespace of the accounts; those under "" reach every namespace.
	grants map[string][]Grant

	mu    sync.Mutex
	needs map[needKey]Need
}

type indexedSCC struct {
	constraint *constraint
	digest     uint64
}

type needKey struct {
	judge       podsecurity.Judge
	scc         string
	rootInRange bool
}

// NewAccess indexes the SCCs, ClusterRoles and ClusterRoleBindings. An aggregated role is taken as the controller
// manager has filled it in, as the authorizer takes it.
func NewAccess(sccs []*SCC, clusterRoles []Role, clusterBindings []access.Binding) *Access {
	a := &Access{
		sccs: sccs, byName: map[string]indexedSCC{}, clusterRoles: map[string]Role{},
		grants: map[string][]Grant{}, needs: map[needKey]Need{},
	}
	add := func(namespace string, grant Grant) { a.grants[namespace] = append(a.grants[namespace], grant) }
	for _, role := range clusterRoles {
		a.clusterRoles[role.Name] = role
	}
	for _, scc := range sccs {
		eachGrant(scc, Subjects(scc), nil, add)
		if _, repeated := a.byName[scc.Name]; !repeated {
			a.byName[scc.Name] = indexedSCC{newConstraint(scc), digestOf(scc)}
		}
	}
	for i := range clusterBindings {
		a.eachBound(&clusterBindings[i], nil, add)
	}
	return a
}

// eachGrant yields each grant with the namespace of its accounts.
func eachGrant(scc *SCC, subjects []access.Subject, binding *access.Binding, yield func(string, Grant)) {
	for _, subject := range subjects {
		if accounts, ok := subject.Accounts(); ok {
			yield(accounts.Namespace, Grant{Account: accounts.Name, Subject: subject, Binding: binding, SCC: scc.Name})
		}
	}
}

// roleOf returns the zero value for a role that allows the use of no SCC.
func (a *Access) roleOf(binding *access.Binding, roles []Role) Role {
	if binding.Role.IsCluster() {
		return a.clusterRoles[binding.Role.Name]
	}
	at := slices.IndexFunc(roles, func(r Role) bool { return r.Name == binding.Role.Name })
	if at < 0 {
		return Role{}
	}
	return roles[at]
}

func (a *Access) eachBound(binding *access.Binding, roles []Role, yield func(namespace string, grant Grant)) {
	role := a.roleOf(binding, roles)
	for _, scc := range a.sccs {
		if role.Allows(scc.Name) {
			eachGrant(scc, binding.Subjects, binding, yield)
		}
	}
}

// LocalAccess is one namespace's half: its service accounts' names, Roles and RoleBindings.
type LocalAccess struct {
	Accounts []string
	// AnyAccount takes every account that a grant names to exist, for a reader that has not listed them.
	AnyAccount bool
	Roles      []Role
	Bindings   []access.Binding
}

// Grants returns every way in which a namespace's accounts may use an SCC in it, not yet judged.
func (a *Access) Grants(namespace string, local LocalAccess) []Grant {
	grants := slices.Concat(a.grants[namespace], a.grants[""])
	for i := range local.Bindings {
		a.eachBound(&local.Bindings[i], local.Roles, func(of string, grant Grant) {
			if of == "" || of == namespace {
				grants = append(grants, grant)
			}
		})
	}
	// The default account counts even if it is missing: the controller manager is about to make it.
	return slices.DeleteFunc(grants, func(grant Grant) bool {
		named := grant.Account != "" && grant.Account != podsecurity.DefaultAccount
		return named && !local.AnyAccount && !slices.Contains(local.Accounts, grant.Account)
	})
}

// Verdict is the strictest level that admits everything that the SCCs of a namespace's accounts admit.
func (a *Access) Verdict(judge podsecurity.Judge, namespace Namespace, local LocalAccess, now time.Time) Verdict {
	if len(a.sccs) == 0 {
		return Verdict{Waiting: v1alpha1.ReasonNoSCCs}
	}
	verdict := Verdict{
		Level: podsecurity.Restricted, Grants: a.Grants(namespace.Name, local),
		RootInRange: namespace.UIDRange == RangeWithRoot, access: a, namespace: namespace,
	}
	ifRoot := podsecurity.Restricted
	for i, grant := range verdict.Grants {
		verdict.Grants[i].Need = a.need(needKey{judge, grant.SCC, verdict.RootInRange})
		verdict.Level = podsecurity.Loosest(verdict.Level, verdict.Grants[i].Need.Level)
		ifRoot = podsecurity.Loosest(ifRoot, a.need(needKey{judge, grant.SCC, true}).Level)
	}
	if namespace.UIDRange == RangeUnknown && ifRoot != verdict.Level && now.Sub(namespace.Created) < UIDRangeGrace {
		return Verdict{Waiting: v1alpha1.ReasonNoUIDRange}
	}
	slices.SortStableFunc(verdict.Grants, func(a, b Grant) int {
		return cmp.Or(cmp.Compare(podsecurity.Looseness(b.Need.Level), podsecurity.Looseness(a.Need.Level)),
			cmp.Compare(a.Account, b.Account), cmp.Compare(a.SCC, b.SCC))
	})
	return verdict
}

func (a *Access) need(key needKey) Need {
	a.mu.Lock()
	defer a.mu.Unlock()
	need, known := a.needs[key]
	if !known {
		need = NeedOf(key.judge, a.byName[key.scc].constraint.SCC, key.rootInRange)
		a.needs[key] = need
	}
	return need
}

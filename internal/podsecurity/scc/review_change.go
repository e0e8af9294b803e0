package scc

import (
	"slices"

	securityv1 "github.com/openshift/api/security/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/access"
)

// RolePrefix starts the name of the ClusterRole that OpenShift keeps for the use of an SCC.
const RolePrefix = "system:openshift:scc:"

// Change is what to create first, and what to revoke afterwards. It can be made alone or with any other account's:
// where two hold an object of one name, it is the same object.
type Change struct {
	// SCC is nil but in Advice.Custom.
	SCC *SCC
	// Roles are for the SCCs that have no ClusterRole of their own.
	Roles []rbacv1.Role
	// Bindings also give other accounts what they need, if a group is to be revoked.
	Bindings []rbacv1.RoleBinding
	Revoke   []Revocation
}

// Revocation takes one subject out of a binding, or out of an SCC's users or groups. The other subjects stay.
type Revocation struct {
	Subject access.Subject
	// Binding is nil if the SCC itself names the subject.
	Binding *access.Binding
	// SCCs are those that go with it, beyond what everyone has.
	SCCs []string
	// OtherRights says that the binding's role gives more than the use of SCCs, as cluster-admin does. The subject
	// must first be bound to a role that gives the rest.
	OtherRights bool
}

// A source is what one Revocation takes away.
type source struct {
	subject access.Subject
	binding *access.Binding
	// scc is empty if there is a binding.
	scc string
}

func sourceOf(grant Grant) source {
	if grant.Binding == nil {
		return source{subject: grant.Subject, scc: grant.SCC}
	}
	return source{subject: grant.Subject, binding: grant.Binding}
}

// changes writes the Change of each account of a namespace.
type changes struct {
	*reviewer

	// doomedGroups are the grants to groups that some account's Change revokes, so that none can count on them.
	doomedGroups []source
}

func newChanges(r *reviewer) changes {
	c := changes{reviewer: r}
	for _, a := range r.accounts {
		for _, from := range needless(a, a.needed) {
			if from.subject.IsGroup && !slices.Contains(c.doomedGroups, from) {
				c.doomedGroups = append(c.doomedGroups, from)
			}
		}
	}
	return c
}

// needless returns the sources that give an account an SCC beyond a set.
func needless(a *account, needed []*constraint) []source {
	var sources []source
	for _, grant := range a.grants {
		if named(needed, grant.SCC) == nil && !slices.Contains(sources, sourceOf(grant)) {
			sources = append(sources, sourceOf(grant))
		}
	}
	return sources
}

// to leads an account to a set of SCCs.
func (c changes) to(a *account, needed []*constraint) Change {
	var change Change
	revoked := needless(a, needed)
	doomed := slices.Concat(revoked, c.doomedGroups)
	c.bindMissing(&change, a, needed, doomed)
	if slices.ContainsFunc(revoked, func(from source) bool { return from.subject.IsGroup }) {
		for _, other := range c.accounts {
			if other != a {
				c.bindMissing(&change, other, other.needed, slices.Concat(doomed, needless(other, other.needed)))
			}
		}
	}
	for _, from := range revoked {
		change.Revoke = append(change.Revoke, c.revocation(a, from))
	}
	return change
}

func (c changes) revocation(a *account, from source) Revocation {
	revocation := Revocation{Subject: from.subject, Binding: from.binding}
	for _, grant := range a.grants {
		if sourceOf(grant) == from && !slices.Contains(revocation.SCCs, grant.SCC) {
			revocation.SCCs = append(revocation.SCCs, grant.SCC)
		}
	}
	if from.binding != nil {
		revocation.OtherRights = c.access.roleOf(from.binding, c.Local.Roles).OtherRights
	}
	return revocation
}

// bindMissing binds an account to each needed SCC that it would lack without the doomed sources.
func (c changes) bindMissing(change *Change, a *account, needed []*constraint, doomed []source) {
	for _, scc := range namesOf(needed) {
		stays := func(grant Grant) bool { return grant.SCC == scc && !slices.Contains(doomed, sourceOf(grant)) }
		if slices.ContainsFunc(a.grants, stays) {
			continue
		}
		metadata := metav1.ObjectMeta{Namespace: c.Namespace.Name, Name: c.freeName("scc:" + scc + ":" + a.name)}
		role := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: RolePrefix + scc}
		if !c.givesOnly(c.access.clusterRoles[role.Name], scc) {
			role.Kind, role.Name = "Role", metadata.Name
			change.Roles = append(change.Roles, roleToUse(scc, metadata))
		}
		change.Bindings = append(change.Bindings, rbacv1.RoleBinding{
			TypeMeta: rbacType("RoleBinding"), ObjectMeta: metadata, RoleRef: role,
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: c.Namespace.Name, Name: a.name}},
		})
	}
}

func (c changes) givesOnly(role Role, name string) bool {
	givesOther := func(scc *SCC) bool { return scc.Name != name && role.Allows(scc.Name) }
	return role.Allows(name) && !role.OtherRights && !slices.ContainsFunc(c.access.sccs, givesOther)
}

// freeName keeps a new object from replacing one of the namespace's.
func (c changes) freeName(name string) string {
	taken := slices.ContainsFunc(c.Local.Bindings, func(b access.Binding) bool { return b.Name == name }) ||
		slices.ContainsFunc(c.Local.Roles, func(role Role) bool { return role.Name == name })
	if taken {
		return c.freeName(name + ":new")
	}
	return name
}

func roleToUse(scc string, metadata metav1.ObjectMeta) rbacv1.Role {
	request := use(scc)
	return rbacv1.Role{TypeMeta: rbacType("Role"), ObjectMeta: metadata, Rules: []rbacv1.PolicyRule{{
		Verbs: []string{request.Verb}, APIGroups: []string{securityv1.GroupName},
		Resources: []string{request.Resource}, ResourceNames: []string{scc},
	}}}
}

func rbacType(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
}

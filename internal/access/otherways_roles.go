package access

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The reasons of other ways: giving oneself a grant.
const (
	Bind     Reason = "Bind"
	Escalate Reason = "Escalate"
)

func (r RoleKey) ref() Ref {
	if r.Namespace == "" {
		return Ref{Kind: "ClusterRole", Name: r.Name}
	}
	return Ref{"Role", r.Namespace, r.Name}
}

func (r RoleKey) resource() schema.GroupResource {
	if r.Namespace == "" {
		return clusterRoles
	}
	return roles
}

// aboutRBAC returns a question about roles or bindings, in the namespaces whose RoleBindings count for the request.
func (f *wayFinder) aboutRBAC(verb string, resource schema.GroupResource) Question {
	if f.question.scope() == clusterWide {
		return Question{}.about(verb, resource, "")
	}
	return f.question.in(f.question.CheckedIn()).about(verb, resource, "")
}

// selfGranted returns who may give themselves a grant, by binding a role or by writing rules into one.
func (x *index) selfGranted(q Question) []holding {
	clusterWide := q
	clusterWide.Namespace, clusterWide.AllNamespaces = "", false
	f := x.newWayFinder(q, x.matching(clusterWide))
	f.bind()
	f.escalate()
	return f.holdings
}

// usefulRole is a role that would allow the request if it were bound.
type usefulRole struct {
	RoleKey

	limit Limit
}

// usefulRoles returns them by namespace.
func (f *wayFinder) usefulRoles() map[string][]usefulRole {
	useful, routes := map[string][]usefulRole{}, f.routes(f.question)
	for role, rules := range f.Rules {
		for _, rule := range rules {
			for _, route := range routes {
				limit, matches := route.check.coveredBy(rule)
				if matches && route.reason != CreateByName {
					useful[role.Namespace] = append(useful[role.Namespace], usefulRole{role, limit})
				}
			}
		}
	}
	for _, inNamespace := range useful {
		slices.SortStableFunc(inNamespace, func(a, b usefulRole) int { return cmp.Compare(a.Name, b.Name) })
	}
	return useful
}

// bind finds who may bind a role that allows the request, and may write a binding for it.
func (f *wayFinder) bind() {
	// In most clusters only those may bind who have everything, and then no role needs a look.
	if !f.mayGainByBinding() {
		return
	}
	useful := f.usefulRoles()
	var usefulAnywhere []usefulRole
	for namespace, inNamespace := range useful {
		if namespace != "" && f.question.looksAt(namespace) {
			usefulAnywhere = append(usefulAnywhere, inNamespace...)
		}
	}
	slices.SortStableFunc(usefulAnywhere, func(a, b usefulRole) int { return cmp.Compare(a.Namespace, b.Namespace) })
	for _, resource := range []schema.GroupResource{clusterRoles, roles} {
		for _, grant := range f.matching(f.aboutRBAC("bind", resource)) {
			candidates := useful[""]
			if resource == roles {
				candidates = useful[grant.Binding.Namespace]
				if grant.Binding.Namespace == "" {
					candidates = usefulAnywhere
				}
			}
			f.eachHolder(grant.Permit, func(subject Subject) bool {
				return f.granted.has(subject, Limit{Namespace: grant.Limit.Namespace}) || f.bindAs(subject, grant, candidates)
			})
		}
	}
}

func (f *wayFinder) mayGainByBinding() bool {
	for _, resource := range []schema.GroupResource{clusterRoles, roles} {
		for _, grant := range f.matching(f.aboutRBAC("bind", resource)) {
			for _, subject := range grant.Binding.Subjects {
				if !f.granted.has(subject, Limit{Namespace: grant.Limit.Namespace}) {
					return true
				}
			}
		}
	}
	return false
}

func (f *wayFinder) bindAs(subject Subject, grant Grant, candidates []usefulRole) (found bool) {
	writers := f.bindingWriters(subject, grant.Binding.Namespace)
	for _, role := range candidates {
		if !grant.Limit.hasName(role.Name) {
			continue
		}
		for _, writer := range writers {
			for _, namespace := range f.whereBound(role.RoleKey, writer) {
				if limit, counts := f.question.boundIn(namespace, role.limit); counts {
					f.add(Bind, Grant{Permit: grant.to(subject), Limit: limit, Also: []Permit{writer.Permit}}, role.ref())
					found = true
				}
			}
		}
	}
	return found
}

// bindingWriter is a grant to make or change bindings. Its limit has their namespace, unless they may be in any.
type bindingWriter struct {
	Grant

	isCluster, creates bool
}

// bindingWriters returns how a subject may write bindings in a namespace, or with none anywhere that counts.
func (f *wayFinder) bindingWriters(subject Subject, namespace string) []bindingWriter {
	var writers []bindingWriter
	for _, resource := range []schema.GroupResource{clusterRoleBindings, roleBindings} {
		isCluster := resource == clusterRoleBindings
		if isCluster && namespace != "" || !isCluster && f.question.scope() == clusterWide {
			continue
		}
		for _, verb := range []string{"create", "update", "patch"} {
			check := f.aboutRBAC(verb, resource).in(namespace)
			held := f.heldBy(subject, check)
			for _, grant := range held {
				grant.Limit.Namespace = cmp.Or(grant.Limit.Namespace, check.CheckedIn())
				writers = append(writers, bindingWriter{grant, isCluster, verb == "create"})
			}
			if verb == "create" && len(held) == 1 && held[0].Limit.IsZero() {
				break // Changing a binding adds nothing to that.
			}
		}
	}
	return writers
}

// whereBound returns the namespaces in which a writer can give a role to someone new. The empty one stands for all.
func (f *wayFinder) whereBound(role RoleKey, writer bindingWriter) []string {
	where, overlaps := Limit{Namespace: role.Namespace}.and(Limit{Namespace: writer.Limit.Namespace})
	switch {
	case !overlaps, writer.isCluster && role.Namespace != "":
		return nil
	case writer.creates:
		return []string{where.Namespace}
	}
	// A binding's role cannot be changed, so there must be one to this role.
	bindings := f.byRole[role]
	if writer.isCluster || where.Namespace != "" {
		bindings = f.byNamespace[where.Namespace]
	}
	var namespaces []string
	for _, binding := range bindings {
		if binding.RoleKey() == role && writer.isCluster == (binding.Namespace == "") && writer.Limit.hasName(binding.Name) {
			namespaces = append(namespaces, binding.Namespace)
		}
	}
	return namespaces
}

// escalate finds who may write any rule into a role, and has that role or can come to have it.
func (f *wayFinder) escalate() {
	for _, resource := range []schema.GroupResource{clusterRoles, roles} {
		if resource == roles && f.question.scope() == clusterWide {
			continue
		}
		for _, grant := range f.matching(f.aboutRBAC("escalate", resource)) {
			f.eachHolder(grant.Permit, func(subject Subject) bool {
				return f.granted.has(subject, Limit{Namespace: grant.Limit.Namespace}) ||
					f.widenOwnRole(subject, grant, resource) || f.bindNewRole(subject, grant, resource)
			})
		}
	}
}

// widenOwnRole records the roles that are bound to a subject, and that they may add rules to.
func (f *wayFinder) widenOwnRole(subject Subject, grant Grant, resource schema.GroupResource) (found bool) {
	for _, binding := range f.bindingsOf(subject, f.question.in(grant.Binding.Namespace)) {
		role := binding.RoleKey()
		limit, counts := f.question.boundIn(binding.Namespace, Limit{})
		if !counts || role.resource() != resource || !grant.Limit.hasName(role.Name) {
			continue
		}
		update := f.aboutRBAC("update", resource).in(role.Namespace).named(role.Name)
		writes := []Question{update, update.with("patch", "")}
		// A new role does as well, if it takes the place of a missing one or is gathered into an aggregated one.
		_, exists := f.Rules[role]
		if grant.Limit.Names == nil && (!exists || role.Namespace == "" && f.Aggregated[role.Name]) {
			writes = append(writes, update.with("create", ""))
		}
		held := f.heldBy(subject, writes...)
		if len(held) > 0 {
			f.add(Escalate, Grant{Permit: grant.to(subject), Limit: limit, Also: []Permit{held[0].Permit}}, role.ref())
			found = true
		}
	}
	return found
}

// bindNewRole records that a subject may make a role with any rules, and bind it.
func (f *wayFinder) bindNewRole(subject Subject, grant Grant, resource schema.GroupResource) (found bool) {
	if grant.Limit.Names != nil {
		return false
	}
	for _, writer := range f.bindingWriters(subject, grant.Binding.Namespace) {
		if !writer.creates || writer.isCluster && resource == roles {
			continue
		}
		namespace := writer.Limit.Namespace
		bind := f.aboutRBAC("bind", resource).in(namespace)
		if writer.isCluster {
			bind = Question{}.about("bind", resource, "")
		}
		creates, binds := f.heldBy(subject, f.aboutRBAC("create", resource).in(namespace)), f.heldBy(subject, bind)
		limit, counts := f.question.boundIn(namespace, Limit{})
		if counts && len(creates) > 0 && creates[0].Limit.IsZero() && len(binds) > 0 && binds[0].Limit.IsZero() {
			also := []Permit{creates[0].Permit, binds[0].Permit, writer.Permit}
			f.add(Escalate, Grant{Permit: grant.to(subject), Limit: limit, Also: also}, Ref{})
			found = true
		}
	}
	return found
}

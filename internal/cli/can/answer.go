package can

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/review"
	"github.com/posture-operator/posture/internal/words"
)

type canAnswer struct {
	Subject output.ObjectRef `json:"subject"`
	// Groups are all that count for the subject.
	Groups        []membership `json:"groups"`
	Namespace     string       `json:"namespace,omitempty"`
	AllNamespaces bool         `json:"allNamespaces,omitempty"`
	// Superuser says that the API server allows them everything, whatever the rules.
	Superuser bool   `json:"superuser,omitempty"`
	Rules     []rule `json:"rules"`
	// SCCs are those that list them, each written as the rule that would do the same.
	SCCs []rule `json:"sccs,omitempty"`
	// Members has the users of each Group object among Groups.
	Members      map[string][]string  `json:"members,omitempty"`
	MissingRoles []output.MissingRole `json:"missingRoles,omitempty"`
	review.Omissions

	fromFiles bool
}

type membership struct {
	Name   string                  `json:"name"`
	Source access.MembershipSource `json:"source"`
}

// rule is one of RBAC's, with the subjects by which its binding reaches the one asked about.
type rule struct {
	rbacv1.PolicyRule

	// Namespace is the one in which it holds. It is empty for a rule that holds everywhere.
	Namespace string `json:"namespace,omitempty"`
	output.BoundRole
	RuleIndex int `json:"ruleIndex"`
	output.Subjects
}

func newAnswer(
	subject output.ObjectRef, identity access.Identity, world *review.Access, members map[string][]string,
	found access.Abilities,
) *canAnswer {
	a := &canAnswer{
		Subject: subject, Namespace: world.Namespace, AllNamespaces: world.AllNamespaces,
		Superuser: identity.Includes(access.Subject{Name: access.Masters, IsGroup: true}),
		Rules:     newRules(found.Permits), SCCs: newRules(found.SCCs), Members: map[string][]string{},
		MissingRoles: output.NewMissingRoles(found.MissingRoles), Omissions: world.Omissions, fromFiles: world.Cluster == nil,
	}
	for _, group := range identity.Groups {
		a.Groups = append(a.Groups, membership{group.Group, group.Source})
		if users, exists := members[group.Group]; exists {
			a.Members[group.Group] = words.SortedSet(users)
		}
	}
	return a
}

func newRules(permits []access.Permit) []rule {
	rules := make([]rule, len(permits))
	for i, permit := range permits {
		rules[i] = rule{
			permit.Rule,
			permit.Binding.Namespace,
			output.NewBoundRole(permit),
			permit.Index,
			output.NewSubjects(permit.Binding.Subjects),
		}
	}
	return rules
}

func (a *canAnswer) Rows() [][]string {
	sheet := output.GrantSheet{Members: a.Members}
	for _, rule := range slices.Concat(a.Rules, a.SCCs) {
		sheet.Add(rule.Subjects, rule.BoundRole, rule.PolicyRule)
	}
	if a.fromFiles {
		sheet.AddUnknown(a.MissingRoles)
	}
	return sheet.Rows()
}

func (a *canAnswer) Describe(text *output.Text) {
	where := "namespace " + a.Namespace
	if a.AllNamespaces {
		where = "all namespaces"
	}
	text.Line("What %s can do in %s:", a.Subject, where)
	a.describeGroups(text)
	if a.Superuser {
		text.Section("Anything: the API server allows %s everything, whatever the rules.", access.Masters)
	} else if len(a.Rules)+len(a.SCCs)+len(a.MissingRoles) == 0 {
		text.Section("No rule that was read applies to them.")
	}
	for _, role := range a.byRole() {
		role.describe(text)
	}
	for _, scc := range a.SCCs {
		text.Section("%s lists %s, who may use it in every namespace.", scc.Role, strings.Join(scc.Names(), ", "))
	}
	if a.fromFiles {
		text.MissingRoles("And whatever these roles allow, which the files do not hold in full:", a.MissingRoles)
	} else {
		text.MissingRoles("These bindings grant nothing for now, since their roles do not exist:", a.MissingRoles)
	}
	a.DescribeOmissions(text)
	text.Gap()
	if slices.ContainsFunc(a.Rules, func(r rule) bool { return r.Namespace != "" }) {
		text.Line(
			"A RoleBinding grants no URL. Of cluster-scoped objects, " +
				"it reaches only its own namespace, SCCs to use and ClusterRoles to bind.",
		)
	}
	if a.Subject.Kind == rbacv1.UserKind {
		text.Line("Groups from a certificate or an identity provider count only if you add them with --group.")
	}
	text.Line("Only RBAC was consulted. Another authorizer, such as Node or a webhook, may allow more.")
}

func (a *canAnswer) describeGroups(text *output.Text) {
	rows := [][]string{{"GROUP", "WHY", "MEMBERS"}}
	why := map[access.MembershipSource]string{
		access.Given:       "given",
		access.Implied:     "implied",
		access.GroupObject: "its Group object lists them",
	}
	for _, group := range a.Groups {
		rows = append(rows, []string{group.Name, why[group.Source], output.SortedWords(a.Members[group.Name])})
	}
	text.Gap()
	text.Table("", output.WithoutEmptyColumns(rows))
}

// heldRole is a role with all the bindings that give it to the subject. One role may be bound in thousands of
// namespaces.
type heldRole struct {
	// bindings has the first rule of each.
	bindings []rule
	rules    []rbacv1.PolicyRule
	// isEveryones says that it comes only from the groups that everyone is in.
	isEveryones bool
}

// byRole puts the roles that everyone has last.
func (a *canAnswer) byRole() []*heldRole {
	var all []*heldRole
	byName := map[output.ObjectRef]*heldRole{}
	for _, rule := range a.Rules {
		role := byName[rule.Role]
		if role == nil {
			role = &heldRole{isEveryones: true}
			all = append(all, role)
			byName[rule.Role] = role
		}
		if rule.RuleIndex == 0 {
			role.bindings = append(role.bindings, rule)
			role.isEveryones = role.isEveryones && len(rule.Users) == 0 &&
				!slices.ContainsFunc(rule.Groups, func(group string) bool {
					return !strings.HasPrefix(group, "system:authenticated") && group != "system:serviceaccounts"
				})
		}
		if rule.RuleIndex == len(role.rules) {
			role.rules = append(role.rules, rule.PolicyRule)
		}
	}
	return slices.Concat(
		slices.DeleteFunc(slices.Clone(all), func(role *heldRole) bool { return role.isEveryones }),
		slices.DeleteFunc(all, func(role *heldRole) bool { return !role.isEveryones }),
	)
}

func (r *heldRole) describe(text *output.Text) {
	text.Section("%s", r.bindings[0].Role)
	for _, bound := range r.bindings {
		where := "everywhere"
		if bound.Namespace != "" {
			where = "in " + bound.Namespace
		}
		text.Line(
			"  %s, through %s %s, as %s", where, bound.Binding.Kind, bound.Binding.Name, strings.Join(bound.Names(), ", "),
		)
	}
	text.Table("    ", ruleRows(r.rules))
}

func ruleRows(rules []rbacv1.PolicyRule) [][]string {
	rows := [][]string{{"VERBS", "RESOURCES"}}
	for _, rule := range rules {
		targets := output.SortedWords(output.RuleTargets(rule))
		if len(rule.ResourceNames) > 0 {
			targets += ", named " + output.SortedWords(rule.ResourceNames)
		}
		rows = append(rows, []string{output.SortedWords(rule.Verbs), targets})
	}
	return rows
}

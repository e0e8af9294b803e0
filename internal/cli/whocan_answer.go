package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/rbac"
)

// nearMissesShown keeps the answer in sight above them. JSON and YAML hold them all.
const nearMissesShown = 20

type whoCanAnswer struct {
	Request whoCanRequest `json:"request"`
	// Authorizer is always RBAC, the only one consulted.
	Authorizer string           `json:"authorizer"`
	Users      []string         `json:"users"`
	Groups     []string         `json:"groups"`
	Grants     []whoCanGrant    `json:"grants"`
	NearMisses []whoCanNearMiss `json:"nearMisses"`
}

type whoCanRequest struct {
	Verb          string `json:"verb"`
	Group         string `json:"group,omitempty"`
	Resource      string `json:"resource,omitempty"`
	Subresource   string `json:"subresource,omitempty"`
	Name          string `json:"name,omitempty"`
	Path          string `json:"path,omitempty"`
	Namespace     string `json:"namespace,omitempty"`
	AllNamespaces bool   `json:"allNamespaces,omitempty"`
}

// whoCanGrant is one rule, as one binding gives it.
type whoCanGrant struct {
	Users     []string          `json:"users"`
	Groups    []string          `json:"groups"`
	Binding   objectRef         `json:"binding,omitzero"`
	Role      objectRef         `json:"role"`
	RuleIndex int               `json:"ruleIndex"`
	Rule      rbacv1.PolicyRule `json:"rule"`
}

type whoCanNearMiss struct {
	whoCanGrant

	Problems []whoCanProblem `json:"problems"`
}

type whoCanProblem struct {
	Reason  rbac.GapKind `json:"reason"`
	Message string       `json:"message"`
	Fix     string       `json:"fix"`
}

// objectRef names an object in an answer.
type objectRef struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (o objectRef) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

func newWhoCanAnswer(q rbac.Question, allNamespaces bool, found rbac.Answer) whoCanAnswer {
	answer := whoCanAnswer{
		Request:    whoCanRequest{q.Verb, q.Group, q.Resource, q.Subresource, q.Name, q.Path, q.Namespace, allNamespaces},
		Authorizer: "RBAC", Grants: []whoCanGrant{}, NearMisses: []whoCanNearMiss{},
	}
	for _, permit := range found.Permits {
		grant := newWhoCanGrant(permit)
		answer.Grants = append(answer.Grants, grant)
		answer.Users, answer.Groups = append(answer.Users, grant.Users...), append(answer.Groups, grant.Groups...)
	}
	answer.Users, answer.Groups = sortedSet(answer.Users), sortedSet(answer.Groups)
	for _, miss := range found.NearMisses {
		shown := whoCanNearMiss{whoCanGrant: newWhoCanGrant(miss.Permit)}
		for _, gap := range miss.Gaps {
			message, fix := describeGap(gap)
			shown.Problems = append(shown.Problems, whoCanProblem{gap.Kind, message, fix})
		}
		answer.NearMisses = append(answer.NearMisses, shown)
	}
	return answer
}

func newWhoCanGrant(permit rbac.Permit) whoCanGrant {
	grant := whoCanGrant{Role: objectRef{"Role", permit.Role.Namespace, permit.Role.Name}, RuleIndex: permit.Index, Rule: permit.Rule}
	if permit.Role.Namespace == "" {
		grant.Role.Kind = "ClusterRole"
	}
	if binding := permit.Binding; binding.Name != "" {
		grant.Binding = objectRef{binding.Kind(), binding.Namespace, binding.Name}
	}
	for _, subject := range permit.Binding.Subjects {
		if subject.IsGroup {
			grant.Groups = append(grant.Groups, subject.Name)
		} else {
			grant.Users = append(grant.Users, subject.Name)
		}
	}
	grant.Users, grant.Groups = sortedSet(grant.Users), sortedSet(grant.Groups)
	return grant
}

// sortedSet is never nil, so that JSON shows an empty list.
func sortedSet(values []string) []string {
	set := append([]string{}, values...)
	slices.Sort(set)
	return slices.Compact(set)
}

func describeGap(gap rbac.Gap) (message, fix string) {
	written, meant := quoted(gap.Written), quoted(gap.Meant)
	switch gap.Kind {
	case rbac.JoinedValues:
		return fmt.Sprintf("%s holds the single string %s, which grants nothing", gap.Field, written),
			fmt.Sprintf("write each as an item of its own: %s: [%s]", gap.Field, meant)
	case rbac.Misspelled:
		return fmt.Sprintf("%s holds %s, which grants nothing: RBAC takes only the exact name", gap.Field, written), "write " + meant
	case rbac.NotAWildcard:
		message = fmt.Sprintf("%s holds %s, but * is no wildcard there", gap.Field, written)
		if len(gap.Meant) == 0 {
			return message, "remove resourceNames to cover every object"
		}
		return message, "write " + meant
	case rbac.NamedObjects:
		return "the rule covers only the objects named " + written, "ask again with one of those names, or remove resourceNames"
	case rbac.ParentResource:
		return fmt.Sprintf("a grant on %s is not one on %s", written, meant), fmt.Sprintf("add %s to resources", meant)
	case rbac.OtherGroup:
		return fmt.Sprintf("apiGroups holds %s, but the resource is in %s", written, meant), fmt.Sprintf("add %s to apiGroups", meant)
	default:
		return "the grant holds only in namespace " + gap.Written[0], "ask again with -n " + gap.Written[0]
	}
}

func quoted(values []string) string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = strconv.Quote(value)
	}
	return strings.Join(all, ", ")
}

func (r whoCanRequest) String() string {
	words := strings.TrimSpace(r.Verb + " " + cmp.Or(r.Path, resourceName(r.Group, r.Resource, r.Subresource)) + " " + r.Name)
	switch {
	case r.Namespace != "":
		return words + " in namespace " + r.Namespace
	case r.AllNamespaces:
		return words + " in all namespaces"
	default:
		return words
	}
}

func (a whoCanAnswer) Describe(text *output.Text) {
	var rows [][]string
	for _, grant := range a.Grants {
		for _, subject := range grant.subjects() {
			rows = append(rows, []string{subject.String(), grant.Binding.String(), grant.Role.String(), a.describeRule(grant)})
		}
	}
	if len(rows) == 0 {
		text.Line("No rule lets anyone %s.", a.Request)
	} else {
		text.Line("Who can %s:", a.Request)
		text.Gap()
		slices.SortStableFunc(rows, func(a, b []string) int { return cmp.Compare(a[0], b[0]) })
		text.Table("", append([][]string{{"SUBJECT", "BINDING", "ROLE", "RULE"}}, rows...))
	}
	if len(a.NearMisses) > 0 {
		text.Section("Near misses, which do not allow it:")
	}
	for _, miss := range a.NearMisses[:min(len(a.NearMisses), nearMissesShown)] {
		miss.describe(text)
	}
	if rest := len(a.NearMisses) - nearMissesShown; rest > 0 {
		text.Section("  And %d more; -o json lists them all.", rest)
	}
	text.Section("Only RBAC was consulted. Another authorizer, such as Node or a webhook, may allow more.")
}

func (m whoCanNearMiss) describe(text *output.Text) {
	var subjects []string
	for _, subject := range m.subjects() {
		subjects = append(subjects, subject.String())
	}
	if len(subjects) == 0 {
		text.Section("  %s, rules[%d], bound to nobody here", m.Role, m.RuleIndex)
	} else {
		text.Section("  %s", output.Some(subjects, 5))
		text.Line("    through %s, %s, rules[%d]", m.Binding, m.Role, m.RuleIndex)
	}
	for _, problem := range m.Problems {
		text.Line("    %s; %s", problem.Message, problem.Fix)
	}
}

func (g whoCanGrant) subjects() []objectRef {
	var subjects []objectRef
	for _, group := range g.Groups {
		subjects = append(subjects, objectRef{Kind: rbacv1.GroupKind, Name: group})
	}
	for _, user := range g.Users {
		if account, isAccount := (rbac.Subject{Name: user}).Accounts(); isAccount {
			subjects = append(subjects, objectRef{rbacv1.ServiceAccountKind, account.Namespace, account.Name})
		} else {
			subjects = append(subjects, objectRef{Kind: rbacv1.UserKind, Name: user})
		}
	}
	return subjects
}

// describeRule shows the entries that match, since a rule may list dozens.
func (a whoCanAnswer) describeRule(grant whoCanGrant) string {
	matching := func(entries []string, candidates ...string) string {
		for _, candidate := range candidates {
			if slices.Contains(entries, candidate) {
				return candidate
			}
		}
		return "*"
	}
	request, rule := a.Request, grant.Rule
	target := strings.Join(rule.NonResourceURLs, ",")
	if request.Path == "" {
		entry := matching(rule.Resources, resourceName("", request.Resource, request.Subresource), "*/"+request.Subresource)
		resource, subresource, _ := strings.Cut(entry, "/")
		target = resourceName(matching(rule.APIGroups, request.Group), resource, subresource)
	}
	if len(rule.ResourceNames) > 0 {
		target += " " + request.Name
	}
	return fmt.Sprintf("[%d] %s %s", grant.RuleIndex, matching(rule.Verbs, request.Verb), target)
}

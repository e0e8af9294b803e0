package whocan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/rbac"
	"github.com/posture-operator/posture/internal/words"
)

// nearMissesShown keeps the answer in sight above them. JSON and YAML hold them all.
const nearMissesShown = 20

func (r whoCanRequest) String() string {
	parts := strings.TrimSpace(r.Verb + " " + cmp.Or(r.Path, resourceName(r.Group, r.Resource, r.Subresource)) + " " + r.Name)
	switch {
	case r.Namespace != "":
		return parts + " in namespace " + r.Namespace
	case r.AllNamespaces:
		return parts + " in all namespaces"
	default:
		return parts
	}
}

func (a whoCanAnswer) Describe(text *output.Text) {
	if len(a.Grants) == 0 {
		text.Line("No rule lets anyone %s.", a.Request)
	} else {
		text.Line("Who can %s:", a.Request)
		a.describeGrants(text, a.Grants)
	}
	var (
		local  []whoCanGrant
		misses []whoCanNearMiss
	)
	for _, miss := range a.NearMisses {
		if miss.Problems[0].Reason == rbac.OneNamespace {
			local = append(local, miss.whoCanGrant)
		} else {
			misses = append(misses, miss)
		}
	}
	if len(local) > 0 {
		text.Section("And in one namespace only:")
		a.describeGrants(text, local[:min(len(local), nearMissesShown)])
		describeRest(text, len(local))
	}
	if len(misses) > 0 {
		text.Section("Near misses, which do not allow it:")
		for _, miss := range misses[:min(len(misses), nearMissesShown)] {
			miss.describe(text)
		}
		describeRest(text, len(misses))
	}
	text.Section("Only RBAC was consulted. Another authorizer, such as Node or a webhook, may allow more.")
}

func describeRest(text *output.Text, all int) {
	if all > nearMissesShown {
		text.Section("And %d more; -o json lists them all.", all-nearMissesShown)
	}
}

// describeGrants puts the platform's own subjects last: they are many, and seldom the ones that are asked about.
func (a whoCanAnswer) describeGrants(text *output.Text, grants []whoCanGrant) {
	var ours, platform [][]string
	for _, grant := range grants {
		for _, subject := range grant.subjects() {
			row := []string{subject.String(), a.describeRule(grant), grant.route()}
			if isPlatform(subject) {
				platform = append(platform, row)
			} else {
				ours = append(ours, row)
			}
		}
	}
	bySubject := func(a, b []string) int { return cmp.Compare(a[0], b[0]) }
	slices.SortStableFunc(ours, bySubject)
	slices.SortStableFunc(platform, bySubject)
	text.Gap()
	text.Table("", slices.Concat([][]string{{"SUBJECT", "MAY", "THROUGH"}}, ours, platform))
}

func isPlatform(subject output.ObjectRef) bool {
	return strings.HasPrefix(subject.Name, "system:") || subject.Namespace == "kube-system" || strings.HasPrefix(subject.Namespace, "openshift-")
}

func (m whoCanNearMiss) describe(text *output.Text) {
	var subjects []string
	for _, subject := range m.subjects() {
		subjects = append(subjects, subject.String())
	}
	if len(subjects) == 0 {
		text.Section("Nobody here is bound to %s, rules[%d]", m.Role, m.RuleIndex)
	} else {
		text.Section("%s", words.Some(subjects, 3))
		text.Line("  has: %s", m.route())
	}
	for _, problem := range m.Problems {
		text.Line("  but: %s", problem.Message)
		text.Line("  fix: %s", problem.Fix)
	}
}

func (g whoCanGrant) subjects() []output.ObjectRef {
	var subjects []output.ObjectRef
	for _, group := range g.Groups {
		subjects = append(subjects, output.ObjectRef{Kind: rbacv1.GroupKind, Name: group})
	}
	for _, user := range g.Users {
		if account, isAccount := (rbac.Subject{Name: user}).Accounts(); isAccount {
			subjects = append(subjects, output.ObjectRef{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name})
		} else {
			subjects = append(subjects, output.ObjectRef{Kind: rbacv1.UserKind, Name: user})
		}
	}
	return subjects
}

func (g whoCanGrant) route() string {
	return fmt.Sprintf("%s, rules[%d]", output.DescribeBinding(g.Binding.String(), g.Role.String()), g.RuleIndex)
}

// describeRule shows only the entries that match the request, since a rule may list dozens.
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
	var target string
	if request.Path != "" {
		target = rule.NonResourceURLs[slices.IndexFunc(rule.NonResourceURLs, func(url string) bool { return rbac.MatchesPath(url, request.Path) })]
	} else {
		entry := matching(rule.Resources, resourceName("", request.Resource, request.Subresource), "*/"+request.Subresource)
		// The heading has named the API group.
		if target = entry; entry == "*" && !slices.Contains(rule.APIGroups, "*") {
			target = "anything in its API group"
		}
	}
	if target == "*" {
		target = "anything"
	}
	if len(rule.ResourceNames) > 0 {
		target += " named " + request.Name
	}
	switch verb := matching(rule.Verbs, request.Verb); {
	case verb != "*":
		return verb + " " + target
	case target == "anything":
		return "do anything"
	default:
		return "do anything to " + target
	}
}

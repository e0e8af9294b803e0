package whocan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/review"
	"github.com/posture-operator/posture/internal/words"
)

// nearMissesShown keeps the answer in sight above them. JSON and YAML hold them all.
const nearMissesShown = 20

func (r whoCanRequest) String() string {
	target := access.Request{Group: r.Group, Resource: r.Resource, Subresource: r.Subresource}.Target()
	parts := strings.TrimSpace(r.Verb + " " + cmp.Or(r.Path, target) + " " + r.Name)
	switch {
	case r.Namespace != "":
		return parts + " in namespace " + r.Namespace
	case r.AllNamespaces:
		return parts + " in all namespaces"
	default:
		return parts
	}
}

func (a *whoCanAnswer) Describe(text *output.Text) {
	switch {
	case len(a.Grants) > 0:
		text.Line("Who can %s:", a.Request)
		a.describeGrants(text, a.Grants)
	case len(a.LimitedGrants) > 0:
		text.Line("No rule lets anyone %s without a limit.", a.Request)
	case len(a.NotJudged)+len(a.NotRead) > 0:
		text.Line("No rule that was read lets anyone %s.", a.Request)
	default:
		text.Line("No rule lets anyone %s.", a.Request)
	}
	var named, local []whoCanGrant
	for _, grant := range a.LimitedGrants {
		if grant.Namespace == "" {
			named = append(named, grant)
		} else {
			local = append(local, grant)
		}
	}
	if len(named) > 0 {
		text.Section("And for some objects only:")
		a.describeGrants(text, named)
	}
	if len(local) > 0 {
		text.Section("And in one namespace only:")
		a.describeGrants(text, local)
	}
	a.describeNotes(text)
	text.MissingRoles("And perhaps these, by roles that the files do not hold in full:", a.MissingRoles)
	a.describeOtherWays(text)
	a.describeMembers(text)
	a.describeNearMisses(text)
	a.DescribeOmissions(text)
	text.Section("Only RBAC was consulted. Another authorizer, such as Node or a webhook, may allow more.")
}

// subjectTable puts the platform's own subjects last: they are many, and seldom the ones that are asked about.
type subjectTable struct{ ours, platform [][]string }

func (t *subjectTable) add(subjects output.Subjects, cells ...string) {
	for _, subject := range subjects.Refs() {
		row := append([]string{subject.String()}, cells...)
		if strings.HasPrefix(subject.Name, "system:") || subject.Namespace == "kube-system" ||
			strings.HasPrefix(subject.Namespace, "openshift-") {
			t.platform = append(t.platform, row)
		} else {
			t.ours = append(t.ours, row)
		}
	}
}

func (t *subjectTable) write(text *output.Text, indent string, header ...string) {
	bySubject := func(a, b []string) int { return cmp.Compare(a[0], b[0]) }
	slices.SortStableFunc(t.ours, bySubject)
	slices.SortStableFunc(t.platform, bySubject)
	text.Table(indent, output.WithoutEmptyColumns(slices.Concat([][]string{header}, t.ours, t.platform)))
}

func (a *whoCanAnswer) describeGrants(text *output.Text, grants []whoCanGrant) {
	var table subjectTable
	for _, grant := range grants {
		table.add(grant.Subjects, a.describeRules(grant.boundRule, grant.Also), grant.route(), describeNames(grant.Names))
	}
	text.Gap()
	table.write(text, "", "SUBJECT", "MAY", "THROUGH", "LIMIT")
}

func describeNames(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "covers only the objects named " + quoted(names)
}

// describeNotes explains the grants that are for another request than was typed, and what else is checked.
func (a *whoCanAnswer) describeNotes(text *output.Text) {
	var notes []string
	for _, grants := range [][]whoCanGrant{a.Grants, a.LimitedGrants} {
		for _, grant := range grants {
			if grant.Message != "" && !slices.Contains(notes, grant.Message) {
				notes = append(notes, grant.Message)
			}
		}
	}
	for _, note := range a.Notes {
		notes = append(notes, note.Message)
	}
	for i, note := range notes {
		if i == 0 {
			text.Gap()
		}
		text.Line("%s", note)
	}
}

func (a *whoCanAnswer) describeOtherWays(text *output.Text) {
	var chains []otherWay
	hasPlatforms := false
	byMessage := map[string]*subjectTable{}
	for _, way := range a.OtherWays {
		switch {
		case way.isPlatforms:
			hasPlatforms = true
		case way.Path != nil:
			chains = append(chains, way)
		default:
			if byMessage[way.Message] == nil {
				byMessage[way.Message] = &subjectTable{}
			}
			may, via := a.describeRules(way.boundRule, way.Also), words.Some(way.viaNames(), 2)
			byMessage[way.Message].add(way.Subjects, may, way.route(), via, way.describeLimit(3))
		}
	}
	if len(byMessage)+len(chains) > 0 {
		text.Section("Other ways in, which are no grants:")
	}
	for _, message := range slices.Sorted(maps.Keys(byMessage)) {
		text.Section("%s", message)
		byMessage[message].write(text, "  ", "SUBJECT", "MAY", "THROUGH", "VIA", "LIMIT")
	}
	describeChains(text, chains)
	if hasPlatforms {
		text.Section("The platform's own controllers have other ways in too; -o json lists them.")
	}
}

func describeChains(text *output.Text, chains []otherWay) {
	if len(chains) > 0 {
		text.Section("%s", chains[0].Message)
	}
	for _, chain := range chains {
		heading := chain.Path[0].Subject.String()
		if limit := chain.describeLimit(3); limit != "" {
			heading += ", " + limit
		}
		text.Line("  %s", heading)
		for i, step := range chain.Path {
			text.Line("    %d. %s", i+1, step)
		}
	}
}

func (w otherWay) viaNames() []string {
	names := make([]string, len(w.Via))
	for i, via := range w.Via {
		names[i] = review.DescribeVia(via)
	}
	return names
}

// describeLimit names at most so many namespaces.
func (w otherWay) describeLimit(most int) string {
	var parts []string
	if len(w.Namespaces) > 0 {
		parts = append(parts, "only in "+words.Some(w.Namespaces, most))
	}
	if len(w.Names) > 0 {
		parts = append(parts, "only "+quoted(w.Names))
	}
	return strings.Join(parts, "; ")
}

func (a *whoCanAnswer) describeMembers(text *output.Text) {
	if len(a.Members) == 0 {
		return
	}
	rows := [][]string{{"GROUP", "MEMBERS"}}
	for _, group := range slices.Sorted(maps.Keys(a.Members)) {
		rows = append(rows, []string{group, output.SortedWords(a.Members[group])})
	}
	text.Gap()
	text.Table("", rows)
}

func (a *whoCanAnswer) describeNearMisses(text *output.Text) {
	// A limited grant is a near miss of the whole question too, and has been shown above.
	misses := slices.DeleteFunc(slices.Clone(a.NearMisses), func(miss nearMiss) bool {
		return len(miss.Problems) == 1 &&
			(miss.Problems[0].Reason == access.OneNamespace || miss.Problems[0].Reason == access.NamedObjects)
	})
	all := len(misses)
	misses = slices.DeleteFunc(misses, func(miss nearMiss) bool { return miss.isPlatforms })
	if len(misses) > 0 {
		text.Section("Near misses, which do not allow it:")
	}
	for _, miss := range misses[:min(len(misses), nearMissesShown)] {
		subjects := miss.Names()
		if len(subjects) == 0 {
			text.Section("Nobody here is bound to %s, rules[%d]", miss.Role, miss.RuleIndex)
		} else {
			text.Section("%s", words.Some(subjects, 3))
			text.Line("  has: %s", miss.route())
		}
		for _, problem := range miss.Problems {
			text.Line("  but: %s", problem.Message)
			text.Line("  fix: %s", problem.Fix)
		}
	}
	if len(misses) > nearMissesShown {
		text.Section("And %d more near misses; -o json lists them all.", len(misses)-nearMissesShown)
	}
	if all > len(misses) {
		text.Section("The platform's own controllers have near misses too; -o json lists them.")
	}
}

func (r boundRule) route() string {
	if r.Binding.Name == "" {
		return "listed in " + r.Route()
	}
	return fmt.Sprintf("%s, rules[%d]", r.Route(), r.RuleIndex)
}

func (a *whoCanAnswer) describeRules(first boundRule, also []boundRule) string {
	parts := []string{a.describeRule(first)}
	for _, rule := range also {
		parts = append(parts, a.describeRule(rule))
	}
	return strings.Join(slices.Compact(parts), ", and ")
}

// describeRule shows only the entries that match the check, since a rule may list dozens.
func (a *whoCanAnswer) describeRule(bound boundRule) string {
	check, rule := bound.check, bound.Rule
	target := a.describeTarget(rule, check)
	if len(rule.ResourceNames) > 0 && check.Name != "" {
		target += " named " + check.Name
	}
	switch {
	case slices.Contains(rule.Verbs, check.Verb) && check.Verb != "*":
		return check.Verb + " " + target
	case target == "anything":
		return "do anything"
	default:
		return "do anything to " + target
	}
}

func (a *whoCanAnswer) describeTarget(rule rbacv1.PolicyRule, check access.Request) string {
	entries := []string{
		access.Request{Resource: check.Resource, Subresource: check.Subresource}.Target(),
		"*/" + check.Subresource,
	}
	at := slices.IndexFunc(
		entries, func(entry string) bool { return entry != "*" && slices.Contains(rule.Resources, entry) },
	)
	switch {
	case check.Resource == "":
		matches := func(url string) bool { return access.MatchesPath(url, a.Request.Path) }
		url := rule.NonResourceURLs[slices.IndexFunc(rule.NonResourceURLs, matches)]
		if url == "*" {
			return "anything"
		}
		return url
	case at == 0 && check.Group != a.Request.Group:
		return check.Target()
	case at >= 0:
		return entries[at] // The heading has named the API group.
	case slices.Contains(rule.APIGroups, "*"):
		return "anything"
	case check.Group != a.Request.Group:
		return "anything in " + cmp.Or(check.Group, "the core API group")
	default:
		return "anything in its API group"
	}
}

package access

import (
	"path"
	"slices"
	"strings"
	"unicode"

	rbacv1 "k8s.io/api/rbac/v1"
)

// GapKind is a way in which a rule falls just short of a request.
type GapKind string

// The first three are mistakes: the entry grants nothing at all. The rest grant something else than was asked.
const (
	// JoinedValues is several values in one string, such as "get,update,patch".
	JoinedValues GapKind = "JoinedValues"
	// Misspelled is a value in another letter case, or a resource by its singular or short name.
	Misspelled GapKind = "Misspelled"
	// NotAWildcard is a "*" where RBAC takes it as a letter: in resourceNames, or in "pods/*".
	NotAWildcard GapKind = "NotAWildcard"
	// NamedObjects is a rule with resourceNames, when the request names no object.
	NamedObjects GapKind = "NamedObjects"
	// ParentResource is a rule for the object, when the request is for a subresource of it.
	ParentResource GapKind = "ParentResource"
	// OtherGroup is a rule that names the resource, but not its API group.
	OtherGroup GapKind = "OtherGroup"
	// OneNamespace is a RoleBinding, when the request is not in its namespace.
	OneNamespace GapKind = "OneNamespace"
	// ClusterScoped is a RoleBinding, when the request is checked outside every namespace.
	ClusterScoped GapKind = "ClusterScoped"
	// NameNotChecked is a rule with resourceNames, when the authorizer is not told the object's name.
	NameNotChecked GapKind = "NameNotChecked"
	// SecondCheck is a rule that passes one of a request's two checks, for someone who fails the other.
	SecondCheck GapKind = "SecondCheck"
)

// Gap is one thing that keeps a rule from allowing a request.
type Gap struct {
	Kind GapKind
	// Field is the rule's field at fault, such as "verbs".
	Field string
	// Written is what stands there, and Meant what would allow the request.
	Written, Meant []string
}

// gaps returns none for a rule that allows the request, and false for one that does not come near.
func (q Question) gaps(rule rbacv1.PolicyRule) (gaps []Gap, isNear bool) {
	fields := []struct {
		covers bool
		gap    func(rbacv1.PolicyRule) (Gap, bool)
	}{
		{coversVerb(rule, q.Request), q.verbGap},
		{q.Path != "" || coversResource(rule, q.Request), q.resourceGap},
		{q.Path != "" || coversGroup(rule, q.Request), q.groupGap},
		{q.Path != "" || coversName(rule, q.Request), q.nameGap},
	}
	if q.Path != "" && !coversPath(rule, q.Path) {
		return nil, false
	}
	for _, field := range fields {
		if field.covers {
			continue
		}
		gap, isNear := field.gap(rule)
		if !isNear {
			return nil, false
		}
		gaps = append(gaps, gap)
	}
	// Groups share names, so a rule for another group is about something else unless all the rest fits.
	return gaps, len(gaps) < 2 || !slices.ContainsFunc(gaps, func(gap Gap) bool { return gap.Kind == OtherGroup })
}

func (q Question) verbGap(rule rbacv1.PolicyRule) (Gap, bool) {
	return typingGap("verbs", rule.Verbs, q.Verb)
}

func (q Question) groupGap(rule rbacv1.PolicyRule) (Gap, bool) {
	gap, found := typingGap("apiGroups", rule.APIGroups, q.Group)
	if found {
		return gap, true
	}
	namesResource := slices.Contains(rule.Resources, q.path(q.Resource))
	return Gap{OtherGroup, "apiGroups", rule.APIGroups, []string{q.Group}}, namesResource
}

func (q Question) resourceGap(rule rbacv1.PolicyRule) (Gap, bool) {
	meant := []string{q.path(q.Resource)}
	gap, found := typingGap("resources", rule.Resources, meant[0])
	if found {
		return gap, true
	}
	for _, written := range rule.Resources {
		if slices.ContainsFunc(q.Aliases, func(alias string) bool { return strings.EqualFold(written, q.path(alias)) }) {
			return Gap{Misspelled, "resources", []string{written}, meant}, true
		}
	}
	pattern := q.Resource + "/*"
	if q.Subresource != "" && slices.Contains(rule.Resources, pattern) {
		return Gap{NotAWildcard, "resources", []string{pattern}, meant}, true
	}
	return Gap{ParentResource, "resources", []string{q.Resource}, meant}, slices.Contains(rule.Resources, q.Resource)
}

func (q Question) nameGap(rule rbacv1.PolicyRule) (Gap, bool) {
	for _, written := range rule.ResourceNames {
		matches, _ := path.Match(written, q.Name)
		if matches && strings.Contains(written, "*") {
			return Gap{NotAWildcard, "resourceNames", []string{written}, strings.Fields(q.Name)}, true
		}
	}
	if q.Name == "" {
		return Gap{Kind: NamedObjects, Field: "resourceNames", Written: rule.ResourceNames}, true
	}
	return typingGap("resourceNames", rule.ResourceNames, q.Name)
}

// path adds the request's subresource to a name of its resource.
func (q Question) path(resource string) string {
	if q.Subresource == "" {
		return resource
	}
	return resource + "/" + q.Subresource
}

// typingGap finds an entry that a person reads as holding the wanted value, and RBAC does not.
func typingGap(field string, entries []string, wanted string) (Gap, bool) {
	for _, entry := range entries {
		parts := strings.FieldsFunc(entry, isSeparator)
		at := slices.IndexFunc(parts, func(part string) bool { return strings.EqualFold(part, wanted) })
		if at < 0 {
			continue
		}
		parts[at] = wanted
		if len(parts) > 1 {
			return Gap{JoinedValues, field, []string{entry}, parts}, true
		}
		return Gap{Misspelled, field, []string{entry}, parts}, true
	}
	return Gap{}, false
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;|[]"'`, r) }

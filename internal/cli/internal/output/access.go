package output

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/words"
)

// Subjects are the users and groups of a binding. A service account is among the users, by its user name.
type Subjects struct {
	Users  []string `json:"users"`
	Groups []string `json:"groups"`
}

// NewSubjects sorts them.
func NewSubjects(subjects []access.Subject) Subjects {
	var s Subjects
	for _, subject := range subjects {
		if subject.IsGroup {
			s.Groups = append(s.Groups, subject.Name)
		} else {
			s.Users = append(s.Users, subject.Name)
		}
	}
	return Subjects{words.SortedSet(s.Users), words.SortedSet(s.Groups)}
}

// Refs returns the groups, then the users and service accounts.
func (s Subjects) Refs() []ObjectRef {
	refs := make([]ObjectRef, 0, len(s.Groups)+len(s.Users))
	for _, group := range s.Groups {
		refs = append(refs, ObjectRef{Kind: rbacv1.GroupKind, Name: group})
	}
	for _, user := range s.Users {
		refs = append(refs, UserRef(user))
	}
	return refs
}

// Names returns Refs as text.
func (s Subjects) Names() []string {
	var names []string
	for _, ref := range s.Refs() {
		names = append(names, ref.String())
	}
	return names
}

// UserRef names a user, or the service account that has that user name.
func UserRef(user string) ObjectRef {
	if account, isAccount := (access.Subject{Name: user}).Accounts(); isAccount {
		return ObjectRef{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}
	}
	return ObjectRef{Kind: rbacv1.UserKind, Name: user}
}

// BoundRole is a role and the binding that gives it to someone. An SCC that lists them itself stands in the role's
// place, with no binding.
type BoundRole struct {
	Binding ObjectRef `json:"binding,omitzero"`
	Role    ObjectRef `json:"role"`
}

// NewBoundRole names those of a permit.
func NewBoundRole(permit access.Permit) BoundRole {
	if permit.SCC != "" {
		return BoundRole{Role: ObjectRef{Kind: "SecurityContextConstraints", Name: permit.SCC}}
	}
	bound := BoundRole{Role: ObjectRef{Kind: "Role", Namespace: permit.Role.Namespace, Name: permit.Role.Name}}
	if permit.Role.Namespace == "" {
		bound.Role.Kind = "ClusterRole"
	}
	binding := permit.Binding
	if binding.Name != "" {
		bound.Binding = ObjectRef{Kind: binding.Kind(), Namespace: binding.Namespace, Name: binding.Name}
	}
	return bound
}

// Route is the binding and the role in a line.
func (b BoundRole) Route() string {
	if b.Binding.Name == "" {
		return b.Role.String()
	}
	return DescribeBinding(b.Binding.String(), b.Role.String())
}

// MissingRole is a binding to a role whose rules are not all there.
type MissingRole struct {
	Subjects
	BoundRole
}

// NewMissingRoles is never nil.
func NewMissingRoles(bindings []access.Binding) []MissingRole {
	missing := []MissingRole{}
	for _, binding := range bindings {
		missing = append(
			missing,
			MissingRole{NewSubjects(binding.Subjects), NewBoundRole(access.Permit{Binding: binding, Role: binding.RoleKey()})},
		)
	}
	return missing
}

// MissingRoles adds a section that lists them, if there are any.
func (t *Text) MissingRoles(heading string, missing []MissingRole) {
	if len(missing) == 0 {
		return
	}
	rows := [][]string{{"SUBJECT", "THROUGH"}}
	for _, role := range missing {
		for _, subject := range role.Names() {
			rows = append(rows, []string{subject, role.Route()})
		}
	}
	t.Section("%s", heading)
	t.Gap()
	t.Table("", rows)
}

// RuleTargets returns what a rule is about: URLs, or each RESOURCE[.GROUP][/SUBRESOURCE].
func RuleTargets(rule rbacv1.PolicyRule) []string {
	targets := slices.Clone(rule.NonResourceURLs)
	for _, group := range rule.APIGroups {
		for _, entry := range rule.Resources {
			resource, subresource, _ := strings.Cut(entry, "/")
			targets = append(targets, access.Request{Group: group, Resource: resource, Subresource: subresource}.Target())
		}
	}
	return targets
}

// SortedWords joins values with spaces. One that holds a space, or nothing, is quoted, so that it reads as one.
func SortedWords(values []string) string {
	sorted := words.SortedSet(values)
	for i, value := range sorted {
		if value == "" || strings.ContainsAny(value, ` "`) {
			sorted[i] = strconv.Quote(value)
		}
	}
	return strings.Join(sorted, " ")
}

// GrantSheet gathers the CSV of an access review: a row for each subject of each rule. It leaves out a rule's place in
// its role and sorts everything, so that two sheets differ only where access does.
type GrantSheet struct {
	// Members has the users of each Group object.
	Members map[string][]string

	rows [][]string
}

// Add adds a rule's rows.
func (s *GrantSheet) Add(subjects Subjects, bound BoundRole, rule rbacv1.PolicyRule) {
	s.add(subjects, bound, SortedWords(rule.Verbs), SortedWords(RuleTargets(rule)), SortedWords(rule.ResourceNames))
}

// AddUnknown adds rows for roles whose rules are not known, so that the sheet does not pass for complete.
func (s *GrantSheet) AddUnknown(missing []MissingRole) {
	for _, role := range missing {
		s.add(role.Subjects, role.BoundRole, "(unknown)", "(unknown)", "")
	}
}

func (s *GrantSheet) add(subjects Subjects, bound BoundRole, verbs, resources, names string) {
	binding := ""
	if bound.Binding.Name != "" {
		binding = fmt.Sprint(bound.Binding.Kind, " ", bound.Binding.Name)
	}
	for _, subject := range subjects.Refs() {
		name, members := subject.Name, ""
		switch subject.Kind {
		case rbacv1.ServiceAccountKind:
			name = access.AccountUser(subject.Namespace, subject.Name)
		case rbacv1.GroupKind:
			members = SortedWords(s.Members[subject.Name])
		}
		s.rows = append(
			s.rows,
			[]string{
				subject.Kind,
				name,
				bound.Binding.Namespace,
				verbs,
				resources,
				names,
				binding,
				bound.Role.Kind + " " + bound.Role.Name,
				members,
			},
		)
	}
}

// Rows returns them under their header.
func (s *GrantSheet) Rows() [][]string {
	slices.SortFunc(s.rows, slices.Compare)
	return append(
		[][]string{{"kind", "subject", "namespace", "verbs", "resources", "names", "binding", "role", "members"}},
		s.rows...)
}

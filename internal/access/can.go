package access

import (
	"maps"
	"slices"
)

// Abilities is all that someone may do. Each binding holds only the subjects through which it reaches them.
type Abilities struct {
	// Permits are RBAC's rules, as the API server's own rules review lists them.
	Permits []Permit
	// SCCs are those that list the user, or one of their groups, themselves.
	SCCs []Permit
	// MissingRoles are their bindings to roles whose rules are not all there.
	MissingRoles []Binding
}

// Can returns what someone may do in a namespace, or with none in each.
func (s Snapshot) Can(identity Identity, namespace string) Abilities {
	var found Abilities
	for _, binding := range s.Bindings {
		isElsewhere := namespace != "" && binding.Namespace != "" && binding.Namespace != namespace
		if isElsewhere || !slices.ContainsFunc(binding.Subjects, identity.Includes) {
			continue
		}
		permit := Permit{Binding: binding, Role: binding.RoleKey()}.only(identity.Includes)
		for index, rule := range s.Rules[permit.Role] {
			permit.Index, permit.Rule = index, rule
			found.Permits = append(found.Permits, permit)
		}
		if s.LacksRoleOf(binding) {
			found.MissingRoles = append(found.MissingRoles, permit.Binding)
		}
	}
	found.Permits = sortLarge(found.Permits, comparePermits)
	for _, name := range slices.Sorted(maps.Keys(s.SCCs)) {
		permit := sccPermit(name, s.SCCs[name]).only(identity.Includes)
		if len(permit.Binding.Subjects) > 0 {
			found.SCCs = append(found.SCCs, permit)
		}
	}
	return found
}

// Namesakes returns the groups and service accounts that have a user's name, if nothing names that user. They are what
// someone who typed a bare name may have meant.
func (s Snapshot) Namesakes(user string) []Subject {
	if len(s.groupsByMember()[user]) > 0 {
		return nil
	}
	var namesakes []Subject
	for _, binding := range s.Bindings {
		for _, subject := range binding.Subjects {
			account, _ := subject.Accounts()
			switch {
			case subject == Subject{Name: user}:
				return nil
			case subject == Subject{user, true}, !subject.IsGroup && account.Name == user:
				namesakes = append(namesakes, subject)
			}
		}
	}
	slices.SortFunc(namesakes, compareSubjects)
	return slices.Compact(namesakes)
}

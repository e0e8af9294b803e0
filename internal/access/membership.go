package access

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	// Masters is the group that the API server allows everything, before it looks at RBAC.
	Masters = "system:masters"

	anonymous          = "system:anonymous"
	allUnauthenticated = "system:unauthenticated"
	allOAuth           = "system:authenticated:oauth"
)

var masters = Subject{Masters, true}

// impliedGroups returns the groups that authentication adds for a user, or for every member of a group.
func (s Snapshot) impliedGroups(subject Subject) []string {
	account, isAccount := subject.Accounts()
	_, isGroupObject := s.Members[subject.Name]
	switch {
	case subject == Subject{allAuthenticated, true}, subject == Subject{allUnauthenticated, true}:
		return nil
	case subject == Subject{Name: anonymous}:
		return []string{allUnauthenticated}
	case isAccount && account.Name != "":
		return []string{allAccounts + ":" + account.Namespace, allAccounts, allAuthenticated}
	case isAccount && account.Namespace != "":
		return []string{allAccounts, allAuthenticated}
	case s.HasOAuth && subject == Subject{Name: "kube:admin"}:
		return []string{"system:cluster-admins", allAuthenticated}
	case s.HasOAuth && !strings.HasPrefix(subject.Name, "system:") && (!subject.IsGroup || isGroupObject):
		return []string{allOAuth, allAuthenticated}
	default:
		return []string{allAuthenticated}
	}
}

// isImplied reports whether a group takes in others by their names alone.
func isImplied(group string) bool {
	_, hasAccounts := Subject{group, true}.Accounts()
	return hasAccounts || group == allOAuth || group == allUnauthenticated
}

// groupsByMember turns the Group objects around. Only a login through OAuth reads them, so a service account gets
// nothing from being listed.
func (s Snapshot) groupsByMember() map[string][]string {
	byMember := map[string][]string{}
	for _, group := range slices.Sorted(maps.Keys(s.Members)) {
		for _, user := range s.Members[group] {
			if !strings.HasPrefix(user, accountPrefix) {
				byMember[user] = append(byMember[user], group)
			}
		}
	}
	return byMember
}

// MembershipSource says how someone comes to be in a group.
type MembershipSource string

// The sources.
const (
	// Given is a group that the question named.
	Given MembershipSource = "Given"
	// Implied is a group that authentication adds.
	Implied MembershipSource = "Implied"
	// GroupObject is one of OpenShift's Group objects that lists the user.
	GroupObject MembershipSource = "GroupObject"
)

// Membership is one group that someone is in.
type Membership struct {
	Group  string
	Source MembershipSource
}

// Identity is someone as the authorizer sees them. With no user, it is anyone who is in the groups.
type Identity struct {
	User   string
	Groups []Membership
}

// Identify adds the groups that follow from a user's name and from the groups given.
func (s Snapshot) Identify(user string, given []string) Identity {
	identity := Identity{User: user}
	add := func(source MembershipSource, names []string) {
		for _, name := range names {
			// Nobody is both, and what was said outright wins.
			excluded := source == Implied && strings.HasPrefix(name, allAuthenticated) &&
				(user == anonymous || slices.Contains(given, allUnauthenticated))
			if !excluded && !identity.Includes(Subject{name, true}) {
				identity.Groups = append(identity.Groups, Membership{name, source})
			}
		}
	}
	add(Given, given)
	if user != "" {
		add(GroupObject, s.groupsByMember()[user])
		add(Implied, s.impliedGroups(Subject{Name: user}))
		return identity
	}
	for _, group := range given {
		add(Implied, s.impliedGroups(Subject{group, true}))
	}
	return identity
}

// Includes reports whether a binding's subject applies to the identity.
func (i Identity) Includes(subject Subject) bool {
	if !subject.IsGroup {
		return subject.Name == i.User && i.User != ""
	}
	return slices.ContainsFunc(i.Groups, func(m Membership) bool { return m.Group == subject.Name })
}

func compareSubjects(a, b Subject) int {
	if a.IsGroup == b.IsGroup {
		return cmp.Compare(a.Name, b.Name)
	}
	if a.IsGroup {
		return -1
	}
	return 1
}

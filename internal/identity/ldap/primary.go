package ldap

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-ldap/ldap/v3"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// A user's primary group does not list the user, and is not in the user's memberOf. The user's entry points to it: by
// gidNumber in a POSIX directory, and in Active Directory by primaryGroupID, the last part of the group's objectSid.
const (
	gidNumber      = "gidNumber"
	primaryGroupID = "primaryGroupID"
	objectSID      = "objectSid"
)

// primaryGroups returns the groups that a user's entry points to.
func (s search) primaryGroups(user *ldap.Entry) ([]group, error) {
	pointers := primaryGroupFilter(user)
	if pointers == "" {
		return nil, nil
	}
	within := s.spec.GroupSearch
	if within == nil {
		within = &v1alpha1.LDAPGroupSearch{BaseDN: domainOf(user.DN), NameAttribute: "cn"}
	}
	result, err := s.conn.Search(&ldap.SearchRequest{
		BaseDN: within.BaseDN, Scope: ldap.ScopeWholeSubtree, Filter: fmt.Sprintf("(&%s(|%s))", within.Filter, pointers),
		Attributes: []string{string(within.NameAttribute)},
	})
	cannotSearch := ldap.IsErrorAnyOf(err,
		ldap.LDAPResultNoSuchObject, ldap.LDAPResultInsufficientAccessRights, ldap.LDAPResultReferral)
	if s.spec.GroupSearch == nil && cannotSearch {
		return nil, nil // The policy names no place for groups, and the account need not be allowed to search the domain.
	}
	if err != nil {
		return nil, withoutLocalPort("searching "+within.BaseDN+" for the primary group", err)
	}
	found := make([]group, len(result.Entries))
	for i, entry := range result.Entries {
		found[i] = group{entry.DN, nameOf(entry, string(within.NameAttribute))}
	}
	return found, nil
}

// primaryGroupFilter returns a filter for each pointer that a user's entry has.
func primaryGroupFilter(user *ldap.Entry) string {
	var filters string
	gid := user.GetEqualFoldAttributeValue(gidNumber)
	if gid != "" {
		// Other users have the same gidNumber.
		filters = fmt.Sprintf("(&(|(objectClass=posixGroup)(objectClass=group))(%s=%s))", gidNumber, ldap.EscapeFilter(gid))
	}
	const partLength = 4
	sid := user.GetEqualFoldRawAttributeValue(objectSID)
	id, err := strconv.ParseUint(user.GetEqualFoldAttributeValue(primaryGroupID), 10, 32)
	if err == nil && len(sid) > partLength {
		groupSID := binary.LittleEndian.AppendUint32(slices.Clone(sid[:len(sid)-partLength]), uint32(id))
		filters += fmt.Sprintf("(%s=%s)", objectSID, ldap.EscapeFilter(string(groupSID)))
	}
	return filters
}

// domainOf returns the dc parts that a DN ends with, or else its last part.
func domainOf(dn string) string {
	parsed, err := ldap.ParseDN(dn)
	if err != nil || len(parsed.RDNs) == 0 {
		return dn
	}
	isDC := func(part *ldap.RelativeDN) bool {
		return len(part.Attributes) == 1 && strings.EqualFold(part.Attributes[0].Type, "dc")
	}
	first := len(parsed.RDNs) - 1
	for first > 0 && isDC(parsed.RDNs[first-1]) {
		first--
	}
	return (&ldap.DN{RDNs: parsed.RDNs[first:]}).String()
}

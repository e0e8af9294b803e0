package ldap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-ldap/ldap/v3"
	"golang.org/x/sync/errgroup"

	"github.com/posture-operator/posture/api/v1alpha1"
)

const (
	// MaxFound is the most groups that one user may have in the directory, before they are filtered.
	MaxFound = 10000

	pageSize = 500
	// membersPerSearch is how many groups' parents one search asks for.
	membersPerSearch = 100
	// readsInFlight is how many groups' memberOf are read at once.
	readsInFlight = 16
)

// entryError means that the directory answered, but that the user's entry cannot be used. That is no outage, so the
// cache is not fallen back on.
type entryError struct{ error }

var errNoEntry = entryError{errors.New("the user has no entry")}

type group struct{ dn, name string }

func (g group) nameIn(form v1alpha1.LDAPGroupNames) string {
	if form == v1alpha1.GroupNamesDN {
		return g.dn
	}
	return g.name
}

// groupsOf finds a user's entry, and then its groups level by level.
func (s *server) groupsOf(ctx context.Context, user string) (names []string, err error) {
	err = s.withConnection(ctx, func(conn *ldap.Conn) error {
		search := search{conn, &s.spec}
		level, err := search.directGroups(user)
		seen := map[string]bool{}
		for depth := int32(0); err == nil; depth++ {
			var unseen []string
			for _, found := range level {
				key := strings.ToLower(found.dn)
				if !seen[key] {
					seen[key] = true
					names, unseen = append(names, found.nameIn(s.spec.GroupNames)), append(unseen, found.dn)
				}
			}
			if len(names) > MaxFound {
				return entryError{fmt.Errorf("%.128q is in more than %d groups", user, MaxFound)}
			}
			if len(unseen) == 0 || depth == s.spec.NestingDepth {
				break
			}
			level, err = search.parents(unseen)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return names, nil
}

type search struct {
	conn *ldap.Conn
	spec *v1alpha1.LDAPDirectory
}

func (s search) directGroups(user string) ([]group, error) {
	entry, name, err := s.findUser(user)
	if err != nil {
		return nil, err
	}
	var listing []group
	switch {
	case s.spec.GroupSearch == nil:
		listing, err = s.memberOf(entry)
	case s.spec.GroupSearch.Schema == v1alpha1.SchemaRFC2307:
		listing, err = s.groupsListing([]string{name})
	default:
		listing, err = s.groupsListing([]string{entry.DN})
	}
	if err != nil {
		return nil, err
	}
	primary, err := s.primaryGroups(entry)
	return append(listing, primary...), err
}

// findUser returns the user's one entry, and the name as the directory spells it.
func (s search) findUser(user string) (*ldap.Entry, string, error) {
	spec := s.spec.UserSearch
	request := subtreeRequest(spec.BaseDN, spec.Filter, spec.NameAttribute, []string{user}, spec.NameAttribute)
	if s.spec.GroupSearch == nil {
		request.Attributes = append(request.Attributes, string(spec.MemberOfAttribute))
	}
	request.Attributes = append(request.Attributes, gidNumber, primaryGroupID, objectSID)
	request.SizeLimit = 2
	result, err := s.conn.Search(request)
	switch {
	case ldap.IsErrorWithCode(err, ldap.LDAPResultSizeLimitExceeded), err == nil && len(result.Entries) > 1:
		return nil, "", entryError{
			fmt.Errorf("more than one entry has the %s %.128q: narrow spec.groups.ldap.userSearch", spec.NameAttribute, user),
		}
	case err != nil:
		return nil, "", withoutLocalPort("searching "+spec.BaseDN, err)
	case len(result.Entries) == 0:
		return nil, "", errNoEntry
	}
	entry := result.Entries[0]
	spellings := entry.GetEqualFoldAttributeValues(string(spec.NameAttribute))
	if len(spellings) == 0 {
		return nil, "", entryError{
			fmt.Errorf("the entry of %.128q came without its %s: it must be readable, and not an alias",
				user, spec.NameAttribute),
		}
	}
	// A directory also ignores spaces and folds look-alike letters, which would give one user another's groups.
	// EqualFold alone would take the Kelvin sign for a k.
	sameButForCase := func(name string) bool { return len(name) == len(user) && strings.EqualFold(name, user) }
	i := slices.IndexFunc(spellings, sameButForCase)
	if i >= 0 {
		return entry, spellings[i], nil
	}
	return nil, "", errNoEntry
}

// parents returns the groups that hold any of some groups.
func (s search) parents(dns []string) ([]group, error) {
	if s.spec.GroupSearch != nil {
		return s.groupsListing(dns)
	}
	found := make([][]group, len(dns))
	var reads errgroup.Group
	reads.SetLimit(readsInFlight)
	for i, dn := range dns {
		reads.Go(func() error {
			result, err := s.conn.Search(entryRequest(dn, s.spec.UserSearch.MemberOfAttribute))
			switch {
			case ldap.IsErrorAnyOf(err, ldap.LDAPResultNoSuchObject, ldap.LDAPResultReferral):
				return nil // The group is gone, or is kept by another server.
			case err != nil:
				return withoutLocalPort("reading "+dn, err)
			case len(result.Entries) > 0:
				found[i], err = s.memberOf(result.Entries[0])
			}
			return err
		})
	}
	err := reads.Wait()
	return slices.Concat(found...), err
}

func (s search) memberOf(entry *ldap.Entry) ([]group, error) {
	attribute := string(s.spec.UserSearch.MemberOfAttribute)
	for _, sent := range entry.Attributes {
		// Active Directory sends a long list in parts, under another name.
		if strings.HasPrefix(strings.ToLower(sent.Name), strings.ToLower(attribute)+";range=") {
			return nil, entryError{
				fmt.Errorf("the %s of %s came in part only: set spec.groups.ldap.groupSearch", attribute, entry.DN),
			}
		}
	}
	var found []group
	for _, dn := range entry.GetEqualFoldAttributeValues(attribute) {
		first := firstValue(dn)
		if first == nil {
			return nil, entryError{fmt.Errorf("the %s of %s holds %.128q, which is no DN", attribute, entry.DN, dn)}
		}
		found = append(found, group{dn, first.Value})
	}
	return found, nil
}

// groupsListing returns the groups that list any of some members.
func (s search) groupsListing(members []string) ([]group, error) {
	spec := s.spec.GroupSearch
	attribute := v1alpha1.LDAPAttribute("member")
	if spec.Schema == v1alpha1.SchemaRFC2307 {
		attribute = "memberUid"
	}
	var found []group
	for some := range slices.Chunk(members, membersPerSearch) {
		request := subtreeRequest(spec.BaseDN, spec.Filter, cmp.Or(spec.MemberAttribute, attribute), some, spec.NameAttribute)
		result, err := s.conn.SearchWithPaging(request, pageSize)
		if ldap.IsErrorWithCode(err, ldap.LDAPResultSizeLimitExceeded) {
			return nil, entryError{
				fmt.Errorf("the server's size limit cut the search of %s short: raise it for paged searches", spec.BaseDN),
			}
		}
		if err != nil {
			return nil, withoutLocalPort("searching "+spec.BaseDN, err)
		}
		for _, entry := range result.Entries {
			found = append(found, group{entry.DN, nameOf(entry, string(spec.NameAttribute))})
		}
	}
	return found, nil
}

// nameOf prefers the value in the DN, since an entry may have several names in no fixed order.
func nameOf(entry *ldap.Entry, attribute string) string {
	if strings.EqualFold(attribute, "dn") {
		return entry.DN // OpenShift's group sync spells it so. No server has such an attribute.
	}
	first := firstValue(entry.DN)
	if first != nil && strings.EqualFold(first.Type, attribute) {
		return first.Value
	}
	names := entry.GetEqualFoldAttributeValues(attribute)
	if len(names) > 0 {
		return slices.Min(names)
	}
	return ""
}

func firstValue(dn string) *ldap.AttributeTypeAndValue {
	parsed, err := ldap.ParseDN(dn)
	if err != nil || len(parsed.RDNs) == 0 || len(parsed.RDNs[0].Attributes) == 0 {
		return nil
	}
	return parsed.RDNs[0].Attributes[0]
}

// subtreeRequest asks for one attribute of the entries that pass a filter and hold any of some values.
func subtreeRequest(
	base string,
	filter v1alpha1.LDAPFilter,
	key v1alpha1.LDAPAttribute,
	values []string,
	wanted v1alpha1.LDAPAttribute,
) *ldap.SearchRequest {
	var anyOf strings.Builder
	for _, value := range values {
		fmt.Fprintf(&anyOf, "(%s=%s)", key, ldap.EscapeFilter(value))
	}
	return &ldap.SearchRequest{
		BaseDN: base, Scope: ldap.ScopeWholeSubtree, Filter: fmt.Sprintf("(&%s(|%s))", filter, &anyOf),
		Attributes: []string{string(wanted)},
	}
}

func entryRequest(dn string, wanted v1alpha1.LDAPAttribute) *ldap.SearchRequest {
	return &ldap.SearchRequest{
		BaseDN:     dn,
		Scope:      ldap.ScopeBaseObject,
		Filter:     "(objectClass=*)",
		Attributes: []string{string(wanted)},
	}
}

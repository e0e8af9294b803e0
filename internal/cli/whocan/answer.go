package whocan

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/review"
	"github.com/posture-operator/posture/internal/words"
)

type whoCanAnswer struct {
	// Request is the one that the platform checks.
	Request whoCanRequest `json:"request"`
	// Authorizer is always RBAC, the only one consulted.
	Authorizer string `json:"authorizer"`
	// Subjects are those of Grants.
	output.Subjects

	// Grants allow all that was asked. LimitedGrants allow it in one namespace, or for some objects.
	Grants        []whoCanGrant `json:"grants"`
	LimitedGrants []whoCanGrant `json:"limitedGrants"`
	OtherWays     []otherWay    `json:"otherWays"`
	NearMisses    []nearMiss    `json:"nearMisses"`
	// Members has the users of each Group object that the answer names.
	Members      map[string][]string  `json:"members,omitempty"`
	Notes        []explanation        `json:"notes,omitempty"`
	MissingRoles []output.MissingRole `json:"missingRoles,omitempty"`
	review.Omissions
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

// boundRule is one rule, as one binding gives it.
type boundRule struct {
	output.Subjects
	output.BoundRole

	RuleIndex int               `json:"ruleIndex"`
	Rule      rbacv1.PolicyRule `json:"rule"`

	// check is the request that the rule covers.
	check access.Request
	// isPlatforms says that it is a controller's own role.
	isPlatforms bool
}

type explanation struct {
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

type whoCanGrant struct {
	boundRule
	explanation

	// Namespace and Names are the limits of a limited grant.
	Namespace string   `json:"namespace,omitempty"`
	Names     []string `json:"names,omitempty"`
	// Also is the rule that passes the request's second check.
	Also []boundRule `json:"also,omitempty"`
}

type otherWay struct {
	boundRule
	explanation

	// Via holds the roles or identities that it goes through.
	Via  []output.ObjectRef `json:"via,omitempty"`
	Also []boundRule        `json:"also,omitempty"`
	// Namespaces and Names are set where it leads to only a part of what was asked.
	Namespaces []string `json:"namespaces,omitempty"`
	Names      []string `json:"names,omitempty"`
	// Path is set for a chain. It has every step, this one included.
	Path []review.Step `json:"path,omitempty"`
}

type nearMiss struct {
	boundRule

	Problems []problem `json:"problems"`
}

type problem struct {
	Reason  access.GapKind `json:"reason"`
	Message string         `json:"message"`
	Fix     string         `json:"fix"`
}

func newAnswer(
	q access.Question, found access.Answer, members map[string][]string, omissions review.Omissions,
) *whoCanAnswer {
	a := &whoCanAnswer{
		Request: whoCanRequest{
			q.Verb, q.Group, q.Resource, q.Subresource, q.Name, q.Path, q.CheckedIn(), q.AllNamespaces,
		},
		Authorizer:    "RBAC",
		Grants:        []whoCanGrant{},
		LimitedGrants: []whoCanGrant{},
		OtherWays:     []otherWay{},
		NearMisses:    []nearMiss{},
		Members:       map[string][]string{},
		MissingRoles:  output.NewMissingRoles(found.MissingRoles),
		Omissions:     omissions,
	}
	var allowed []access.Subject
	for _, grant := range found.Grants {
		shown := whoCanGrant{
			newBoundRule(grant.Permit),
			explain(grant.Reason),
			grant.Limit.Namespace,
			grant.Limit.Names,
			newBoundRules(grant.Also),
		}
		if grant.Limit.IsZero() {
			a.Grants = append(a.Grants, shown)
			allowed = append(allowed, grant.Binding.Subjects...)
		} else {
			a.LimitedGrants = append(a.LimitedGrants, shown)
		}
		a.addMembers(members, shown.Groups)
	}
	a.Subjects = output.NewSubjects(allowed)
	for _, way := range found.OtherWays {
		shown := otherWay{
			newBoundRule(way.Permit),
			explain(way.Reason),
			nil,
			newBoundRules(way.Also),
			way.Namespaces,
			way.Names,
			review.NewSteps(way.Chain),
		}
		if way.Chain != nil {
			shown.Message = "They get there in several steps."
		}
		for _, via := range way.Via {
			shown.Via = append(shown.Via, output.ObjectRef(via))
		}
		a.OtherWays = append(a.OtherWays, shown)
		a.addMembers(members, shown.Groups)
	}
	for _, miss := range found.NearMisses {
		shown := nearMiss{boundRule: newBoundRule(miss.Permit)}
		for _, gap := range miss.Gaps {
			message, fix := describeGap(gap)
			shown.Problems = append(shown.Problems, problem{gap.Kind, message, fix})
		}
		a.NearMisses = append(a.NearMisses, shown)
	}
	for _, missing := range a.MissingRoles {
		a.addMembers(members, missing.Groups)
	}
	for _, caveat := range found.Caveats {
		a.Notes = append(a.Notes, explanation{string(caveat), caveats[caveat]})
	}
	return a
}

func (a *whoCanAnswer) addMembers(members map[string][]string, groups []string) {
	for _, group := range groups {
		users, exists := members[group]
		if exists && a.Members[group] == nil {
			a.Members[group] = words.SortedSet(users)
		}
	}
}

func explain(reason access.Reason) explanation { return explanation{string(reason), reasons[reason]} }

func newBoundRule(permit access.Permit) boundRule {
	return boundRule{
		output.NewSubjects(permit.Binding.Subjects),
		output.NewBoundRole(permit),
		permit.Index,
		permit.Rule,
		permit.Check,
		permit.IsPlatforms(),
	}
}

func newBoundRules(permits []access.Permit) []boundRule {
	var rules []boundRule
	for _, permit := range permits {
		rules = append(rules, newBoundRule(permit))
	}
	return rules
}

// Rows has the grants, limited ones included, and the other ways. Only those have a way, and near misses have no row.
func (a *whoCanAnswer) Rows() [][]string {
	grants := output.GrantSheet{Members: a.Members}
	for _, grant := range slices.Concat(a.Grants, a.LimitedGrants) {
		if grant.Names != nil {
			grant.Rule.ResourceNames = grant.Names
		}
		grants.Add(grant.Subjects, grant.BoundRole, grant.Rule)
	}
	grants.AddUnknown(a.MissingRoles)
	sheet := grants.Rows()
	header := append(sheet[0], "way", "via", "limit")
	var rows [][]string
	for _, row := range sheet[1:] {
		rows = append(rows, append(row, "", "", ""))
	}
	for _, way := range a.OtherWays {
		one := output.GrantSheet{Members: a.Members}
		one.Add(way.Subjects, way.BoundRole, way.Rule)
		rows = append(rows, append(one.Rows()[1], way.Reason, way.viaCell(), way.describeLimit(len(way.Namespaces))))
	}
	slices.SortFunc(rows, slices.Compare)
	return append([][]string{header}, rows...)
}

// viaCell has all that the way goes through, and for a chain each step.
func (w otherWay) viaCell() string {
	if w.Path != nil {
		return strings.Join(review.Lines(w.Path), " | ")
	}
	return strings.Join(w.viaNames(), ", ")
}

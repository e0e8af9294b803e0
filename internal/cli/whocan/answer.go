package whocan

import (
	"fmt"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/rbac"
	"github.com/posture-operator/posture/internal/words"
)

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
	Binding   output.ObjectRef  `json:"binding,omitzero"`
	Role      output.ObjectRef  `json:"role"`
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

func newAnswer(q rbac.Question, allNamespaces bool, found rbac.Answer) whoCanAnswer {
	answer := whoCanAnswer{
		Request:    whoCanRequest{q.Verb, q.Group, q.Resource, q.Subresource, q.Name, q.Path, q.Namespace, allNamespaces},
		Authorizer: "RBAC", Grants: []whoCanGrant{}, NearMisses: []whoCanNearMiss{},
	}
	for _, permit := range found.Permits {
		grant := newGrant(permit)
		answer.Grants = append(answer.Grants, grant)
		answer.Users, answer.Groups = append(answer.Users, grant.Users...), append(answer.Groups, grant.Groups...)
	}
	answer.Users, answer.Groups = words.SortedSet(answer.Users), words.SortedSet(answer.Groups)
	for _, miss := range found.NearMisses {
		shown := whoCanNearMiss{whoCanGrant: newGrant(miss.Permit)}
		for _, gap := range miss.Gaps {
			message, fix := describeGap(gap)
			shown.Problems = append(shown.Problems, whoCanProblem{gap.Kind, message, fix})
		}
		answer.NearMisses = append(answer.NearMisses, shown)
	}
	return answer
}

func newGrant(permit rbac.Permit) whoCanGrant {
	grant := whoCanGrant{Role: output.ObjectRef{Kind: "Role", Namespace: permit.Role.Namespace, Name: permit.Role.Name}, RuleIndex: permit.Index, Rule: permit.Rule}
	if permit.Role.Namespace == "" {
		grant.Role.Kind = "ClusterRole"
	}
	if binding := permit.Binding; binding.Name != "" {
		grant.Binding = output.ObjectRef{Kind: binding.Kind(), Namespace: binding.Namespace, Name: binding.Name}
	}
	for _, subject := range permit.Binding.Subjects {
		if subject.IsGroup {
			grant.Groups = append(grant.Groups, subject.Name)
		} else {
			grant.Users = append(grant.Users, subject.Name)
		}
	}
	grant.Users, grant.Groups = words.SortedSet(grant.Users), words.SortedSet(grant.Groups)
	return grant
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
		return "the rule covers only the objects named " + written, "ask again with one of those names"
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

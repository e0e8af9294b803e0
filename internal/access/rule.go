// Package access says who may do what, through which binding and rule. It follows the API server's RBAC authorizer.
package access

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Request is an action on a resource. An empty Name is a request that names no object.
type Request struct {
	Verb        string
	Group       string
	Resource    string
	Subresource string
	Name        string
}

// GroupResource is the resource with its API group.
func (r Request) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Resource}
}

// Target is RESOURCE[.GROUP][/SUBRESOURCE].
func (r Request) Target() string {
	return strings.TrimSuffix(r.GroupResource().String()+"/"+r.Subresource, "/")
}

// Allows reports whether a rule permits a request.
func Allows(rule rbacv1.PolicyRule, request Request) bool {
	return AllowsSomeName(rule, request) && coversName(rule, request)
}

// AllowsSomeName is Allows with the rule's resourceNames set aside.
func AllowsSomeName(rule rbacv1.PolicyRule, request Request) bool {
	return coversVerb(rule, request) && coversGroup(rule, request) && coversResource(rule, request)
}

func coversVerb(rule rbacv1.PolicyRule, request Request) bool {
	return slices.Contains(rule.Verbs, rbacv1.VerbAll) || slices.Contains(rule.Verbs, request.Verb)
}

func coversGroup(rule rbacv1.PolicyRule, request Request) bool {
	return slices.Contains(rule.APIGroups, rbacv1.APIGroupAll) || slices.Contains(rule.APIGroups, request.Group)
}

// coversResource knows "*" and "*/subresource". RBAC has no "resource/*".
func coversResource(rule rbacv1.PolicyRule, request Request) bool {
	if slices.Contains(rule.Resources, rbacv1.ResourceAll) {
		return true
	}
	if request.Subresource == "" {
		return slices.Contains(rule.Resources, request.Resource)
	}
	return slices.Contains(rule.Resources, request.Resource+"/"+request.Subresource) ||
		slices.Contains(rule.Resources, "*/"+request.Subresource)
}

// coversName takes "*" as a name like any other.
func coversName(rule rbacv1.PolicyRule, request Request) bool {
	return len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, request.Name)
}

// MatchesPath reports whether an entry of nonResourceURLs covers a path. URLs have one wildcard: a final "*".
func MatchesPath(pattern, path string) bool {
	return pattern == path || strings.HasSuffix(pattern, "*") && strings.HasPrefix(path, strings.TrimRight(pattern, "*"))
}

func coversPath(rule rbacv1.PolicyRule, path string) bool {
	return slices.ContainsFunc(rule.NonResourceURLs, func(pattern string) bool { return MatchesPath(pattern, path) })
}

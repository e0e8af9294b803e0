package facts

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WhoAmI asks the API server for the caller's name and groups. It stores nothing.
func WhoAmI(ctx context.Context, c client.Client) (authenticationv1.UserInfo, error) {
	var review authenticationv1.SelfSubjectReview
	if err := c.Create(ctx, &review); err != nil {
		return authenticationv1.UserInfo{}, fmt.Errorf("asking the API server who you are: %w", err)
	}
	return review.Status.UserInfo, nil
}

// OwnRules is the API server's own list of what the caller may do in a namespace.
type OwnRules struct {
	Rules []rbacv1.PolicyRule
	// IncompleteErr says why there may be more, or is nil.
	IncompleteErr error
}

// ReadOwnRules needs no right to read roles. It stores nothing.
func ReadOwnRules(ctx context.Context, c client.Client, namespace string) (OwnRules, error) {
	var review authorizationv1.SelfSubjectRulesReview
	review.Spec.Namespace = namespace
	if err := c.Create(ctx, &review); err != nil {
		return OwnRules{}, fmt.Errorf("asking the API server for your rules: %w", err)
	}
	own := OwnRules{Rules: []rbacv1.PolicyRule{}}
	for _, rule := range review.Status.ResourceRules {
		own.Rules = append(own.Rules, rbacv1.PolicyRule{
			Verbs: rule.Verbs, APIGroups: rule.APIGroups, Resources: rule.Resources, ResourceNames: rule.ResourceNames,
		})
	}
	for _, rule := range review.Status.NonResourceRules {
		own.Rules = append(own.Rules, rbacv1.PolicyRule{Verbs: rule.Verbs, NonResourceURLs: rule.NonResourceURLs})
	}
	if review.Status.Incomplete {
		own.IncompleteErr = errors.New(cmp.Or(review.Status.EvaluationError, "an authorizer cannot list its rules"))
	}
	return own, nil
}

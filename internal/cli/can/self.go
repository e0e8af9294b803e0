package can

import (
	"context"
	"errors"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/posture-operator/posture/internal/access"
	accessfacts "github.com/posture-operator/posture/internal/access/facts"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/review"
)

// answerAboutSelf is for `can` with no subject. The API server knows the caller's groups.
func answerAboutSelf(ctx context.Context, world *review.Access) (review.Answer, error) {
	caller, err := accessfacts.WhoAmI(ctx, world.Cluster.Client)
	if err != nil {
		return nil, err
	}
	full, err := answer(ctx, world, output.UserRef(caller.Username), caller.Groups)
	if apierrors.IsForbidden(err) {
		return askServer(ctx, world, caller)
	}
	return full, err
}

// answerAbout is for a subject that was typed. Callers who may not read roles still get an answer about themselves.
func answerAbout(
	ctx context.Context, world *review.Access, subject output.ObjectRef, groups []string,
) (review.Answer, error) {
	if subject.Kind == rbacv1.ServiceAccountKind && subject.Namespace == "" {
		subject.Namespace = world.Home
	}
	full, refusal := answer(ctx, world, subject, groups)
	if !apierrors.IsForbidden(refusal) {
		return full, refusal
	}
	caller, err := accessfacts.WhoAmI(ctx, world.Cluster.Client)
	isOthers := func(group string) bool { return !slices.Contains(caller.Groups, group) }
	if err != nil || output.UserRef(caller.Username) != subject || slices.ContainsFunc(groups, isOthers) {
		return nil, refusal
	}
	return askServer(ctx, world, caller)
}

// ownAnswer is the API server's own review. It has the keys of a canAnswer, but no bindings and no roles.
type ownAnswer struct {
	Subject   output.ObjectRef `json:"subject"`
	Groups    []membership     `json:"groups"`
	Namespace string           `json:"namespace"`
	// Source tells it from an answer that was worked out from roles.
	Source string              `json:"source"`
	Rules  []rbacv1.PolicyRule `json:"rules"`
	review.Omissions

	user string
}

func askServer(ctx context.Context, world *review.Access, caller authenticationv1.UserInfo) (*ownAnswer, error) {
	if world.AllNamespaces {
		return nil, errors.New("you may not list all roles and bindings, and the API server reviews your own rules " +
			"for one namespace at a time: give -n in place of -A")
	}
	own, err := accessfacts.ReadOwnRules(ctx, world.Cluster.Client, world.Namespace)
	if err != nil {
		return nil, err
	}
	world.NotRead("SelfSubjectRulesReview", "you may be allowed more", own.IncompleteErr, review.Needed)
	a := &ownAnswer{
		Subject: output.UserRef(caller.Username), Namespace: world.Namespace, Source: "SelfSubjectRulesReview",
		Rules: own.Rules, Omissions: world.Omissions, user: caller.Username,
	}
	for _, group := range caller.Groups {
		a.Groups = append(a.Groups, membership{group, access.Given})
	}
	return a, nil
}

// Rows has the usual columns. The review does not say where else a rule holds, or through what.
func (a *ownAnswer) Rows() [][]string {
	var rows [][]string
	for _, rule := range a.Rules {
		rows = append(rows, []string{
			a.Subject.Kind, a.user, a.Namespace, output.SortedWords(rule.Verbs),
			output.SortedWords(output.RuleTargets(rule)), output.SortedWords(rule.ResourceNames), "", "", "",
		})
	}
	slices.SortFunc(rows, slices.Compare)
	header := new(output.GrantSheet).Rows()
	return append(header, slices.CompactFunc(rows, slices.Equal)...)
}

func (a *ownAnswer) Describe(text *output.Text) {
	text.Line("What %s can do in namespace %s:", a.Subject, a.Namespace)
	var groups []string
	for _, group := range a.Groups {
		groups = append(groups, group.Name)
	}
	text.Section("Groups: %s", output.SortedWords(groups))
	text.Gap()
	text.Table("", ruleRows(a.Rules))
	a.DescribeOmissions(text)
	text.Section("You may not list roles, so this is the API server's own review. It names no bindings.")
}

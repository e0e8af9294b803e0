// Package can is `posture can`.
package can

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/access"
	accessfacts "github.com/posture-operator/posture/internal/access/facts"
	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/review"
	"github.com/posture-operator/posture/internal/cli/internal/target"
)

// New returns the command.
func New(streams output.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "can [SUBJECT]",
		Short: "List what a user, group or service account may do",
		Long: `List the rules that apply to a user, group or service account, each with its binding and role.

SUBJECT is a user's name, user/NAME, group/NAME, sa/NAMESPACE/NAME, or sa/NAME in the current namespace.
Without one it is you. If you may not list roles, the API server's own review answers about you.

The groups that authentication adds count, such as system:authenticated, and so do OpenShift's Group objects.
The cluster does not know which groups a certificate or an identity provider gives a user: add those with --group.`,
		Example: `  # What may alice do in one namespace, as a member of two groups?
  posture can alice --group developers --group on-call -n shop

  # What may a service account do anywhere?
  posture can sa/shop/deployer -A

  # What do the manifests in Git give a group? As a sheet for a review
  posture can group/developers -A -f deploy/ -o csv`,
	}
	source := review.AddFlags(command, streams,
		"List what they may do in every namespace.")
	groups := command.Flags().StringArray("group", nil, "A group that the subject is in; may be repeated.")
	flags.Complete(command, "group", cobra.NoFileCompletions)
	command.Args = func(command *cobra.Command, args []string) error {
		if slices.Contains(*groups, "") {
			return errors.New("--group needs a name")
		}
		const wanted = "one subject, as in: can alice, can group/developers or can sa/shop/deployer"
		least := 1
		if len(*groups) > 0 || !source.IsFiles() {
			least = 0
		}
		return source.Takes(least, 1, wanted)(command, args)
	}
	command.ValidArgsFunction = flags.FirstArgument(
		func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
			return source.Complete(command, accountsHere)
		},
	)
	command.RunE = func(command *cobra.Command, args []string) error {
		given := *groups
		args = source.Operands(args)
		if len(args)+len(given) == 0 {
			return source.Review(command.Context(), answerAboutSelf)
		}
		if len(args) == 0 {
			args, given = []string{"group/" + given[0]}, given[1:]
		}
		subject, err := parseSubject(args[0])
		if err != nil {
			return err
		}
		return source.Review(command.Context(), func(ctx context.Context, world *review.Access) (review.Answer, error) {
			return answerAbout(ctx, world, subject, given)
		})
	}
	return command
}

// parseSubject leaves a service account's namespace empty if none was typed.
func parseSubject(typed string) (output.ObjectRef, error) {
	kind, name, hasKind := strings.Cut(typed, "/")
	subject := output.UserRef(typed) // A user's name may hold a slash, as one from OIDC does.
	kind = strings.TrimSuffix(strings.ToLower(kind), "s")
	switch {
	case hasKind && kind == "user":
		subject = output.UserRef(name)
	case hasKind && kind == "group":
		subject = output.ObjectRef{Kind: "Group", Name: name}
	case hasKind && (kind == "sa" || kind == "serviceaccount"):
		parts := strings.Split(strings.ReplaceAll(name, ":", "/"), "/")
		if len(parts) > 2 || slices.Contains(parts, "") {
			return subject, exit.Errorf(exit.Usage, "%q is no service account: use sa/NAME or sa/NAMESPACE/NAME", typed)
		}
		subject = output.ObjectRef{Kind: "ServiceAccount", Name: parts[len(parts)-1]}
		if len(parts) == 2 {
			subject.Namespace = parts[0]
		}
	}
	if subject.Name == "" {
		return subject, exit.Errorf(exit.Usage, "%q has no name after the slash", typed)
	}
	if subject.Kind == "User" && strings.HasPrefix(subject.Name, "system:serviceaccount:") {
		return subject, exit.Errorf(exit.Usage, "%q is no service account: use system:serviceaccount:NAMESPACE:NAME", typed)
	}
	return subject, nil
}

func answer(ctx context.Context, world *review.Access, subject output.ObjectRef, groups []string) (*canAnswer, error) {
	user := subject.Name
	switch subject.Kind {
	case "Group":
		user, groups = "", append([]string{subject.Name}, groups...)
	case "ServiceAccount":
		if subject.Namespace == "" {
			return nil, exit.Errorf(
				exit.Usage, "the files have several namespaces: say which has the account, as in sa/NAMESPACE/%s", subject.Name,
			)
		}
		user = access.AccountUser(subject.Namespace, subject.Name)
	}
	facts, err := world.Load(
		ctx, accessfacts.Wanted{Namespace: world.Namespace, AllNamespaces: world.AllNamespaces, SCCs: true},
	)
	if err != nil {
		return nil, err
	}
	identity := facts.Identify(user, groups)
	found := facts.Can(identity, world.Namespace)
	world.NotRead("SecurityContextConstraints", "the SCCs that list them are left out", facts.SCCsErr, review.Needed)
	if subject.Kind == "User" {
		world.NotRead("Group", "the rules of the Groups that list them are left out", facts.GroupsErr, review.Needed)
		others := facts.Namesakes(user)
		if len(others) > 0 {
			world.Warn(fmt.Sprintf("nothing here names the user %s: did you mean %s?", user, spell(others[0])))
		}
	} else {
		world.NotRead("Group", "the members of groups are left out", facts.GroupsErr, review.Extra)
	}
	if subject.Kind == "ServiceAccount" && world.Cluster != nil && lacksAccount(ctx, world.Cluster, subject) {
		const warning = "there is no service account %s/%s: this is what one of that name would get"
		world.Warn(fmt.Sprintf(warning, subject.Namespace, subject.Name))
	}
	world.LacksRoles(found.MissingRoles)
	return newAnswer(subject, identity, world, facts.Members, found), nil
}

// lacksAccount tells a mistyped account from one with few rules. It is false for a user who may not look.
func lacksAccount(ctx context.Context, cluster *target.Cluster, account output.ObjectRef) bool {
	key := client.ObjectKey{Namespace: account.Namespace, Name: account.Name}
	return apierrors.IsNotFound(cluster.Client.Get(ctx, key, &corev1.ServiceAccount{}))
}

// spell writes a group or a service account as the command takes it.
func spell(subject access.Subject) string {
	if subject.IsGroup {
		return "group/" + subject.Name
	}
	account := output.UserRef(subject.Name)
	return "sa/" + account.Namespace + "/" + account.Name
}

// accountsHere offers service accounts, the one kind of subject that every cluster can list.
func accountsHere(ctx context.Context, cluster *target.Cluster) ([]string, error) {
	names, err := cluster.Names(ctx, schema.GroupVersionKind{Version: "v1", Kind: "ServiceAccount"})
	for i, name := range names {
		names[i] = "sa/" + name
	}
	return names, err
}

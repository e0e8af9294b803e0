// Package whocan is `posture who-can`.
package whocan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/access"
	accessfacts "github.com/posture-operator/posture/internal/access/facts"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/review"
	"github.com/posture-operator/posture/internal/cli/internal/target"
)

// whoCan is one run of the command.
type whoCan struct {
	source      *review.Source
	subresource string
	warnings    []string
}

// New returns the command.
func New(streams output.Streams) *cobra.Command {
	var w whoCan
	command := &cobra.Command{
		Use:   "who-can VERB RESOURCE[.GROUP][/SUBRESOURCE] [NAME]",
		Short: "List who may make a request, and who nearly may",
		Long: `List the users, groups and service accounts that may make a request, each with the binding and rule
that allow it. Where the platform checks something else than was typed, the answer follows the platform.

Other ways in follow: who gets the same by listing, impersonating or running a pod, or by a chain of such steps.
Last come near misses: rules that look as if they allowed it and do not, with the fix.

Resources resolve as in kubectl: plural, singular, kind or short name. A URL such as /healthz works too.

Only RBAC and the lists in SCCs are consulted. Another authorizer, such as Node or a webhook, may allow more,
and members of system:masters may do anything.`,
		Example: `  # Who may read one Secret?
  posture who-can get secret db-password -n shop

  # A subresource, in either form
  posture who-can update operatorcondition/status my-operator.v1 -n operators
  posture who-can update operatorcondition my-operator.v1 --subresource status -n operators

  # Who may exec into pods in every namespace, and who in just some? As a sheet for a review
  posture who-can create pods/exec -A -o csv

  # Who may run privileged pods here?
  posture who-can use scc privileged -o json

  # Who may read Secrets, by the manifests in Git?
  posture who-can get secrets -A -f deploy/`,
		ValidArgsFunction: w.complete,
	}
	w.source = review.AddFlags(command, streams,
		"Ask about all namespaces: who may in all of them at once, and who in just some.")
	command.Args = w.source.Takes(2, 3, "a verb, a resource and at most one name, as in: who-can get pods")
	command.Flags().StringVar(&w.subresource, "subresource", "", "A subresource, such as status, scale or log.")
	command.RunE = func(command *cobra.Command, args []string) error {
		question, err := w.parse(w.source.Operands(args))
		if err != nil {
			return err
		}
		ofQuestion := slices.Clip(w.warnings)
		return w.source.Review(command.Context(), func(ctx context.Context, world *review.Access) (review.Answer, error) {
			w.warnings = ofQuestion
			answer, err := w.answer(ctx, world, question)
			world.Warn(w.warnings...)
			return answer, err
		})
	}
	return command
}

func (w *whoCan) warnf(format string, args ...any) {
	w.warnings = append(w.warnings, fmt.Sprintf(format, args...))
}

func (w *whoCan) answer(ctx context.Context, world *review.Access, typed typedQuestion) (*whoCanAnswer, error) {
	catalog, server, err := readServer(ctx, world)
	if err != nil {
		return nil, err
	}
	question, isServed := typed.Question, true
	if question.Path == "" {
		if !typed.fromURL {
			question.Namespace, question.AllNamespaces = world.Namespace, world.AllNamespaces
		}
		if question, isServed, err = w.resolve(catalog, question); err != nil {
			return nil, err
		}
		if !question.IsNamespaced() {
			question.AllNamespaces = question.AllNamespaces && !typed.fromURL
			w.leaveNamespace(&question)
		}
	}
	wanted := accessfacts.Wanted{
		Namespace:       question.Namespace,
		AllNamespaces:   question.AllNamespaces,
		OtherNamespaces: true,
		SCCs:            question.IsAboutSCCs(),
	}
	facts, err := world.Load(ctx, wanted)
	if err != nil {
		return nil, err
	}
	facts.Server = server
	if !isServed {
		if err := w.acceptUnserved(catalog, facts.Snapshot, &question); err != nil {
			return nil, err
		}
	}
	found := facts.WhoCan(question)
	world.NotRead(
		"SecurityContextConstraints", "the users and groups that SCCs list are left out", facts.SCCsErr, review.Needed,
	)
	world.NotRead("Group", "the members of groups are left out", facts.GroupsErr, review.Extra)
	world.NotRead(
		"RoleBinding", "ways in through the service accounts of other namespaces are left out", facts.OtherNamespacesErr,
		review.Extra,
	)
	if question.IsAboutSCCs() {
		world.LacksSCC(question.Name)
	}
	world.LacksRoles(found.MissingRoles)
	if !w.source.IsFiles() {
		found.MissingRoles = nil // In a cluster, they do grant nothing.
	}
	return newAnswer(question, found, facts.Members, world.Omissions), nil
}

func readServer(ctx context.Context, world *review.Access) (*catalog, access.Server, error) {
	if world.Cluster == nil {
		catalog := offlineCatalog(world.Files.Resources())
		return catalog, access.Server{Resources: catalog.subresources()}, nil
	}
	minor, err := world.ServerMinor()
	if err != nil {
		return nil, access.Server{}, err
	}
	catalog, err := readCatalog(ctx, world.Cluster)
	if err != nil {
		return nil, access.Server{}, err
	}
	return catalog, access.Server{Minor: minor, Resources: catalog.subresources()}, nil
}

// leaveNamespace drops the default namespace from a request that is not checked in one. A namespace that was typed
// stays, so that its RoleBindings show as near misses.
func (w *whoCan) leaveNamespace(question *access.Question) {
	given, actual := w.source.NamespaceFlag(), question.CheckedIn()
	question.Namespace = given
	if actual != "" {
		question.Namespace, question.AllNamespaces = actual, false
	}
	if given != "" && given != actual {
		w.warnf("%s are not namespaced, so -n %s does not say where the request is checked", question.Resource, given)
	}
}

func (w *whoCan) complete(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return slices.Concat(access.RequestVerbs, access.CheckedVerbs), cobra.ShellCompDirectiveNoFileComp
	}
	return w.source.Complete(command, func(ctx context.Context, cluster *target.Cluster) ([]string, error) {
		catalog, err := readCatalog(ctx, cluster)
		if err != nil || len(args) > 2 {
			return nil, err
		}
		if len(args) == 1 {
			return catalog.names(), nil
		}
		resource, _, _ := strings.Cut(args[1], "/")
		served, err := catalog.resolve(resource)
		if err != nil {
			return nil, err
		}
		return cluster.Names(ctx, schema.GroupVersionKind{Group: served.Group, Version: served.Version, Kind: served.Kind})
	})
}

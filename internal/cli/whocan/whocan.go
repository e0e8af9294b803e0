// Package whocan is `posture who-can`.
package whocan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/cli/cmdkit"
	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/facts/roles"
	"github.com/posture-operator/posture/internal/rbac"
)

var (
	// requestVerbs are those of the API's own requests, whose namespace follows from their URL.
	requestVerbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
	// checkedVerbs are asked about by admission and authentication, often in the namespace of another object.
	checkedVerbs = []string{"use", "bind", "escalate", "impersonate", "approve", "sign", "attest"}
	// unservedResources exist only in rules, and map to their API groups.
	unservedResources = map[string]string{
		"users": "", "groups": "", "uids": "authentication.k8s.io", "userextras": "authentication.k8s.io", "signers": "certificates.k8s.io",
	}
)

// whoCan is one run of the command.
type whoCan struct {
	connection    *cmdkit.Connection
	subresource   string
	allNamespaces bool
	warnings      []string
}

// New returns the command.
func New(streams cmdkit.Streams) *cobra.Command {
	var w whoCan
	command := &cobra.Command{
		Use:   "who-can VERB RESOURCE[.GROUP][/SUBRESOURCE] [NAME]",
		Short: "List who may make a request, and who nearly may",
		Long: `List the users, groups and service accounts that may make a request, each with the binding and rule
that allow it. Near misses follow: rules that look as if they allowed it and do not, with the fix.

Resources resolve as in kubectl: plural, singular, kind or short name. A URL such as /healthz works too.

Only RBAC is consulted. Another authorizer, such as Node or a webhook, may allow more, and members of
system:masters may do anything.`,
		Example: `  # Who may read one Secret?
  posture who-can get secret db-password -n shop

  # A subresource, in either form
  posture who-can update operatorcondition/status my-operator.v1 -n operators
  posture who-can update operatorcondition my-operator.v1 --subresource status -n operators

  # Who may exec into pods in every namespace, and who in just some?
  posture who-can create pods/exec -A

  # Who may run privileged pods here?
  posture who-can use scc privileged -o json`,
		Args:              cmdkit.Takes(2, 3, "a verb, a resource and at most one name, as in: who-can get pods"),
		ValidArgsFunction: w.complete,
	}
	format := cmdkit.AddFormatFlag(command)
	w.connection = cmdkit.AddConnectionFlags(command, "The namespace of the request. By default, the context's.")
	command.Flags().StringVar(&w.subresource, "subresource", "", "A subresource, such as status, scale or log.")
	command.Flags().BoolVarP(&w.allNamespaces, "all-namespaces", "A", false,
		"Ask about all namespaces at once, as kubectl auth can-i does. Grants in single namespaces show as near misses.")
	command.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	command.RunE = func(command *cobra.Command, args []string) error {
		question, err := w.parse(args)
		if err != nil {
			return err
		}
		answer, err := cmdkit.Ask(command.Context(), streams, w.connection, func(cluster *cmdkit.Cluster, progress *output.Progress) (whoCanAnswer, error) {
			progress.Set("Reading roles and bindings")
			return w.answer(command.Context(), cluster, question)
		})
		if err != nil {
			return err
		}
		cmdkit.Warn(streams, w.warnings...)
		return output.Write(streams.Out, *format, answer)
	}
	return command
}

// parse returns the question with its resource as it was typed.
func (w *whoCan) parse(args []string) (rbac.Question, error) {
	question := rbac.Question{Request: rbac.Request{Verb: args[0]}}
	if strings.ContainsAny(question.Verb, ", ") {
		return question, cmdkit.Exitf(cmdkit.ExitUsage, "%q is more than one verb: ask about one at a time", question.Verb)
	}
	if strings.HasPrefix(args[1], "/") {
		if len(args) > 2 || w.subresource != "" {
			return question, cmdkit.Exitf(cmdkit.ExitUsage, "a URL has no name and no subresource")
		}
		question.Path = args[1]
		return question, nil
	}
	resource, subresource, _ := strings.Cut(args[1], "/")
	if resource == "" || resource[0] == '.' || strings.ContainsAny(resource, ", ") {
		return question, cmdkit.Exitf(cmdkit.ExitUsage, "%q is not one resource, such as pods or deployments.apps", resource)
	}
	if subresource != "" && w.subresource != "" && subresource != w.subresource {
		return question, cmdkit.Exitf(cmdkit.ExitUsage, "%s and --subresource %s name different subresources", args[1], w.subresource)
	}
	question.Resource, question.Subresource = resource, cmp.Or(subresource, w.subresource)
	if len(args) > 2 {
		question.Name = args[2]
	}
	if question.Verb != "*" && !slices.Contains(slices.Concat(requestVerbs, checkedVerbs), question.Verb) {
		w.warnf("%q is not a verb that Kubernetes itself asks about, such as %s", question.Verb, strings.Join(requestVerbs, ", "))
	}
	return question, nil
}

func (w *whoCan) warnf(format string, args ...any) {
	w.warnings = append(w.warnings, fmt.Sprintf(format, args...))
}

func (w *whoCan) answer(ctx context.Context, cluster *cmdkit.Cluster, question rbac.Question) (whoCanAnswer, error) {
	var unserved error
	if question.Path == "" {
		catalog, err := readCatalog(ctx, cluster)
		if err != nil {
			return whoCanAnswer{}, err
		}
		if !w.allNamespaces {
			question.Namespace = cluster.Namespace
		}
		if unserved, err = w.resolve(catalog, &question); err != nil {
			return whoCanAnswer{}, err
		}
	}
	var namespace *string
	if question.Namespace != "" || w.allNamespaces && question.Path == "" {
		namespace = &question.Namespace
	}
	snapshot, err := roles.Load(ctx, cluster.Client, namespace)
	if err != nil {
		return whoCanAnswer{}, err
	}
	if question.Namespace != "" && cmdkit.LacksNamespace(ctx, cluster.Client, question.Namespace) {
		w.warnf("there is no namespace %s, so only cluster-wide grants count", question.Namespace)
	}
	if unserved != nil {
		// For a mistyped resource, the list of admins would pass for an answer.
		if !snapshot.Mentions(question.Group, question.Resource) {
			return whoCanAnswer{}, unserved
		}
		w.warnf("this cluster does not serve %s, but rules name it", resourceName(question.Group, question.Resource, ""))
	}
	return newAnswer(question, w.allNamespaces, snapshot.WhoCan(question)), nil
}

// resolve puts the resource as RBAC knows it into the question. If the cluster has no such resource, it stays as
// typed, and unserved says so.
func (w *whoCan) resolve(catalog *catalog, question *rbac.Question) (unserved, err error) {
	typed := question.Resource
	literal := schema.ParseGroupResource(strings.ToLower(typed))
	question.Group, question.Resource = literal.Group, literal.Resource
	group, isUnserved := unservedResources[literal.Resource]
	// On OpenShift, users and groups are also objects. Impersonation is never checked against those.
	if literal.Resource == "*" || isUnserved && slices.Contains(checkedVerbs, question.Verb) {
		question.Group = cmp.Or(literal.Group, group)
		question.Namespace = w.scopeUnserved(*question)
		return nil, nil
	}
	served, err := catalog.resolve(typed)
	switch {
	case meta.IsNoMatchError(err) && catalog.unanswered != nil:
		return fmt.Errorf("found no resource type %q, but some API groups did not answer: %w", typed, catalog.unanswered), nil
	case meta.IsNoMatchError(err):
		return fmt.Errorf("this cluster has no resource type %q, and no rule names it: see kubectl api-resources", typed), nil
	case err != nil:
		return nil, err
	}
	w.warnings = append(w.warnings, catalog.warnings...)
	question.Group, question.Resource = served.Group, served.Name
	question.Aliases = append([]string{served.SingularName, served.Kind}, served.ShortNames...)
	if sub := question.Subresource; sub != "" && sub != "finalizers" && !slices.Contains(served.subresources, sub) {
		w.warnf("this cluster serves no subresource %q of %s; an object's name goes after a space", sub, served.Name)
	}
	if !served.Namespaced && slices.Contains(requestVerbs, question.Verb) {
		question.Namespace = w.scopeClusterWide(*question)
	}
	return nil, nil
}

// scopeUnserved returns the namespace for a resource that only rules know. None of those is checked in one.
func (w *whoCan) scopeUnserved(question rbac.Question) string {
	if question.Resource == "*" {
		return question.Namespace
	}
	return w.connection.NamespaceFlag()
}

// scopeClusterWide returns the namespace for a request on a cluster-scoped resource. As a rule it has none.
func (w *whoCan) scopeClusterWide(question rbac.Question) string {
	given, actual := w.connection.NamespaceFlag(), ""
	if question.Group == "" && question.Resource == "namespaces" && !w.allNamespaces {
		// The API server takes a namespace to be inside itself.
		actual = question.Name
	}
	if given != "" && given != actual {
		w.warnf("%s are not namespaced: the RoleBindings of %s count in an access review, but not in a real request", question.Resource, given)
	}
	return cmp.Or(given, actual)
}

func (w *whoCan) complete(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return slices.Concat(requestVerbs, checkedVerbs), cobra.ShellCompDirectiveNoFileComp
	}
	return w.connection.Complete(command, func(ctx context.Context, cluster *cmdkit.Cluster) ([]string, error) {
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

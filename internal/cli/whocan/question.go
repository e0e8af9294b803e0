package whocan

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/review"
)

// typedQuestion is a question with its resource as it was typed.
type typedQuestion struct {
	access.Question

	// fromURL says that a URL gave the resource, and so the namespace too.
	fromURL bool
}

func (w *whoCan) parse(args []string) (typedQuestion, error) {
	question := typedQuestion{Question: access.Question{Request: access.Request{Verb: args[0]}}}
	if strings.ContainsAny(question.Verb, ", ") {
		return question, exit.Errorf(exit.Usage, "%q is more than one verb: ask about one at a time", question.Verb)
	}
	if strings.HasPrefix(args[1], "/") {
		if len(args) > 2 || w.subresource != "" {
			return question, exit.Errorf(exit.Usage, "a URL has no name and no subresource")
		}
		return parseURL(args[0], args[1])
	}
	resource, subresource, _ := strings.Cut(args[1], "/")
	if resource == "" || resource[0] == '.' || strings.ContainsAny(resource, ", ") {
		return question, exit.Errorf(exit.Usage, "%q is not one resource, such as pods or deployments.apps", resource)
	}
	if subresource != "" && w.subresource != "" && subresource != w.subresource {
		return question, exit.Errorf(
			exit.Usage, "%s and --subresource %s name different subresources", args[1], w.subresource,
		)
	}
	question.Resource, question.Subresource = resource, cmp.Or(subresource, w.subresource)
	if len(args) > 2 {
		question.Name = args[2]
	}
	if !question.IsKnownVerb() {
		w.warnf(
			"%q is not a verb that Kubernetes itself asks about, such as %s", question.Verb,
			strings.Join(access.RequestVerbs, ", "),
		)
	}
	return question, nil
}

// parseURL reads a URL with the API server's own parser, to which one such as /api/v1/secrets is a resource.
func parseURL(verb, typed string) (typedQuestion, error) {
	verb = strings.ToLower(verb)
	address, err := url.ParseRequestURI(typed)
	if err != nil {
		return typedQuestion{}, exit.Errorf(exit.Usage, "%w", err)
	}
	methods := map[string]string{
		"create":           "post",
		"update":           "put",
		"list":             "get",
		"watch":            "get",
		"deletecollection": "delete",
	}
	parser := request.RequestInfoFactory{
		APIPrefixes:          sets.NewString("api", "apis"),
		GrouplessAPIPrefixes: sets.NewString("api"),
	}
	info, err := parser.NewRequestInfo(&http.Request{Method: strings.ToUpper(cmp.Or(methods[verb], verb)), URL: address})
	switch {
	case err != nil:
		return typedQuestion{}, exit.Errorf(exit.Usage, "%w", err)
	case !info.IsResourceRequest:
		return typedQuestion{Question: access.Question{Request: access.Request{Verb: verb}, Path: info.Path}}, nil
	case verb != "watch":
		verb = cmp.Or(info.Verb, verb)
	}
	resource := schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}.String()
	return typedQuestion{fromURL: true, Question: access.Question{
		Request:   access.Request{Verb: verb, Resource: resource, Subresource: info.Subresource, Name: info.Name},
		Namespace: info.Namespace, AllNamespaces: info.Namespace == "",
	}}, nil
}

// resolve returns the question with its resource as RBAC knows it. If the catalog has no such resource, that stays as
// typed, and isServed is false.
func (w *whoCan) resolve(
	catalog *catalog, question access.Question,
) (resolved access.Question, isServed bool, err error) {
	typed := question.Resource
	literal := schema.ParseGroupResource(strings.ToLower(typed))
	question.Group, question.Resource = literal.Group, literal.Resource
	if checked, isRuleOnly := question.ForRuleOnlyResource(); isRuleOnly {
		return checked, true, nil
	}
	if literal.Resource == "*" {
		return question, true, nil
	}
	served, err := catalog.resolve(typed)
	if meta.IsNoMatchError(err) {
		return question, false, nil
	} else if err != nil {
		return question, false, err
	}
	w.warnings = append(w.warnings, catalog.warnings...)
	question.Group, question.Resource, question.ClusterScoped = served.Group, served.Name, !served.Namespaced
	question.Aliases = append([]string{served.SingularName, served.Kind}, served.ShortNames...)
	sub := question.Subresource
	if !question.IsRuleOnlySubresource() && !slices.Contains(catalog.subresources()[question.GroupResource()], sub) {
		w.warnf(
			"%s no subresource %q of %s; an object's name goes after a space", w.serves("this cluster serves", "posture knows"),
			sub, served.Name,
		)
	}
	return question, true, nil
}

// acceptUnserved lets a resource pass that the catalog lacks, if rules name it. For a mistyped one, the list of admins
// would pass for an answer.
func (w *whoCan) acceptUnserved(catalog *catalog, snapshot access.Snapshot, question *access.Question) error {
	typed, groups := question.GroupResource().String(), snapshot.GroupsNaming(question.Resource)
	named := slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return group == "*" })
	if w.source.IsFiles() && question.Group == "" && !slices.Contains(named, "") && len(named) > 0 {
		if len(named) > 1 {
			return fmt.Errorf(
				"rules name %s in the API groups %s: give one, as in %[1]s.%[3]s", typed, strings.Join(named, ", "), named[0],
			)
		}
		question.Group = named[0]
	}
	isNamed := slices.Contains(groups, question.Group) || slices.Contains(groups, "*")
	switch {
	case w.source.IsFiles() && (isNamed || question.Group != ""):
		w.warnf(
			"the files do not define %s, so it is taken to be the plural of a namespaced resource", question.GroupResource(),
		)
	case w.source.IsFiles():
		return fmt.Errorf(
			"%w %q, and no rule names it: give its plural and group, as in widgets.example.com",
			review.ErrUnknownResource, typed,
		)
	case isNamed:
		w.warnf("this cluster does not serve %s, but rules name it", typed)
	case catalog.unanswered != nil:
		return fmt.Errorf("found no resource type %q, but some API groups did not answer: %w", typed, catalog.unanswered)
	default:
		return fmt.Errorf("this cluster has no resource type %q, and no rule names it: see kubectl api-resources", typed)
	}
	return nil
}

// serves picks the words for who knows the resources.
func (w *whoCan) serves(inCluster, inFiles string) string {
	if w.source.IsFiles() {
		return inFiles
	}
	return inCluster
}

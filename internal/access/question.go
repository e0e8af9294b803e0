package access

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The resources that are authorized in a way of their own.
var (
	pods       = schema.GroupResource{Resource: "pods"}
	nodes      = schema.GroupResource{Resource: "nodes"}
	namespaces = schema.GroupResource{Resource: "namespaces"}
	users      = schema.GroupResource{Resource: "users"}
	groups     = schema.GroupResource{Resource: "groups"}
	accounts   = schema.GroupResource{Resource: "serviceaccounts"}
	signers    = schema.GroupResource{Group: "certificates.k8s.io", Resource: "signers"}
	csrs       = schema.GroupResource{Group: "certificates.k8s.io", Resource: "certificatesigningrequests"}
	projects   = schema.GroupResource{Group: "project.openshift.io", Resource: "projects"}
	sccs       = schema.GroupResource{Group: "security.openshift.io", Resource: "securitycontextconstraints"}

	secrets           = schema.GroupResource{Resource: "secrets"}
	persistentVolumes = schema.GroupResource{Resource: "persistentvolumes"}
	groupObjects      = schema.GroupResource{Group: "user.openshift.io", Resource: "groups"}
	mutatingWebhooks  = schema.GroupResource{
		Group: "admissionregistration.k8s.io", Resource: "mutatingwebhookconfigurations",
	}

	roles               = rbacv1.Resource("roles")
	roleBindings        = rbacv1.Resource("rolebindings")
	clusterRoles        = rbacv1.Resource("clusterroles")
	clusterRoleBindings = rbacv1.Resource("clusterrolebindings")
)

const authenticationGroup = "authentication.k8s.io"

var (
	// RequestVerbs are those of the API's own requests.
	RequestVerbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
	// CheckedVerbs are those that admission and authentication ask about, in the course of another request.
	CheckedVerbs = []string{"use", "bind", "escalate", "impersonate", "approve", "sign", "attest"}
)

// Question asks who may make a request.
type Question struct {
	Request

	// Path is set, in place of a resource, for a URL such as /healthz.
	Path string
	// Namespace is the one that was asked about. It is empty with AllNamespaces.
	Namespace     string
	AllNamespaces bool
	// ClusterScoped says that the resource's objects are in no namespace.
	ClusterScoped bool
	// Aliases are the resource's other names, such as its singular. Only kubectl takes them, so they make near misses.
	Aliases []string

	// withoutName says that the authorizer is not told the object's name, so that no rule with resourceNames matches.
	withoutName bool
	// onlyNamed passes over the rules that have no resourceNames.
	onlyNamed bool
}

// IsKnownVerb reports whether Kubernetes itself ever asks about the verb.
func (q Question) IsKnownVerb() bool {
	others := []string{"*", "unsafe-delete-ignore-read-errors"}
	if q.Path != "" {
		others = append(others, "post", "put", "head", "options")
	}
	return slices.Contains(slices.Concat(RequestVerbs, CheckedVerbs, others), q.Verb) ||
		strings.HasPrefix(q.Verb, "impersonate:") || strings.HasPrefix(q.Verb, "impersonate-on:")
}

// ForRuleOnlyResource returns the question as it is checked, if it is about something that only rules name: an identity
// to impersonate, or a signer. It takes the resource as it was typed, since discovery does not know these.
func (q Question) ForRuleOnlyResource() (Question, bool) {
	plural := strings.TrimSuffix(q.Resource, "s") + "s"
	isConstrained := strings.HasPrefix(q.Verb, "impersonate:")
	switch {
	case plural == signers.Resource && slices.Contains(CheckedVerbs, q.Verb):
		// cert-manager has signers in a group of its own.
		if q.Group == "" {
			q.Group = signers.Group
		}
	case isConstrained, q.Verb == "impersonate" && (plural == "uids" || plural == "userextras"):
		q.Group = authenticationGroup
	case q.Verb == "impersonate" && (plural == users.Resource || plural == groups.Resource):
		// On OpenShift, users and groups are also objects. Impersonation is never checked against those.
		q.Group = ""
	default:
		return q, false
	}
	q.Resource = plural
	account, isAccount := (Subject{Name: q.Name}).Accounts()
	if isAccount && plural == users.Resource {
		q.Resource, q.Name, q.Namespace, q.AllNamespaces = accounts.Resource, account.Name, account.Namespace, false
	}
	q.ClusterScoped = q.Resource != accounts.Resource
	return q, true
}

// IsRuleOnlySubresource reports whether a kubelet or admission checks the subresource, though no API serves it.
func (q Question) IsRuleOnlySubresource() bool {
	byResource := map[string]string{
		"nodes":                     "checkpoint configz healthz log metrics pods stats statusz",
		"builds.build.openshift.io": "custom docker jenkinspipeline optimizeddocker source",
		"routes.route.openshift.io": "custom-host",
	}
	return q.Subresource == "finalizers" ||
		slices.Contains(strings.Fields(byResource[q.GroupResource().String()]), q.Subresource)
}

// IsAboutSCCs reports whether the SCCs' own lists of users and groups bear on the question.
func (q Question) IsAboutSCCs() bool {
	return q.Verb == "use" && q.GroupResource() == sccs && q.Subresource == ""
}

// scope says which RoleBindings count for a request. ClusterRoleBindings always do.
type scope int

const (
	// inNamespace counts those of the request's namespace.
	inNamespace scope = iota
	// clusterWide counts none.
	clusterWide
	// insideItself counts those inside the object, which is a namespace.
	insideItself
)

func (q Question) scope() scope {
	isNamespace := q.GroupResource() == namespaces || q.GroupResource() == projects
	switch {
	case q.Path != "":
		return clusterWide
	case !q.ClusterScoped:
		return inNamespace
	case isNamespace && slices.Contains([]string{"get", "watch", "update", "patch", "delete", "*"}, q.Verb):
		return insideItself
	case q.Verb == "use", q.Verb == "bind", !q.IsKnownVerb():
		// Admission asks about these in the namespace of the pod or the binding that it is admitting.
		return inNamespace
	default:
		return clusterWide
	}
}

// IsNamespaced reports whether the request is checked in whichever namespace it is made in.
func (q Question) IsNamespaced() bool { return q.scope() == inNamespace }

// CheckedIn is the namespace that the authorizer is told. It is empty outside namespaces, and for all of them.
func (q Question) CheckedIn() string {
	switch q.scope() {
	case inNamespace:
		return q.Namespace
	case insideItself:
		return q.Name
	default:
		return ""
	}
}

// looksAt reports whether the answer covers a namespace's RoleBindings, as grants or as near misses.
func (q Question) looksAt(namespace string) bool {
	if q.scope() == insideItself && q.Name != "" {
		return namespace == q.Name
	}
	return q.Path == "" && (q.AllNamespaces || namespace == q.Namespace)
}

// about returns a question about another resource, in the same namespaces.
func (q Question) about(verb string, resource schema.GroupResource, subresource string) Question {
	clusterScoped := []schema.GroupResource{
		nodes, namespaces, users, groups, signers, projects, sccs, clusterRoles, clusterRoleBindings,
		csrs, persistentVolumes, groupObjects, mutatingWebhooks,
	}
	return Question{
		Request:   Request{Verb: verb, Group: resource.Group, Resource: resource.Resource, Subresource: subresource},
		Namespace: q.Namespace, AllNamespaces: q.AllNamespaces, ClusterScoped: slices.Contains(clusterScoped, resource),
	}.with(verb, subresource)
}

// each returns a question about another resource for each verb.
func (q Question) each(resource schema.GroupResource, subresource string, verbs ...string) []Question {
	questions := make([]Question, len(verbs))
	for i, verb := range verbs {
		questions[i] = q.about(verb, resource, subresource)
	}
	return questions
}

// with returns a question about another request on the same objects.
func (q Question) with(verb, subresource string) Question {
	q.Verb, q.Subresource = verb, subresource
	// A name comes from the URL. A new object's is in the body, and a collection has none.
	q.withoutName = q.Path == "" && (verb == "create" && subresource == "" || verb == "deletecollection")
	return q
}

// in returns the question for one namespace. An empty one changes nothing.
func (q Question) in(namespace string) Question {
	if namespace != "" {
		q.Namespace, q.AllNamespaces = namespace, false
	}
	return q
}

// named returns the question for one object.
func (q Question) named(name string) Question {
	q.Name = name
	return q
}

// Limit is the part of a question that a grant covers. The zero Limit is all of it.
type Limit struct {
	// Namespace is set where all namespaces were asked about, and the grant holds in one.
	Namespace string
	// Names is set where no object was named, and the grant holds for some.
	Names []string
}

// IsZero reports whether it limits nothing.
func (l Limit) IsZero() bool { return l.Namespace == "" && l.Names == nil }

// and returns what both cover, or false if that is nothing.
func (l Limit) and(other Limit) (Limit, bool) {
	if l.Namespace == "" {
		l.Namespace = other.Namespace
	} else if other.Namespace != "" && other.Namespace != l.Namespace {
		return Limit{}, false
	}
	if l.Names == nil {
		l.Names = other.Names
	} else if other.Names != nil {
		l.Names = slices.DeleteFunc(slices.Clone(l.Names), func(name string) bool { return !other.hasName(name) })
		return l, len(l.Names) > 0
	}
	return l, true
}

func (l Limit) hasName(name string) bool { return l.Names == nil || slices.Contains(l.Names, name) }

// coveredBy returns how much of the question a rule covers, wherever it is bound.
func (q Question) coveredBy(rule rbacv1.PolicyRule) (Limit, bool) {
	switch {
	case q.Path != "":
		return Limit{}, coversVerb(rule, q.Request) && coversPath(rule, q.Path)
	case q.onlyNamed && len(rule.ResourceNames) == 0, !AllowsSomeName(rule, q.Request):
		return Limit{}, false
	case q.withoutName:
		return Limit{}, coversName(rule, Request{})
	case coversName(rule, q.Request):
		return Limit{}, true
	}
	// A "*" there is a failed wildcard, not an object.
	names := slices.DeleteFunc(slices.Clone(rule.ResourceNames), func(name string) bool { return name == "*" })
	return Limit{Names: names}, q.Name == "" && len(names) > 0
}

// boundIn narrows what a rule covers to what a binding in a namespace gives. A ClusterRoleBinding's is empty.
func (q Question) boundIn(namespace string, limit Limit) (Limit, bool) {
	switch {
	case namespace == "":
		return limit, true
	case q.scope() == clusterWide, !q.looksAt(namespace):
		return Limit{}, false
	case q.scope() == insideItself && q.Name == "":
		return limit.and(Limit{Names: []string{namespace}})
	case q.scope() == inNamespace && q.AllNamespaces:
		limit.Namespace = namespace
	}
	return limit, true
}

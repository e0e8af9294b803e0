package access

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Reason says why something other than a rule for the very request bears on it.
type Reason string

// The reasons of grants.
const (
	// WebSocket is get on exec, attach or portforward, which a WebSocket opens with a GET.
	WebSocket Reason = "WebSocket"
	// CreateByName is create with resourceNames, together with a verb whose request carries the name.
	CreateByName Reason = "CreateByName"
	// SignerDomain is a rule for DOMAIN/*, which covers each signer of that domain.
	SignerDomain Reason = "SignerDomain"
	// KubeletFallback is nodes/proxy, which a kubelet checks when a finer subresource is refused.
	KubeletFallback Reason = "KubeletFallback"
	// HTTPMethod is the verb that the API server checks for a URL.
	HTTPMethod Reason = "HTTPMethod"
	// ListedInSCC is an entry in an SCC's own users or groups.
	ListedInSCC Reason = "ListedInSCC"
)

// The minor versions of Kubernetes from which each of these is the default.
const (
	// A kubelet checks nodes/pods, nodes/healthz and nodes/configz before nodes/proxy.
	finerKubeletChecksSince = 33
	// A WebSocket to a pod is checked for create as well as get.
	createsStreamsSince = 35
	// The verbs impersonate:MODE and impersonate-on:MODE:VERB count.
	constrainedImpersonationSince = 36
)

// A route is one way for a request to be authorized.
type route struct {
	check Question
	// reason is empty where the check is the request as it was typed.
	reason Reason
	// second holds the checks of which one must pass too.
	second []Question
	// secondOnAny says that the second check is about another object, so that a grant for any name will do.
	secondOnAny bool
}

// createdByUpdate are the resources where a PUT makes an object that does not exist.
var createdByUpdate = []string{
	"endpoints",
	"events",
	"limitranges",
	"services",
	"events.events.k8s.io",
	"leases.coordination.k8s.io",
	"runtimeclasses.node.k8s.io",
	roles.String(),
	roleBindings.String(),
	clusterRoles.String(),
	clusterRoleBindings.String(),
}

// routes returns the ways in which the platform authorizes a request. The first is the nearest to what was typed.
func (s Snapshot) routes(q Question) []route {
	q = q.with(q.Verb, q.Subresource)
	typed := route{check: q}
	target := q.Target()
	switch {
	case q.Path != "":
		method, differs := map[string]string{"create": "post", "update": "put", "list": "get", "watch": "get"}[q.Verb]
		if differs {
			return []route{typed, {check: q.with(method, ""), reason: HTTPMethod}}
		}
	case q.isStream():
		return s.streamRoutes(q)
	case q.isOpenShiftRBAC():
		// OpenShift passes these on to Kubernetes, as the same user.
		q.Group = rbacv1.GroupName
		typed.second = []Question{q}
	case q.Verb == "create" && q.Subresource == "":
		return []route{typed, createByName(q)}
	case q.signerPattern() != "":
		return []route{typed, {check: q.named(q.signerPattern()), reason: SignerDomain}}
	case target == csrs.String()+"/approval" && q.isChange():
		typed.second, typed.secondOnAny = []Question{q.about("approve", signers, "")}, true
	case target == "nodes/pods", target == "nodes/healthz", target == "nodes/configz":
		fallback := route{check: q.with(q.Verb, "proxy"), reason: KubeletFallback}
		if s.Server.isBefore(finerKubeletChecksSince) {
			return []route{fallback}
		}
		return []route{typed, fallback}
	}
	return []route{typed}
}

func (s Snapshot) streamRoutes(q Question) []route {
	checksCreate := s.Server.Minor >= createsStreamsSince
	switch {
	case q.Verb == "create" && !checksCreate:
		return []route{{check: q}, {check: q.with("get", q.Subresource), reason: WebSocket}}
	case q.Verb == "get" && checksCreate:
		return []route{{check: q, second: []Question{q.with("create", q.Subresource)}}}
	default:
		return []route{{check: q}}
	}
}

// createByName is a server-side apply, or a PUT. Each is checked for its own verb, and then for create with the name.
func createByName(q Question) route {
	byName := route{check: q, reason: CreateByName, second: []Question{q.with("patch", "")}}
	// A rule with no names allows a plain POST, which is the first route.
	byName.check.withoutName, byName.check.onlyNamed = false, true
	if slices.Contains(createdByUpdate, q.Target()) {
		byName.second = append(byName.second, q.with("update", ""))
	}
	return byName
}

func (q Question) isStream() bool {
	return q.GroupResource() == pods && slices.Contains([]string{"exec", "attach", "portforward"}, q.Subresource)
}

func (q Question) isChange() bool { return q.Verb == "update" || q.Verb == "patch" }

func (q Question) isOpenShiftRBAC() bool {
	resources := []string{roles.Resource, roleBindings.Resource, clusterRoles.Resource, clusterRoleBindings.Resource}
	return q.Group == "authorization.openshift.io" && slices.Contains(RequestVerbs, q.Verb) &&
		slices.Contains(resources, q.Resource)
}

// signerPattern is the name that stands for every signer of the domain that the question names, or empty.
func (q Question) signerPattern() string {
	if q.Resource != signers.Resource || q.Name == "" || !slices.Contains(CheckedVerbs, q.Verb) {
		return ""
	}
	domain, _, _ := strings.Cut(q.Name, "/")
	return domain + "/*"
}

// Caveat is a further check that depends on what a request holds, or on how the server is set up. RBAC alone cannot
// say whether it passes.
type Caveat string

// The caveats.
const (
	StreamGate         Caveat = "StreamGate"
	StreamVersion      Caveat = "StreamVersion"
	ExecNeedsSCC       Caveat = "ExecNeedsSCC"
	NeedsFieldSelector Caveat = "NeedsFieldSelector"
	NoEscalation       Caveat = "NoEscalation"
	NeedsWrite         Caveat = "NeedsWrite"
	NeedsUser          Caveat = "NeedsUser"
	NeedsSigner        Caveat = "NeedsSigner"
	NeedsBuildStrategy Caveat = "NeedsBuildStrategy"
	NeedsCustomHost    Caveat = "NeedsCustomHost"
	OwnProjectsOnly    Caveat = "OwnProjectsOnly"
)

// caveatsByTarget has, for some resources, the verbs that come with a caveat.
var caveatsByTarget = []struct {
	caveat         Caveat
	verbs, targets string
}{
	{NoEscalation, "create update patch", roles.String() + " " + clusterRoles.String()},
	{NoEscalation, "create update patch", roleBindings.String() + " " + clusterRoleBindings.String()},
	{NeedsWrite, "bind escalate", roles.String() + " " + clusterRoles.String()},
	{NeedsWrite, "approve sign attest", signers.String()},
	{NeedsUser, "impersonate", "groups uids.authentication.k8s.io userextras.authentication.k8s.io"},
	{NeedsSigner, "update patch", csrs.String() + "/status"},
	{NeedsSigner, "create update patch", "clustertrustbundles.certificates.k8s.io"},
	{
		NeedsBuildStrategy,
		"create update patch",
		"builds.build.openshift.io builds.build.openshift.io/clone buildconfigs.build.openshift.io " +
			"buildconfigs.build.openshift.io/instantiate buildconfigs.build.openshift.io/instantiatebinary",
	},
	{NeedsCustomHost, "create update patch", "routes.route.openshift.io"},
	{OwnProjectsOnly, "list watch", projects.String()},
}

func (s Snapshot) caveats(q Question) []Caveat {
	var caveats []Caveat
	for _, entry := range caveatsByTarget {
		if slices.Contains(strings.Fields(entry.verbs), q.Verb) &&
			slices.Contains(strings.Fields(entry.targets), q.Target()) {
			caveats = append(caveats, entry.caveat)
		}
	}
	if q.Name != "" && (q.Verb == "list" || q.Verb == "watch") {
		caveats = append(caveats, NeedsFieldSelector)
	}
	if !q.isStream() {
		return caveats
	}
	if s.Server.Minor == 0 {
		caveats = append(caveats, StreamVersion)
	} else if s.Server.Minor >= createsStreamsSince {
		caveats = append(caveats, StreamGate)
	}
	if q.Subresource != "portforward" && s.Server.Minor > 0 &&
		s.Server.serves(Request{Group: sccs.Group, Resource: sccs.Resource}) {
		caveats = append(caveats, ExecNeedsSCC)
	}
	return caveats
}

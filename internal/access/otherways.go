package access

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/kube/kinds"
)

// The reasons of other ways: another request that has the same effect.
const (
	ListOrWatch      Reason = "ListOrWatch"
	ReadsStatus      Reason = "ReadsStatus"
	WriteReturns     Reason = "WriteReturnsObject"
	WholeObject      Reason = "WholeObject"
	UpdateOrPatch    Reason = "UpdateOrPatch"
	DeleteOtherwise  Reason = "DeleteOtherwise"
	OtherAPI         Reason = "OtherAPI"
	OtherProtocol    Reason = "OtherProtocol"
	NodeProxy        Reason = "NodeProxy"
	DebugContainer   Reason = "DebugContainer"
	ThroughWorkloads Reason = "ThroughWorkload"
	MountInPod       Reason = "MountInPod"
	ExecInPod        Reason = "ExecInPod"
	ChangeImage      Reason = "ChangeImage"
	EditSCC          Reason = "EditSCC"
)

// Ref names a role or an identity that an other way goes through. A service account with no name is any of its
// namespace, and with no namespace either, any at all.
type Ref struct{ Kind, Namespace, Name string }

// OtherWay is a permit that does not allow a request, but leads its one subject to the same.
type OtherWay struct {
	Permit

	Reason Reason
	// Also holds the other rules that the step takes.
	Also []Permit
	Via  []Ref
	// Namespaces and Names limit what it gets them, as in a Limit. Both are empty where that is all that was asked.
	Namespaces, Names []string
	// Chain is set where the permit is only the start of a longer way. It has every step, this one included.
	Chain *Path
}

// wayFinder gathers the other ways to one request.
type wayFinder struct {
	*index

	question Question
	// granted has the grants, so that whoever has one is not listed again.
	granted coverage
	found   map[wayKey]*foundWay
	// holdings has the ways that were added, from which chains may start.
	holdings []holding
}

type wayKey struct {
	permitKey

	reason Reason
	names  string
}

type foundWay struct {
	OtherWay

	// namespaces has the empty one if the way leads into all that were asked about.
	namespaces map[string]bool
	via        map[Ref]bool
}

func (x *index) newWayFinder(q Question, grants []Grant) *wayFinder {
	f := &wayFinder{index: x, question: q, granted: x.newCoverage(), found: map[wayKey]*foundWay{}}
	for _, grant := range grants {
		for _, subject := range grant.Binding.Subjects {
			f.granted.add(subject, grant.Limit)
		}
	}
	return f
}

// otherWays returns every way of one step, and a shortest chain for whoever gains more by a longer one.
func (x *index) otherWays(q Question, grants []Grant) []OtherWay {
	f := x.newWayFinder(q, grants)
	direct := make([]holding, 0, len(grants))
	for _, grant := range grants {
		for _, h := range grant.holdings(Ref{}) {
			h.isGrant = true
			direct = append(direct, h)
		}
	}
	if q.Path == "" {
		f.sameObjects()
		f.otherAPIs()
		f.throughPods()
	}
	f.editSCC()
	f.bind()
	f.escalate()
	f.impersonateConstrained(direct)
	f.listTakeovers(direct)
	ways := f.sorted()
	for _, h := range x.newSearch().run(direct, f.holdings) {
		if !h.isListed && !h.isDetour && h.path.Next != nil {
			ways = append(ways, h.asChain())
		}
	}
	return ways
}

func (h holding) asChain() OtherWay {
	first := h.path
	way := OtherWay{
		Permit: first.Permit, Reason: first.Reason, Also: first.Also, Names: h.limit.Names, Chain: first,
	}
	if first.Via != (Ref{}) {
		way.Via = []Ref{first.Via}
	}
	if h.limit.Namespace != "" {
		way.Namespaces = []string{h.limit.Namespace}
	}
	return way
}

// add lists a way, and keeps it for chains to start from. via is the zero Ref for one that goes through nothing.
func (f *wayFinder) add(reason Reason, grant Grant, via Ref) {
	grant.Reason = reason
	if f.list(reason, grant, via) {
		f.holdings = append(f.holdings, grant.holdings(via)...)
	}
}

// list records a way for each of a grant's subjects that gains by it, and reports whether any does.
func (f *wayFinder) list(reason Reason, grant Grant, via Ref) (gains bool) {
	namespace := grant.Limit.Namespace
	for _, subject := range grant.Binding.Subjects {
		if f.granted.has(subject, grant.Limit) {
			continue
		}
		gains = true
		key := wayKey{grant.keyFor(subject), reason, strings.Join(grant.Limit.Names, "\x00")}
		way := f.found[key]
		if way == nil || namespace == "" && !way.namespaces[""] {
			way = &foundWay{namespaces: map[string]bool{}, via: map[Ref]bool{}}
			way.OtherWay = OtherWay{Permit: grant.to(subject), Reason: reason, Also: grant.Also, Names: grant.Limit.Names}
			f.found[key] = way
		}
		if namespace != "" && way.namespaces[""] {
			continue
		}
		way.namespaces[namespace] = true
		if via != (Ref{}) {
			way.via[via] = true
		}
	}
	return gains
}

func (f *wayFinder) sorted() []OtherWay {
	ways := make([]OtherWay, 0, len(f.found))
	for key, way := range f.found {
		whole := f.found[wayKey{key.permitKey, key.reason, ""}]
		if key.names != "" && whole != nil && whole.namespaces[""] {
			continue
		}
		if !way.namespaces[""] {
			way.Namespaces = slices.Sorted(maps.Keys(way.namespaces))
		}
		way.Via = slices.SortedFunc(maps.Keys(way.via), func(a, b Ref) int {
			return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
		})
		ways = append(ways, way.OtherWay)
	}
	return sortLarge(ways, func(a, b *OtherWay) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), comparePermits(&a.Permit, &b.Permit),
			compareSubjects(a.Binding.Subjects[0], b.Binding.Subjects[0]), slices.Compare(a.Names, b.Names))
	})
}

// addAllowed records whoever may make one of some other requests on the same objects.
func (f *wayFinder) addAllowed(reason Reason, others ...Question) {
	for _, other := range others {
		if other.Request == f.question.Request || !f.Server.serves(other.Request) {
			continue
		}
		for _, grant := range f.grants(other) {
			f.add(reason, grant, Ref{})
		}
	}
}

// addOnAnyObject records grants on other objects, whose names say nothing about those that were asked about.
func (f *wayFinder) addOnAnyObject(reason Reason, grants []Grant) {
	for _, grant := range grants {
		grant.Limit.Names = nil
		f.add(reason, grant, Ref{})
	}
}

func (q Question) isRead() bool { return q.Verb == "get" || q.Verb == "list" || q.Verb == "watch" }

// sameObjects finds the other verbs and subresources that do the same.
func (f *wayFinder) sameObjects() {
	q := f.question
	switch {
	case q.isRead() && q.Subresource == "":
		f.addAllowed(ListOrWatch, q.with("list", ""), q.with("watch", ""))
		f.addAllowed(WriteReturns, q.with("deletecollection", ""))
		if q.Verb == "get" {
			f.addAllowed(ReadsStatus, q.with("get", "status"))
			f.addAllowed(WriteReturns, q.with("patch", ""))
		}
	case q.Verb == "get" && (q.Subresource == "status" || q.Subresource == "scale"):
		f.addAllowed(WholeObject, q.with("get", ""), q.with("list", ""), q.with("watch", ""))
	case q.isChange():
		f.addAllowed(UpdateOrPatch, q.with("update", q.Subresource), q.with("patch", q.Subresource))
		if q.Subresource == "scale" {
			f.addAllowed(WholeObject, q.with("update", ""), q.with("patch", ""))
		}
	case q.Verb == "delete", q.Verb == "deletecollection":
		f.addAllowed(DeleteOtherwise, q.with("delete", ""), q.with("create", "eviction"))
		// Namespaces are the one kind that cannot be deleted as a collection.
		if q.GroupResource() != namespaces {
			f.addAllowed(DeleteOtherwise, q.with("deletecollection", ""))
		}
	case q.Verb == "get" && q.isStream():
		f.addAllowed(OtherProtocol, q.with("create", q.Subresource))
	}
}

// otherAPIs finds the second names under which the same objects are served.
func (f *wayFinder) otherAPIs() {
	q, other := f.question, f.question
	target := q.Target()
	switch {
	case target == "events":
		other.Group = "events.k8s.io"
	case target == "events.events.k8s.io":
		other.Group = ""
	case target == "namespaces" && q.Verb == "create":
		other.Group, other.Resource = projects.Group, "projectrequests"
	case target == "namespaces" && q.scope() == insideItself && q.Verb != "watch":
		other.Group, other.Resource = projects.Group, projects.Resource
	case target == "pods/binding":
		other.Resource, other.Subresource = "bindings", ""
	case target == "bindings":
		other.Resource, other.Subresource = pods.Resource, "binding"
	}
	f.addAllowed(OtherAPI, other)
}

// throughPods finds who gets there by running a pod, by entering one, or by going to its node.
func (f *wayFinder) throughPods() {
	q := f.question
	target := q.Target()
	switch {
	case q.isRead() && (target == "secrets" || target == "configmaps"):
		for _, grant := range f.readingMounts(q) {
			f.add(grant.Reason, grant, Ref{})
		}
	case q.Verb == "create" && target == "pods":
		f.addOnAnyObject(ThroughWorkloads, f.matching(f.workloadWrites(q)...))
	case q.isStream(), target == "pods/log":
		f.addOnAnyObject(NodeProxy, f.matching(q.about("get", nodes, "proxy")))
		if target != "pods/log" {
			f.addOnAnyObject(NodeProxy, f.matching(q.about("create", nodes, "proxy")))
		}
		if target == "pods/exec" {
			f.addAllowed(DebugContainer, q.with("update", "ephemeralcontainers"), q.with("patch", "ephemeralcontainers"))
			f.addAllowed(ChangeImage, q.with("update", ""), q.with("patch", ""))
		}
	case target == "nodes/log", target == "nodes/metrics", target == "nodes/stats":
		f.addAllowed(NodeProxy, q.with(q.Verb, "proxy"))
	}
}

// readingMounts returns who may read a Secret or ConfigMap from inside a pod, each grant with its reason.
func (x *index) readingMounts(q Question) []Grant {
	grants := slices.Concat(
		withReason(MountInPod, x.grants(q.about("create", pods, ""))),
		withReason(MountInPod, x.matching(x.workloadWrites(q)...)),
		withReason(MountInPod, x.matching(q.debugging()...)),
		withReason(ExecInPod, x.grants(q.about("create", pods, "exec"))),
		withReason(ChangeImage, x.matching(q.each(pods, "", "update", "patch")...)),
		withReason(NodeProxy, x.matching(q.each(nodes, "proxy", "get", "create")...)),
	)
	for i := range grants {
		grants[i].Limit.Names = nil // They are the names of pods and nodes.
	}
	return grants
}

func withReason(reason Reason, grants []Grant) []Grant {
	for i := range grants {
		grants[i].Reason = reason
	}
	return grants
}

// debugging returns the requests that add a container to a running pod.
func (q Question) debugging() []Question {
	return q.each(pods, "ephemeralcontainers", "update", "patch")
}

// workloadWrites returns the requests that write a pod template which a controller runs.
func (x *index) workloadWrites(q Question) []Question {
	var resources []schema.GroupResource
	for _, kind := range kinds.BuiltIn {
		if kind.Controller != "" {
			resources = append(resources, kind.GroupResource())
		}
	}
	resources = append(resources, schema.GroupResource{Group: "apps.openshift.io", Resource: "deploymentconfigs"})
	var checks []Question
	for _, resource := range resources {
		verbs := []string{"create", "update", "patch"}
		if resource.Resource == "jobs" {
			verbs = verbs[:1] // A Job's containers and volumes cannot be changed.
		}
		if x.Server.serves(Request{Group: resource.Group, Resource: resource.Resource}) {
			checks = append(checks, q.each(resource, "", verbs...)...)
		}
	}
	return checks
}

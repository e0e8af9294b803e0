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
)

// Ref names a role or an identity that an other way goes through. A service account with no name is any of its
// namespace, and with no namespace either, any at all.
type Ref struct{ Kind, Namespace, Name string }

// OtherWay is a permit that does not allow a request, but gets its one subject the same in one step.
type OtherWay struct {
	Permit

	Reason Reason
	// Also holds the other rules that the step takes.
	Also []Permit
	Via  []Ref
	// Namespaces and Names limit what it gets them, as in a Limit. Both are empty where that is all that was asked.
	Namespaces, Names []string
}

// wayFinder gathers the other ways to one request.
type wayFinder struct {
	*index

	question Question
	grants   []Grant
	// granted has the limits of the grants, so that whoever has one is not listed again.
	granted map[grantee][]Limit
	found   map[wayKey]*foundWay
}

type grantee struct {
	subject   Subject
	namespace string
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

func (x *index) otherWays(q Question, grants []Grant) []OtherWay {
	f := &wayFinder{index: x, question: q, grants: grants, granted: map[grantee][]Limit{}, found: map[wayKey]*foundWay{}}
	for _, grant := range grants {
		for _, subject := range grant.Binding.Subjects {
			key := grantee{subject, grant.Limit.Namespace}
			f.granted[key] = append(f.granted[key], grant.Limit)
		}
	}
	if q.Path == "" {
		f.sameObjects()
		f.otherAPIs()
		f.throughPods()
	}
	f.becomeSomeoneElse()
	f.bind()
	f.escalate()
	return f.sorted()
}

// hasAlready reports whether a subject's grants cover that much of the question.
func (f *wayFinder) hasAlready(subject Subject, wanted Limit) bool {
	covers := func(have Limit) bool {
		return have.Names == nil ||
			wanted.Names != nil && !slices.ContainsFunc(wanted.Names, func(name string) bool { return !have.hasName(name) })
	}
	return subject == Subject{Masters, true} || slices.ContainsFunc(f.withGroups(subject), func(as Subject) bool {
		return slices.ContainsFunc(f.granted[grantee{as, ""}], covers) ||
			slices.ContainsFunc(f.granted[grantee{as, wanted.Namespace}], covers)
	})
}

// add records a way for each of a grant's subjects that it is news to.
func (f *wayFinder) add(reason Reason, grant Grant, via ...Ref) {
	namespace := grant.Limit.Namespace
	for _, subject := range grant.Binding.Subjects {
		if f.hasAlready(subject, grant.Limit) {
			continue
		}
		key := wayKey{grant.keyFor(subject), reason, strings.Join(grant.Limit.Names, "\x00")}
		way := f.found[key]
		if way == nil || namespace == "" && !way.namespaces[""] {
			way = &foundWay{
				OtherWay{Permit: grant.to(subject), Reason: reason, Also: grant.Also, Names: grant.Limit.Names},
				map[string]bool{},
				map[Ref]bool{},
			}
			f.found[key] = way
		}
		if namespace == "" || !way.namespaces[""] {
			way.namespaces[namespace] = true
			for _, ref := range via {
				way.via[ref] = true
			}
		}
	}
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
		for _, grant := range f.index.grants(other) {
			f.add(reason, grant)
		}
	}
}

// addOnAnyObject records grants on other objects, whose names say nothing about those that were asked about.
func (f *wayFinder) addOnAnyObject(reason Reason, grants []Grant) {
	for _, grant := range grants {
		grant.Limit.Names = nil
		f.add(reason, grant)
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
	debugging := []Question{q.about("update", pods, "ephemeralcontainers"), q.about("patch", pods, "ephemeralcontainers")}
	target := q.Target()
	switch {
	case q.isRead() && (target == "secrets" || target == "configmaps"):
		f.addOnAnyObject(MountInPod, f.index.grants(q.about("create", pods, "")))
		f.addOnAnyObject(MountInPod, f.writingWorkloads(q))
		f.addOnAnyObject(MountInPod, f.matching(debugging...))
		f.addOnAnyObject(ExecInPod, f.index.grants(q.about("create", pods, "exec")))
	case q.Verb == "create" && target == "pods":
		f.addOnAnyObject(ThroughWorkloads, f.writingWorkloads(q))
	case q.isStream(), target == "pods/log":
		f.addOnAnyObject(NodeProxy, f.matching(q.about("get", nodes, "proxy")))
		if target != "pods/log" {
			f.addOnAnyObject(NodeProxy, f.matching(q.about("create", nodes, "proxy")))
		}
		if target == "pods/exec" {
			f.addAllowed(DebugContainer, debugging[0].named(q.Name), debugging[1].named(q.Name))
		}
	case target == "nodes/log", target == "nodes/metrics", target == "nodes/stats":
		f.addAllowed(NodeProxy, q.with(q.Verb, "proxy"))
	}
}

// writingWorkloads returns who may write a pod template that a controller runs.
func (x *index) writingWorkloads(q Question) []Grant {
	resources := []schema.GroupResource{{Group: "apps.openshift.io", Resource: "deploymentconfigs"}}
	for _, kind := range kinds.BuiltIn {
		if kind.Controller != "" {
			resources = append(resources, kind.GroupResource())
		}
	}
	var checks []Question
	for _, resource := range resources {
		verbs := []string{"create", "update", "patch"}
		if resource.Resource == "jobs" {
			verbs = verbs[:1] // A Job's containers and volumes cannot be changed.
		}
		for _, verb := range verbs {
			check := q.about(verb, resource, "")
			if x.Server.serves(check.Request) {
				checks = append(checks, check)
			}
		}
	}
	return x.matching(checks...)
}

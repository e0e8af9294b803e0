package facts

import (
	"context"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// Workloads are the feeds of pods and of every kind that may make them, cut down to what Pod Security reads.
type Workloads struct {
	source feed.Source
	// builtIn starts with the pods.
	builtIn []builtInFeed
	custom  map[customKind]*feed.Feed[customObject]
	served  Served
	// owners are the kinds that have been seen to own a pod, and learned those of them that are read for that reason.
	owners  *ownerKinds
	learned []schema.GroupKind
}

type builtInFeed struct {
	*feed.Feed[podsecurity.Workload]

	resource schema.GroupResource
}

// NewWorkloads returns disabled feeds of Kubernetes's own kinds. The options may narrow them to a namespace.
func NewWorkloads(c client.WithWatch, options ...client.ListOption) *Workloads {
	w := &Workloads{source: feed.Source{Client: c, Options: options, Large: true}, owners: &ownerKinds{}}
	add := func(resource schema.GroupResource, list client.ObjectList) {
		source := w.source
		source.Resource, source.List = resource.String(), list
		w.builtIn = append(w.builtIn, builtInFeed{feed.New(source, w.trim), resource})
	}
	for _, kind := range kinds.BuiltIn {
		listKind := kind.GroupVersionKind().GroupVersion().WithKind(kind.Kind + "List")
		add(kind.GroupResource(), emptyObject[client.ObjectList](listKind))
	}
	add(appsv1.Resource("controllerrevisions"), &appsv1.ControllerRevisionList{})
	return w
}

func (w *Workloads) trim(object client.Object) (podsecurity.Workload, bool) {
	workload, counts := podsecurity.NewWorkload(object)
	if counts && workload.Kind == podsecurity.KindPod {
		w.owners.note(workload.Owner.GroupKind)
	}
	return workload, counts
}

// BuiltIn returns the feeds of Kubernetes's own kinds.
func (w *Workloads) BuiltIn() feed.Group {
	feeds := make(feed.Group, len(w.builtIn))
	for i, f := range w.builtIn {
		feeds[i] = f.Feed
	}
	return feeds
}

// Readable returns the feeds of Kubernetes's own kinds, and those of the custom kinds that can be read.
func (w *Workloads) Readable() feed.Group { return append(w.BuiltIn(), w.Custom().Healthy()...) }

// OnBuiltInChange adds a listener to the feeds of Kubernetes's own kinds.
func (w *Workloads) OnBuiltInChange(listener func(feed.Change[podsecurity.Workload])) {
	for _, f := range w.builtIn {
		f.OnChange(listener)
	}
}

// load fills some feeds once. Each keeps its error.
func load(ctx context.Context, feeds feed.Group) {
	var reads []func(context.Context) error
	for _, f := range feeds {
		reads = append(reads, f.Load)
	}
	_ = feed.InParallel(ctx, reads...)
}

// Fill puts a namespace's work of the built-in kinds and of some custom ones among the facts, pods first. With fold,
// one pod stands for all its replicas. See podsecurity.FoldPods.
func (w *Workloads) Fill(facts *plan.Facts, namespace string, custom []schema.GroupKind, fold bool) {
	pods := w.builtIn[0]
	if fold {
		facts.Workloads = podsecurity.FoldPods(pods.Each(namespace))
	} else {
		facts.Workloads = pods.In(namespace)
	}
	for _, f := range w.builtIn[1:] {
		facts.Workloads = append(facts.Workloads, f.In(namespace)...)
	}
	for _, f := range w.customFeeds(custom) {
		for _, object := range f.In(namespace) {
			facts.Workloads = append(facts.Workloads, object.workloads...)
			if object.unseen != nil {
				facts.Unseen = append(facts.Unseen, *object.unseen)
			}
			if object.unread != "" {
				facts.Unread = append(facts.Unread, object.unread)
			}
		}
	}
	facts.Workloads, facts.Revisions = separateIdle(facts.Workloads)
	facts.WorkloadsRead = true
}

// separateIdle counts a Knative Deployment at zero unless its Revision gets no traffic: the next request starts it.
func separateIdle(all []podsecurity.Workload) (active, idle []podsecurity.Workload) {
	retired := map[podsecurity.Ref]bool{}
	for i := range all {
		if all[i].Idle && all[i].Kind == podsecurity.KnativeRevision.Kind {
			retired[all[i].Ref()] = true
		}
	}
	active = slices.DeleteFunc(all, func(w podsecurity.Workload) bool {
		isIdle := w.Idle && (w.Owner.GroupKind != podsecurity.KnativeRevision || retired[w.Owner])
		if isIdle && w.Revision > 0 {
			idle = append(idle, w)
		}
		return isIdle
	})
	return active, idle
}

// HasReplica reports whether a pod's namespace has another that no plan can tell from it. Only one with an earlier
// name counts, or two that a list brings together would hide each other.
func (w *Workloads) HasReplica(pod podsecurity.Workload) bool {
	if pod.Kind != podsecurity.KindPod || pod.Owner.IsZero() {
		return false
	}
	for other := range w.builtIn[0].Each(pod.Namespace) {
		if other.Name < pod.Name && pod.IsReplicaOf(other) {
			return true
		}
	}
	return false
}

// maxOwnerKinds is far more than a cluster has. Anyone can write an ownerReference.
const maxOwnerKinds = 500

// ownerKinds are the kinds that own a pod anywhere and are not read anyway. They are known to make pods.
type ownerKinds struct {
	mu    sync.Mutex
	kinds []schema.GroupKind
}

func (o *ownerKinds) note(name schema.GroupKind) {
	kind := kinds.Lookup(name)
	if name.Group == "" || kind.Resource != "" || kind.Pods != kinds.Unlisted && kind.Pods != kinds.Opaque {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.kinds) < maxOwnerKinds && !slices.Contains(o.kinds, name) {
		o.kinds = append(o.kinds, name)
	}
}

// all only ever grows at its end.
func (o *ownerKinds) all() []schema.GroupKind {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clip(o.kinds)
}

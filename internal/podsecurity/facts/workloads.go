package facts

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/podspecs"
)

// Workloads are the feeds of pods and of every kind that holds pod templates, cut down to what Pod Security reads.
type Workloads struct {
	source  feed.Source
	builtIn []*feed.Feed[podsecurity.Workload]
	custom  map[ServedKind]*feed.Feed[customObject]
	served  Served
}

// customObject is what an object of a custom kind holds.
type customObject struct {
	workloads []podsecurity.Workload
	// unread is why one of its pod specs could not be read, or empty.
	unread string
}

// NewWorkloads returns disabled feeds of Kubernetes's own kinds. The options may narrow them to a namespace.
func NewWorkloads(c client.WithWatch, options ...client.ListOption) *Workloads {
	w := &Workloads{source: feed.Source{Client: c, Options: options, Large: true}}
	for _, kind := range kinds.BuiltIn {
		source := w.source
		source.Resource = kind.GroupResource().String()
		source.List = emptyObject[client.ObjectList](kind.GroupVersionKind().GroupVersion().WithKind(kind.Kind + "List"))
		w.builtIn = append(w.builtIn, feed.New(source, func(object client.Object) (podsecurity.Workload, bool) {
			return podsecurity.NewWorkload(object)
		}))
	}
	return w
}

// With returns a copy whose custom kinds are those of the wanted ones that are served. It shares the feeds that stay.
func (w *Workloads) With(served Served, wanted []schema.GroupKind) *Workloads {
	next := &Workloads{
		source:  w.source,
		builtIn: w.builtIn,
		custom:  map[ServedKind]*feed.Feed[customObject]{},
		served:  served,
	}
	for _, name := range wanted {
		kind, isServed := served.Kinds[name]
		if !isServed {
			continue
		}
		if next.custom[kind] = w.custom[kind]; next.custom[kind] == nil {
			list, source := &unstructured.UnstructuredList{}, w.source
			list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
			source.Resource, source.List = kind.Resource.String(), list
			next.custom[kind] = feed.New(source, customObjectOf)
		}
	}
	return next
}

func customObjectOf(object *unstructured.Unstructured) (customObject, bool) {
	var kept customObject
	found, err := podspecs.Find(object)
	for _, pod := range found {
		kept.workloads = append(kept.workloads,
			podsecurity.NewWorkloadAt(podsecurity.ObjectOf(object.GroupVersionKind(), object), pod.Path, pod.Template))
	}
	if err != nil {
		kept.unread = fmt.Sprintf("%s %s has a pod spec that cannot be read: %v.", object.GetKind(), object.GetName(), err)
	}
	return kept, len(found) > 0 || err != nil
}

// BuiltIn returns the feeds of Kubernetes's own kinds.
func (w *Workloads) BuiltIn() feed.Group {
	feeds := make(feed.Group, len(w.builtIn))
	for i, f := range w.builtIn {
		feeds[i] = f
	}
	return feeds
}

// Custom returns the feeds of the custom kinds.
func (w *Workloads) Custom() feed.Group {
	var feeds feed.Group
	for _, f := range w.custom {
		feeds = append(feeds, f)
	}
	return feeds
}

// CustomSince returns the feeds that an earlier copy lacks, and has changed called with the namespace of each of their
// changes.
func (w *Workloads) CustomSince(earlier *Workloads, changed func(namespace string)) feed.Group {
	var added feed.Group
	for kind, f := range w.custom {
		if earlier.custom[kind] == nil {
			f.OnChange(func(c feed.Change[customObject]) { changed(c.Key.Namespace) })
			added = append(added, f)
		}
	}
	return added
}

// OnBuiltInChange adds a listener to the feeds of Kubernetes's own kinds.
func (w *Workloads) OnBuiltInChange(listener func(feed.Change[podsecurity.Workload])) {
	for _, f := range w.builtIn {
		f.OnChange(listener)
	}
}

// Load fills every feed once. What could not be read is then among Unreadable.
func (w *Workloads) Load(ctx context.Context) {
	var reads []func(context.Context) error
	for _, f := range append(w.BuiltIn(), w.Custom()...) {
		reads = append(reads, f.Load)
	}
	_ = feed.InParallel(ctx, reads...) // Each feed keeps its error.
}

// In returns a namespace's workloads of the built-in kinds and of some custom ones, pods first. unread has a sentence
// for each object whose pod spec is malformed.
func (w *Workloads) In(
	namespace string, custom []schema.GroupKind,
) (workloads []podsecurity.Workload, unread []string) {
	return w.afterPods(w.pods().In(namespace), namespace, custom)
}

// Folded is In with one pod for all that are alike. See podsecurity.FoldPods.
func (w *Workloads) Folded(
	namespace string, custom []schema.GroupKind,
) (workloads []podsecurity.Workload, unread []string) {
	return w.afterPods(podsecurity.FoldPods(w.pods().Each(namespace)), namespace, custom)
}

func (w *Workloads) pods() *feed.Feed[podsecurity.Workload] { return w.builtIn[0] }

func (w *Workloads) afterPods(
	pods []podsecurity.Workload, namespace string, custom []schema.GroupKind,
) (workloads []podsecurity.Workload, unread []string) {
	workloads = pods
	for _, f := range w.builtIn[1:] {
		workloads = append(workloads, f.In(namespace)...)
	}
	for _, name := range custom {
		if f := w.custom[w.served.Kinds[name]]; f != nil {
			for _, object := range f.In(namespace) {
				if workloads = append(workloads, object.workloads...); object.unread != "" {
					unread = append(unread, object.unread)
				}
			}
		}
	}
	return workloads, unread
}

// HasReplica reports whether a pod's namespace has another that no plan can tell from it.
func (w *Workloads) HasReplica(pod podsecurity.Workload) bool {
	if pod.Kind != podsecurity.KindPod || pod.Owner.IsZero() {
		return false
	}
	for other := range w.pods().Each(pod.Namespace) {
		if pod.IsReplicaOf(other) {
			return true
		}
	}
	return false
}

// Readable returns the feeds of Kubernetes's own kinds, and those of the custom kinds that can be read.
func (w *Workloads) Readable() feed.Group { return append(w.BuiltIn(), w.Custom().Healthy()...) }

// Err is not nil while any kind is loading, or if one of Kubernetes's own cannot be read.
func (w *Workloads) Err(custom []schema.GroupKind) error {
	if err := w.BuiltIn().Err(); err != nil {
		return err
	}
	for _, kind := range w.Unreadable(custom) {
		if errors.Is(kind.Err, feed.ErrLoading) {
			return kind.Err
		}
	}
	return nil
}

// Unreadable is a kind that is served, or may be, and cannot be read.
type Unreadable struct {
	// Resource has no resource's name if the whole API group does not answer.
	Resource schema.GroupResource
	Err      error
}

// Advice says what keeps the operator from reading it, and what to do.
func (u Unreadable) Advice() string {
	if !apierrors.IsForbidden(u.Err) {
		return fmt.Sprintf("The operator is trying again: %v.", u.Err)
	}
	rule := fmt.Sprintf("{apiGroups: [%s], resources: [%s], verbs: [list, watch]}", u.Resource.Group, u.Resource.Resource)
	return fmt.Sprintf("The operator may not read %s. Bind a ClusterRole to it with the rule %s.", u.Resource, rule)
}

// HiddenWorkloadsError is one or more custom kinds that cannot be read.
type HiddenWorkloadsError []Unreadable

func (e HiddenWorkloadsError) Error() string {
	text := "Nothing is tightened while workloads may be hidden."
	for _, kind := range e {
		text += " " + kind.Advice()
	}
	return text
}

func (e HiddenWorkloadsError) Unwrap() error { return e[0].Err }

// Unreadable returns the built-in kinds, and those of some custom ones, that are still loading or have failed.
func (w *Workloads) Unreadable(custom []schema.GroupKind) []Unreadable {
	var all []Unreadable
	for i, f := range w.builtIn {
		if err := f.Err(); err != nil {
			all = append(all, Unreadable{kinds.BuiltIn[i].GroupResource(), err})
		}
	}
	for i, name := range custom {
		kind, isServed := w.served.Kinds[name]
		if f := w.custom[kind]; isServed && f != nil {
			// A kind whose CRD has just gone holds nothing.
			if err := f.Err(); err != nil && !errors.Is(err, kube.ErrAPIMissing) {
				all = append(all, Unreadable{kind.Resource, err})
			}
		} else if err := w.served.Unanswered[name.Group]; err != nil && !slices.ContainsFunc(custom[:i], func(k schema.GroupKind) bool { return k.Group == name.Group }) {
			all = append(
				all,
				Unreadable{
					schema.GroupResource{Group: name.Group},
					fmt.Errorf("the API group %s does not answer: %w", name.Group, err),
				},
			)
		}
	}
	return all
}

// NotServed returns those of some kinds that the cluster does not have, or that are in no namespace.
func (w *Workloads) NotServed(custom []schema.GroupKind) []schema.GroupKind {
	return slices.DeleteFunc(slices.Clone(custom), func(name schema.GroupKind) bool {
		_, isServed := w.served.Kinds[name]
		return isServed || w.served.Unanswered[name.Group] != nil
	})
}

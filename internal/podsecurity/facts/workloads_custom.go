package facts

import (
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/podspecs"
)

// customKind is a kind of another project that is read.
type customKind struct {
	ServedKind

	// named says that the table or a policy names it, and not only the owner of some pod.
	named bool
}

// customObject is what an object of a custom kind holds.
type customObject struct {
	workloads []podsecurity.Workload
	// unseen is set if its pods cannot be told from it.
	unseen *podsecurity.Workload
	// unread is why one of its pod specs could not be read, or empty.
	unread string
}

// With returns a copy whose custom kinds are those that are served of the named and the learned ones. It shares the
// feeds that stay.
func (w *Workloads) With(served Served, named, learned []schema.GroupKind) *Workloads {
	next := *w
	next.custom, next.served = map[customKind]*feed.Feed[customObject]{}, served
	isNamed := func(k schema.GroupKind) bool { return slices.Contains(named, k) }
	next.learned = slices.DeleteFunc(slices.Clone(learned), isNamed)
	for i, name := range slices.Concat(named, next.learned) {
		servedKind, isServed := served.Kinds[name]
		if !isServed {
			continue
		}
		kind := customKind{servedKind, i < len(named)}
		next.custom[kind] = w.custom[kind]
		if next.custom[kind] == nil {
			list, source := &unstructured.UnstructuredList{}, w.source
			list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
			source.Resource, source.List = kind.Resource.String(), list
			next.custom[kind] = feed.New(source, kind.trim)
		}
	}
	return &next
}

func (k customKind) trim(object *unstructured.Unstructured) (customObject, bool) {
	row, stated := kinds.Lookup(k.GroupKind()), podspecs.Of(object)
	if k.named && row.Pods == kinds.Unlisted {
		// To name a kind in workloadKinds is to say that it passes its templates on as they are.
		stated = podspecs.AsTemplates(object)
	}
	kept := customObject{workloads: podspecs.Workloads(object, stated.Specs)}
	hasNoTraffic := object.GetLabels()["serving.knative.dev/routingState"] == "reserve"
	if k.GroupKind() == podsecurity.KnativeRevision && hasNoTraffic {
		for i := range kept.workloads {
			kept.workloads[i].Idle = true
		}
	}
	if stated.Unseen && !row.RunByOthers {
		named := podsecurity.ObjectOf(object.GroupVersionKind(), object)
		kept.unseen = new(podsecurity.NewUnseen(named, object.GetCreationTimestamp().Time))
	}
	if stated.Err != nil {
		kept.unread = fmt.Sprintf("%s %s has a pod spec that cannot be read: %v.", k.Kind, object.GetName(), stated.Err)
	}
	return kept, len(kept.workloads) > 0 || kept.unseen != nil || kept.unread != ""
}

// Custom returns the feeds of the custom kinds.
func (w *Workloads) Custom() feed.Group {
	var feeds feed.Group
	for _, f := range w.custom {
		feeds = append(feeds, f)
	}
	return feeds
}

// customFeeds returns those of some named kinds, and of the learned ones, in that order.
func (w *Workloads) customFeeds(named []schema.GroupKind) (feeds []*feed.Feed[customObject]) {
	if len(w.custom) == 0 {
		return nil
	}
	for i, name := range slices.Concat(named, w.learned) {
		if f := w.custom[customKind{w.served.Kinds[name], i < len(named)}]; f != nil {
			feeds = append(feeds, f)
		}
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

// Err is not nil while any kind is loading, or if one of Kubernetes's own cannot be read.
func (w *Workloads) Err(named []schema.GroupKind) error {
	if err := w.BuiltIn().Err(); err != nil {
		return err
	}
	for _, f := range w.customFeeds(named) {
		if err := f.Err(); errors.Is(err, feed.ErrLoading) {
			return err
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

// Unreadable returns the built-in, the learned and some named kinds that are still loading or have failed.
func (w *Workloads) Unreadable(named []schema.GroupKind) []Unreadable {
	var all []Unreadable
	for _, f := range w.builtIn {
		if err := f.Err(); err != nil {
			all = append(all, Unreadable{f.resource, err})
		}
	}
	if len(w.custom) == 0 && len(w.served.Unanswered) == 0 {
		return all
	}
	for i, name := range slices.Concat(named, w.learned) {
		kind := customKind{w.served.Kinds[name], i < len(named)}
		group := schema.GroupResource{Group: name.Group}
		isListed := slices.ContainsFunc(all, func(u Unreadable) bool { return u.Resource == group })
		if f := w.custom[kind]; f != nil {
			// A kind whose CRD has just gone holds nothing.
			if err := f.Err(); err != nil && !errors.Is(err, kube.ErrAPIMissing) {
				all = append(all, Unreadable{kind.Resource, err})
			}
		} else if err := w.served.Unanswered[name.Group]; err != nil && !isListed {
			all = append(all, Unreadable{group, fmt.Errorf("the API group %s does not answer: %w", name.Group, err)})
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

// Package feed lists and watches resources, and knows when its copy cannot be trusted. A failed read is an error, never
// an empty list.
package feed

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube"
)

// ErrLoading means that a feed has not been filled yet. Its listeners hear when it has.
var ErrLoading = errors.New("still loading")

// A Feed keeps what a decision needs of each object of one resource, and knows when that copy cannot be trusted.
//
// The manager's cache does not fit here. It holds whole objects, cannot start without its API, and goes on answering
// from old data after its watch has failed. A Feed trims each page as it is listed, runs only while it is enabled
// and under a Hub, waits for a missing API or permission, and reports all of that through Err.
//
// Check Err before reading. Values are shared between readers: do not change them.
type Feed[T any] struct {
	source Source
	trim   func(client.Object) (T, bool)

	mu        sync.RWMutex
	enabled   bool
	stream    *stream
	err       error
	items     map[string]map[string]T // by namespace, then name
	onChange  []func(Change[T])
	onRefresh []func()
}

// Source is the resource that a Feed reads.
type Source struct {
	Client client.WithWatch
	// Resource is its plural and group, such as "roles.rbac.authorization.k8s.io". It names the resource in messages, and
	// is how a Hub knows that two feeds read the same one.
	Resource string
	// List is an empty list of the kind: typed, or a PartialObjectMetadataList with its group, version and kind set. A feed
	// of metadata may share its watch with one of whole objects, so its trim must take a client.Object.
	List client.ObjectList
	// Options narrow it, by namespace, label or field.
	Options []client.ListOption
	// Large says that one object may have tens of kilobytes, as a pod or a stamped owner may.
	Large bool
}

// Change is one object's change. Old is nil for a new object, and New for one that is gone.
type Change[T any] struct {
	Key      client.ObjectKey
	Old, New *T
}

// New returns a disabled feed. trim takes what is needed of an object, or returns false to leave it out. It must
// not change the object, which other feeds see too.
func New[O client.Object, T any](source Source, trim func(O) (T, bool)) *Feed[T] {
	f := &Feed[T]{source: source}
	f.trim = func(object client.Object) (T, bool) { return trim(object.(O)) } //nolint:forcetypeassert // source.List holds only O.
	f.err = source.loading()
	return f
}

func (s Source) loading() error { return fmt.Errorf("%w %s", ErrLoading, s.Resource) }

func (f *Feed[T]) from() Source { return f.source }

// Enable starts or stops following the resource, without waiting. A disabled feed holds nothing.
func (f *Feed[T]) Enable(enabled bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.enabled = enabled
	if f.stream != nil {
		f.stream.enable(f, enabled)
	}
}

func (f *Feed[T]) join(s *stream) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stream = s
	s.enable(f, f.enabled)
}

// Err is nil while the feed holds every object and is following changes.
func (f *Feed[T]) Err() error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.err
}

// Get returns one object's value. The namespace of a cluster-scoped object is "".
func (f *Feed[T]) Get(namespace, name string) (T, bool) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	value, found := f.items[namespace][name]
	return value, found
}

// In returns the values of one namespace, sorted by name. Cluster-scoped objects are in "".
func (f *Feed[T]) In(namespace string) []T {
	f.mu.RLock()
	defer f.mu.RUnlock()
	byName := f.items[namespace]
	values := make([]T, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, byName[name])
	}
	return values
}

// Len is how many values one namespace has.
func (f *Feed[T]) Len(namespace string) int {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return len(f.items[namespace])
}

// Each yields the values of one namespace in no order, and copies no list. The feed takes no change meanwhile, so the
// loop must be quick and must not call the feed.
func (f *Feed[T]) Each(namespace string) iter.Seq[T] {
	return func(yield func(T) bool) {
		f.mu.RLock()
		defer f.mu.RUnlock()
		maps.Values(f.items[namespace])(yield)
	}
}

// Namespaces returns the namespaces that hold a value, sorted.
func (f *Feed[T]) Namespaces() []string {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return slices.Sorted(maps.Keys(f.items))
}

// OnChange adds a listener for changes to the trimmed values. It runs on the feed's goroutine and must not block.
func (f *Feed[T]) OnChange(listener func(Change[T])) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.onChange = append(f.onChange, listener)
}

// OnRefresh adds a listener for when Err has changed or the resource was listed anew. Any value may then have changed
// with no call to OnChange. The listener must not block.
func (f *Feed[T]) OnRefresh(listener func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.onRefresh = append(f.onRefresh, listener)
}

// Load fills the feed once, for a command that follows no changes. Err then gives the same result.
func (f *Feed[T]) Load(ctx context.Context) error {
	err := kube.RetryIfOverloaded(func() error {
		refill := f.refill()
		_, err := f.source.list(ctx, refill.add)
		if err == nil {
			refill.commit()
		}
		return err
	})
	f.setErr(err)
	return err
}

// trimmed returns nil for an object that the feed leaves out.
func (f *Feed[T]) trimmed(object client.Object) *T {
	if value, keep := f.trim(object); keep {
		return &value
	}
	return nil
}

func (f *Feed[T]) update(object client.Object) {
	f.set(client.ObjectKeyFromObject(object), f.trimmed(object))
}

func (f *Feed[T]) remove(key client.ObjectKey) { f.set(key, nil) }

func (f *Feed[T]) empty() { f.replace(nil, f.source.loading()) }

// replace swaps the whole content.
func (f *Feed[T]) replace(items map[string]map[string]T, err error) {
	f.mu.Lock()
	f.items, f.err = items, err
	f.mu.Unlock()
	f.refreshed()
}

func (f *Feed[T]) refreshed() {
	f.mu.RLock()
	listeners := f.onRefresh
	f.mu.RUnlock()
	for _, listener := range listeners {
		listener()
	}
}

// setErr keeps the content, and tells the listeners only of news.
func (f *Feed[T]) setErr(err error) {
	f.mu.Lock()
	changed := fmt.Sprint(err) != fmt.Sprint(f.err)
	f.err = err
	f.mu.Unlock()
	if changed {
		f.refreshed()
	}
}

// set stores one value, or removes it if nil.
func (f *Feed[T]) set(key client.ObjectKey, value *T) {
	change := Change[T]{Key: key, New: value}
	f.mu.Lock()
	if old, found := f.items[key.Namespace][key.Name]; found {
		change.Old = &old
	}
	put(f.items, key, value)
	listeners := f.onChange
	f.mu.Unlock()
	if reflect.DeepEqual(change.Old, change.New) {
		return
	}
	for _, listener := range listeners {
		listener(change)
	}
}

func put[T any](items map[string]map[string]T, key client.ObjectKey, value *T) {
	byName := items[key.Namespace]
	switch {
	case value == nil:
		delete(byName, key.Name)
		if len(byName) == 0 {
			delete(items, key.Namespace)
		}
	case byName == nil:
		items[key.Namespace] = map[string]T{key.Name: *value}
	default:
		byName[key.Name] = *value
	}
}

// Package feed lists and watches resources, and knows when its copy cannot be trusted. A failed read is an error, never
// an empty list.
package feed

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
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

	// changing is held for each change of the content, until the listeners have heard of it. It guards the fields
	// down to mu, and is enough to read those below.
	changing sync.Mutex
	// newest is the highest version that has been seen.
	newest version
	// written has the versions of our own writes that the watch has yet to bring, and held the events of objects
	// that are being written.
	written map[client.ObjectKey]version
	held    map[client.ObjectKey][]event
	relists []*relist[T]
	pruned  time.Time

	mu      sync.RWMutex
	enabled bool
	stream  *stream
	err     error
	items   content[T]
	// listed is the last list of everything, and listedIn has the last of single namespaces.
	listed    listing
	listedIn  map[string]listing
	onChange  []func(Change[T])
	onRefresh []func()

	// A list has a place in one of these while it runs.
	wholeTurn, namespaceTurns chan struct{}
}

// Source is the resource that a Feed reads.
type Source struct {
	Client client.WithWatch
	// Resource is its plural and group, such as "roles.rbac.authorization.k8s.io". It names the resource in messages, and
	// is how a Hub knows that two feeds read the same one.
	Resource string
	// List is an empty list of the kind: typed, or a PartialObjectMetadataList with its group, version and kind set. A
	// feed of metadata may share its watch with one of whole objects, so its trim must take a client.Object.
	List client.ObjectList
	// Options narrow it, by namespace, label or field.
	Options []client.ListOption
	// Large says that one object may have tens of kilobytes, as a pod or a stamped owner may.
	Large bool
	// RelistPause is the least time between two lists of everything that Relist makes.
	RelistPause time.Duration
}

// Change is one object's change. Old is nil for a new object, and New for one that is gone.
type Change[T any] struct {
	Key      client.ObjectKey
	Old, New *T
}

// New returns a disabled feed. trim takes what is needed of an object, or returns false to leave it out. It must
// not change the object, which other feeds see too.
func New[O client.Object, T any](source Source, trim func(O) (T, bool)) *Feed[T] {
	f := &Feed[T]{
		source:         source,
		written:        map[client.ObjectKey]version{},
		held:           map[client.ObjectKey][]event{},
		listedIn:       map[string]listing{},
		wholeTurn:      make(chan struct{}, 1),
		namespaceTurns: make(chan struct{}, maxNamespaceLists),
	}
	f.trim = func(object client.Object) (T, bool) {
		return trim(object.(O)) //nolint:forcetypeassert // source.List holds only O.
	}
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

// OnChange adds a listener for changes to the trimmed values. It must not block, nor change the feed.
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
	var next refill
	listed, err := f.source.list(ctx, func() func(client.Object) {
		next = f.refill()
		return next.add
	})
	if err == nil {
		next.commit(listed)
	}
	f.setErr(err)
	return err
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

package feed

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// maxNamespaceLists bounds the namespaces that one feed lists at once, and so the pages in memory.
	maxNamespaceLists = 8
	// listingLifetime is how long a feed remembers when it listed one namespace.
	listingLifetime = 5 * time.Minute
)

// ListedAt is when the last list that covers a namespace began, or with "" the last list of everything. What the feed
// holds from now on shows all that was done before that time, however far its watch lags.
func (f *Feed[T]) ListedAt(namespace string) time.Time {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if own := f.listedIn[namespace].started; own.After(f.listed.started) {
		return own
	}
	return f.listed.started
}

// Relist lists one namespace into the feed, or with "" everything, unless such a list began at or after since. The
// listeners hear of whatever the watch had not brought yet. Callers that wait for a list of everything share one.
func (f *Feed[T]) Relist(ctx context.Context, namespace string, since time.Time) error {
	turns := f.namespaceTurns
	if namespace == "" {
		turns = f.wholeTurn
	}
	if !f.ListedAt(namespace).Before(since) {
		return nil
	}
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	last := f.ListedAt(namespace)
	if !last.Before(since) {
		return nil
	}
	if namespace == "" {
		time.Sleep(time.Until(last.Add(f.source.RelistPause)))
	}
	running, err := f.beginRelist(namespace)
	if err != nil {
		return err
	}
	source := f.source
	if namespace != "" {
		source.Options = append(slices.Clone(source.Options), client.InNamespace(namespace))
	}
	var items content[T]
	listed, err := source.list(ctx, func() func(client.Object) {
		items = content[T]{}
		return func(object client.Object) { items.put(client.ObjectKeyFromObject(object), f.trimmed(object)) }
	})
	return f.endRelist(running, items, listed, err)
}

// A relist is a list that is under way, while the watch goes on.
type relist[T any] struct {
	namespace string
	// floor is the newest version that had been seen when it began.
	floor version
	// meanwhile has what the feed has heard since, which may be newer than the list.
	meanwhile map[client.ObjectKey]heard[T]
}

type heard[T any] struct {
	value   *T
	version version
}

func (r *relist[T]) noteMeanwhile(key client.ObjectKey, value *T, at version) {
	if r.namespace == "" || r.namespace == key.Namespace {
		r.meanwhile[key] = heard[T]{value, at}
	}
}

func (f *Feed[T]) beginRelist(namespace string) (*relist[T], error) {
	f.changing.Lock()
	defer f.changing.Unlock()
	if err := f.Err(); err != nil {
		return nil, err
	}
	running := &relist[T]{namespace: namespace, floor: f.newest, meanwhile: map[client.ObjectKey]heard[T]{}}
	f.relists = append(f.relists, running)
	return running, nil
}

// endRelist takes a list's items, but for what the feed knows to be newer.
func (f *Feed[T]) endRelist(running *relist[T], items content[T], listed listing, err error) error {
	f.changing.Lock()
	defer f.changing.Unlock()
	i := slices.Index(f.relists, running)
	if i < 0 {
		return f.source.loading() // The feed has been filled anew, or emptied.
	}
	f.relists = slices.Delete(f.relists, i, i+1)
	if err != nil {
		return err
	}
	if listed.version != 0 && listed.version < running.floor {
		f.mu.RLock()
		defer f.mu.RUnlock()
		if f.stream != nil {
			f.stream.restart()
		}
		return fmt.Errorf("%w again, since the revision went back", f.source.loading())
	}
	f.newest = max(f.newest, listed.version)
	for key, newer := range running.meanwhile {
		if newer.version == 0 || newer.version > listed.version {
			items.put(key, newer.value)
		}
	}
	namespaces := []string{running.namespace}
	if running.namespace == "" {
		namespaces = slices.AppendSeq(slices.Collect(maps.Keys(items)), maps.Keys(f.items))
		slices.Sort(namespaces)
		namespaces = slices.Compact(namespaces)
	}
	for _, namespace := range namespaces {
		if max(f.listed.version, f.listedIn[namespace].version) <= listed.version {
			f.takeNamespace(namespace, items[namespace])
		}
	}
	f.setListed(running.namespace, listed)
	return nil
}

// takeNamespace replaces one namespace's values in one step, and then tells the listeners of each difference.
func (f *Feed[T]) takeNamespace(namespace string, byName map[string]T) {
	before, after := content[T]{namespace: f.items[namespace]}, content[T]{namespace: byName}
	f.mu.Lock()
	delete(f.items, namespace)
	if len(byName) > 0 {
		f.items[namespace] = byName
	}
	f.mu.Unlock()
	for name := range byName {
		key := client.ObjectKey{Namespace: namespace, Name: name}
		f.notify(Change[T]{Key: key, Old: before.get(key), New: after.get(key)})
	}
	for name := range before[namespace] {
		if _, stays := byName[name]; !stays {
			key := client.ObjectKey{Namespace: namespace, Name: name}
			f.notify(Change[T]{Key: key, Old: before.get(key)})
		}
	}
}

// setListed comes after the listeners, so that whatever they derive from the feed is as recent as ListedAt says.
func (f *Feed[T]) setListed(namespace string, listed listing) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if namespace == "" {
		f.listed = listed
		return
	}
	last := f.listedIn[namespace]
	if listed.started.Before(last.started) {
		listed.started = last.started
	}
	listed.version = max(listed.version, last.version)
	f.listedIn[namespace] = listed
	if listed.started.Sub(f.pruned) > listingLifetime {
		f.pruned = listed.started
		maps.DeleteFunc(f.listedIn, func(_ string, l listing) bool { return f.pruned.Sub(l.started) > listingLifetime })
	}
}

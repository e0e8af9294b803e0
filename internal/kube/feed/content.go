package feed

import (
	"reflect"
	"strconv"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A feed hears of an object in three ways: from its watch, from a list, and from the answer to its own write. Each has
// a resource version, and the feed keeps the newest, in whichever order they come.

// version is a resource version. It is 0 for one that cannot be compared, as an aggregated API may give.
type version uint64

func versionOf(resourceVersion string) version {
	number, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return version(number)
}

// A listing says how recent a list was: it shows everything that was done before it started.
type listing struct {
	started time.Time
	version version
	// resourceVersion is the same as the server gave it, for a watch to start from.
	resourceVersion string
}

// An event is an object as it now is, or as it was when it was deleted.
type event struct {
	object  client.Object
	deleted bool
}

// content is a feed's values, by namespace and then by name.
type content[T any] map[string]map[string]T

// put stores one value, or removes it if nil.
func (c content[T]) put(key client.ObjectKey, value *T) {
	byName := c[key.Namespace]
	switch {
	case value == nil:
		delete(byName, key.Name)
		if len(byName) == 0 {
			delete(c, key.Namespace)
		}
	case byName == nil:
		c[key.Namespace] = map[string]T{key.Name: *value}
	default:
		byName[key.Name] = *value
	}
}

func (c content[T]) get(key client.ObjectKey) *T {
	if value, found := c[key.Namespace][key.Name]; found {
		return &value
	}
	return nil
}

// trimmed returns nil for an object that the feed leaves out.
func (f *Feed[T]) trimmed(object client.Object) *T {
	if value, keep := f.trim(object); keep {
		return &value
	}
	return nil
}

// observe takes an event from the watch.
func (f *Feed[T]) observe(e event) {
	key := client.ObjectKeyFromObject(e.object)
	f.changing.Lock()
	defer f.changing.Unlock()
	f.newest = max(f.newest, versionOf(e.object.GetResourceVersion()))
	if held, isBeingWritten := f.held[key]; isBeingWritten {
		f.held[key] = append(held, e)
		return
	}
	f.notify(f.apply(e))
}

// Write sends a change to one object, and puts the stored object, which send returns, in the feed. The next read shows
// it, and no listener hears of it, not even when it comes back through the watch. If send fails after a part of its
// work, it returns what that part has stored, or else nil. Write returns the same, trimmed. One object must not be
// written twice at the same time.
func (f *Feed[T]) Write(key client.ObjectKey, send func() (client.Object, error)) (*T, error) {
	// The watch is often quicker than the answer, so the object's events wait until it is known which is ours.
	f.changing.Lock()
	f.held[key] = nil
	f.changing.Unlock()

	stored, err := send()

	var value *T
	if stored != nil {
		value = f.trimmed(stored)
	}

	f.changing.Lock()
	defer f.changing.Unlock()
	if stored != nil && f.items != nil {
		if ours := versionOf(stored.GetResourceVersion()); ours > f.knownVersion(key) {
			f.store(key, value, ours)
			f.written[key] = ours
		}
	}
	for _, e := range f.held[key] {
		f.notify(f.apply(e))
	}
	delete(f.held, key)
	return value, err
}

// knownVersion is the version up to which lists and writes have told of an object.
func (f *Feed[T]) knownVersion(key client.ObjectKey) version {
	return max(f.listed.version, f.listedIn[key.Namespace].version, f.written[key])
}

// apply stores an event unless the feed knows something newer. The change is empty if it does.
func (f *Feed[T]) apply(e event) Change[T] {
	key, at := client.ObjectKeyFromObject(e.object), versionOf(e.object.GetResourceVersion())
	known := f.knownVersion(key)
	if at >= f.written[key] {
		delete(f.written, key) // The watch has caught up with our write.
	}
	if at != 0 && at <= known {
		return Change[T]{}
	}
	change := Change[T]{Key: key, Old: f.items.get(key)}
	if !e.deleted {
		change.New = f.trimmed(e.object)
	}
	f.store(key, change.New, at)
	return change
}

func (f *Feed[T]) store(key client.ObjectKey, value *T, at version) {
	for _, running := range f.relists {
		running.noteMeanwhile(key, value, at)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.items.put(key, value)
}

func (f *Feed[T]) notify(change Change[T]) {
	if reflect.DeepEqual(change.Old, change.New) {
		return
	}
	f.mu.RLock()
	listeners := f.onChange
	f.mu.RUnlock()
	for _, listener := range listeners {
		listener(change)
	}
}

// A refill gathers a feed's next content, object by object. commit puts it in the place of the present one.
type refill struct {
	add    func(client.Object)
	commit func(listing)
}

func (f *Feed[T]) refill() refill {
	items := content[T]{}
	return refill{
		add:    func(object client.Object) { items.put(client.ObjectKeyFromObject(object), f.trimmed(object)) },
		commit: func(listed listing) { f.replace(items, listed, f.Err()) },
	}
}

func (f *Feed[T]) empty() { f.replace(nil, listing{}, f.source.loading()) }

// replace swaps the whole content, and forgets every version: after a restore of etcd they mean nothing.
func (f *Feed[T]) replace(items content[T], listed listing, err error) {
	f.changing.Lock()
	defer f.changing.Unlock()
	f.relists, f.newest = nil, listed.version
	clear(f.written)
	for key := range f.held {
		f.held[key] = nil
	}
	f.mu.Lock()
	f.items, f.err = items, err
	f.listed = listing{version: listed.version}
	clear(f.listedIn)
	f.mu.Unlock()

	f.refreshed()
	f.setListed("", listed)
}

package feed

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// pageSize bounds how many whole objects are in memory while a resource is listed.
	pageSize = 500
	// watchSeconds is short because the API server checks permissions only when a watch opens.
	watchSeconds = 30
)

// retries is capped low, so that an API or permission that appears is in use within seconds.
var retries = wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: 8, Cap: 3 * time.Second}

// Enable starts or stops following the resource, without waiting. A disabled feed holds nothing.
func (f *Feed[T]) Enable(enabled bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.enabled == enabled {
		return
	}
	f.enabled = enabled
	select {
	case f.toggle <- struct{}{}:
	default:
	}
}

// NeedLeaderElection is false: whoever uses a feed decides when to enable it.
func (f *Feed[T]) NeedLeaderElection() bool { return false }

// Start follows the resource whenever the feed is enabled, until ctx ends. It makes a Feed a manager.Runnable.
func (f *Feed[T]) Start(ctx context.Context) error {
	stop := func() {}
	for {
		select {
		case <-ctx.Done():
			stop()
			return nil
		case <-f.toggle:
			stop()
		}
		f.mu.RLock()
		enabled := f.enabled
		f.mu.RUnlock()
		if enabled {
			stop = f.follow(ctx)
		}
	}
}

// follow lists and watches in the background. The function it returns stops that and empties the feed.
func (f *Feed[T]) follow(ctx context.Context) (stop func()) {
	log := logr.FromContextOrDiscard(ctx)
	// Failures reach users through Err and status. The reflector would log each of them on every try.
	ctx, cancel := context.WithCancel(logr.NewContext(ctx, log.V(1)))
	done := make(chan struct{})
	go func() {
		defer close(done)
		adapter := reflection[T]{f}
		reflector := cache.NewReflectorWithOptions(adapter, nil, adapter,
			cache.ReflectorOptions{Name: f.source.Resource, Backoff: ptr.To(retries)})
		for backoff := retries; ctx.Err() == nil; {
			_ = reflector.ListAndWatchWithContext(ctx) // The adapter has recorded the cause.
			if f.Err() == nil {
				// The watch has expired, so changes may have been missed.
				f.setErr(f.loading())
				backoff = retries
			}
			select {
			case <-ctx.Done():
			case <-time.After(backoff.Step()):
			}
		}
	}()
	return func() {
		cancel()
		<-done
		f.replace(nil, f.loading())
	}
}

// snapshot is a whole resource, trimmed. It passes through the reflector as the only item of a list.
type snapshot[T any] struct {
	metav1.TypeMeta

	resourceVersion string
	items           map[string]map[string]T
}

func (s *snapshot[T]) DeepCopyObject() runtime.Object { return s }

// list reads at the latest resource version, never from a lagging replica, and trims page by page.
func (f *Feed[T]) list(ctx context.Context) (*snapshot[T], error) {
	result := &snapshot[T]{items: map[string]map[string]T{}}
	for next := ""; ; {
		page := f.emptyList()
		options := append(slices.Clone(f.source.Options), client.Limit(pageSize), client.Continue(next))
		if err := f.source.Client.List(ctx, page, options...); err != nil {
			return nil, ListError(f.source.Resource, err)
		}
		err := meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
			key, value, err := f.entry(item)
			put(result.items, key, value)
			return err
		})
		if err != nil {
			return nil, ListError(f.source.Resource, err)
		}
		if next = page.GetContinue(); next == "" {
			result.resourceVersion = page.GetResourceVersion()
			return result, nil
		}
	}
}

func (f *Feed[T]) emptyList() client.ObjectList {
	return f.source.List.DeepCopyObject().(client.ObjectList) //nolint:forcetypeassert // A copy keeps its type.
}

func (f *Feed[T]) entry(item any) (client.ObjectKey, *T, error) {
	object, ok := item.(client.Object)
	if !ok {
		return client.ObjectKey{}, nil, fmt.Errorf("unexpected %T", item)
	}
	key := client.ObjectKeyFromObject(object)
	if value, keep := f.trim(object); keep {
		return key, &value, nil
	}
	return key, nil, nil
}

// reflection is a Feed as client-go's reflector sees it: both its source and its store.
type reflection[T any] struct{ feed *Feed[T] }

func (r reflection[T]) ListWithContext(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	result, err := r.feed.list(ctx)
	if err != nil {
		if ctx.Err() == nil {
			r.feed.setErr(err)
		}
		return nil, err
	}
	return &metav1.List{
		ListMeta: metav1.ListMeta{ResourceVersion: result.resourceVersion},
		Items:    []runtime.RawExtension{{Object: result}},
	}, nil
}

func (r reflection[T]) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.TimeoutSeconds = ptr.To[int64](watchSeconds)
	source := r.feed.source
	watcher, err := source.Client.Watch(ctx, r.feed.emptyList(),
		append(slices.Clone(source.Options), &client.ListOptions{Raw: &options})...)
	r.feed.setErr(ListError(source.Resource, err))
	return watcher, err
}

func (r reflection[T]) List(options metav1.ListOptions) (runtime.Object, error) {
	return r.ListWithContext(context.Background(), options)
}

func (r reflection[T]) Watch(options metav1.ListOptions) (watch.Interface, error) {
	return r.WatchWithContext(context.Background(), options)
}

// IsWatchListSemanticsUnSupported keeps the reflector from gathering whole objects from a streamed list.
func (reflection[T]) IsWatchListSemanticsUnSupported() bool { return true }

// Replace leaves Err as it is: the feed is trusted only once the watch that follows has opened.
func (r reflection[T]) Replace(list []any, _ string) error {
	result, ok := list[0].(*snapshot[T])
	if !ok {
		return fmt.Errorf("unexpected %T", list[0])
	}
	r.feed.replace(result.items, r.feed.Err())
	return nil
}

func (r reflection[T]) Add(item any) error { return r.Update(item) }

func (r reflection[T]) Update(item any) error {
	key, value, err := r.feed.entry(item)
	if err == nil {
		r.feed.set(key, value)
	}
	return err
}

func (r reflection[T]) Delete(item any) error {
	key, _, err := r.feed.entry(item)
	if err == nil {
		r.feed.set(key, nil)
	}
	return err
}

func (reflection[T]) Resync() error { return nil }

package feed

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube"
)

// watchSeconds is about 30. It is short because the API server checks permissions only when a watch opens. It varies so
// that no pause of the process can end just when all watches are due, and pass for their renewal.
func watchSeconds() int64 { return rand.Int63nRange(25, 36) }

// longList is the time from which a list leaves its watch a backlog that matters.
const longList = 5 * time.Second

// retries is capped low, so that an API or permission that appears is in use within seconds.
var retries = wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: 8, Cap: 3 * time.Second}

// follow lists and watches in the background for feeds of one resource, until the function that it returns is called.
func follow(ctx context.Context, feeds Group, onRestore func()) (stop func()) {
	log := logr.FromContextOrDiscard(ctx)
	// Failures reach users through Err and status. The reflector would log each of them on every try.
	ctx, cancel := context.WithCancel(logr.NewContext(ctx, log.V(1)))
	adapter := &reflectorAdapter{feeds: feeds, source: fullestSource(feeds), onRestore: onRestore}
	done := make(chan struct{})
	go func() {
		defer close(done)
		reflector := cache.NewReflectorWithOptions(adapter, nil, adapter,
			cache.ReflectorOptions{Name: adapter.source.Resource, Backoff: new(retries)})
		for backoff := retries; ctx.Err() == nil; {
			_ = reflector.ListAndWatchWithContext(ctx) // The adapter has recorded the cause.
			if adapter.isCatchingUp() || feeds.Err() == nil {
				// The watch has expired, so changes may have been missed.
				adapter.setErr(ctx, adapter.source.loading())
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
	}
}

// fullestSource reads only metadata if that is enough for every feed.
func fullestSource(feeds Group) Source {
	for _, f := range feeds {
		if _, metadataOnly := f.from().List.(*metav1.PartialObjectMetadataList); !metadataOnly {
			return f.from()
		}
	}
	return feeds[0].from()
}

// reflectorAdapter is both the source and the store of client-go's reflector.
type reflectorAdapter struct {
	source Source
	feeds  Group
	// due is when the API server is to end the last watch, or zero if none has been opened since the last list.
	due time.Time
	// onRestore is called when the revision has gone back. Other resources may be affected without showing it.
	onRestore func()
	// listTook is how long the last list ran, until the watch after it has been opened.
	listTook time.Duration

	// mu guards the feeds' errors against catchingUp, which clears them later.
	mu         sync.Mutex
	catchingUp *time.Timer
}

// listed is a whole resource, trimmed for each feed. It passes through the reflector as the only item of a list.
type listed struct {
	metav1.TypeMeta

	refills []refill
	listing listing
}

func (l *listed) DeepCopyObject() runtime.Object { return l }

func (r *reflectorAdapter) isCatchingUp() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.catchingUp != nil
}

// setErr leaves out an error that comes of stopping the watch.
func (r *reflectorAdapter) setErr(ctx context.Context, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.catchingUp = nil
	r.setErrLocked(ctx, err)
}

func (r *reflectorAdapter) setErrLocked(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	for _, f := range r.feeds {
		f.setErr(err)
	}
}

// watchOpened lets the feeds be trusted. After a long list the watch first brings all that happened during that list,
// and nothing says when it has, so it is given a twentieth of the list's time.
func (r *reflectorAdapter) watchOpened(ctx context.Context) {
	took := r.listTook
	r.listTook = 0
	if took < longList {
		r.setErr(ctx, nil)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var timer *time.Timer
	timer = time.AfterFunc(took/20, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.catchingUp == timer {
			r.setErrLocked(ctx, nil)
		}
	})
	r.catchingUp = timer
}

func (r *reflectorAdapter) ListWithContext(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	r.due = time.Time{}
	result := &listed{}
	var err error
	result.listing, err = r.source.list(ctx, func() func(client.Object) {
		result.refills = nil
		for _, f := range r.feeds {
			result.refills = append(result.refills, f.refill())
		}
		return func(object client.Object) {
			for _, refill := range result.refills {
				refill.add(object)
			}
		}
	})
	if err != nil {
		r.setErr(ctx, err)
		return nil, err
	}
	r.listTook = time.Since(result.listing.started)
	return &metav1.List{
		ListMeta: metav1.ListMeta{ResourceVersion: result.listing.resourceVersion},
		Items:    []runtime.RawExtension{{Object: result}},
	}, nil
}

func (r *reflectorAdapter) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if err := r.checkRevision(ctx, options.ResourceVersion); err != nil {
		r.setErr(ctx, err)
		return nil, listAgainAfterOutage(err)
	}
	options.TimeoutSeconds = new(watchSeconds())
	watcher, err := r.source.Client.Watch(ctx, r.source.emptyList(),
		append(slices.Clone(r.source.Options), &client.ListOptions{Raw: &options})...)
	if err != nil {
		r.setErr(ctx, kube.ListError(r.source.Resource, err))
		return nil, listAgainAfterOutage(err)
	}
	r.watchOpened(ctx)
	r.due = time.Now().Add(time.Duration(*options.TimeoutSeconds) * time.Second)
	return watcher, nil
}

func (r *reflectorAdapter) List(options metav1.ListOptions) (runtime.Object, error) {
	return r.ListWithContext(context.Background(), options)
}

func (r *reflectorAdapter) Watch(options metav1.ListOptions) (watch.Interface, error) {
	return r.WatchWithContext(context.Background(), options)
}

// IsWatchListSemanticsUnSupported keeps the reflector from gathering whole objects from a streamed list.
func (*reflectorAdapter) IsWatchListSemanticsUnSupported() bool { return true }

// Replace leaves Err as it is: a feed is trusted only once the watch that follows has opened.
func (r *reflectorAdapter) Replace(list []any, _ string) error {
	result, ok := list[0].(*listed)
	if !ok {
		return fmt.Errorf("unexpected %T", list[0])
	}
	for _, refill := range result.refills {
		refill.commit(result.listing)
	}
	return nil
}

func (r *reflectorAdapter) Add(item any) error    { return r.observe(item, false) }
func (r *reflectorAdapter) Update(item any) error { return r.observe(item, false) }
func (r *reflectorAdapter) Delete(item any) error { return r.observe(item, true) }

func (r *reflectorAdapter) observe(item any, deleted bool) error {
	return withObject(item, func(object client.Object) {
		for _, f := range r.feeds {
			f.observe(event{object, deleted})
		}
	})
}

func (*reflectorAdapter) Resync() error { return nil }

package feed

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Hub runs feeds. Those that read the same resource with the same options share one list and one watch, and each
// keeps its own part of every object. The zero value is ready to use.
type Hub struct {
	mu      sync.Mutex
	streams map[string]*stream
	// run starts a stream. It is nil until the hub itself has started.
	run func(*stream)
}

// Add puts feeds under the hub, before or after it has started. Each is followed whenever it is enabled.
func (h *Hub) Add(feeds ...Any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.streams == nil {
		h.streams = map[string]*stream{}
	}
	for _, f := range feeds {
		key := f.from().key()
		if h.streams[key] == nil {
			h.streams[key] = &stream{changed: make(chan struct{}, 1)}
			if h.run != nil {
				h.run(h.streams[key])
			}
		}
		f.join(h.streams[key])
	}
}

// NeedLeaderElection is false: whoever uses a feed decides when to enable it.
func (h *Hub) NeedLeaderElection() bool { return false }

// Start follows the enabled feeds until ctx ends. It makes a Hub a manager.Runnable.
func (h *Hub) Start(ctx context.Context) error {
	var running sync.WaitGroup
	h.mu.Lock()
	h.run = func(s *stream) { running.Go(func() { s.run(ctx, h.listAgain) }) }
	for _, s := range h.streams {
		h.run(s)
	}
	h.mu.Unlock()

	<-ctx.Done()
	h.mu.Lock()
	h.run = nil
	h.mu.Unlock()
	running.Wait()
	return nil
}

// listAgain has every resource listed anew.
func (h *Hub) listAgain() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.streams {
		s.restart()
	}
}

// key is equal for sources that one watch can serve.
func (s Source) key() string {
	options := (&client.ListOptions{}).ApplyOptions(s.Options)
	_, untyped := s.List.(runtime.Unstructured)
	return fmt.Sprintln(untyped, s.Resource, options.Namespace, options.LabelSelector, options.FieldSelector)
}

// A stream is one watch, and the enabled feeds that it fills.
type stream struct {
	changed chan struct{}

	mu      sync.Mutex
	enabled Group
}

func (s *stream) enable(f Any, enabled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.enabled, f) == enabled {
		return
	}
	s.enabled = slices.DeleteFunc(slices.Clone(s.enabled), func(other Any) bool { return other == f })
	if enabled {
		s.enabled = append(s.enabled, f)
	}
	s.restart()
}

func (s *stream) restart() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// run lists the resource anew whenever a feed comes or goes, since no whole object is kept to fill a new feed from. The
// feeds that stay keep their content meanwhile, as they do when a watch is renewed.
func (s *stream) run(ctx context.Context, onRestore func()) {
	var following Group
	stop := func() {}
	for {
		select {
		case <-ctx.Done():
			stop()
			following.empty()
			return
		case <-s.changed:
		}
		s.mu.Lock()
		enabled := s.enabled
		s.mu.Unlock()
		stop()
		slices.DeleteFunc(slices.Clone(following), func(f Any) bool { return slices.Contains(enabled, f) }).empty()
		following, stop = enabled, func() {}
		if len(enabled) > 0 {
			stop = follow(ctx, enabled, onRestore)
		}
	}
}

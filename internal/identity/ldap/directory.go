// Package ldap finds a user's groups in an LDAP directory, and keeps the answers.
package ldap

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/posture-operator/posture/api/v1alpha1"
)

const (
	// maxConnections bounds what a burst of new users asks of the directory.
	maxConnections = 64
	// maxQueueTime is how long a lookup waits for a connection. It does not count against the lookup's timeout.
	maxQueueTime = 6 * time.Second
	// retryAfter is how long after a failure a stale answer is used without asking the server first.
	retryAfter = 5 * time.Second
	// recheckAfter is how long Check trusts a success.
	recheckAfter = 30 * time.Second
	// hungFor is how long after a timeout the server is taken to hang, unless it answers sooner.
	hungFor = time.Minute
	// hungWait is how long a request waits for a server that is taken to hang.
	hungWait = 250 * time.Millisecond
)

// Directory is one LDAP directory with its cache.
type Directory struct {
	spec v1alpha1.LDAPDirectory
	// search asks the server. A user with no entry is errNoEntry.
	search func(ctx context.Context, user string) ([]string, error)
	probe  func(ctx context.Context) error

	answers *answers
	lookups singleflight.Group
	slots   chan struct{}
	// retrying is set while a lookup finds out whether a hung server is back.
	retrying atomic.Bool

	mu     sync.Mutex
	health health
}

// health is how the last query went.
type health struct {
	// failure is nil if the server answered it.
	failure error
	ended   time.Time
	// timedOut means that it took its whole timeout, and that no other query was answered in that time.
	timedOut     bool
	lastAnswered time.Time
}

func (h health) hung() bool    { return h.timedOut && time.Since(h.ended) < hungFor }
func (h health) failing() bool { return h.failure != nil && time.Since(h.ended) < retryAfter }

func newDirectory(
	spec v1alpha1.LDAPDirectory,
	search func(context.Context, string) ([]string, error),
	probe func(context.Context) error,
) *Directory {
	return &Directory{
		spec:    spec,
		search:  search,
		probe:   probe,
		slots:   make(chan struct{}, maxConnections),
		answers: newAnswers(),
	}
}

func (d *Directory) lastQuery() health {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.health
}

// Groups returns a user's groups, and none for a user with no entry. Callers share the result: do not change it.
func (d *Directory) Groups(ctx context.Context, user string) (groups []string, err error) {
	if strings.HasPrefix(user, "system:") {
		return nil, nil
	}
	known, last := d.answers.get(user, d.spec.Cache), d.lastQuery()
	switch {
	case known.fresh:
		cacheResults.WithLabelValues("hit").Inc()
		return known.groups, nil
	case known.usable && last.failing():
		err = last.failure
	case last.hung():
		groups, err = d.retry(ctx, user, last.failure)
	default:
		groups, err = d.sharedLookUp(ctx, user)
	}
	if err != nil && known.usable && !errors.As(err, new(entryError)) {
		cacheResults.WithLabelValues("stale").Inc()
		return known.groups, nil
	}
	cacheResults.WithLabelValues("miss").Inc()
	return groups, err
}

// retry asks a hung server about one user at a time, and waits only briefly. All others get the failure at once.
func (d *Directory) retry(ctx context.Context, user string, failure error) ([]string, error) {
	if !d.retrying.CompareAndSwap(false, true) {
		return nil, failure
	}
	var (
		groups []string
		err    error
		done   = make(chan struct{})
	)
	go func() {
		defer close(done)
		defer d.retrying.Store(false)
		groups, err = d.sharedLookUp(context.WithoutCancel(ctx), user)
	}()
	select {
	case <-done:
		return groups, err
	case <-time.After(hungWait):
		return nil, failure
	}
}

// sharedLookUp runs one lookup for all who ask for a user at once. It outlives the request that began it.
func (d *Directory) sharedLookUp(ctx context.Context, user string) ([]string, error) {
	lookup := d.lookups.DoChan(user, func() (any, error) { return d.lookUp(context.WithoutCancel(ctx), user) })
	select {
	case result := <-lookup:
		groups, _ := result.Val.([]string)
		return groups, result.Err
	case <-ctx.Done():
		return nil, fmt.Errorf("the directory %s: %w", d.spec.URL, ctx.Err())
	}
}

func (d *Directory) lookUp(ctx context.Context, user string) (groups []string, err error) {
	start := time.Now()
	err = d.ask(ctx, func(ctx context.Context) error {
		groups, err = d.search(ctx, user)
		return err
	})
	result := "error"
	switch {
	case err == nil:
		result = "found"
		d.answers.put(answer{user, groups, start}, true)
	case errors.Is(err, errNoEntry):
		result, err = "no_entry", nil
		d.answers.put(answer{user, nil, start}, false)
	case errors.As(err, new(entryError)):
		d.answers.forget(user)
	}
	lookupSeconds.WithLabelValues(result).Observe(time.Since(start).Seconds())
	return groups, err
}

// Check says why the directory cannot be searched, or is nil. It asks the server only now and then.
func (d *Directory) Check(ctx context.Context) error {
	last := d.lastQuery()
	if last.failing() || last.failure == nil && time.Since(last.ended) < recheckAfter {
		return last.failure
	}
	return d.ask(ctx, d.probe)
}

// ask runs one query against the server within the timeout, and notes how it went.
func (d *Directory) ask(ctx context.Context, query func(context.Context) error) error {
	queued := time.Now()
	select {
	case d.slots <- struct{}{}:
		defer func() { <-d.slots }()
	case <-time.After(maxQueueTime):
		return fmt.Errorf("the directory %s: all %d connections stayed busy for %s", d.spec.URL, maxConnections, maxQueueTime)
	}
	last := d.lastQuery()
	if last.hung() && last.ended.After(queued) {
		return last.failure // The query ahead of this one has just timed out.
	}

	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, d.spec.Timeout.Duration)
	defer cancel()
	err := query(ctx)
	answered := err == nil || errors.As(err, new(entryError))
	timedOut := !answered && ctx.Err() != nil
	if timedOut {
		err = fmt.Errorf("no answer within %s", d.spec.Timeout.Duration)
	}
	if err != nil {
		err = fmt.Errorf("the directory %s: %w", d.spec.URL, err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	now, lastAnswered := time.Now(), d.health.lastAnswered
	if answered {
		d.health = health{ended: now, lastAnswered: now}
	} else {
		d.health = health{
			failure:      err,
			ended:        now,
			timedOut:     timedOut && !lastAnswered.After(began),
			lastAnswered: lastAnswered,
		}
	}
	return err
}

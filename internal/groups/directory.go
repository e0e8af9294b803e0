// Package groups finds a user's groups in an LDAP directory, and keeps the answers.
package groups

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/posture-operator/posture/api/v1alpha1"
)

const (
	// maxConnections bounds what a burst of new users asks of the directory.
	maxConnections = 16
	// retryAfter is how long after a failure a stale answer is used without asking the server first.
	retryAfter = 5 * time.Second
	// recheckAfter is how long Check trusts a success.
	recheckAfter = 30 * time.Second
)

// Credentials are what to bind with.
type Credentials struct{ DN, Password string }

// ReadCredentials reads them from the Secret of a name.
type ReadCredentials func(ctx context.Context, secret string) (Credentials, error)

// Directory is one LDAP directory with its cache.
type Directory struct {
	spec v1alpha1.LDAPDirectory
	// search asks the server. A user with no entry is errNoEntry.
	search func(ctx context.Context, user string) ([]string, error)
	probe  func(ctx context.Context) error

	lookups singleflight.Group
	slots   chan struct{}

	mu sync.Mutex
	// Misses are kept apart, so that a run of unknown names cannot push out the users who exist.
	hits, misses *cache
	// failure is the error of the last query, or nil, and asked is when that query ended.
	failure error
	asked   time.Time
}

// NewDirectory takes a spec with the API server's defaults. An error names the field at fault.
func NewDirectory(spec v1alpha1.LDAPDirectory, credentials ReadCredentials) (*Directory, error) {
	server, err := newServer(spec, credentials)
	if err != nil {
		return nil, err
	}
	return newDirectory(spec, server.groupsOf, server.probe), nil
}

func newDirectory(spec v1alpha1.LDAPDirectory, search func(context.Context, string) ([]string, error), probe func(context.Context) error) *Directory {
	return &Directory{
		spec: spec, search: search, probe: probe, slots: make(chan struct{}, maxConnections),
		hits: newCache(maxHitBytes), misses: newCache(maxMissBytes),
	}
}

// Groups returns a user's groups, and none for a user with no entry. Callers sharedLookUp the result: do not change it.
func (d *Directory) Groups(ctx context.Context, user string) ([]string, error) {
	if strings.HasPrefix(user, "system:") {
		return nil, nil
	}
	known := d.fromCache(user)
	switch {
	case known.fresh:
		cacheResults.WithLabelValues("hit").Inc()
		return known.groups, nil
	case known.usable && known.failing:
		cacheResults.WithLabelValues("stale").Inc()
		return known.groups, nil
	}
	groups, err := d.sharedLookUp(ctx, user)
	if err != nil && known.usable && !errors.As(err, new(entryError)) {
		cacheResults.WithLabelValues("stale").Inc()
		return known.groups, nil
	}
	cacheResults.WithLabelValues("miss").Inc()
	return groups, err
}

type cached struct {
	groups []string
	// A fresh answer is used as it is, and a usable one if the directory fails.
	fresh, usable, failing bool
}

func (d *Directory) fromCache(user string) cached {
	d.mu.Lock()
	defer d.mu.Unlock()
	ttl := d.spec.Cache.TTL
	answer, found := d.hits.get(user)
	if !found {
		ttl = d.spec.Cache.NegativeTTL
		answer, found = d.misses.get(user)
	}
	now := time.Now()
	return cached{
		groups:  answer.groups,
		fresh:   found && now.Sub(answer.at) < ttl.Duration,
		usable:  found && now.Sub(answer.at) < d.spec.Cache.MaxStale.Duration,
		failing: d.failure != nil && now.Sub(d.asked) < retryAfter,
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
	d.mu.Lock()
	defer d.mu.Unlock()
	result := "error"
	switch {
	case err == nil:
		result = "found"
		d.misses.remove(user)
		d.hits.put(answer{user, groups, start})
	case errors.Is(err, errNoEntry):
		result, err = "no_entry", nil
		d.hits.remove(user)
		d.misses.put(answer{user, nil, start})
	case errors.As(err, new(entryError)):
		d.hits.remove(user)
		d.misses.remove(user)
	}
	lookupSeconds.WithLabelValues(result).Observe(time.Since(start).Seconds())
	return groups, err
}

// Check says why the directory cannot be searched, or is nil. It asks the server only now and then.
func (d *Directory) Check(ctx context.Context) error {
	d.mu.Lock()
	failure, age := d.failure, time.Since(d.asked)
	d.mu.Unlock()
	if age < retryAfter || failure == nil && age < recheckAfter {
		return failure
	}
	return d.ask(ctx, d.probe)
}

// ask runs one query against the server within the timeout, and notes how it went.
func (d *Directory) ask(ctx context.Context, query func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, d.spec.Timeout.Duration)
	defer cancel()
	select {
	case d.slots <- struct{}{}:
		err = query(ctx)
		<-d.slots
	case <-ctx.Done():
		err = ctx.Err()
	}
	answered := err == nil || errors.As(err, new(entryError))
	if !answered && ctx.Err() != nil {
		err = fmt.Errorf("no answer within %s", d.spec.Timeout.Duration)
	}
	if err != nil {
		err = fmt.Errorf("the directory %s: %w", d.spec.URL, err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failure, d.asked = err, time.Now()
	if answered {
		d.failure = nil
	}
	return err
}

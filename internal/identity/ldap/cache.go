package ldap

import (
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// The caches are bounded by size, since one user may have a thousand times the groups of another.
const (
	maxHitBytes  = 16 << 20
	maxMissBytes = 1 << 20
)

type answer struct {
	user   string
	groups []string
	at     time.Time
}

// size is about what the answer takes in memory.
func (a answer) size() int {
	const perAnswer, perString = 192, 16
	size := perAnswer + len(a.user)
	for _, group := range a.groups {
		size += perString + len(group)
	}
	return size
}

// answers is all that is remembered of one directory.
type answers struct {
	mu sync.Mutex
	// Misses are kept apart, so that a run of unknown names cannot push out the users who exist.
	hits, misses *cache
}

func newAnswers() *answers {
	return &answers{hits: newCache(maxHitBytes), misses: newCache(maxMissBytes)}
}

type cached struct {
	groups []string
	// A fresh answer is used as it is, and a usable one if the directory fails.
	fresh, usable bool
}

func (as *answers) get(user string, limits v1alpha1.LDAPCache) cached {
	as.mu.Lock()
	defer as.mu.Unlock()
	ttl := limits.TTL
	a, found := as.hits.get(user)
	if !found {
		ttl = limits.NegativeTTL
		a, found = as.misses.get(user)
	}
	age := time.Since(a.at)
	return cached{groups: a.groups, fresh: found && age < ttl.Duration, usable: found && age < limits.MaxStale.Duration}
}

func (as *answers) put(a answer, hasEntry bool) {
	as.mu.Lock()
	defer as.mu.Unlock()
	into, other := as.hits, as.misses
	if !hasEntry {
		into, other = other, into
	}
	other.remove(a.user)
	into.put(a)
}

func (as *answers) forget(user string) {
	as.mu.Lock()
	defer as.mu.Unlock()
	as.hits.remove(user)
	as.misses.remove(user)
}

// cache holds answers up to a number of bytes, and drops those that have gone unused for longest. It is not safe for
// concurrent use.
type cache struct {
	freeBytes int
	byUser    *lru.Cache
}

func newCache(bytes int) *cache {
	c := &cache{freeBytes: bytes}
	const noLimitOnEntries = 0
	c.byUser = lru.NewWithEvictionFunc(noLimitOnEntries, func(_ lru.Key, value any) {
		dropped, _ := value.(answer)
		c.freeBytes += dropped.size()
	})
	return c
}

func (c *cache) get(user string) (answer, bool) {
	value, _ := c.byUser.Get(user)
	a, found := value.(answer)
	return a, found
}

func (c *cache) put(a answer) {
	c.remove(a.user)
	c.byUser.Add(a.user, a)
	for c.freeBytes -= a.size(); c.freeBytes < 0; {
		c.byUser.RemoveOldest()
	}
}

func (c *cache) remove(user string) { c.byUser.Remove(user) }

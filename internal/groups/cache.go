package groups

import (
	"time"

	"k8s.io/utils/lru"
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

package groups

import (
	"container/list"
	"time"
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

// cache drops the answer that has gone unused for longest. It is not safe for concurrent use.
type cache struct {
	room   int
	byUse  list.List
	byUser map[string]*list.Element
}

func newCache(bytes int) *cache { return &cache{room: bytes, byUser: map[string]*list.Element{}} }

func answerIn(element *list.Element) answer {
	return element.Value.(answer) //nolint:forcetypeassert // Only put adds elements.
}

func (c *cache) get(user string) (answer, bool) {
	element, found := c.byUser[user]
	if !found {
		return answer{}, false
	}
	c.byUse.MoveToFront(element)
	return answerIn(element), true
}

func (c *cache) put(a answer) {
	c.remove(a.user)
	c.byUser[a.user] = c.byUse.PushFront(a)
	for c.room -= a.size(); c.room < 0; {
		c.remove(answerIn(c.byUse.Back()).user)
	}
}

func (c *cache) remove(user string) {
	if element, found := c.byUser[user]; found {
		c.room += answerIn(element).size()
		c.byUse.Remove(element)
		delete(c.byUser, user)
	}
}

package podsecurity

import (
	"strconv"
	"strings"
	"time"
)

// SCCNamespace is what SCCs need to know of a namespace.
type SCCNamespace struct {
	Name     string
	UIDRange UIDRange
	Created  time.Time
}

// UIDRange is what a namespace's range of UIDs means for an SCC that takes it.
type UIDRange uint8

// The ranges.
const (
	RangeUnknown UIDRange = iota
	RangeWithRoot
	RangeWithoutRoot
)

// ParseUIDRange reads "start/size" and "start-end".
func ParseUIDRange(annotation string) UIDRange {
	end := strings.IndexAny(annotation, "/-")
	switch start, err := strconv.ParseUint(annotation[:max(end, 0)], 10, 64); {
	case err != nil:
		return RangeUnknown
	case start == 0:
		return RangeWithRoot
	default:
		return RangeWithoutRoot
	}
}

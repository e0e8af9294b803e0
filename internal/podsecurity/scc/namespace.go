package scc

import (
	"strconv"
	"strings"
	"time"

	securityv1 "github.com/openshift/api/security/v1"
)

// Namespace is what SCCs need to know of a namespace.
type Namespace struct {
	Name string
	Ranges
	Created time.Time
}

// Ranges are what OpenShift has given a namespace for its pods.
type Ranges struct {
	UIDRange UIDRange
}

// RangesOf reads the annotations of a namespace.
func RangesOf(annotations map[string]string) Ranges {
	return Ranges{UIDRange: parseUIDRange(annotations[securityv1.UIDRangeAnnotation])}
}

// UIDRange is what a namespace's range of UIDs means for an SCC that takes it.
type UIDRange uint8

// The ranges.
const (
	RangeUnknown UIDRange = iota
	RangeWithRoot
	RangeWithoutRoot
)

// parseUIDRange reads "start/size" and "start-end".
func parseUIDRange(annotation string) UIDRange {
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

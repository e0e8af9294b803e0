package scc

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	securityv1 "github.com/openshift/api/security/v1"
)

// Namespace is what SCCs need to know of a namespace.
type Namespace struct {
	Ranges

	Name    string
	Created time.Time
	// SkipsAdmission says that no SCC is applied to its pods. See the function of that name.
	SkipsAdmission bool
}

// SkipsAdmission reports whether a namespace has run level 0 or 1, by its name or its label. OpenShift starts the pods
// of those before SCCs can be served, and never applies one there.
func SkipsAdmission(name string, labels map[string]string) bool {
	early := []string{"default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node"}
	level := labels["openshift.io/run-level"]
	return level == "0" || level == "1" || slices.Contains(early, name)
}

// Ranges are what OpenShift has given a namespace for its pods. For what it has not given, as in most manifests, a
// usual value is assumed.
type Ranges struct {
	UIDRange UIDRange

	uids block
	// groups and level are the annotations.
	groups, level string
}

// UIDRange is what a namespace's range of UIDs means for an SCC that takes it.
type UIDRange uint8

// The ranges.
const (
	RangeUnknown UIDRange = iota
	RangeWithRoot
	RangeWithoutRoot
)

// What OpenShift gives one of a new cluster's first projects.
const (
	usualFirstID = 1000700000
	usualLastID  = 1000709999
	usualLevel   = "s0:c26,c25"
)

// RangesOf reads the annotations of a namespace.
func RangesOf(annotations map[string]string) Ranges {
	ranges := Ranges{
		groups: annotations[securityv1.SupplementalGroupsAnnotation],
		level:  annotations[securityv1.MCSAnnotation],
	}
	uids, valid := parseBlock(annotations[securityv1.UIDRangeAnnotation])
	if !valid {
		return ranges
	}
	ranges.uids = uids
	ranges.UIDRange = RangeWithoutRoot
	if uids.first == 0 {
		ranges.UIDRange = RangeWithRoot
	}
	return ranges
}

// UIDs is the range from which an SCC such as restricted-v2 takes a pod's user.
func (r Ranges) UIDs() securityv1.IDRange {
	if r.UIDRange == RangeUnknown {
		return securityv1.IDRange{Min: usualFirstID, Max: usualLastID}
	}
	return r.uids.ids()
}

// supplementalGroups is never empty. Without an annotation of their own, they are the UIDs.
func (r Ranges) supplementalGroups() []securityv1.IDRange {
	var groups []securityv1.IDRange
	for text := range strings.SplitSeq(r.groups, ",") {
		parsed, valid := parseBlock(text)
		if !valid {
			return []securityv1.IDRange{r.UIDs()}
		}
		groups = append(groups, parsed.ids())
	}
	return groups
}

// fsGroups is only the first of the namespace's groups.
func (r Ranges) fsGroups() []securityv1.IDRange {
	first := r.supplementalGroups()[0].Min
	return []securityv1.IDRange{{Min: first, Max: first}}
}

func (r Ranges) seLinuxLevel() string { return cmp.Or(r.level, usualLevel) }

type block struct{ first, last uint32 }

func (b block) ids() securityv1.IDRange {
	return securityv1.IDRange{Min: int64(b.first), Max: int64(b.last)}
}

// parseBlock reads "start/size" and "start-end".
func parseBlock(text string) (block, bool) {
	at := strings.IndexAny(text, "/-")
	if at < 0 {
		return block{}, false
	}
	first, badFirst := strconv.ParseUint(strings.TrimSpace(text[:at]), 10, 32)
	second, badSecond := strconv.ParseUint(strings.TrimSpace(text[at+1:]), 10, 32)
	parsed := block{uint32(first), uint32(second)}
	if text[at] == '/' {
		parsed.last += parsed.first - 1
	}
	return parsed, badFirst == nil && badSecond == nil
}

func inRanges(id int64, ranges ...securityv1.IDRange) bool {
	return slices.ContainsFunc(ranges, func(r securityv1.IDRange) bool { return r.Min <= id && id <= r.Max })
}

// sameLevel compares two SELinux levels, whose categories may come in any order.
func sameLevel(a, b string) bool {
	parts := func(level string) []string {
		sensitivity, categories, found := strings.Cut(level, ":")
		if !found {
			return []string{level}
		}
		return append(slices.Sorted(strings.SplitSeq(categories, ",")), sensitivity)
	}
	return a == b || slices.Equal(parts(a), parts(b))
}

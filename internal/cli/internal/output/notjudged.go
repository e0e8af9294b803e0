package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/words"
)

// These bound the list in a table. The other formats hold all of it.
const (
	causesShown   = 20
	shownPerCause = 5
)

// DescribeNotJudged adds the section of a table that lists what has no answer. A cause that many share is said once.
func DescribeNotJudged(text *Text, all []files.NotJudged) {
	if len(all) > 0 {
		text.Section("Not judged:")
	}
	groups := groupByCause(all)
	for _, group := range groups[:min(len(groups), causesShown)] {
		describeCause(text, group)
	}
	if len(groups) > causesShown {
		text.Line("  and %d more; -o json lists them all", len(slices.Concat(groups[causesShown:]...)))
	}
}

func causeOf(n files.NotJudged) string { return cmp.Or(n.Cause, n.Reason) }

// groupByCause puts the largest group first. Two alone are shorter apart.
func groupByCause(all []files.NotJudged) [][]files.NotJudged {
	counts := map[string]int{}
	for _, n := range all {
		counts[causeOf(n)]++
	}
	var groups [][]files.NotJudged
	places := map[string]int{}
	for _, n := range all {
		at, isKnown := places[causeOf(n)]
		if !isKnown || counts[causeOf(n)] <= 2 {
			at, groups = len(groups), append(groups, nil)
			places[causeOf(n)] = at
		}
		groups[at] = append(groups[at], n)
	}
	slices.SortStableFunc(groups, func(a, b []files.NotJudged) int { return len(b) - len(a) })
	return groups
}

func describeCause(text *Text, group []files.NotJudged) {
	if len(group) == 1 {
		text.Line("  %s%s", group[0].Error(), describeDestination(group[0]))
		return
	}
	cause := causeOf(group[0])
	text.Line("  %s: %s", words.Count(len(group), "time"), cause)
	for _, n := range group[:min(len(group), shownPerCause)] {
		own, hasOwn := strings.CutSuffix(n.Reason, cause)
		n.Reason = ""
		if hasOwn {
			n.Reason = own
		}
		text.Line("    %s%s", strings.TrimRight(n.Error(), ": "), describeDestination(n))
	}
	if len(group) > shownPerCause {
		text.Line("    and %d more; -o json lists them all", len(group)-shownPerCause)
	}
}

func describeDestination(n files.NotJudged) string {
	if n.Destination == "" {
		return ""
	}
	return fmt.Sprintf(" (%s)", n.Destination)
}

package accept

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/internal/cli/internal/settings"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// staleShown bounds the warnings. JSON holds all of them.
const staleShown = 20

// Stale returns the entries that have ended or that match nothing, of those that a report could have matched.
func (l *List) Stale(o overview.Overview) []overview.StaleEntry {
	var all []overview.StaleEntry
	for _, e := range l.entries {
		if !e.hasMatched && isLeftOut(e.Entry, o) {
			continue
		}
		stale := overview.StaleEntry{Line: e.Line, Subject: e.Subject()}
		for _, check := range e.Checks {
			if e.hasMatched && !slices.Contains(e.matched, check) {
				stale.Unmatched = append(stale.Unmatched, string(check))
			}
		}
		if e.HasEnded(l.now) && e.hasMatched {
			stale.Ended = e.Until
		}
		if !e.hasMatched || stale.Ended != "" || stale.Unmatched != nil {
			all = append(all, stale)
		}
	}
	return all
}

// isLeftOut reports whether a report's filter may hide what an entry is about.
func isLeftOut(e settings.Entry, o overview.Overview) bool {
	filter := o.About.Filter
	isItsNamespace := func(n overview.Namespace) bool { return n.Name == e.Namespace }
	return filter.Destination != "" && filter.Destination != e.Destination ||
		filter.Namespace+filter.Selector != "" && !slices.ContainsFunc(o.Namespaces, isItsNamespace)
}

// Warnings words a report's stale entries.
func Warnings(a overview.Acceptance) []string {
	var warnings []string
	for _, e := range a.StaleEntries[:min(len(a.StaleEntries), staleShown)] {
		problem := "matches nothing in these files: correct or remove it"
		if e.Ended != "" {
			problem = "ended on " + e.Ended + ", and accepts nothing"
		} else if len(e.Unmatched) > 0 {
			problem = "no longer needs " + strings.Join(e.Unmatched, ", ")
		}
		warnings = append(warnings, fmt.Sprintf("%s:%d: the entry for %s %s", a.Settings, e.Line, e.Subject, problem))
	}
	if more := len(a.StaleEntries) - staleShown; more > 0 {
		warnings = append(warnings, fmt.Sprintf("%s has %d more such entries; -o json lists them all", a.Settings, more))
	}
	return warnings
}

// Today returns the entries that accept all that the list was shown. Those of the file keep their reasons and their
// order. One that matches nothing is dropped only if the report is on the whole repository.
func (l *List) Today(o overview.Overview) []settings.Entry {
	isWhole := slices.ContainsFunc(o.About.Paths, func(path string) bool {
		spelled, _ := l.file.Spell(path)
		return spelled == "."
	})
	all := []settings.Entry{}
	for _, e := range l.entries {
		kept := e.Entry
		switch {
		case e.HasEnded(l.now) && e.hasMatched:
		case !isWhole || isLeftOut(kept, o):
			all = append(all, kept)
		case e.hasMatched:
			isFixed := func(check podsecurity.CheckID) bool { return !slices.Contains(e.matched, check) }
			kept.Checks = slices.DeleteFunc(slices.Clone(kept.Checks), isFixed)
			all = append(all, kept)
		}
	}
	return append(all, l.newEntries()...)
}

// newEntries has one entry for each subject and destination. It names destinations only if there are several.
func (l *List) newEntries() []settings.Entry {
	type key struct {
		subject
		destination string
	}
	isElsewhere := func(e settings.Entry) bool { return e.Destination != "" && e.Destination != gitops.InCluster }
	hasSeveral := slices.ContainsFunc(l.missing, isElsewhere)
	var all []settings.Entry
	places := map[key]int{}
	for _, e := range l.missing {
		e.Reason = "Already there on " + l.now.UTC().Format(time.DateOnly)
		e.Destination = cmp.Or(e.Destination, gitops.InCluster)
		if !hasSeveral {
			e.Destination = ""
		}
		k := key{subjectOf(e), e.Destination}
		at, isKnown := places[k]
		if !isKnown {
			places[k], all = len(all), append(all, e)
			continue
		}
		for _, check := range e.Checks {
			all[at].Checks = words.AppendNew(all[at].Checks, check)
		}
	}
	return all
}

// Package accept holds a report on files against the entries of .posture.yaml.
package accept

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/internal/cli/internal/settings"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// List is a file's entries, with what each has matched so far.
type List struct {
	file      *settings.File
	now       time.Time
	bySubject map[subject][]*entry
	// patterns are the entries with a * in their names, by the rest of their subjects.
	patterns map[subject][]*entry
	entries  []*entry
	// missing are the entries that would accept the rest of what it was shown.
	missing []settings.Entry
}

// subject is what an entry is about. That of a kind which makes no pod has only the kind.
type subject struct{ file, kind, namespace, name string }

type entry struct {
	settings.Entry

	hasMatched bool
	// matched are the checks that its workload fails.
	matched []podsecurity.CheckID
}

func subjectOf(e settings.Entry) subject { return subject{e.NotJudged, e.Kind, e.Namespace, e.Name} }

// NewList starts with nothing matched.
func NewList(file *settings.File, now time.Time) *List {
	l := &List{file: file, now: now, bySubject: map[subject][]*entry{}, patterns: map[subject][]*entry{}}
	for _, written := range file.Accept {
		e := &entry{Entry: written}
		l.entries = append(l.entries, e)
		s, index := subjectOf(written), l.bySubject
		if strings.Contains(s.name, "*") {
			s.name, index = "", l.patterns
		}
		index[s] = append(index[s], e)
	}
	return l
}

// Apply moves what is accepted out of a report's blockers, and out of what it has not judged.
func (l *List) Apply(o *overview.Overview) {
	if o.Files == nil {
		return
	}
	if !l.file.IsEmpty() {
		o.Settings = l.file.Path
	}
	for i, n := range o.Namespaces {
		open := []overview.Blocker{}
		var accepted []part
		for _, blocker := range n.Blockers {
			rest, parts := l.split(n, blocker)
			if len(rest.Failures) > 0 {
				open = append(open, rest)
			}
			for _, p := range parts {
				o.Accepted = append(o.Accepted, overview.Accepted{
					Namespace: n.Name, Destination: n.Destination, Target: n.Target, Workload: p.Blocker, Entry: p.by.grounds(),
				})
			}
			accepted = append(accepted, parts...)
		}
		o.WorkloadExceptions = append(o.WorkloadExceptions, exceptionsFor(n, accepted)...)
		o.Namespaces[i].Blockers = open
	}
	open := []files.NotJudged{}
	for _, n := range o.NotJudged {
		if by := l.findNotJudged(n); by != nil {
			o.AcceptedNotJudged = append(o.AcceptedNotJudged, overview.AcceptedNotJudged{NotJudged: n, Entry: by.grounds()})
		} else {
			open = append(open, n)
		}
	}
	o.NotJudged = foldUnseen(open)
}

// foldUnseen leaves one entry for each kind whose pods cannot be seen. It comes after the entries have been matched, or
// accepting the first object would accept the next.
func foldUnseen(all []files.NotJudged) []files.NotJudged {
	type kind struct{ name, reason, destination string }
	counts := map[kind]int{}
	all = slices.DeleteFunc(all, func(n files.NotJudged) bool {
		if !n.IsUnseen {
			return false
		}
		k := kind{n.Kind, n.Reason, n.Destination}
		counts[k]++
		return counts[k] > 1
	})
	for i, n := range all {
		if count := counts[kind{n.Kind, n.Reason, n.Destination}]; count > 1 {
			all[i].Reason += fmt.Sprintf(" (this is the first of %d)", count)
		}
	}
	return all
}

// AcceptsAll reports whether every failure of a namespace's blockers is accepted.
func (l *List) AcceptsAll(n overview.Namespace) bool {
	acceptsAll := true
	for _, blocker := range n.Blockers {
		rest, _ := l.split(n, blocker)
		acceptsAll = acceptsAll && len(rest.Failures) == 0
	}
	return acceptsAll
}

// ChecksOf returns those that are accepted for a workload today.
func (l *List) ChecksOf(destination string, w podsecurity.Object) []podsecurity.CheckID {
	var checks []podsecurity.CheckID
	for _, e := range l.about(subject{kind: w.Kind, namespace: w.Namespace, name: w.Name}, destination) {
		if !e.HasEnded(l.now) {
			checks = append(checks, e.Checks...)
		}
	}
	return checks
}

// part is a blocker with only the failures that one entry accepts.
type part struct {
	overview.Blocker

	by *entry
	// covered are the checks of baseline that the entry accepts without naming them.
	covered []string
}

// split parts a blocker into what is accepted and the rest, which may have no failure.
func (l *List) split(n overview.Namespace, blocker overview.Blocker) (rest overview.Blocker, parts []part) {
	blocker, hidden := withReplaced(n, blocker)
	wanted := settings.Entry{
		Kind: blocker.Kind, Namespace: n.Name, Name: blocker.Name, Destination: blocker.Deployment().Destination,
	}
	entries := l.about(subjectOf(wanted), wanted.Destination)
	acceptedBy := l.match(entries, blocker.Failures, hidden)
	for _, e := range entries {
		p := part{Blocker: blocker.Only(func(id podsecurity.CheckID) bool { return acceptedBy[id] == e }), by: e}
		for id, r := range hidden {
			if r.covers && acceptedBy[r.by] == e {
				p.covered = append(p.covered, string(id))
			}
		}
		if len(p.Failures) > 0 {
			parts = append(parts, p)
		}
	}
	for _, failure := range blocker.Failures {
		if acceptedBy[failure.ID] == nil && !hidden[failure.ID].covers {
			wanted.Checks = append(wanted.Checks, failure.ID)
		}
	}
	if len(wanted.Checks) > 0 {
		l.missing = append(l.missing, wanted)
	}
	// A check of baseline shows only once the one that is made in its place no longer does.
	isOpen := func(id podsecurity.CheckID) bool {
		r, isHidden := hidden[id]
		return slices.Contains(wanted.Checks, id) && (!isHidden || acceptedBy[r.by] != nil)
	}
	return blocker.Only(isOpen), parts
}

// match returns the first entry that accepts each failure.
func (l *List) match(
	entries []*entry, failures []podsecurity.Failure, hidden map[podsecurity.CheckID]replacement,
) map[podsecurity.CheckID]*entry {
	acceptedBy := map[podsecurity.CheckID]*entry{}
	for _, e := range entries {
		for _, failure := range failures {
			named := failure.ID
			// Under baseline, what stands for a check under restricted still covers it.
			if r := replacements[named]; r.covers && !hidden[named].covers && !slices.Contains(e.Checks, named) {
				named = r.by
			}
			if !slices.Contains(e.Checks, named) {
				continue
			}
			e.hasMatched, e.matched = true, append(e.matched, named)
			if acceptedBy[failure.ID] == nil && !e.HasEnded(l.now) {
				acceptedBy[failure.ID] = e
			}
		}
	}
	return acceptedBy
}

func (l *List) findNotJudged(n files.NotJudged) *entry {
	file, _ := l.file.Spell(n.File)
	wanted := settings.Entry{NotJudged: file, Kind: n.Kind, Name: n.Name, Destination: n.Destination}
	entries := l.about(subjectOf(wanted), n.Destination)
	if n.IsUnseen {
		entries = append(entries, l.about(subject{kind: n.Kind}, n.Destination)...)
	}
	var found *entry
	for _, e := range entries {
		e.hasMatched = true
		if found == nil && !e.HasEnded(l.now) {
			found = e
		}
	}
	if found == nil {
		l.missing = append(l.missing, wanted)
	}
	return found
}

// about returns the entries for a subject in a destination, ended or not.
func (l *List) about(s subject, destination string) []*entry {
	candidates := slices.Clone(l.bySubject[s])
	for _, e := range l.patterns[subject{s.file, s.kind, s.namespace, ""}] {
		if matches, _ := path.Match(e.Name, s.name); matches { // A malformed one is reported as matching nothing.
			candidates = append(candidates, e)
		}
	}
	var entries []*entry
	for _, e := range candidates {
		if e.Destination == "" || e.Destination == cmp.Or(destination, gitops.InCluster) {
			entries = append(entries, e)
		}
	}
	return entries
}

func (e *entry) grounds() overview.Grounds {
	return overview.Grounds{Reason: e.Reason, Until: e.Until, Line: e.Line}
}

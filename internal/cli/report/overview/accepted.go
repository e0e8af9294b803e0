package overview

import (
	"fmt"
	"slices"
	"sync"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// Acceptance is what a repository's settings let through the gates. None of it is among the blockers or in NotJudged.
type Acceptance struct {
	// Settings is the file that was read, if any.
	Settings          string              `json:"settings,omitempty"`
	Accepted          []Accepted          `json:"accepted,omitempty"`
	AcceptedNotJudged []AcceptedNotJudged `json:"acceptedNotJudged,omitempty"`
	StaleEntries      []StaleEntry        `json:"staleEntries,omitempty"`
	// WorkloadExceptions are what the accepted workloads need in a cluster, which knows nothing of the settings.
	WorkloadExceptions []WorkloadException `json:"workloadExceptions,omitempty"`
}

// Grounds are the words of the entry that accepts something.
type Grounds struct {
	Reason string `json:"reason"`
	Until  string `json:"until,omitempty"`
	// Line is that of the entry.
	Line int `json:"line"`
}

func (g Grounds) String() string {
	if g.Until == "" {
		return g.Reason
	}
	return fmt.Sprintf("%s (until %s)", g.Reason, g.Until)
}

// Accepted is a workload with those of its failures that one entry accepts.
type Accepted struct {
	Namespace   string            `json:"namespace"`
	Destination string            `json:"destination,omitempty"`
	Target      podsecurity.Level `json:"target"`
	Workload    Blocker           `json:"workload"`
	Entry       Grounds           `json:"entry"`
}

// In returns its namespace, as far as a message needs it.
func (a Accepted) In() Namespace {
	n := Namespace{Destination: a.Destination}
	n.Name, n.Target = a.Namespace, a.Target
	return n
}

// AcceptedNotJudged is a thing that is not judged, and fails no gate.
type AcceptedNotJudged struct {
	files.NotJudged

	Entry Grounds `json:"entry"`
}

// StaleEntry is an entry that has ended, or that accepts more than there is.
type StaleEntry struct {
	Line    int    `json:"line"`
	Subject string `json:"subject"`
	// Ended is its until, if that has passed.
	Ended string `json:"ended,omitempty"`
	// Unmatched are the checks that its workload does not fail, if it fails some of the others.
	Unmatched []string `json:"unmatched,omitempty"`
}

// AcceptedSummary counts what is accepted. It has no line if nothing is.
func (a Acceptance) AcceptedSummary() []string {
	if len(a.Accepted)+len(a.AcceptedNotJudged) == 0 {
		return nil
	}
	type workload struct{ destination, namespace, kind, name string }
	workloads, findings := map[workload]bool{}, 0
	for _, one := range a.Accepted {
		workloads[workload{one.Destination, one.Namespace, one.Workload.Kind, one.Workload.Name}] = true
		findings += len(one.Workload.Findings())
	}
	line := fmt.Sprintf(
		"Accepted by %s: %s in %s", a.Settings, words.Count(findings, "finding"), words.Count(len(workloads), "workload"),
	)
	if len(a.AcceptedNotJudged) > 0 {
		line += fmt.Sprintf(", and %d not judged", len(a.AcceptedNotJudged))
	}
	return []string{line + "."}
}

// CheckIDs returns the checks that it fails.
func (b Blocker) CheckIDs() []string {
	var ids []string
	for _, failure := range b.Failures {
		ids = words.AppendNew(ids, string(failure.ID))
	}
	return ids
}

// Only returns the blocker with the failures and the findings of some checks.
func (b Blocker) Only(keeps func(podsecurity.CheckID) bool) Blocker {
	part := b
	part.Failures = slices.DeleteFunc(slices.Clone(b.Failures), func(f podsecurity.Failure) bool { return !keeps(f.ID) })
	part.findings = sync.OnceValue(func() []Finding {
		return slices.DeleteFunc(slices.Clone(b.Findings()), func(f Finding) bool { return !keeps(f.ID) })
	})
	return part
}

// With returns the blocker with some of the failures that its workload has at another level.
func (b Blocker) With(other podsecurity.Blocker, keeps func(podsecurity.CheckID) bool) Blocker {
	more := newBlockers([]podsecurity.Blocker{other})[0].Only(keeps)
	both := b
	both.Failures = slices.Concat(more.Failures, b.Failures)
	both.findings = sync.OnceValue(func() []Finding { return slices.Concat(more.Findings(), b.Findings()) })
	return both
}

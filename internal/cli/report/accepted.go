package report

import (
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/report/accept"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/words"
)

// formatAccept is the value of -o that prints the settings which accept today's state.
const formatAccept output.Format = "accept"

// levelGate is the gate baseline or privileged in one namespace.
type levelGate struct {
	gate                   gate
	destination, namespace string
}

// accept takes what the settings accept out of an answer on files.
func (r *report) accept(a *answer, gates []gate, inventories map[string]*assess.Inventory, now time.Time) *accept.List {
	list := accept.NewList(r.settings, now)
	if a.Files == nil {
		return list
	}
	list.Apply(&a.Overview)
	a.acceptedAt = map[levelGate]bool{}
	for _, g := range gates {
		if g != gateBaseline && g != gatePrivileged {
			continue
		}
		for _, n := range a.Namespaces {
			stricter := assessBelow(podsecurity.Level(g), inventories[n.Destination], n.Name, a.About.Filter.Version, now)
			located := overview.New(a.About, []assess.Assessment{stricter}, nil).Namespaces[0]
			isAccepted := len(located.Blockers) > 0 && list.AcceptsAll(located)
			// An entry is about a workload, and cannot accept that an account may use an SCC.
			isGranted := n.Source == v1alpha1.SourceSCC && n.NeedsAtLeast(podsecurity.Level(g))
			a.acceptedAt[levelGate{g, n.Destination, n.Name}] = isAccepted && !isGranted
		}
	}
	a.StaleEntries = list.Stale(a.Overview)
	return list
}

// assessBelow judges a namespace at the level that is one step stricter than the given one.
func assessBelow(
	level podsecurity.Level, inventory *assess.Inventory, name, version string, now time.Time,
) assess.Assessment {
	i, _ := slices.BinarySearchFunc(inventory.Namespaces, name, func(namespace *plan.Namespace, name string) int {
		return strings.Compare(namespace.Name, name)
	})
	stricter := assess.Preview{Level: podsecurity.Levels()[podsecurity.Looseness(level)-1], Version: version}
	return inventory.Assess(inventory.Namespaces[i], stricter, now)
}

// writeSettings is -o accept. It asks no gate, since what it prints is there to pass them.
func (r *report) writeSettings(a answer, list *accept.List) error {
	file, warnings := r.settingsFlags.InUse(r.settings)
	file.Accept = list.Today(a.Overview)
	if r.Preview.Level == "" {
		warnings = append(warnings, "this accepts only what fails the level of a label or policy: give one with --level")
	}
	unfetched := slices.DeleteFunc(slices.Clone(a.NotJudged), func(n files.NotJudged) bool { return !n.NeedsFetch })
	if len(unfetched) > 0 {
		warnings = append(warnings, "this accepts "+words.Count(len(unfetched), "source")+
			" that --fetch would bring: give that flag, here and in the gate, to have such sources judged")
	}
	output.Warn(r.streams, warnings...)
	return file.Write(r.streams.Out)
}

// acceptedCells are the rows of a CSV for each accepted finding, and each accepted thing that is not judged.
func (a answer) acceptedCells() []map[string]string {
	var rows []map[string]string
	for _, one := range a.Accepted {
		for _, finding := range one.Workload.Findings() {
			rows = append(rows, map[string]string{
				"kind": "Accepted", "name": one.Namespace, "destination": one.Destination, "target": string(one.Target),
				"workload": one.Workload.Ref().String(), "check": string(finding.ID), "cause": finding.String(),
				"container": finding.Container, "field": finding.Field, "places": overview.Describe(finding.Position),
				"exception": one.Entry.String(),
			})
		}
	}
	for _, one := range a.AcceptedNotJudged {
		at := fieldpath.Position{File: one.File, Line: one.Line, Column: one.Column}
		rows = append(rows, map[string]string{
			"kind": "AcceptedNotJudged", "name": one.Subject(), "destination": one.Destination, "cause": one.Reason,
			"places": overview.Describe(at), "exception": one.Entry.String(),
		})
	}
	return rows
}

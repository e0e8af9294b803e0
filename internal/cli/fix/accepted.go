package fix

import (
	"slices"
	"time"

	"github.com/posture-operator/posture/internal/cli/internal/settings"
	"github.com/posture-operator/posture/internal/cli/report/accept"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/podsecurity/fix/apply"
	"github.com/posture-operator/posture/internal/version"
)

// accept holds what is left against the settings. An accepted workload is still edited, but fails no run.
func (a *answer) accept(file *settings.File, now time.Time) {
	about := overview.About{PostureVersion: version.String()}
	worlds := []overview.World{{Coverage: &files.Coverage{NotJudged: a.NotJudged}}}
	for _, name := range a.result.Destinations() {
		world := overview.World{Destination: name, Assessments: a.result.Assessments(name), Coverage: &files.Coverage{}}
		worlds = append(worlds, world)
	}
	a.open = overview.OfWorlds(about, worlds)
	before := countBlockers(a.open)
	accept.NewList(file, now).Apply(&a.open)
	a.acceptedWorkloads = before - countBlockers(a.open)
	a.NotJudged, a.Acceptance = a.open.NotJudged, a.open.Acceptance
}

// leftToDecide is Left without the workloads of which all is accepted.
func (a answer) leftToDecide() []apply.Left {
	type workload struct{ destination, namespace, kind, name string }
	isAccepted := map[workload]bool{}
	for _, one := range a.Accepted {
		isAccepted[workload{one.Destination, one.Namespace, one.Workload.Kind, one.Workload.Name}] = true
	}
	for _, n := range a.open.Namespaces {
		for _, b := range n.Blockers {
			delete(isAccepted, workload{n.Destination, n.Name, b.Kind, b.Name})
		}
	}
	return slices.DeleteFunc(slices.Clone(a.Left), func(l apply.Left) bool {
		return isAccepted[workload{l.Destination, l.Namespace, l.Kind, l.Name}]
	})
}

func countBlockers(o overview.Overview) int {
	count := 0
	for _, n := range o.Namespaces {
		count += len(n.Blockers)
	}
	return count
}

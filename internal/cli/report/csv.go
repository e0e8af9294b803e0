package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/words"
)

// inOneCell is how many items a cell lists. A spreadsheet's holds 32,767 characters.
const inOneCell = 100

// csv is one table, with a row for each namespace, finding, change, pool, KubeletConfig that is left behind and thing
// that was not judged. The column kind tells them apart.
func (a answer) csv() [][]string {
	header := []string{
		"kind", "name", "policy", "state", "present", "needed", "cause", "target", "version",
		"blocker_count", "blockers", "places", "exception",
		"group", "workload", "check", "container", "field", "deployed_by", "destination",
	}
	rows := [][]string{header}
	add := func(cells map[string]string) {
		row := make([]string, len(header))
		for i, column := range header {
			row[i] = cells[column]
		}
		rows = append(rows, row)
	}
	for _, n := range a.Namespaces {
		add(namespaceCells(n))
		for _, cells := range findingCells(n) {
			add(cells)
		}
	}
	for _, cells := range a.changeCells() {
		add(cells)
	}
	for _, p := range a.Pools {
		add(map[string]string{
			"kind": "MachineConfigPool", "name": p.Name, "policy": p.Policy, "state": p.State,
			"present": string(p.Present.MinVersion), "needed": string(p.Wanted.MinVersion), "cause": p.Message,
		})
	}
	for _, k := range a.LeftBehind {
		add(map[string]string{"kind": "KubeletConfig", "name": k.Name, "state": string(k.State), "cause": k.Message})
	}
	for _, n := range a.NotJudged {
		at := fieldpath.Position{File: n.File, Line: n.Line, Column: n.Column}
		add(map[string]string{
			"kind": "NotJudged", "name": n.Subject(), "cause": n.Reason, "places": overview.Describe(at),
			"destination": n.Destination,
		})
	}
	for _, cells := range a.acceptedCells() {
		add(cells)
	}
	for _, unread := range a.Unread() {
		add(map[string]string{"kind": "NotJudged", "name": unread, "cause": "it could not be read"})
	}
	hasDestination := func(row []string) bool { return row[len(header)-1] != "" }
	if !slices.ContainsFunc(rows[1:], hasDestination) {
		for i := range rows {
			rows[i] = rows[i][:len(header)-1]
		}
	}
	return rows
}

func namespaceCells(n overview.Namespace) map[string]string {
	var blockers, places []string
	for i, blocker := range n.Blockers {
		blockers = append(blockers, blocker.Kind+" "+blocker.Name)
		if i < inOneCell && blocker.Where() != "" {
			places = append(places, overview.Describe(blocker.Position()))
		}
	}
	cells := map[string]string{
		"kind":          "Namespace",
		"name":          n.Name,
		"destination":   n.Destination,
		"group":         n.Team,
		"policy":        n.Sync.Policy,
		"state":         n.Sync.Reason,
		"present":       string(n.Present),
		"needed":        string(n.Needed),
		"cause":         n.Cause,
		"target":        string(n.Target),
		"version":       n.Version,
		"blocker_count": strconv.Itoa(len(n.Blockers)),
		"blockers":      words.Some(blockers, inOneCell),
		"places":        strings.Join(places, ", "),
	}
	cells["exception"] = strings.Join(n.Exceptions(), "; ")
	return cells
}

func findingCells(n overview.Namespace) []map[string]string {
	var rows []map[string]string
	for _, group := range n.Groups() {
		deployedBy := cmp.Or(group.Main().Deployment().DeployedBy.String(), group.Release())
		for _, finding := range group.Findings() {
			cells := map[string]string{
				"kind": "Finding", "name": n.Name, "destination": n.Destination, "group": n.Team,
				"target": string(n.Target), "version": n.Version, "workload": group.Name, "deployed_by": deployedBy,
				"check": string(finding.ID), "cause": finding.String(),
				"container": finding.Container, "field": finding.Field,
			}
			if finding.File != "" {
				cells["places"] = overview.Describe(finding.Position)
			}
			rows = append(rows, cells)
		}
	}
	return rows
}

func (a answer) changeCells() []map[string]string {
	if a.Since == nil {
		return nil
	}
	var rows []map[string]string
	for _, row := range a.Since.Rows() {
		rows = append(rows, map[string]string{
			"kind": "Change", "name": row.Namespace, "group": row.Team, "state": row.Change,
			"workload": row.Subject, "cause": row.Detail,
		})
	}
	return rows
}

package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/words"
)

// inOneCell is how many items a cell lists. A spreadsheet's holds 32,767 characters.
const inOneCell = 100

// csv is one table, with a row for each namespace, each pool, each KubeletConfig that is left behind and each thing
// that was not judged.
func (a answer) csv() [][]string {
	header := []string{
		"kind", "name", "policy", "state", "present", "needed", "cause", "target", "version",
		"blocker_count", "blockers", "places", "exception", "destination",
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
		if n.Exception != nil {
			cells["exception"] = n.Exception.String()
		}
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

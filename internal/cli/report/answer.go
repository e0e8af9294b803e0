package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/posture-operator/posture/internal/cli/cmdkit"
	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/manifest"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// blockersShown bounds a namespace's lines under the table. The other formats hold them all.
const blockersShown = 5

type reportAnswer struct {
	Namespaces []podsecurity.Assessment `json:"namespaces"`
	Pools      []poolReport             `json:"pools"`
	NotJudged  []manifest.NotJudged     `json:"notJudged,omitempty"`

	subject string
}

func (a reportAnswer) Describe(text *output.Text) {
	rows := [][]string{{"NAMESPACE", "SYNCED", "PRESENT", "NEEDED", "BLOCKERS", "CAUSE"}}
	for _, n := range a.Namespaces {
		synced := "no"
		if n.Sync.Synced {
			synced = "yes"
		}
		blockers := strconv.Itoa(len(podsecurity.GroupBlockers(n.Blockers)))
		rows = append(rows, []string{n.Name, synced, string(n.Present), string(n.Needed), blockers, n.Cause})
	}
	text.Table("", rows)
	for _, n := range a.Namespaces {
		groups := podsecurity.GroupBlockers(n.Blockers)
		if len(groups) > 0 {
			text.Section("In %s, these would fail %s (%s):", n.Name, n.Target, n.Version)
		}
		for _, group := range groups[:min(len(groups), blockersShown)] {
			text.Line("  %s: %s", output.DescribeGroup(group), strings.Join(group.Checks(), ", "))
		}
		if len(groups) > blockersShown {
			text.Line("  and %d more; -o json lists them all", len(groups)-blockersShown)
		}
	}
	if pools := a.poolTable(); pools != nil {
		text.Gap()
		text.Table("", pools)
	}
	cmdkit.DescribeNotJudged(text, a.NotJudged)
	text.Section("%s", a.summary())
}

func (a reportAnswer) summary() string {
	needs, blocked := map[podsecurity.Level]int{}, 0
	for _, namespace := range a.Namespaces {
		needs[namespace.Needed]++
		blocked += min(len(namespace.Blockers), 1)
	}
	var parts []string
	for _, level := range append(podsecurity.Levels(), "") {
		if needs[level] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", needs[level], cmp.Or(level, "undecided")))
		}
	}
	blockers := "No blockers."
	if blocked > 0 {
		blockers = fmt.Sprintf("Blockers in %s.", words.Count(blocked, "namespace"))
	}
	return fmt.Sprintf("%s by needed level: %s. %s", words.Count(len(a.Namespaces), "namespace"), strings.Join(parts, ", "), blockers)
}

// poolTable is nil if there are no pools.
func (a reportAnswer) poolTable() [][]string {
	if len(a.Pools) == 0 {
		return nil
	}
	rows := [][]string{{"POOL", "MACHINES", "PRESENT TLS", "POLICY", "WANTED TLS", "STATE", "MESSAGE"}}
	for _, p := range a.Pools {
		rows = append(rows, []string{p.Name, fmt.Sprint(p.Machines), describeSettings(p.Present), p.Policy, describeSettings(p.Wanted), p.State, p.Message})
	}
	return output.WithoutEmptyColumns(rows)
}

// csv is one table, with a row for each namespace and then for each pool.
func (a reportAnswer) csv() [][]string {
	rows := [][]string{{"kind", "name", "policy", "state", "present", "needed", "cause", "target", "version", "blocker_count", "blockers"}}
	for _, n := range a.Namespaces {
		var blockers []string
		for _, blocker := range n.Blockers {
			blockers = append(blockers, blocker.Kind+" "+blocker.Name)
		}
		// A spreadsheet's cell holds 32,767 characters.
		rows = append(rows, []string{
			"Namespace", n.Name, n.Sync.Policy, n.Sync.Reason, string(n.Present), string(n.Needed), n.Cause,
			string(n.Target), n.Version, strconv.Itoa(len(n.Blockers)), words.Some(blockers, 100),
		})
	}
	for _, p := range a.Pools {
		rows = append(rows, []string{
			"MachineConfigPool", p.Name, p.Policy, p.State, string(p.Present.MinVersion), string(p.Wanted.MinVersion), p.Message, "", "", "", "",
		})
	}
	return rows
}

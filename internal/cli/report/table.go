package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/report/accept"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
	"github.com/posture-operator/posture/internal/words"
)

// These bound the lists under the table. The other formats hold all of them.
const (
	blockersShown = 5
	causesShown   = 5
	linesShown    = 20
)

func (a answer) Describe(text *output.Text) {
	text.Width = output.TerminalWidth
	for _, part := range a.Parts() {
		answer{Overview: part.Overview}.describePart(text, part.Title)
	}
	a.describeProgress(text)
	accept.Describe(text, a.Acceptance)
	title := fmt.Sprintf("A cluster does not read %s. To admit what that accepts, add these", a.Settings)
	describeToPaste(text, title, a.WorkloadExceptions)
	a.describeResolved(text)
	output.DescribeNotJudged(text, a.NotJudged)
	unread := a.Unread()
	if len(unread) > 0 {
		text.Section("Not judged, since it could not be read: %s.", words.Some(unread, 10))
	}
	pools := a.poolTable()
	if pools != nil {
		text.Gap()
		text.Table("", pools)
	}
	leftBehind := a.leftBehindTable()
	if leftBehind != nil {
		text.Section("KubeletConfigs that are left behind:")
		text.Table("", leftBehind)
	}
	text.Gap()
	a.describeSummary(text)
	text.Width = 0 // A command must stay on one line to be pasted.
	a.pointToFix(text)
}

// describePart shows one team's namespaces under a title, or with none all of them.
func (a answer) describePart(text *output.Text, title string) {
	if title != "" {
		text.Section("== %s ==", title)
		a.describeSummary(text)
		text.Gap()
	}
	rows := [][]string{{"NAMESPACE", "SYNCED", "ENFORCED", "PASSES", "BLOCKERS", "CAUSE"}}
	groups := make([][]overview.Group, len(a.Namespaces))
	for i, n := range a.Namespaces {
		synced := "no"
		if n.Sync.Synced {
			synced = "yes"
		} else if n.Sync.Reason == assess.SyncUnknown {
			synced = "unknown"
		}
		groups[i] = n.Groups()
		rows = append(
			rows, []string{n.Title(), synced, string(n.Present), string(n.Needed), strconv.Itoa(len(groups[i])), n.Cause},
		)
	}
	if len(a.Namespaces) > 0 {
		text.Table("", output.CutLastColumn(rows, text.Width))
	}
	refusing := a.Refusing()
	if len(refusing) > 0 {
		text.Section("! The enforce label refuses the namespace's own work in %s.", words.Some(overview.Names(refusing), 10))
	}
	for i, n := range a.Namespaces {
		describeBlockers(text, n, groups[i])
	}
	a.describeCauses(text)
	a.describeExceptions(text)
}

// describeSummary breaks a long line before its last sentence.
func (a answer) describeSummary(text *output.Text) {
	for _, line := range a.Summary() {
		end := strings.LastIndex(line, ". ")
		if len(line) > text.Width && end >= 0 {
			text.Line("%s", line[:end+1])
			line = line[end+2:]
		}
		text.Line("%s", line)
	}
}

func describeBlockers(text *output.Text, n overview.Namespace, groups []overview.Group) {
	if len(groups) > 0 {
		text.Section("In %s, these would fail %s (%s):", n.Title(), n.Target, n.Version)
	}
	for _, group := range groups[:min(len(groups), blockersShown)] {
		text.Line("  %s: %s", output.DescribeGroup(group.BlockerGroup), strings.Join(group.Checks(), ", "))
		if group.Admission != "" {
			text.Line("    %s", group.Admission)
		}
		if group.Release() != "" {
			text.Line("    of %s", group.Release())
		}
		// Nobody can open a line of a pipe.
		main := group.Main()
		if main.Where() != "" && main.Position().File != files.StandardInput {
			text.Line("    at %s", main.Where())
		}
	}
	if len(groups) > blockersShown {
		text.Line("  and %d more; -o json lists them all", len(groups)-blockersShown)
	}
}

// describeCauses says nothing unless some cause is shared, since the table then has it all.
func (a answer) describeCauses(text *output.Text) {
	if len(a.Causes) == 0 || a.Causes[0].Count == 1 {
		return
	}
	text.Section("What holds back the most namespaces:")
	var rows [][]string
	for _, cause := range a.Causes[:min(len(a.Causes), causesShown)] {
		rows = append(rows, []string{strconv.Itoa(cause.Count), cause.Title, words.Some(cause.Namespaces, 3)})
	}
	text.Table("  ", rows)
}

func (a answer) describeExceptions(text *output.Text) {
	var present []string
	for _, n := range a.Namespaces {
		for _, exception := range n.Exceptions() {
			present = append(present, n.Title()+": "+exception)
		}
	}
	describeSome(text, "Exceptions:", present)
	describeToPaste(text, "To admit what cannot be fixed, review these and add them", a.NeededExceptions)
	mayRise := func(n overview.Namespace) bool {
		return n.Source == v1alpha1.SourceSCC && n.Target != podsecurity.Restricted
	}
	if len(a.NeededExceptions) > 0 && slices.ContainsFunc(a.Blocked(), mayRise) {
		text.Line("Under SCCs, these can raise the level. For the entries that restricted needs, add --level restricted.")
	}
}

// describeToPaste lists entries as YAML, under a title for each cluster.
func describeToPaste(text *output.Text, title string, all []overview.WorkloadException) {
	for i, e := range all[:min(len(all), linesShown)] {
		switch {
		case i > 0 && e.Destination == all[i-1].Destination:
		case e.Destination == "":
			text.Section("%s to spec.workloadExceptions:", title)
		default:
			text.Section("%s to spec.workloadExceptions in %s:", title, e.Destination)
		}
		text.Line("  %s", podsecurity.AsListItem(e.WorkloadException))
	}
	if len(all) > linesShown {
		text.Line("  # and %d more; -o json lists them all", len(all)-linesShown)
	}
}

func (a answer) describeResolved(text *output.Text) {
	var lines []string
	for _, r := range a.Resolved {
		lines = append(lines, strings.TrimSpace(r.Source+" "+r.Wanted)+": "+r.Version)
	}
	describeSome(text, "Versions that were judged:", lines)
}

func describeSome(text *output.Text, title string, lines []string) {
	if len(lines) > 0 {
		text.Section("%s", title)
	}
	for _, line := range lines[:min(len(lines), linesShown)] {
		text.Line("  %s", line)
	}
	if len(lines) > linesShown {
		text.Line("  and %d more; -o json lists them all", len(lines)-linesShown)
	}
}

func (a answer) pointToFix(text *output.Text) {
	isFixable := func(n overview.Namespace) bool {
		return n.Target == podsecurity.Restricted && !n.IsPlatform && fix.MayHelp(overview.WithoutPlaces(n.Blockers))
	}
	if !slices.ContainsFunc(a.Blocked(), isFixable) {
		return
	}
	paths := a.About.Paths
	if len(paths) == 1 && paths[0] != "-" && len(a.About.Filter.Values)+len(a.About.Filter.Exclude) == 0 {
		text.Line("To add the missing fields that are safe to add, run: posture fix -f %s --level restricted", paths[0])
	} else {
		text.Line("To add the missing fields that are safe to add, run posture fix on the manifests.")
	}
}

// poolTable is nil if there are no pools.
func (a answer) poolTable() [][]string {
	if len(a.Pools) == 0 {
		return nil
	}
	rows := [][]string{{"POOL", "MACHINES", "PRESENT TLS", "POLICY", "WANTED TLS", "STATE", "MESSAGE"}}
	for _, p := range a.Pools {
		rows = append(
			rows,
			[]string{
				p.Name,
				fmt.Sprint(p.Machines),
				describeSettings(p.Present),
				p.Policy,
				describeSettings(p.Wanted),
				p.State,
				p.Message,
			},
		)
	}
	return output.WithoutEmptyColumns(rows)
}

// leftBehindTable is nil if no KubeletConfig is left behind.
func (a answer) leftBehindTable() [][]string {
	if len(a.LeftBehind) == 0 {
		return nil
	}
	rows := [][]string{{"KUBELETCONFIG", "POOL", "STATE", "MESSAGE"}}
	for _, object := range a.LeftBehind {
		rows = append(rows, []string{object.Name, object.Pool, string(object.State), object.Message})
	}
	return rows
}

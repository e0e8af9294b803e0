package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

const formatMarkdown output.Format = "markdown"

// ticket gathers Markdown. Whatever comes from a cluster or from files goes through code.
type ticket struct{ strings.Builder }

// code keeps text from becoming markup, a link, or a mention that notifies someone.
func code(text string) string {
	if text == "" {
		return "-"
	}
	text = output.Safe(text)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

func (t *ticket) line(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

// block starts a heading, a paragraph or a list.
func (t *ticket) block(format string, args ...any) { t.line("\n"+format, args...) }

// table takes a header and its rows, or nothing.
func (t *ticket) table(rows [][]string) {
	if len(rows) < 2 {
		return
	}
	t.block("| %s |", strings.Join(rows[0], " | "))
	t.line("|%s", strings.Repeat("---|", len(rows[0])))
	for _, row := range rows[1:] {
		cells := make([]string, len(row))
		for i, cell := range row {
			// A backslash would undo the escape of a bar behind it.
			cells[i] = strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(code(cell))
		}
		t.line("| %s |", strings.Join(cells, " | "))
	}
}

// writeMarkdown writes a ticket in which each team's part stands alone.
func (a answer) writeMarkdown(w io.Writer) error {
	var t ticket
	t.line("# Pod Security report")
	t.block("Of %s, at %s.", code(a.About.Subject()), words.Time(a.About.Time))
	t.block("%s", output.Safe(strings.Join(a.Summary(), " ")))
	if a.Since != nil {
		t.block("%s", a.Since.Summary())
		t.table(a.progressTable())
	}
	for _, part := range a.Parts() {
		t.part(part)
	}
	t.accepted(a.Acceptance)
	if len(a.NotJudged)+len(a.Unread()) > 0 {
		t.block("## Not judged\n")
	}
	for _, n := range a.NotJudged {
		t.line("- %s", code(n.Error()))
	}
	for _, unread := range a.Unread() {
		t.line("- %s", code(unread))
	}
	if len(a.Pools)+len(a.LeftBehind) > 0 {
		t.block("## Kubelet TLS")
	}
	t.table(a.poolTable())
	t.table(a.leftBehindTable())
	_, err := io.WriteString(w, t.String())
	return err
}

func (t *ticket) part(part overview.Part) {
	if part.Title == "" {
		t.block("## Namespaces")
	} else {
		t.block("## %s", code(part.Title))
		t.block("%s", strings.Join(part.Summary(), " "))
	}
	rows := [][]string{{"Namespace", "Enforced", "Passes", "Target", "Blockers", "Cause"}}
	for _, n := range part.Namespaces {
		blockers := strconv.Itoa(len(n.Groups()))
		rows = append(rows, []string{n.Title(), string(n.Present), string(n.Needed), string(n.Target), blockers, n.Cause})
	}
	t.table(rows)
	for _, n := range part.Refusing() {
		t.block("**The enforce label refuses the namespace's own work** in %s.", code(n.Title()))
	}
	for _, n := range part.Excepted() {
		t.block("In %s: %s", code(n.Title()), code(n.Exception.String()))
	}
	var checks []podsecurity.CheckID
	for _, n := range part.Blocked() {
		t.block("### In %s, these would fail %s (%s)\n", code(n.Title()), code(string(n.Target)), code(n.Version))
		for _, group := range n.Groups() {
			t.task(group)
			for _, failure := range group.Failures {
				if failure.ID != "" {
					checks = words.AppendNew(checks, failure.ID)
				}
			}
		}
	}
	if len(checks) > 0 {
		t.block("### What to change\n")
	}
	for _, id := range checks {
		help := podsecurity.HelpFor(id)
		t.line("- **%s.** %s", help.Title, help.Remedy)
	}
}

func (t *ticket) accepted(a overview.Acceptance) {
	rows := [][]string{{"Object", "Accepted", "Reason"}}
	for _, one := range a.Accepted {
		object := one.Workload.Ref().String() + " in " + one.In().Title()
		rows = append(rows, []string{object, strings.Join(one.Workload.CheckIDs(), ", "), one.Entry.String()})
	}
	for _, one := range a.AcceptedNotJudged {
		rows = append(rows, []string{one.Error(), "not judged", one.Entry.String()})
	}
	if len(rows) > 1 {
		t.block("## Accepted by %s", code(a.Settings))
	}
	t.table(rows)
}

func (t *ticket) task(group overview.Group) {
	line := "- [ ] " + code(group.Name)
	if group.Release() != "" {
		line += ", of " + code(group.Release())
	}
	if group.Main().Where() != "" {
		line += ", at " + code(group.Main().Where())
	}
	t.line("%s", line)
	for _, failure := range group.Failures {
		t.line("  - %s", code(failure.String()))
	}
	if group.Admission != "" {
		t.line("  - %s", code(group.Admission))
	}
}

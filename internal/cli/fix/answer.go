package fix

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/cli/report/sarif"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
	"github.com/posture-operator/posture/internal/podsecurity/fix/apply"
	"github.com/posture-operator/posture/internal/words"
)

// exceptionLasts is how long a printed exception is for. It is a suggestion, to be changed by whoever approves it.
const exceptionLasts = 90 * 24 * time.Hour

// formatSARIF is the value of -o that lists what is left for code scanning.
const formatSARIF output.Format = "sarif"

type answer struct {
	Changes   []apply.Change    `json:"changes"`
	Left      []apply.Left      `json:"left"`
	NotJudged []files.NotJudged `json:"notJudged"`
	// Patches would fix what is left in deployed charts.
	Patches []apply.Patch `json:"patches,omitempty"`
	// Exceptions would cover what is left to a person's decision.
	Exceptions []v1alpha1.PodSecurityException `json:"exceptions"`
	// WorkloadExceptions would do that for single accounts.
	WorkloadExceptions []v1alpha1.WorkloadException `json:"workloadExceptions,omitempty"`
	Written            bool                         `json:"written"`

	overview.Acceptance

	result *apply.Result
	// open is what is left and not accepted. acceptedWorkloads is how many are left only with what is accepted.
	open              overview.Overview
	acceptedWorkloads int
}

func newAnswer(result *apply.Result, notJudged []files.NotJudged, written bool, now time.Time) answer {
	return answer{
		Changes:            result.Changes,
		Left:               result.Left,
		NotJudged:          notJudged,
		Patches:            result.Patches,
		Exceptions:         exceptionsFor(result.Left, now),
		WorkloadExceptions: workloadExceptionsFor(result),
		Written:            written && len(result.Files) > 0,
		result:             result,
	}
}

// workloadExceptionsFor has one for each account with a workload that no added field can make pass.
func workloadExceptionsFor(result *apply.Result) []v1alpha1.WorkloadException {
	needsDecision := map[[3]string]bool{}
	for _, l := range result.Left {
		if l.Cause == fix.Decision || l.Cause == fix.RunsAsRoot {
			needsDecision[[3]string{l.Kind, l.Namespace, l.Name}] = true
		}
	}
	var assessments []assess.Assessment
	for _, destination := range result.Destinations() {
		assessments = append(assessments, result.Assessments(destination)...)
	}
	var blockers []podsecurity.Blocker
	for _, assessment := range assessments {
		for _, b := range assessment.Blockers {
			if needsDecision[[3]string{b.Kind, b.Namespace, b.Name}] {
				blockers = append(blockers, b)
			}
		}
	}
	return podsecurity.NeededExceptions(blockers)
}

// exceptionsFor has one for each namespace with a workload that no added field can make pass.
func exceptionsFor(left []apply.Left, now time.Time) []v1alpha1.PodSecurityException {
	needs, workloads := map[string]podsecurity.Level{}, map[string][]string{}
	var namespaces []string
	for _, l := range left {
		needsPerson := slices.Contains([]fix.Cause{fix.Decision, fix.RunsAsRoot, fix.Command, fix.SCC}, l.Cause)
		if !needsPerson || !podsecurity.Looser(l.Needs, l.Level) {
			continue
		}
		if podsecurity.Looser(l.Needs, needs[l.Namespace]) {
			needs[l.Namespace] = l.Needs
		}
		namespaces = append(namespaces, l.Namespace)
		workloads[l.Namespace] = append(workloads[l.Namespace], l.Kind+" "+l.Name)
	}
	exceptions := []v1alpha1.PodSecurityException{}
	for _, namespace := range words.SortedSet(namespaces) {
		reason := words.Shorten("needed by "+words.Some(words.SortedSet(workloads[namespace]), 3), 200)
		exceptions = append(exceptions, v1alpha1.PodSecurityException{
			Namespace: namespace,
			Level:     needs[namespace],
			Until:     metav1.NewTime(now.UTC().Truncate(24 * time.Hour).Add(exceptionLasts)),
			Reason:    reason,
		})
	}
	return exceptions
}

func (a answer) write(streams output.Streams, format output.Format) error {
	if format == formatSARIF {
		warnings, err := sarif.Write(streams.Out, a.open)
		output.Warn(streams, warnings...)
		return err
	}
	if format != output.Table {
		return output.WriteData(streams.Out, format, a)
	}
	if !a.Written {
		if err := writeDiff(streams.Out, a.result.Files); err != nil {
			return err
		}
	}
	return output.Write(streams.ErrOut, format, a)
}

// countLeft counts the workloads that are neither fixed nor accepted.
func (a answer) countLeft() int { return a.result.Failing - a.result.Fixed - a.acceptedWorkloads }

func (a answer) check() error {
	left := a.countLeft()
	if left > 0 {
		return exit.Errorf(
			exit.Findings, "failed: %s would still not meet the level", words.Count(left, "workload"),
		)
	}
	return exit.IfNotJudged(a.NotJudged)
}

// writeDiff leaves out the "diff --git" lines. With them, git apply would silently pass over paths that are given from
// a directory below the top of the repository.
func writeDiff(w io.Writer, files []*apply.File) error {
	var diff bytes.Buffer
	for _, file := range files {
		name := file.DiffName
		before := diffName("a/" + name)
		if file.IsNew() {
			before = "/dev/null"
		}
		fmt.Fprintf(&diff, "--- %s\n+++ %s\n%s", before, diffName("b/"+name), file.Hunks())
	}
	text := diff.String()
	file, isFile := w.(*os.File)
	if isFile && output.IsTerminal(file) {
		text = safeLines(text)
	}
	_, err := io.WriteString(w, text)
	return err
}

// diffName writes a path as git does.
func diffName(name string) string {
	if name == output.Safe(name) && !strings.ContainsAny(name, `"\`) {
		if strings.Contains(name, " ") {
			return name + "\t"
		}
		return name
	}
	var quoted strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	return `"` + quoted.String() + `"`
}

// safeLines keeps a file's content from acting on the terminal that shows its diff.
func safeLines(text string) string {
	lines := slices.Collect(strings.SplitSeq(text, "\n"))
	for i, line := range lines {
		cells := strings.Split(strings.TrimSuffix(line, "\r"), "\t")
		for j, cell := range cells {
			cells[j] = output.Safe(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

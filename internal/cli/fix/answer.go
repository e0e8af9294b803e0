package fix

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/internal/cli/cmdkit"
	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/fix"
	"github.com/posture-operator/posture/internal/fixer"
	"github.com/posture-operator/posture/internal/manifest"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// exceptionLasts is how long a printed exception is for. It is a suggestion, to be changed by whoever approves it.
const exceptionLasts = 90 * 24 * time.Hour

type answer struct {
	Changes   []fixer.Change       `json:"changes"`
	Left      []fixer.Left         `json:"left"`
	NotJudged []manifest.NotJudged `json:"notJudged"`
	// Exceptions would cover what is left to a person's decision.
	Exceptions []exception `json:"exceptions"`
	Written    bool        `json:"written"`

	outcome *fixer.Outcome
}

// exception is an entry of a PodSecurityPolicySync's spec.exceptions.
type exception struct {
	Namespace string            `json:"namespace"`
	Level     podsecurity.Level `json:"level"`
	Until     time.Time         `json:"until"`
	Reason    string            `json:"reason"`
}

func newAnswer(outcome *fixer.Outcome, notJudged []manifest.NotJudged, written bool, now time.Time) answer {
	return answer{outcome.Changes, outcome.Left, notJudged, exceptionsFor(outcome.Left, now), written && len(outcome.Files) > 0, outcome}
}

// exceptionsFor has one for each namespace with a workload that no added field can make pass.
func exceptionsFor(left []fixer.Left, now time.Time) []exception {
	needs, workloads := map[string]podsecurity.Level{}, map[string][]string{}
	var namespaces []string
	for _, l := range left {
		if l.Cause != fix.Decision && l.Cause != fix.RunsAsRoot {
			continue
		}
		if podsecurity.Looser(l.Needs, needs[l.Namespace]) {
			needs[l.Namespace] = l.Needs
		}
		namespaces, workloads[l.Namespace] = append(namespaces, l.Namespace), append(workloads[l.Namespace], l.Kind+" "+l.Name)
	}
	exceptions := []exception{}
	for _, namespace := range words.SortedSet(namespaces) {
		reason := words.Shorten("needed by "+words.Some(words.SortedSet(workloads[namespace]), 3), 200)
		exceptions = append(exceptions, exception{namespace, needs[namespace], now.UTC().Truncate(24 * time.Hour).Add(exceptionLasts), reason})
	}
	return exceptions
}

func (a answer) write(streams cmdkit.Streams, format output.Format) error {
	if format != output.Table {
		return output.WriteData(streams.Out, format, a)
	}
	if !a.Written {
		if err := writeDiff(streams.Out, a.outcome.Files); err != nil {
			return err
		}
	}
	return output.Write(streams.ErrOut, format, a)
}

func (a answer) check() error {
	if left := a.outcome.Failing - a.outcome.Fixed; left > 0 {
		return cmdkit.Exitf(cmdkit.ExitFindings, "failed: %s would still not meet the level", words.Count(left, "workload"))
	}
	return cmdkit.NotJudgedError(a.NotJudged)
}

// writeDiff leaves out the "diff --git" lines. With them, git apply would silently pass over paths that are given from
// a directory below the top of the repository.
func writeDiff(w io.Writer, files []*fixer.File) error {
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
	if file, isFile := w.(*os.File); isFile && output.IsTerminal(file) {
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

// Package page renders a report as one HTML file that loads nothing else.
package page

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // For the page's parts.
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	"github.com/posture-operator/posture/internal/words"
)

var (
	//go:embed report.html
	markup string
	//go:embed report.css
	style string
	//go:embed report.js
	script string
)

// bar counts namespaces by level, strictest first, and then those with none.
type bar struct {
	Title    string
	Segments []segment
}

type segment struct {
	Level        string
	Count        int
	Start, Width float64
}

// rank orders levels by looseness, with none last.
func rank(level podsecurity.Level) int {
	looseness := podsecurity.Looseness(level)
	if looseness >= 0 {
		return looseness
	}
	return len(podsecurity.Levels())
}

func levelName(level podsecurity.Level) string {
	if podsecurity.Looseness(level) < 0 {
		return "none"
	}
	return string(level)
}

func newBar(title string, counts overview.LevelCounts, all int) bar {
	b, start := bar{Title: title}, 0.0
	for _, level := range append(podsecurity.Levels(), "") {
		s := segment{Level: levelName(level), Count: *counts.Of(level), Start: start}
		s.Width = 100 * float64(s.Count) / float64(max(all, 1))
		b.Segments, start = append(b.Segments, s), start+s.Width
	}
	return b
}

// ownedLabels are those of a namespace that have the same owners.
type ownedLabels struct {
	Keys   []string
	Owners string
}

// groupByOwners leaves out a version label that has the owners of its level's label, and labels with no known owner.
func groupByOwners(labels []assess.Label) []ownedLabels {
	var groups []ownedLabels
	for _, label := range labels {
		key, owners := label.Key[strings.LastIndex(label.Key, "/")+1:], strings.Join(label.Owners, ", ")
		i := slices.IndexFunc(groups, func(g ownedLabels) bool { return g.Owners == owners })
		switch {
		case owners == "":
		case i < 0:
			groups = append(groups, ownedLabels{[]string{key}, owners})
		case !slices.Contains(groups[i].Keys, strings.TrimSuffix(key, "-version")):
			groups[i].Keys = append(groups[i].Keys, key)
		}
	}
	return groups
}

// digest is a text as a Content-Security-Policy allows it.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Write renders the page. Its policy lets no script run but its own, and nothing be fetched. pools and leftBehind
// are tables whose first row is the header, or empty.
func Write(w io.Writer, report overview.Overview, pools, leftBehind [][]string) error {
	page, err := template.New("report").Funcs(template.FuncMap{
		"safe": output.Safe, "rank": rank, "level": levelName, "at": overview.Describe, "names": overview.Names,
		"some":    words.Some,
		"owners":  groupByOwners,
		"time":    func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") },
		"percent": func(part int) int { return 100 * part / max(len(report.Namespaces), 1) },
	}).Parse(markup)
	if err != nil {
		return err
	}
	var rendered bytes.Buffer
	err = page.Execute(&rendered, struct {
		overview.Overview
		Pools, LeftBehind [][]string
		Bars              []bar
		Policy            string
		Style             template.CSS
		Script            template.JS
	}{
		report, pools, leftBehind,
		[]bar{
			newBar("Enforced", report.Counts.Present, len(report.Namespaces)),
			newBar("Passes", report.Counts.Needed, len(report.Namespaces)),
		},
		"default-src 'none'; style-src " + digest(style) + "; script-src " + digest(script),
		template.CSS(style), template.JS(script), //nolint:gosec // Both are ours.
	})
	if err != nil {
		return err
	}
	_, err = rendered.WriteTo(w)
	return err
}

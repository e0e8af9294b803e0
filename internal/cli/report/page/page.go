// Package page renders a report as one HTML file that loads nothing else.
package page

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // For the page's parts.
	"encoding/base64"
	"html/template"
	"io"
	"time"

	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/podsecurity"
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

// Report is what the page shows.
type Report struct {
	// Subject is the cluster or the files.
	Subject    string
	Time       time.Time
	Summary    string
	Namespaces []podsecurity.Assessment
	// Pools is a table whose first row is its header, or empty.
	Pools [][]string
}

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
	if looseness := podsecurity.Looseness(level); looseness >= 0 {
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

func newBar(title string, namespaces []podsecurity.Assessment, levelOf func(podsecurity.Assessment) podsecurity.Level) bar {
	b := bar{Title: title}
	for _, level := range append(podsecurity.Levels(), "") {
		b.Segments = append(b.Segments, segment{Level: levelName(level)})
	}
	for _, namespace := range namespaces {
		b.Segments[rank(levelOf(namespace))].Count++
	}
	start := 0.0
	for i := range b.Segments {
		s := &b.Segments[i]
		s.Start, s.Width = start, 100*float64(s.Count)/float64(max(len(namespaces), 1))
		start += s.Width
	}
	return b
}

// digest is a text as a Content-Security-Policy allows it.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Write renders the page. Its policy lets no script run but its own, and nothing be fetched.
func Write(w io.Writer, report Report) error {
	page, err := template.New("report").Funcs(template.FuncMap{
		"safe": output.Safe, "rank": rank, "level": levelName, "groups": podsecurity.GroupBlockers,
		"some": func(names []string) string { return words.Some(names, 3) },
	}).Parse(markup)
	if err != nil {
		return err
	}
	var rendered bytes.Buffer
	err = page.Execute(&rendered, struct {
		Report
		Bars   []bar
		Policy string
		Style  template.CSS
		Script template.JS
	}{
		report,
		[]bar{
			newBar("Enforced now", report.Namespaces, func(a podsecurity.Assessment) podsecurity.Level { return a.Present }),
			newBar("Needed", report.Namespaces, func(a podsecurity.Assessment) podsecurity.Level { return a.Needed }),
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

package fleet

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // For the page's parts.
	"encoding/base64"
	"html"
	"html/template"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/version"
	"github.com/posture-operator/posture/internal/words"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// writePage renders one file: the table of clusters, the causes, and each cluster's own page in a frame.
func writePage(w io.Writer, j joined) error {
	page, err := template.New("fleet").Funcs(template.FuncMap{
		"safe": output.Safe, "some": words.Some, "segments": segments, "framed": framed,
		"percent": func(part, whole int) int { return 100 * part / max(whole, 1) },
	}).Parse(markup)
	if err != nil {
		return err
	}
	var rendered bytes.Buffer
	err = page.Execute(&rendered, struct {
		joined
		ResultColumns         int
		Time, Version, Policy string
		Style                 template.CSS
		Script                template.JS
	}{
		j, 1 + len(j.Clusters.Totals()),
		time.Now().UTC().Format("2006-01-02 15:04 MST"), version.String(), policy(j.Clusters),
		template.CSS(style), template.JS(script), //nolint:gosec // Both are ours.
	})
	if err != nil {
		return err
	}
	_, err = rendered.WriteTo(w)
	return err
}

// segment is a level's part of a bar, in percent.
type segment struct {
	LevelCount

	Start, Width float64
}

// segments leaves out the levels that no namespace has.
func segments(bar Bar) []segment {
	total := 0
	for _, level := range bar.Levels {
		total += level.Count
	}
	var all []segment
	start := 0.0
	for _, level := range bar.Levels {
		if level.Count > 0 {
			width := 100 * float64(level.Count) / float64(total)
			all = append(all, segment{level, start, width})
			start += width
		}
	}
	return all
}

// framed returns a cluster's own page. Without the base, its links to its own sections would load the outer page.
func framed(a answer) string {
	return strings.Replace(string(a.text), "<head>", `<head><base href="about:srcdoc">`, 1)
}

// ownPolicy finds that of a cluster's page, which comes before any text of the cluster's.
var ownPolicy = regexp.MustCompile(`<meta http-equiv="Content-Security-Policy" content="([^"]*)">`)

// policy lets nothing be fetched, and nothing run but the pages' own styles and scripts. A frame is held to the outer
// policy as well as to its own, so the outer one has to name the frames' too.
func policy(all answers) string {
	sources := map[string][]string{"style-src": {digest(style)}, "script-src": {digest(script)}}
	for _, a := range all {
		match := ownPolicy.FindSubmatch(a.text)
		if match == nil {
			continue
		}
		for directive := range strings.SplitSeq(html.UnescapeString(string(match[1])), "; ") {
			name, allowed, _ := strings.Cut(directive, " ")
			sources[name] = words.AppendNew(sources[name], allowed)
		}
	}
	styles, scripts := strings.Join(sources["style-src"], " "), strings.Join(sources["script-src"], " ")
	return "default-src 'none'; style-src " + styles + "; script-src " + scripts
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

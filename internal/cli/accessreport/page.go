package accessreport

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // For the page's parts.
	"encoding/base64"
	"html/template"
	"io"
	"slices"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/words"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
)

// WritePage writes one HTML file, whose policy lets no script run and nothing be fetched.
func (a *answer) WritePage(w io.Writer, parts output.Parts) error {
	page, err := template.New("page").Funcs(template.FuncMap{"safe": output.Safe, "time": words.Time}).Parse(markup)
	if err != nil {
		return err
	}
	digest := sha256.Sum256([]byte(style))
	var rendered bytes.Buffer
	err = page.Execute(&rendered, struct {
		Answer   *answer
		Parts    output.Parts
		Controls []control
		Policy   string
		Style    template.CSS
	}{
		a, parts, citedControls(parts),
		"default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'",
		template.CSS(style), //nolint:gosec // It is ours.
	})
	if err != nil {
		return err
	}
	_, err = rendered.WriteTo(w)
	return err
}

func citedControls(parts output.Parts) []control {
	var subjects []subject
	for _, part := range parts {
		if own, ok := part.Answer.(*answer); ok {
			subjects = append(subjects, own.Subjects...)
		}
	}
	cited := map[string]bool{}
	for _, s := range subjects {
		for _, r := range s.Risks {
			for _, id := range r.Controls {
				cited[id] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(controls), func(c control) bool { return !cited[c.ID] })
}

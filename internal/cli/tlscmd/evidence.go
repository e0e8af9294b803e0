package tlscmd

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed" // For the page's parts.
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/version"
	"github.com/posture-operator/posture/internal/words"
)

func (a verifyAnswer) write(w io.Writer, format output.Format) error {
	switch format {
	case output.CSV:
		return output.WriteCSV(w, a.csv())
	case output.HTML:
		return a.writeHTML(w)
	default:
		return output.Write(w, format, a)
	}
}

// csv has the time and the cluster in every row, so that the files of several runs can be joined.
func (a verifyAnswer) csv() [][]string {
	rows := [][]string{
		{
			"time",
			"cluster",
			"kind",
			"name",
			"pool",
			"address",
			"result",
			"expected",
			"versions",
			"cipher_suites",
			"groups",
			"post_quantum",
			"fips",
			"certificate_expires",
			"differences",
			"error",
			"clamp",
		},
	}
	for _, s := range a.Servers {
		var expires, postQuantum, fips string
		if s.Error == "" {
			postQuantum, fips = strconv.FormatBool(s.PostQuantum), strconv.FormatBool(s.FIPS)
		}
		if !s.CertificateExpires.IsZero() {
			expires = s.CertificateExpires.Format(time.RFC3339)
		}
		rows = append(rows, []string{
			a.Time.Format(time.RFC3339),
			a.Cluster,
			s.Kind,
			cmp.Or(s.Node, s.Name),
			s.Pool,
			s.Address,
			s.Result,
			s.expected(),
			strings.Join(s.versionNames(), "; "),
			strings.Join(s.suites(), "; "),
			strings.Join(s.Groups, "; "),
			postQuantum,
			fips,
			expires,
			strings.Join(s.Differences, "; "),
			s.Error,
			strings.Join(s.clampNotes(), " "),
		})
	}
	return rows
}

// expected says in words what the server was compared with.
func (v verified) expected() string {
	e := v.Expected
	if e == nil {
		return ""
	}
	text := fmt.Sprintf("%s %s (%s)", e.From.Kind, e.From.Name, e.MinVersion)
	if e.AtLeast {
		return "at least " + text
	}
	return text
}

// versionNames are as in "TLS 1.2", which no spreadsheet takes for a number or a date.
func (v verified) versionNames() []string {
	var names []string
	for _, accepted := range v.Accepts {
		names = append(names, accepted.name)
	}
	return names
}

func (v verified) suites() []string {
	var all []string
	for _, accepted := range v.Accepts {
		all = append(all, accepted.CipherSuites...)
	}
	return words.SortedSet(all)
}

var (
	//go:embed evidence.html
	markup string
	//go:embed evidence.css
	style string
)

// writeHTML renders one file. Its policy lets no script run, and nothing be fetched.
func (a verifyAnswer) writeHTML(w io.Writer) error {
	page, err := template.New("evidence").Funcs(template.FuncMap{
		"safe": output.Safe, "expected": verified.expected, "versions": verified.versions, "suites": verified.suites,
		"expires": verified.expires, "join": strings.Join,
	}).Parse(markup)
	if err != nil {
		return err
	}
	counts := map[string]int{}
	for _, server := range a.Servers {
		counts[server.Result]++
	}
	digest := sha256.Sum256([]byte(style))
	var rendered bytes.Buffer
	err = page.Execute(&rendered, struct {
		Answer          verifyAnswer
		Counts          map[string]int
		ClampNotes      []string
		Version, Policy string
		Style           template.CSS
	}{
		a, counts, a.clampNotes(), version.String(),
		"default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'",
		template.CSS(style), //nolint:gosec // It is ours.
	})
	if err != nil {
		return err
	}
	_, err = rendered.WriteTo(w)
	return err
}

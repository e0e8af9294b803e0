// Package sarif writes a report on files for GitHub's code scanning.
package sarif

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

const (
	// maxResults is the most that GitHub takes in one run. It refuses a file with more.
	maxResults = 25_000
	// maxShown is how many of them it keeps.
	maxShown = 5_000
	// fingerprint is not GitHub's own primaryLocationLineHash. Its uploader works that out, and warns of every result
	// that has another.
	fingerprint = "posture/v1"
	// notJudgedRule is the ID of the one rule that is no check of the standards.
	notJudgedRule = "notJudged"

	language  = "en-US"
	home      = "https://github.com/posture-operator/posture"
	standards = "https://kubernetes.io/docs/concepts/security/pod-security-standards/"
)

type writer struct {
	run
	// repeats counts the results that would otherwise share a fingerprint.
	repeats map[string]int
	// outside counts the results that are in no file of a repository.
	outside int
}

// Write returns warnings of the results that GitHub will not show.
func Write(w io.Writer, report overview.Overview) (warnings []string, err error) {
	s := writer{
		run: run{
			Language:         language,
			NewlineSequences: []string{"\r\n", "\n", "\r"},
			ColumnKind:       "unicodeCodePoints",
			Results:          []result{},
		},
		repeats: map[string]int{},
	}
	s.Tool.Driver = driver{
		Name:           "posture",
		Version:        report.About.PostureVersion,
		Language:       language,
		InformationURI: home,
		Rules:          []rule{ruleOfNotJudged()},
	}
	for _, help := range podsecurity.AllCheckHelp() {
		s.Tool.Driver.Rules = append(s.Tool.Driver.Rules, ruleOf(help))
	}
	for _, n := range report.NotJudged {
		s.addNotJudged(n)
	}
	for _, namespace := range report.Namespaces {
		for _, blocker := range namespace.Blockers {
			s.addBlocker(namespace, blocker)
		}
	}
	s.addAccepted(report.Acceptance)
	done := invocation{ExecutionSuccessful: true}
	for _, namespace := range report.Excepted() {
		done.Notifications = append(
			done.Notifications, notification{"note", plain(fmt.Sprintf("In %s, %s.", namespace.Title(), namespace.Exception))},
		)
	}
	warnings = s.dropped()
	for _, warning := range warnings {
		done.Notifications = append(done.Notifications, notification{"warning", plain(warning)})
	}
	s.Results = s.Results[:min(len(s.Results), maxResults)]
	s.Invocations = []invocation{done}
	return warnings, output.WriteData(
		w, output.JSON, log{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []run{s.run}},
	)
}

// dropped says which results will not become alerts.
func (s *writer) dropped() []string {
	var warnings []string
	if len(s.Results) > maxResults {
		const message = "only the first %d of %d results are written, as GitHub takes no more: use -o json for all"
		warnings = append(warnings, fmt.Sprintf(message, maxResults, len(s.Results)))
	}
	if len(s.Results) > maxShown {
		const message = "GitHub will keep only the %d most severe of %d results: upload fewer paths in each category"
		warnings = append(warnings, fmt.Sprintf(message, maxShown, len(s.Results)))
	}
	if s.outside > 0 {
		const message = "GitHub will find no file for %s: run posture at the top of the repository, on its files"
		warnings = append(warnings, fmt.Sprintf(message, words.Count(s.outside, "result")))
	}
	return warnings
}

// addAccepted comes last, so that no open result is left out for an accepted one.
func (s *writer) addAccepted(a overview.Acceptance) {
	for _, one := range a.AcceptedNotJudged {
		first := len(s.Results)
		s.addNotJudged(one.NotJudged)
		suppress(s.Results[first:], one.Entry)
	}
	for _, one := range a.Accepted {
		first := len(s.Results)
		s.addBlocker(one.In(), one.Workload)
		suppress(s.Results[first:], one.Entry)
	}
}

// suppress also lowers the level and adds to the message, for the viewers that read no suppressions.
func suppress(results []result, grounds overview.Grounds) {
	why := plain(grounds.String()).Text
	for i := range results {
		results[i].Suppressions = []suppression{{Kind: "external", Status: "accepted", Justification: why}}
		results[i].Level = "note"
		results[i].Message.Text += " Accepted: " + why
	}
}

func (s *writer) addNotJudged(n files.NotJudged) {
	at := files.Place{Position: fieldpath.Position{File: n.File, Line: n.Line, Column: n.Column}, EndColumn: n.Column + 1}
	s.add(0, at, strings.TrimSpace(n.Subject()+" was not judged: "+n.Reason), n.Kind, n.Name)
}

func ruleOf(help podsecurity.CheckHelp) rule {
	r := rule{
		ID: string(help.ID), ShortDescription: text{help.Title}, HelpURI: standards + "#" + string(help.Level),
		FullDescription: text{fmt.Sprintf("%s This is part of the Pod Security Standard %s.", help.Rule, help.Level)},
		Help:            text{help.Rule + " " + help.Remedy},
	}
	r.DefaultConfiguration.Level, r.Properties.Tags = "error", []string{"security", "kubernetes", string(help.Level)}
	if help.ID == podsecurity.NoSCCAdmits {
		r.FullDescription, r.HelpURI = text{help.Rule}, home+"/blob/main/docs/reviews.md#a-template-that-no-scc-admits"
		r.Properties.Tags = []string{"kubernetes", "openshift"}
		return r
	}
	// GitHub shows these as medium and high.
	r.Properties.SecuritySeverity = "5.0"
	if help.Level == podsecurity.Baseline {
		r.Properties.SecuritySeverity = "8.0"
	}
	return r
}

func ruleOfNotJudged() rule {
	r := rule{
		ID:               notJudgedRule,
		ShortDescription: text{"Not judged"},
		HelpURI:          home + "/blob/main/docs/files.md#what-is-not-judged",
		FullDescription:  text{"This may lead to pods that posture could not judge, so they are not known to pass."},
		Help: text{
			"Fix what the message names, or render the manifests and judge those. " +
				"To accept the gap, add it to .posture.yaml.",
		},
	}
	r.DefaultConfiguration.Level, r.Properties.Tags = "warning", []string{"kubernetes"}
	return r
}

// index matches that of an element in a field's path. It changes when another element is put first.
var index = regexp.MustCompile(`\[\d+\]`)

func (s *writer) addBlocker(namespace overview.Namespace, blocker overview.Blocker) {
	for _, finding := range blocker.Findings() {
		rules := &s.Tool.Driver.Rules
		i := slices.IndexFunc(*rules, func(r rule) bool { return r.ID == string(finding.ID) })
		if i < 0 {
			i, *rules = len(*rules), append(*rules, ruleOf(podsecurity.HelpFor(finding.ID)))
		}
		// With slashes, an alert is the same one whether Windows or Linux found it.
		origin, rendered := filepath.ToSlash(blocker.RenderedFrom()), ""
		if origin != "" {
			rendered = ", as rendered from " + origin + ","
		}
		if by := blocker.Deployment().DeployedBy; by != nil {
			rendered = ", as deployed by " + by.String() + ","
		}
		message := fmt.Sprintf(
			"%s %s in namespace %s%s would fail %s: %s.",
			blocker.Kind, blocker.Name, namespace.Title(), rendered, namespace.Target, finding.Failure,
		)
		s.add(i, finding.Place, message,
			origin, namespace.Title(), blocker.Kind, blocker.Name, finding.Container, index.ReplaceAllString(finding.Field, ""))
	}
}

// add takes what identifies a result beside its rule and its file. No line is part of that, so that an alert stays the
// same one when lines are added above it.
func (s *writer) add(ruleIndex int, at files.Place, message string, identity ...string) {
	r := s.Tool.Driver.Rules[ruleIndex]
	var where location
	where.PhysicalLocation.ArtifactLocation.URI = uriOf(at.File)
	where.PhysicalLocation.Region = region{at.Line, at.Column, at.Line, at.EndColumn}
	hash := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", r.ID, uriOf(at.File), identity)))
	s.repeats[hash]++
	if at.File == files.StandardInput || !filepath.IsAbs(at.File) && !filepath.IsLocal(at.File) {
		s.outside++
	}
	s.Results = append(s.Results, result{
		RuleID:              r.ID,
		RuleIndex:           ruleIndex,
		Level:               r.DefaultConfiguration.Level,
		Message:             plain(message),
		Locations:           []location{where},
		PartialFingerprints: map[string]string{fingerprint: fmt.Sprintf("%s:%d", hash, s.repeats[hash])},
	})
}

func uriOf(file string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}

var brackets = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

// plain keeps a name from becoming a link, which SARIF writes as Markdown does.
func plain(message string) text {
	message = output.Safe(message)
	if strings.Contains(message, "](") {
		message = brackets.Replace(message)
	}
	return text{message}
}

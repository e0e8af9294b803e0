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
)

const (
	// maxResults is the most that GitHub takes in one run. It refuses a file with more.
	maxResults = 25_000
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
}

// Write returns a warning if it had to leave results out.
func Write(w io.Writer, report overview.Overview) (warnings []string, err error) {
	s := writer{
		run{
			Language:         language,
			NewlineSequences: []string{"\r\n", "\n", "\r"},
			ColumnKind:       "unicodeCodePoints",
			Results:          []result{},
		},
		map[string]int{},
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
		at := files.Place{Position: fieldpath.Position{File: n.File, Line: n.Line, Column: n.Column}, EndColumn: n.Column + 1}
		s.add(0, at, strings.TrimSpace(n.Subject()+" was not judged: "+n.Reason), n.Kind, n.Name)
	}
	for _, namespace := range report.Namespaces {
		for _, blocker := range namespace.Blockers {
			s.addBlocker(namespace, blocker)
		}
	}
	done := invocation{ExecutionSuccessful: true}
	for _, namespace := range report.Excepted() {
		done.Notifications = append(
			done.Notifications, notification{"note", plain(fmt.Sprintf("In %s, %s.", namespace.Title(), namespace.Exception))},
		)
	}
	if len(s.Results) > maxResults {
		warnings = []string{
			fmt.Sprintf(
				"only the first %d of %d results are written, as GitHub takes no more: give fewer paths, or use -o json",
				maxResults, len(s.Results),
			),
		}
		done.Notifications = append(done.Notifications, notification{"warning", plain(warnings[0])})
		s.Results = s.Results[:maxResults]
	}
	s.Invocations = []invocation{done}
	return warnings, output.WriteData(
		w, output.JSON, log{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []run{s.run}},
	)
}

func ruleOf(help podsecurity.CheckHelp) rule {
	r := rule{
		ID: string(help.ID), ShortDescription: text{help.Title}, HelpURI: standards + "#" + string(help.Level),
		FullDescription: text{fmt.Sprintf("%s This is part of the Pod Security Standard %s.", help.Rule, help.Level)},
		Help:            text{help.Rule + " " + help.Remedy},
	}
	r.DefaultConfiguration.Level, r.Properties.Tags = "error", []string{"security", "kubernetes", string(help.Level)}
	if help.ID == podsecurity.NoSCCAdmits {
		r.FullDescription, r.HelpURI = text{help.Rule}, home+"/blob/main/docs/scc-review.md#a-template-that-no-scc-admits"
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
				"To accept the gap, leave the file out with --exclude.",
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
	s.Results = append(s.Results, result{
		RuleID:    r.ID,
		RuleIndex: ruleIndex,
		Level:     r.DefaultConfiguration.Level,
		Message:   plain(message),
		Locations: []location{where},
		// GitHub reads only the fingerprint of this name.
		PartialFingerprints: map[string]string{"primaryLocationLineHash": fmt.Sprintf("%s:%d", hash, s.repeats[hash])},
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

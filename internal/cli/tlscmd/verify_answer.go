package tlscmd

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/tlsprofile"
	"github.com/posture-operator/posture/internal/words"
)

// The results for one server.
const (
	resultMatch    = "match"
	resultDiffers  = "differs"
	resultUnknown  = "unknown"
	resultNoPolicy = "no-policy"
)

type verifyAnswer struct {
	// Time is when the run began.
	Time time.Time `json:"time"`
	// Cluster is its API server's URL, if one was asked.
	Cluster             string     `json:"cluster,omitempty"`
	PostQuantumRequired bool       `json:"postQuantumRequired,omitempty"`
	Servers             []verified `json:"servers"`
}

type verified struct {
	endpoint

	Result  string            `json:"result"`
	Accepts []acceptedVersion `json:"accepts"`
	// Groups are the key exchange groups that it accepts, by IANA name.
	Groups             []string  `json:"groups"`
	PostQuantum        bool      `json:"postQuantum"`
	CertificateExpires time.Time `json:"certificateExpires,omitzero"`
	// FIPS is true if it is known or seen to run in FIPS mode.
	FIPS        bool     `json:"fips,omitempty"`
	Differences []string `json:"differences,omitempty"`
	// Error is why the result is unknown, or why a server that differs may accept even more.
	Error string `json:"error,omitempty"`
}

type acceptedVersion struct {
	Version      configv1.TLSProtocolVersion `json:"version"`
	CipherSuites []string                    `json:"cipherSuites"`

	// name is as in "TLS 1.2" or "SSLv3".
	name string
}

// number is the version as in "1.2".
func (a acceptedVersion) number() string { return strings.TrimPrefix(a.name, "TLS ") }

// newVerified judges a server. With an error, it is known only in part: it may differ, but cannot match.
func newVerified(t endpoint, server tlsprofile.Server, err error, requirePostQuantum bool) verified {
	v := verified{endpoint: t, Result: resultNoPolicy, Accepts: []acceptedVersion{}, Groups: []string{}}
	switch {
	case t.Expected == nil:
		v.Differences = server.CertificateDifferences()
	case err != nil:
		v.Differences = server.Excess(*t.Expected)
	default:
		v.Differences = server.Differences(*t.Expected)
		v.FIPS = t.Expected.FIPS || !t.Expected.AtLeast && server.ActsAsFIPS(t.Expected.Settings)
	}
	if err != nil {
		v.Error = cmp.Or(t.problem, err.Error())
	} else if requirePostQuantum && !server.PostQuantum() {
		v.Differences = append(v.Differences, "accepts no post-quantum key exchange (ML-KEM)")
	}
	switch {
	case len(v.Differences) > 0:
		v.Result = resultDiffers
	case err != nil:
		v.Result = resultUnknown
		return v
	case t.Expected != nil || requirePostQuantum:
		v.Result = resultMatch
	}

	all := server.FromAnyClient()
	v.Groups = tlsprofile.GroupNames(all.Groups)
	v.PostQuantum = server.PostQuantum()
	v.CertificateExpires = server.Expires()
	for _, version := range tlsprofile.KnownVersions {
		if len(all.Suites[version]) > 0 {
			v.Accepts = append(v.Accepts, acceptedVersion{
				Version:      tlsprofile.ProfileVersion(version),
				CipherSuites: tlsprofile.SuiteNames(all.Suites[version]),
				name:         tls.VersionName(version),
			})
		}
	}
	return v
}

func (v verified) name() string {
	if v.Name != "" {
		return strings.TrimSpace(v.Kind + " " + v.Name + " " + v.Address)
	}
	return cmp.Or(v.Node, v.Address)
}

func (v verified) versions() []string {
	var versions []string
	for _, accepted := range v.Accepts {
		versions = append(versions, accepted.number())
	}
	return versions
}

// policy names what the server was compared with, in one word.
func (v verified) policy() string {
	switch {
	case v.Expected == nil:
		return ""
	case v.Expected.AtLeast:
		return ">=" + v.Expected.From.Name
	default:
		return v.Expected.From.Name
	}
}

// expires is the day on which its certificate does.
func (v verified) expires(now time.Time) string {
	day := v.CertificateExpires.Format(time.DateOnly)
	switch {
	case v.CertificateExpires.IsZero():
		return ""
	case v.CertificateExpires.Before(now):
		return day + " (expired)"
	default:
		return day
	}
}

// clampNotes says how the clamp made the expectations differ from what their objects ask for, once each.
func (a verifyAnswer) clampNotes() []string {
	var notes []string
	for _, server := range a.Servers {
		for _, note := range server.clampNotes() {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

func (v verified) clampNotes() (notes []string) {
	e := v.Expected
	if e != nil {
		for _, adjustment := range e.Adjustments {
			notes = append(notes, fmt.Sprintf("%s %s: %s", e.From.Kind, e.From.Name, adjustment.Message))
		}
	}
	return notes
}

func (a verifyAnswer) check() error {
	names := map[string][]string{}
	for _, server := range a.Servers {
		names[server.Result] = append(names[server.Result], server.name())
	}
	switch {
	case len(names[resultDiffers]) > 0:
		return exit.Errorf(exit.Findings, "failed: not as the policy says: %s", words.Some(names[resultDiffers], 5))
	case len(names[resultUnknown]) > 0:
		return exit.Errorf(exit.Unknown, "unknown: no answer from %s", words.Some(names[resultUnknown], 5))
	default:
		return nil
	}
}

func (a verifyAnswer) Describe(text *output.Text) {
	rows := [][]string{{"NODE", "SERVER", "ADDRESS", "POOL", "POLICY", "VERSIONS", "RESULT", "EXPIRES"}}
	// The nodes of a pool answer alike, so each distinct answer is spelled out once.
	var details []string
	alike := map[string][]verified{}
	for _, server := range a.Servers {
		name := ""
		if server.Name != "" {
			name = server.Kind + ":" + server.Name
		}
		rows = append(rows, []string{
			server.Node,
			name,
			server.Address,
			server.Pool,
			server.policy(),
			strings.Join(server.versions(), ","),
			server.Result,
			server.expires(a.Time),
		})
		key := fmt.Sprint(server.Accepts, server.Groups, server.FIPS, server.Differences, server.Error)
		if alike[key] == nil {
			details = append(details, key)
		}
		alike[key] = append(alike[key], server)
	}
	text.Table("", output.WithoutEmptyColumns(rows))
	for _, key := range details {
		var names []string
		for _, server := range alike[key] {
			names = append(names, server.name())
		}
		text.Section("%s:", words.Some(names, 5))
		alike[key][0].describe(text)
	}
	notes := a.clampNotes()
	if len(notes) > 0 {
		text.Section("The clamp changed what was expected:")
		for _, note := range notes {
			text.Line("  %s", note)
		}
	}
}

func (v verified) describe(text *output.Text) {
	if v.Error != "" {
		text.Line("  unknown: %s", v.Error)
	}
	var rows [][]string
	for _, accepted := range v.Accepts {
		for _, suite := range accepted.CipherSuites {
			at := slices.IndexFunc(rows, func(row []string) bool { return row[1] == suite })
			if at >= 0 {
				rows[at][0] += "," + accepted.number()
			} else {
				rows = append(rows, []string{accepted.number(), suite})
			}
		}
	}
	text.Table("  ", rows)
	if len(v.Groups) > 0 {
		text.Line("  groups: %s", strings.Join(v.Groups, ", "))
	}
	if v.FIPS {
		text.Line("  FIPS mode: it need not accept what that forbids")
	}
	for _, difference := range v.Differences {
		text.Line("  differs: %s", difference)
	}
}

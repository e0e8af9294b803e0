package tlscmd

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/posture-operator/posture/internal/cli/cmdkit"
	"github.com/posture-operator/posture/internal/cli/output"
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
	Servers []verified `json:"servers"`
}

type verified struct {
	target

	Result      string            `json:"result"`
	Accepts     []acceptedVersion `json:"accepts"`
	Differences []string          `json:"differences,omitempty"`
	// Error is why the result is unknown.
	Error string `json:"error,omitempty"`
}

type acceptedVersion struct {
	Version      configv1.TLSProtocolVersion `json:"version"`
	CipherSuites []string                    `json:"cipherSuites"`
}

// number is the version as in "1.2".
func (a acceptedVersion) number() string {
	return strings.TrimPrefix(tls.VersionName(tlsprofile.WireVersion(a.Version)), "TLS ")
}

func newVerified(t target, server tlsprofile.Server, err error) verified {
	v := verified{target: t, Result: resultNoPolicy, Accepts: []acceptedVersion{}}
	for _, version := range tlsprofile.Versions {
		if suites := server.Suites[tlsprofile.WireVersion(version)]; len(suites) > 0 {
			v.Accepts = append(v.Accepts, acceptedVersion{version, tlsprofile.SuiteNames(suites)})
		}
	}
	switch {
	case err != nil:
		v.Result, v.Error = resultUnknown, err.Error()
	case t.Expected != nil:
		v.Result = resultMatch
		v.Differences = server.Differences(t.Expected.Settings)
		if len(v.Differences) > 0 {
			v.Result = resultDiffers
		}
	}
	return v
}

func (v verified) name() string { return cmp.Or(v.Node, v.Address) }

func (a verifyAnswer) check() error {
	names := map[string][]string{}
	for _, server := range a.Servers {
		names[server.Result] = append(names[server.Result], server.name())
	}
	switch {
	case len(names[resultDiffers]) > 0:
		return cmdkit.Exitf(cmdkit.ExitFindings, "failed: not as the policy says: %s", words.Some(names[resultDiffers], 5))
	case len(names[resultUnknown]) > 0:
		return cmdkit.Exitf(cmdkit.ExitUnknown, "unknown: no answer from %s", words.Some(names[resultUnknown], 5))
	default:
		return nil
	}
}

func (a verifyAnswer) Describe(text *output.Text) {
	rows := [][]string{{"NODE", "ADDRESS", "POOL", "POLICY", "VERSIONS", "RESULT"}}
	// The nodes of a pool answer alike, so each distinct answer is spelled out once.
	var details []string
	alike := map[string][]verified{}
	for _, server := range a.Servers {
		var versions []string
		for _, accepted := range server.Accepts {
			versions = append(versions, accepted.number())
		}
		policy := cmp.Or(server.Expected, &expectation{}).From.Name
		rows = append(rows, []string{server.Node, server.Address, server.Pool, policy, strings.Join(versions, ","), server.Result})
		key := fmt.Sprint(server.Accepts, server.Differences, server.Error)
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
}

func (v verified) describe(text *output.Text) {
	if v.Error != "" {
		text.Line("  unknown: %s", v.Error)
	}
	var rows [][]string
	for _, accepted := range v.Accepts {
		for _, suite := range accepted.CipherSuites {
			if accepted.Version == configv1.VersionTLS13 {
				suite += " (its choice; a kubelet cannot narrow TLS 1.3)"
			}
			if at := slices.IndexFunc(rows, func(row []string) bool { return row[1] == suite }); at >= 0 {
				rows[at][0] += "," + accepted.number()
			} else {
				rows = append(rows, []string{accepted.number(), suite})
			}
		}
	}
	text.Table("  ", rows)
	for _, difference := range v.Differences {
		text.Line("  differs: %s", difference)
	}
}

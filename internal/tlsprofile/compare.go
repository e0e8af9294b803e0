package tlsprofile

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/posture-operator/posture/internal/words"
)

// WireVersion is the number of one of Versions in a handshake.
func WireVersion(version configv1.TLSProtocolVersion) uint16 {
	return tls.VersionTLS10 + uint16(slices.Index(Versions, version)) //nolint:gosec // There are four.
}

// GoSuites returns the suites that Go implements for a version.
func GoSuites(version uint16) []uint16 {
	var ids []uint16
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		if slices.Contains(suite.SupportedVersions, version) {
			ids = append(ids, suite.ID)
		}
	}
	return ids
}

// Differences says, a sentence each, where a server departs from what is expected. It may never accept more. It may
// accept less where its key cannot serve a suite, where FIPS mode forbids one, where the expectation is a floor, and
// from a client that gives no server name.
func (s Server) Differences(expected Expectation) []string {
	differences := append(s.settingsDifferences(expected), s.invalidCertificates()...)
	if s.WithoutName != nil {
		differences = addWithoutName(differences, s.WithoutName.Excess(expected))
	}
	return differences
}

// Excess is the differences that hold even if only a part of the server's answers is known.
func (s Server) Excess(expected Expectation) []string {
	expected.AtLeast = true
	return s.Differences(expected)
}

// CertificateDifferences is the differences that hold whatever is expected.
func (s Server) CertificateDifferences() []string {
	if s.WithoutName == nil {
		return s.invalidCertificates()
	}
	return addWithoutName(s.invalidCertificates(), s.WithoutName.invalidCertificates())
}

func addWithoutName(differences, withoutName []string) []string {
	for _, difference := range without(withoutName, differences) {
		differences = append(differences, difference+", if the client gives no server name")
	}
	return differences
}

func (s Server) invalidCertificates() (differences []string) {
	now := s.Time.Truncate(time.Second)
	for _, certificate := range s.Certificates {
		switch {
		case now.After(certificate.NotAfter):
			expired := certificate.NotAfter.Format(time.RFC3339)
			differences = words.AppendNew(differences, "shows a certificate that expired at "+expired)
		case now.Before(certificate.NotBefore):
			begins := certificate.NotBefore.Format(time.RFC3339)
			differences = words.AppendNew(differences, "shows a certificate that is not valid before "+begins)
		}
	}
	return differences
}

func (s Server) settingsDifferences(expected Expectation) []string {
	expected.FIPS = expected.FIPS || s.ActsAsFIPS(expected.Settings)
	var differences, extra, missing []string
	minVersion := WireVersion(expected.MinVersion)
	for _, version := range KnownVersions {
		accepted := SuiteNames(s.Suites[version])
		required, mustSpeak := s.required(version, expected)
		switch {
		case version < minVersion && len(accepted) > 0:
			differences = append(differences, fmt.Sprintf("accepts %s, below the minimum of %s",
				tls.VersionName(version), tls.VersionName(minVersion)))
		case version < minVersion:
		case len(accepted) == 0 && mustSpeak:
			differences = append(differences, "refuses "+tls.VersionName(version))
		case version == tls.VersionTLS13:
			// Go, and so a kubelet, lets nobody narrow this version's suites.
			allowed := append(SuiteNames(GoSuites(version)), expected.CipherSuites...)
			extra = append(extra, without(accepted, allowed)...)
		case len(expected.CipherSuites) == 0:
			extra = append(extra, without(accepted, defaultSuites(version))...)
		default:
			extra = append(extra, without(accepted, expected.CipherSuites)...)
			missing = append(missing, without(required, accepted)...)
		}
	}
	extraGroups, missingGroups := s.groupDifferences(expected)
	for _, name := range append(words.SortedSet(extra), extraGroups...) {
		differences = append(differences, "accepts "+name+", which is not in the profile")
	}
	for _, name := range append(words.SortedSet(missing), missingGroups...) {
		differences = append(differences, "refuses "+name+", which is in the profile")
	}
	return differences
}

// defaultSuites are those that a kubelet with no list may have, whichever Go it was built with.
func defaultSuites(version uint16) []string {
	return slices.DeleteFunc(SuiteNames(GoSuites(version)), func(name string) bool {
		return strings.Contains(name, "_RC4_") || strings.HasSuffix(name, "_CBC_SHA256")
	})
}

// required returns the suites that the server must accept at a version, and whether it must speak that version at all.
func (s Server) required(version uint16, expected Expectation) (suites []string, mustSpeak bool) {
	if expected.AtLeast || expected.FIPS && version < tls.VersionTLS12 {
		return nil, false
	}
	suites = s.servable(version, expected.CipherSuites)
	if expected.FIPS {
		// These are what every build of Go keeps in FIPS mode. Some keep more.
		suites = slices.DeleteFunc(suites, func(name string) bool {
			return !strings.Contains(name, "_ECDHE_") || !strings.Contains(name, "_GCM_")
		})
	}
	return suites, len(suites) > 0 || len(expected.CipherSuites) == 0 || version == tls.VersionTLS13
}

// groupDifferences allows any group that is not obsolete if the expectation lists none.
func (s Server) groupDifferences(expected Expectation) (extra, missing []string) {
	for _, group := range KnownGroups {
		listed := slices.Contains(expected.CurvePreferences, group.Number)
		allowed := listed || len(expected.CurvePreferences) == 0 && !group.obsolete()
		accepted := slices.Contains(s.Groups, group)
		switch {
		case accepted && !allowed:
			extra = append(extra, "the group "+string(group.Name))
		case listed && !accepted && !expected.AtLeast && (!expected.FIPS || group.inFIPS()):
			missing = append(missing, "the group "+string(group.Name))
		}
	}
	return extra, missing
}

// ActsAsFIPS reports whether the server refuses all that FIPS mode forbids: versions below 1.2, ChaCha20 and X25519. A
// kubelet refuses X25519 for no other reason, unless its settings leave that group out.
func (s Server) ActsAsFIPS(settings Settings) bool {
	isX25519 := func(g Group) bool { return g.Name == configv1.TLSGroupX25519 }
	isChaCha := func(name string) bool { return strings.Contains(name, "CHACHA20") }
	return slices.Contains(s.Groups, p256) && !slices.ContainsFunc(s.Groups, isX25519) &&
		(len(settings.CurvePreferences) == 0 || settings.hasGroup(isX25519)) &&
		len(s.Suites[tls.VersionTLS10])+len(s.Suites[tls.VersionTLS11]) == 0 &&
		!slices.ContainsFunc(SuiteNames(slices.Concat(s.Suites[tls.VersionTLS12], s.Suites[tls.VersionTLS13])), isChaCha)
}

// servable returns the listed suites that exist at a version and fit one of the server's keys.
func (s Server) servable(version uint16, listed []string) []string {
	return slices.DeleteFunc(SuiteNames(GoSuites(version)), func(name string) bool {
		fits := slices.ContainsFunc(s.Certificates, func(c Certificate) bool { return c.Key.serves(version, name) })
		return !fits || !slices.Contains(listed, name)
	})
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

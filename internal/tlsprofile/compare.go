package tlsprofile

import (
	"crypto/tls"
	"crypto/x509"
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

// Server is what one server accepts.
type Server struct {
	// Suites holds each accepted version's suites, in order of their numbers. For TLS 1.3 it holds only the one that
	// the server chose: Go, and so a kubelet, lets nobody narrow that version's.
	Suites map[uint16][]uint16
	// Keys are the algorithms of the certificates that it showed.
	Keys []x509.PublicKeyAlgorithm
	// Groups are the key exchange groups that it accepts at its latest version, in the order of Groups.
	Groups []Group
	// Expires is when the first of those certificates does.
	Expires time.Time
}

// PostQuantum reports whether the server accepts a key exchange with ML-KEM.
func (s Server) PostQuantum() bool { return slices.ContainsFunc(s.Groups, Group.PostQuantum) }

// Differences says, a sentence each, where a server departs from what is expected. It may never accept more. It may
// accept less where its key cannot serve a suite, where FIPS mode forbids one, and where the expectation is a floor.
func (s Server) Differences(expected Expectation) []string {
	expected.FIPS = expected.FIPS || s.ActsAsFIPS(expected.Settings)
	var differences, extra, missing []string
	minVersion := WireVersion(expected.MinVersion)
	for version := uint16(tls.VersionTLS10); version <= tls.VersionTLS13; version++ {
		accepted := SuiteNames(s.Suites[version])
		required, mustSpeak := s.required(version, expected)
		switch {
		case version < minVersion && len(accepted) > 0:
			differences = append(differences, fmt.Sprintf("accepts %s, below the minimum of %s", tls.VersionName(version), tls.VersionName(minVersion)))
		case version < minVersion:
		case len(accepted) == 0 && mustSpeak:
			differences = append(differences, "refuses "+tls.VersionName(version))
		case len(expected.CipherSuites) > 0 && version != tls.VersionTLS13:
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

// required returns the suites that the server must accept at a version, and whether it must speak that version at all.
func (s Server) required(version uint16, expected Expectation) (suites []string, mustSpeak bool) {
	if expected.AtLeast || expected.FIPS && version < tls.VersionTLS12 {
		return nil, false
	}
	suites = s.servable(version, expected.CipherSuites)
	if expected.FIPS {
		// These are what every build of Go keeps in FIPS mode. Some keep more.
		suites = slices.DeleteFunc(suites, func(name string) bool { return !strings.Contains(name, "_ECDHE_") || !strings.Contains(name, "_GCM_") })
	}
	return suites, len(suites) > 0 || len(expected.CipherSuites) == 0 || version == tls.VersionTLS13
}

func (s Server) groupDifferences(expected Expectation) (extra, missing []string) {
	if len(expected.CurvePreferences) == 0 {
		return nil, nil
	}
	for _, group := range Groups {
		switch listed, accepted := slices.Contains(expected.CurvePreferences, group.Number), slices.Contains(s.Groups, group); {
		case accepted && !listed:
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
	hasRSA := slices.Contains(s.Keys, x509.RSA)
	hasCurve := slices.Contains(s.Keys, x509.ECDSA) || slices.Contains(s.Keys, x509.Ed25519) && version >= tls.VersionTLS12
	return slices.DeleteFunc(SuiteNames(GoSuites(version)), func(name string) bool {
		fits := hasRSA && strings.Contains(name, "_RSA_") || hasCurve && strings.Contains(name, "_ECDSA_")
		return !fits || !slices.Contains(listed, name)
	})
}

// SuiteNames returns the IANA names of suites.
func SuiteNames(ids []uint16) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = tls.CipherSuiteName(id)
	}
	return names
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

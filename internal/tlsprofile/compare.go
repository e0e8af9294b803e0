package tlsprofile

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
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
}

// Differences says, a sentence each, where a server departs from what is expected. A listed suite that the server's
// key cannot serve is not missed, and nor is a version for which the list has no suite.
func (s Server) Differences(expected Settings) []string {
	var differences, extra, missing []string
	minVersion := WireVersion(expected.MinVersion)
	for version := uint16(tls.VersionTLS10); version <= tls.VersionTLS13; version++ {
		accepted, wanted := SuiteNames(s.Suites[version]), s.servable(version, expected.CipherSuites)
		switch {
		case version < minVersion && len(accepted) > 0:
			differences = append(differences, fmt.Sprintf("accepts %s, below the minimum of %s",
				tls.VersionName(version), tls.VersionName(minVersion)))
		case version < minVersion:
		case len(accepted) == 0 && (len(wanted) > 0 || len(expected.CipherSuites) == 0 || version == tls.VersionTLS13):
			differences = append(differences, "refuses "+tls.VersionName(version))
		case len(expected.CipherSuites) > 0 && version != tls.VersionTLS13:
			extra = append(extra, without(accepted, expected.CipherSuites)...)
			missing = append(missing, without(wanted, accepted)...)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(extra))) {
		differences = append(differences, "accepts "+name+", which is not in the profile")
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(missing))) {
		differences = append(differences, "refuses "+name+", which is in the profile")
	}
	return differences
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

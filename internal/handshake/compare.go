package handshake

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
)

// Expected is what a server was told to accept.
type Expected struct {
	MinVersion uint16
	// Suites are IANA names. None leaves the choice to the server.
	Suites []string
}

// Differences says, a sentence each, where a server departs from what is expected. A listed suite that the server's
// key cannot serve is not missed, and nor is a version for which the list has no suite.
func (s Server) Differences(expected Expected) []string {
	var differences, extra, missing []string
	for _, version := range Versions() {
		accepted, wanted := Names(s.Suites[version]), s.servable(version, expected.Suites)
		switch {
		case version < expected.MinVersion && len(accepted) > 0:
			differences = append(differences, fmt.Sprintf("accepts %s, below the minimum of %s",
				tls.VersionName(version), tls.VersionName(expected.MinVersion)))
		case version < expected.MinVersion:
		case len(accepted) == 0 && (len(wanted) > 0 || len(expected.Suites) == 0 || version == tls.VersionTLS13):
			differences = append(differences, "refuses "+tls.VersionName(version))
		case len(expected.Suites) > 0 && version != tls.VersionTLS13:
			extra = append(extra, without(accepted, expected.Suites)...)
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
	return slices.DeleteFunc(Names(suitesOf(version)), func(name string) bool {
		fits := hasRSA && strings.Contains(name, "_RSA_") || hasCurve && strings.Contains(name, "_ECDSA_")
		return !fits || !slices.Contains(listed, name)
	})
}

// Names returns the IANA names of suites.
func Names(ids []uint16) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = tls.CipherSuiteName(id)
	}
	return names
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

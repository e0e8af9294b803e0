package tlsprofile

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/posture-operator/posture/internal/words"
)

// Serving is what posture's own servers accept under a profile, which is Intermediate if nil. It is not clamped. Names
// that Go lacks are dropped, as they are by the platform's own servers.
func Serving(profile *configv1.TLSSecurityProfile) (Settings, error) {
	var r Result
	if err := r.readRequested(profile); err != nil {
		return Settings{}, err
	}
	settings := Settings{MinVersion: r.Requested.MinTLSVersion}
	for _, name := range splitCipherNames(r.Requested.Ciphers) {
		if suite, _ := LookUpSuite(name); suite.Usable {
			settings.CipherSuites = words.AppendNew(settings.CipherSuites, suite.IANA)
		}
	}
	groups := r.Groups
	if named := configv1.TLSProfiles[r.Requested.Type]; named != nil {
		groups = named.Groups
	}
	for _, name := range groups {
		if group, found := LookUpGroup(string(name)); found {
			settings.CurvePreferences = words.AppendNew(settings.CurvePreferences, group.Number)
		}
	}
	return settings, checkVersion(settings.MinVersion)
}

// ParseVersion reads a version as VersionTLS12 or 1.2. An empty one stays empty.
func ParseVersion(typed string) (configv1.TLSProtocolVersion, error) {
	for _, version := range Versions {
		if strings.EqualFold(typed, string(version)) || "TLS "+typed == tls.VersionName(WireVersion(version)) {
			return version, nil
		}
	}
	if typed == "" {
		return "", nil
	}
	return "", checkVersion(configv1.TLSProtocolVersion(typed))
}

// ParseServedCiphers returns the IANA names of suites that are to be served. It refuses one that cannot be.
func ParseServedCiphers(typed []string) (names []string, err error) {
	parsed, err := ParseCiphers(typed)
	if len(parsed.Dropped) > 0 {
		return nil, fmt.Errorf("%s cannot be served", strings.Join(parsed.Dropped, ", "))
	}
	for _, suite := range parsed.Usable {
		names = append(names, suite.IANA)
	}
	return names, err
}

// ParseGroups reads groups by name or number.
func ParseGroups(typed []string) (numbers []int32, err error) {
	for _, name := range typed {
		group, found := LookUpGroup(strings.TrimSpace(name))
		if !found {
			return nil, fmt.Errorf("%q is no key exchange group: use %s", name, strings.Join(GroupNames(Groups), ", "))
		}
		numbers = words.AppendNew(numbers, group.Number)
	}
	return numbers, nil
}

// Over returns these settings, with each that is empty taken from a lower layer.
func (s Settings) Over(lower Settings) Settings {
	s.MinVersion = cmp.Or(s.MinVersion, lower.MinVersion)
	if len(s.CipherSuites) == 0 {
		s.CipherSuites = lower.CipherSuites
	}
	if len(s.CurvePreferences) == 0 {
		s.CurvePreferences = lower.CurvePreferences
	}
	return s
}

// Configure makes a Go server accept just what the settings list.
func (s Settings) Configure(config *tls.Config) {
	config.MinVersion, config.CipherSuites, config.CurvePreferences = WireVersion(s.MinVersion), nil, nil
	for _, id := range GoSuites(tls.VersionTLS12) {
		if slices.Contains(s.CipherSuites, tls.CipherSuiteName(id)) {
			config.CipherSuites = append(config.CipherSuites, id)
		}
	}
	if len(config.CipherSuites) == 0 {
		config.MinVersion = tls.VersionTLS13 // An empty list would bring in Go's own suites for the older versions.
	}
	for _, group := range Groups {
		if slices.Contains(s.CurvePreferences, group.Number) {
			config.CurvePreferences = append(config.CurvePreferences, group.CurveID())
		}
	}
}

// Package tlsprofile decides which TLS profile is safe to give a kubelet, which KubeletConfig each pool needs for it,
// and how far the pool is from having it. It reads and writes nothing.
package tlsprofile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Versions are the TLS versions, oldest first. Their names sort the same way.
var Versions = []configv1.TLSProtocolVersion{
	configv1.VersionTLS10, configv1.VersionTLS11, configv1.VersionTLS12, configv1.VersionTLS13,
}

// Settings are the TLS keys of a kubelet.conf.
type Settings struct {
	MinVersion   configv1.TLSProtocolVersion `json:"tlsMinVersion,omitempty"`
	CipherSuites []string                    `json:"tlsCipherSuites,omitempty"`
	// CurvePreferences are the IANA numbers of key exchange groups.
	CurvePreferences []int32 `json:"tlsCurvePreferences,omitempty"`
}

// Equal reports whether two kubelets would be given the same text.
func (s Settings) Equal(other Settings) bool {
	return s.MinVersion == other.MinVersion && slices.Equal(s.CipherSuites, other.CipherSuites) &&
		slices.Equal(s.CurvePreferences, other.CurvePreferences)
}

// Result is a clamped profile.
type Result struct {
	Requested, Effective v1alpha1.TLSProfileSummary
	// Kubelet is what the Machine Config Operator makes of the effective profile.
	Kubelet     Settings
	Adjustments []v1alpha1.TLSAdjustment
	// Groups are those of a Custom profile. They reach Kubelet only through PassOnGroups.
	Groups []configv1.TLSGroup

	// groupsAwaitConsent is true if the kubelets could take the groups, and a KubeletConfig holds them back.
	groupsAwaitConsent bool
}

// Profile is the effective profile as a KubeletConfig holds it.
func (r Result) Profile() *configv1.TLSSecurityProfile {
	profile := &configv1.TLSSecurityProfile{Type: r.Effective.Type}
	switch profile.Type {
	case configv1.TLSProfileOldType:
		profile.Old = &configv1.OldTLSProfile{}
	case configv1.TLSProfileIntermediateType:
		profile.Intermediate = &configv1.IntermediateTLSProfile{}
	case configv1.TLSProfileModernType:
		profile.Modern = &configv1.ModernTLSProfile{}
	default:
		return Custom(r.Effective.MinTLSVersion, r.Effective.Ciphers...)
	}
	return profile
}

// Custom returns a profile of type Custom.
func Custom(minVersion configv1.TLSProtocolVersion, ciphers ...string) *configv1.TLSSecurityProfile {
	return &configv1.TLSSecurityProfile{Type: configv1.TLSProfileCustomType, Custom: &configv1.CustomTLSProfile{
		TLSProfileSpec: configv1.TLSProfileSpec{MinTLSVersion: minVersion, Ciphers: slices.Clone(ciphers)},
	}}
}

// Clamp returns the nearest profile whose minimum version is within bounds, and with which a kubelet starts. A nil
// profile is Intermediate, as on the platform, and an empty bound is the API's default. With an *UnknownCipherError,
// the result still holds the requested profile.
func Clamp(profile *configv1.TLSSecurityProfile, bounds v1alpha1.TLSClamp) (Result, error) {
	var r Result
	if err := r.readRequested(profile); err != nil {
		return r, err
	}
	version, err := r.clampVersion(bounds)
	if err != nil {
		return r, err
	}
	usable, err := r.usableCiphers(version)
	if err != nil {
		return r, err
	}

	r.Kubelet.MinVersion = version
	r.Effective = v1alpha1.TLSProfileSummary{Type: configv1.TLSProfileCustomType, MinTLSVersion: version}
	for _, suite := range usable {
		r.Effective.Ciphers = append(r.Effective.Ciphers, suite.OpenSSL)
		r.Kubelet.CipherSuites = append(r.Kubelet.CipherSuites, suite.IANA)
	}
	switch {
	case version == r.Requested.MinTLSVersion:
		r.Effective.Type = r.Requested.Type
	case version == configv1.VersionTLS12 && r.Requested.Type == configv1.TLSProfileModernType:
		r.Effective.Type = configv1.TLSProfileIntermediateType
	}
	return r, nil
}

func (r *Result) adjust(reason, format string, args ...any) {
	r.Adjustments = append(r.Adjustments, v1alpha1.TLSAdjustment{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// readRequested reads a profile as the platform does, and notes where that is not what it seems to say.
func (r *Result) readRequested(profile *configv1.TLSSecurityProfile) error {
	kind := configv1.TLSProfileIntermediateType
	switch {
	case profile == nil:
	case profile.Type == "":
		r.adjust(v1alpha1.ReasonProfileDefaulted, "The profile has no type, which the platform reads as Intermediate.")
	case profile.Type == configv1.TLSProfileCustomType && profile.Custom == nil:
		r.adjust(v1alpha1.ReasonProfileDefaulted,
			"The profile is Custom without custom, which the platform reads as Intermediate.")
	default:
		kind = profile.Type
	}

	spec := configv1.TLSProfiles[kind]
	if kind == configv1.TLSProfileCustomType {
		spec = &profile.Custom.TLSProfileSpec
		if spec.MinTLSVersion == "" {
			r.adjust(v1alpha1.ReasonProfileDefaulted,
				"The profile has no minimum version, which a kubelet reads as VersionTLS12.")
		}
		r.Groups = spec.Groups
		if len(r.Groups) > 0 {
			r.adjust(v1alpha1.ReasonGroupsDropped,
				"Dropped the groups, so the kubelet uses Go's. They can be passed on once every "+
					"kubelet is known to be Kubernetes %s or later.", groupsSince)
		}
	}
	if spec == nil {
		return fmt.Errorf("%q is no profile type: use Old, Intermediate, Modern or Custom", kind)
	}
	r.Requested = v1alpha1.TLSProfileSummary{
		Type: kind, MinTLSVersion: cmp.Or(spec.MinTLSVersion, configv1.VersionTLS12), Ciphers: slices.Clone(spec.Ciphers),
	}
	return nil
}

func checkVersion(version configv1.TLSProtocolVersion) error {
	if !slices.Contains(Versions, version) {
		return fmt.Errorf("%q is no TLS version: use VersionTLS10, VersionTLS11, VersionTLS12 or VersionTLS13", version)
	}
	return nil
}

func (r *Result) clampVersion(bounds v1alpha1.TLSClamp) (configv1.TLSProtocolVersion, error) {
	requested := r.Requested.MinTLSVersion
	lowest, highest := cmp.Or(bounds.MinVersion, configv1.VersionTLS11), cmp.Or(bounds.MaxVersion, configv1.VersionTLS12)
	for _, version := range []configv1.TLSProtocolVersion{requested, lowest, highest} {
		if err := checkVersion(version); err != nil {
			return "", err
		}
	}
	switch {
	case lowest > highest:
		return "", fmt.Errorf("clamp.minVersion %s exceeds clamp.maxVersion %s", lowest, highest)
	case requested < lowest:
		r.adjust(v1alpha1.ReasonVersionRaised,
			"Raised the minimum version from %s to %s, which is clamp.minVersion.", requested, lowest)
		return lowest, nil
	case requested > highest:
		r.adjust(v1alpha1.ReasonVersionLowered, "Lowered the minimum version from %s to %s, which is clamp.maxVersion. "+
			"That is weaker than requested: set clamp.maxVersion to %[1]s to keep it.", requested, highest)
		return highest, nil
	}
	return requested, nil
}

// usableCiphers returns suites with which a kubelet starts at a minimum version. The list is never empty, since an
// empty one means Go's defaults.
func (r *Result) usableCiphers(version configv1.TLSProtocolVersion) ([]Suite, error) {
	parsed, err := ParseCiphers(r.Requested.Ciphers)
	if err != nil {
		return nil, err
	}
	note := func(names []string, reason, format string) {
		if len(names) > 0 {
			r.adjust(reason, format, strings.Join(names, ", "))
		}
	}
	note(parsed.Respelled, v1alpha1.ReasonCiphersRespelled,
		"Gave OpenSSL's spelling, the only one that a profile takes, to %s.")
	note(parsed.Repeated, v1alpha1.ReasonCiphersRepeated, "Kept only the first mention of %s.")
	note(parsed.Dropped, v1alpha1.ReasonCiphersDropped,
		"Dropped what Go lacks or the platform does not pass to a kubelet: %s.")

	usable := parsed.Usable
	below13 := version < configv1.VersionTLS13
	switch {
	case !below13 && len(usable) == 0:
		usable = intermediateSuites(true)
		r.adjust(v1alpha1.ReasonCiphersFilled, "No usable suite was given, so the TLS 1.3 suites are listed.")
	case below13 && !slices.ContainsFunc(usable, func(s Suite) bool { return !s.TLS13() }):
		usable = append(usable, intermediateSuites(false)...)
		r.adjust(v1alpha1.ReasonCiphersFilled, "No usable TLS 1.2 suite was given, so Intermediate's are used. "+
			"They include %s, which a kubelet needs below TLS 1.3.", http2Suite.OpenSSL)
	case below13 && !slices.Contains(usable, http2Suite):
		usable = append(usable, http2Suite)
		r.adjust(v1alpha1.ReasonHTTP2CipherAdded,
			"Added %s: below TLS 1.3, HTTP/2 requires it of a kubelet with an ECDSA key.", http2Suite.OpenSSL)
	}
	return usable, nil
}

// intermediateSuites returns either Intermediate's suites for TLS 1.3, or its others.
func intermediateSuites(tls13 bool) []Suite {
	var list []Suite
	for _, name := range configv1.TLSProfiles[configv1.TLSProfileIntermediateType].Ciphers {
		if suite, _ := LookUpSuite(name); suite.Usable && suite.TLS13() == tls13 {
			list = append(list, suite)
		}
	}
	return list
}

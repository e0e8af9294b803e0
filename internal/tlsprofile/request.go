package tlsprofile

import (
	"cmp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/words"
)

// Request is what a policy, a KubeletConfig or a kubelet's own configuration asks for.
type Request struct {
	// Profile is nil to inherit the APIServer's.
	Profile *configv1.TLSSecurityProfile
	// Raw are keys of kubelet.conf. Each overrules what the profile says, as it does in a KubeletConfig.
	Raw    Settings
	Bounds v1alpha1.TLSClamp
}

// RequestOf is what a policy asks for.
func RequestOf(policy *v1alpha1.TLSProfilePolicy) Request {
	return Request{Profile: policy.Spec.TLSSecurityProfile.OpenShift(), Bounds: policy.Spec.Clamp}
}

// Resolve finds the profile that is asked for, and clamps it. From low to high, the precedence is Intermediate, the
// profile of the APIServer (which may be nil), the request's profile, and its raw keys. An inherited minimum version is
// raised, but never lowered.
func (r Request) Resolve(apiServer *configv1.APIServer) (Result, v1alpha1.TLSProfileSource, error) {
	profile, source, bounds := r.Profile, v1alpha1.ProfileFromSpec, r.Bounds
	if profile == nil {
		source, bounds.MaxVersion = v1alpha1.ProfileFromDefault, configv1.VersionTLS13
		if apiServer != nil {
			profile, source = apiServer.Spec.TLSSecurityProfile, v1alpha1.ProfileFromAPIServer
		}
	}
	result, err := Clamp(profile, bounds)
	raw := r.Raw
	if result.Requested.Type != "" && (raw.MinVersion != "" || len(raw.CipherSuites) > 0) {
		if raw.MinVersion != "" {
			source, bounds = v1alpha1.ProfileFromSpec, r.Bounds
		}
		if len(raw.CipherSuites) == 0 {
			raw.CipherSuites = result.Requested.Ciphers
		}
		overruled := Custom(cmp.Or(raw.MinVersion, result.Requested.MinTLSVersion), raw.CipherSuites...)
		overruled.Custom.Groups = result.Groups
		result, err = Clamp(overruled, bounds)
		// In a kubelet's own keys, IANA's spelling is the right one.
		if !slices.ContainsFunc(raw.CipherSuites, func(name string) bool { return !strings.HasPrefix(name, "TLS_") }) {
			result.dropAdjustment(v1alpha1.ReasonCiphersRespelled)
		}
	}
	if len(raw.CurvePreferences) > 0 {
		result.Kubelet.CurvePreferences = raw.CurvePreferences
		result.dropAdjustment(v1alpha1.ReasonGroupsDropped)
	}
	return result, source, err
}

// Unclamped is what the Machine Config Operator makes of a profile by itself: it drops the names that it does not map,
// and changes nothing else.
func Unclamped(profile *configv1.TLSSecurityProfile) (Settings, error) {
	var r Result
	if err := r.readRequested(profile); err != nil {
		return Settings{}, err
	}
	settings := Settings{MinVersion: r.Requested.MinTLSVersion}
	for _, name := range r.Requested.Ciphers {
		if suite, _ := LookUpSuite(name); suite.Usable && suite.OpenSSL == name {
			settings.CipherSuites = append(settings.CipherSuites, suite.IANA)
		}
	}
	return settings, checkVersion(settings.MinVersion)
}

// AsRead is how a kubelet reads the keys of its own configuration. With no suites it uses Go's.
func (s Settings) AsRead() (Settings, error) {
	if _, err := ParseCiphers(s.CipherSuites); err != nil {
		return Settings{}, err
	}
	read := Settings{MinVersion: cmp.Or(s.MinVersion, configv1.VersionTLS12), CurvePreferences: s.CurvePreferences}
	for _, name := range splitCipherNames(s.CipherSuites) {
		suite, _ := LookUpSuite(name)
		read.CipherSuites = words.AppendNew(read.CipherSuites, suite.IANA)
	}
	return read, checkVersion(read.MinVersion)
}

func (r *Result) dropAdjustment(reason string) {
	hasReason := func(a v1alpha1.TLSAdjustment) bool { return a.Reason == reason }
	r.Adjustments = slices.DeleteFunc(slices.Clone(r.Adjustments), hasReason)
}

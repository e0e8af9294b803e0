package tlsprofile

import (
	"cmp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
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
	if result.Requested.Type == "" || raw.MinVersion == "" && len(raw.CipherSuites) == 0 {
		return result, source, err
	}

	if raw.MinVersion != "" {
		source, bounds = v1alpha1.ProfileFromSpec, r.Bounds
	}
	if len(raw.CipherSuites) == 0 {
		raw.CipherSuites = result.Requested.Ciphers
	}
	result, err = Clamp(Custom(cmp.Or(raw.MinVersion, result.Requested.MinTLSVersion), raw.CipherSuites...), bounds)
	// In a kubelet's own keys, IANA's spelling is the right one.
	if !slices.ContainsFunc(raw.CipherSuites, func(name string) bool { return !strings.HasPrefix(name, "TLS_") }) {
		result.dropAdjustment(v1alpha1.ReasonCiphersRespelled)
	}
	return result, source, err
}

func (r *Result) dropAdjustment(reason string) {
	r.Adjustments = slices.DeleteFunc(slices.Clone(r.Adjustments), func(a v1alpha1.TLSAdjustment) bool { return a.Reason == reason })
}

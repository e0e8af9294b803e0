package tlscmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/target"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/tlsprofile"
)

// profileFiles is the flags that take TLS profiles from files and clamp them.
type profileFiles struct {
	files          []string
	bounds         v1alpha1.TLSClamp
	kubeletVersion string
	// verifying makes the default bounds those of tls verify: see defaultBounds.
	verifying bool
}

func (p *profileFiles) addFlags(command *cobra.Command, usage string) {
	flags.AddFiles(command, &p.files, usage)
	lowest, highest := "else VersionTLS11.", "else VersionTLS12."
	if p.verifying {
		lowest, highest = "none for a kubelet's own configuration, else VersionTLS11.", "else none."
	}
	flags.AddChoice(command, &p.bounds.MinVersion, "min-version", "",
		"Raise a lower minimum to this. By default, a policy's own clamp, "+lowest, tlsprofile.Versions...)
	flags.AddChoice(
		command, &p.bounds.MaxVersion, "max-version", "",
		"Lower a higher minimum to this, but never the APIServer's. By default, a policy's own clamp, "+highest,
		tlsprofile.Versions...)
	command.Flags().StringVar(&p.kubeletVersion, "kubelet-version", "",
		"The kubelets' version. From v1.36 they are given a Custom profile's groups, which are otherwise dropped.")
}

// clampedProfile is one object's profile, in the words of a TLSProfilePolicy's status.
type clampedProfile struct {
	output.ObjectRef
	tlsprofile.Settings

	Source      v1alpha1.TLSProfileSource  `json:"source"`
	Requested   v1alpha1.TLSProfileSummary `json:"requested"`
	Effective   v1alpha1.TLSProfileSummary `json:"effective"`
	Adjustments []v1alpha1.TLSAdjustment   `json:"adjustments"`

	request profileRequest
	result  tlsprofile.Result
}

// read clamps every profile in the files. An APIServer among them is what the others inherit from.
func (p *profileFiles) read(ctx context.Context, streams output.Streams) ([]clampedProfile, error) {
	_, err := version.ParseGeneric(p.kubeletVersion)
	if p.kubeletVersion != "" && err != nil {
		return nil, exit.Errorf(
			exit.Usage, "--kubelet-version is %q: give a Kubernetes version, such as v1.36", p.kubeletVersion,
		)
	}
	var found profileFinder
	input := files.Input{Paths: p.files, WithoutKind: true}
	err = target.ReadSettings(ctx, streams, input, found.visit)
	requests, warnings := found.requests, found.warnings
	if err != nil {
		return nil, err
	}
	if len(requests) == 0 {
		return nil, errors.New("the files hold no KubeletConfig, TLSProfilePolicy, APIServer or KubeletConfiguration " +
			"(kubelet.conf, alone or in a ConfigMap, a MachineConfig or the answer of /configz)")
	}
	var apiServer *profileRequest
	at := slices.IndexFunc(requests, profileRequest.isAPIServer)
	if at >= 0 {
		apiServer = &requests[at]
	}
	profiles := make([]clampedProfile, len(requests))
	for i, request := range requests {
		if profiles[i], err = p.clamp(request, apiServer); err != nil {
			return nil, request.object.Errorf(request.field, "%v", err)
		}
		if profiles[i].Source == v1alpha1.ProfileFromDefault {
			warnings = append(
				warnings,
				fmt.Sprintf(
					"%s has no profile, and follows the APIServer's: assuming Intermediate; add that object with another -f",
					profiles[i].ObjectRef,
				),
			)
		}
	}
	output.Warn(streams, warnings...)
	return profiles, nil
}

// readOne is read for a use that has room for one profile. An APIServer gives way to any object beside it, and so does
// a profile that is wrapped in another kind.
func (p *profileFiles) readOne(ctx context.Context, streams output.Streams) (clampedProfile, error) {
	profiles, err := p.read(ctx, streams)
	if err != nil {
		return clampedProfile{}, err
	}
	for _, givesWay := range []func(clampedProfile) bool{
		func(p clampedProfile) bool { return p.request.isAPIServer() },
		func(p clampedProfile) bool { return p.request.wrapped },
	} {
		others := slices.DeleteFunc(slices.Clone(profiles), givesWay)
		if len(others) > 0 {
			profiles = others
		}
	}
	if len(profiles) > 1 {
		return clampedProfile{}, fmt.Errorf(
			"the files hold %d profiles, such as %s and %s: give just one", len(profiles), profiles[0].ObjectRef,
			profiles[1].ObjectRef,
		)
	}
	return profiles[0], nil
}

// expectation is what the one profile in the files expects of a server. A kubelet's own configuration is taken as it
// stands, unless a flag asks for a clamp.
func (p *profileFiles) expectation(ctx context.Context, streams output.Streams) (*tlsprofile.Expectation, error) {
	profile, err := p.readOne(ctx, streams)
	if err != nil {
		return nil, err
	}
	from := tlsprofile.Origin{Kind: profile.Kind, Name: profile.Name}
	if profile.request.kind != kubeletConfigurationType || p.bounds != (v1alpha1.TLSClamp{}) {
		return profile.result.Expect(from), nil
	}
	settings, err := profile.request.Raw.AsRead()
	return &tlsprofile.Expectation{From: from, Settings: settings}, err
}

// defaultBounds are for what the flags leave open. Only the operator lowers a profile, so to lower any but a policy's
// before comparing would pass a server that is weaker than it was told to be.
func (p *profileFiles) defaultBounds(r profileRequest) v1alpha1.TLSClamp {
	switch {
	case !p.verifying || r.kind == policyType:
		return r.Bounds
	case r.kind == kubeletConfigurationType:
		return v1alpha1.TLSClamp{MinVersion: configv1.VersionTLS10, MaxVersion: configv1.VersionTLS13}
	default:
		return v1alpha1.TLSClamp{MaxVersion: configv1.VersionTLS13}
	}
}

func (p *profileFiles) clamp(r profileRequest, inheritFrom *profileRequest) (clampedProfile, error) {
	request, defaults := r.Request, p.defaultBounds(r)
	request.Bounds = v1alpha1.TLSClamp{
		MinVersion: cmp.Or(p.bounds.MinVersion, defaults.MinVersion),
		MaxVersion: cmp.Or(p.bounds.MaxVersion, defaults.MaxVersion),
	}
	if r.isAPIServer() {
		request.Profile, inheritFrom = nil, &r
	}
	var apiServer *configv1.APIServer
	if inheritFrom != nil {
		apiServer = &configv1.APIServer{Spec: configv1.APIServerSpec{TLSSecurityProfile: inheritFrom.Profile}}
	}
	result, source, err := request.Resolve(apiServer)
	if tlsprofile.TakesGroups(p.kubeletVersion) {
		result.PassOnGroups()
	}
	return clampedProfile{
		output.ObjectRef{
			Kind: cmp.Or(r.object.Kind, "KubeletConfiguration"),
			Name: cmp.Or(r.object.Name, r.object.File()),
		},
		result.Kubelet,
		source,
		result.Requested,
		result.Effective,
		append([]v1alpha1.TLSAdjustment{}, result.Adjustments...),
		r,
		result,
	}, err
}

package tlscmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/cmdkit"
	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/manifest"
	"github.com/posture-operator/posture/internal/tlsprofile"
)

// profileFiles is the flags that take TLS profiles from files and clamp them.
type profileFiles struct {
	files  []string
	bounds v1alpha1.TLSClamp
}

func (p *profileFiles) addFlags(command *cobra.Command, usage string) {
	cmdkit.AddFilesFlag(command, &p.files, usage)
	cmdkit.AddChoiceFlag(command, &p.bounds.MinVersion, "min-version", "",
		"Raise a lower minimum to this. By default, a policy's own clamp, else VersionTLS11.", tlsprofile.Versions...)
	cmdkit.AddChoiceFlag(command, &p.bounds.MaxVersion, "max-version", "",
		"Lower a higher minimum to this, but never the APIServer's. By default, a policy's own clamp, else VersionTLS12.", tlsprofile.Versions...)
}

// clampedProfile is one object's profile, in the words of a TLSProfilePolicy's status.
type clampedProfile struct {
	output.ObjectRef
	tlsprofile.Settings

	Source      v1alpha1.TLSProfileSource  `json:"source"`
	Requested   v1alpha1.TLSProfileSummary `json:"requested"`
	Effective   v1alpha1.TLSProfileSummary `json:"effective"`
	Adjustments []v1alpha1.TLSAdjustment   `json:"adjustments"`
}

// profileRequest is what one object asks for.
type profileRequest struct {
	object manifest.Object
	// field is where its profile stands, for messages.
	field string
	tlsprofile.Request
}

func (r profileRequest) isAPIServer() bool { return r.object.Type() == apiServerType }

const apiServerType = "apiserver.config.openshift.io"

// read clamps every profile in the files. An APIServer among them is what the others inherit from.
func (p *profileFiles) read(ctx context.Context, streams cmdkit.Streams) ([]clampedProfile, error) {
	var (
		requests []profileRequest
		warnings []string
	)
	err := cmdkit.ReadFiles(ctx, streams, p.files, func(object manifest.Object) error {
		request, unknown, err := decodeProfile(object)
		if request != nil {
			requests = append(requests, *request)
		}
		for _, field := range unknown {
			warnings = append(warnings, object.Errorf(field, "ignoring the unknown field %s", field).Error())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(requests) == 0 {
		return nil, errors.New("the files hold no KubeletConfig, TLSProfilePolicy, APIServer or KubeletConfiguration (kubelet.conf)")
	}
	var apiServer *profileRequest
	if at := slices.IndexFunc(requests, profileRequest.isAPIServer); at >= 0 {
		apiServer = &requests[at]
	}
	profiles := make([]clampedProfile, len(requests))
	for i, request := range requests {
		if profiles[i], err = request.clamp(p.bounds, apiServer); err != nil {
			return nil, request.object.Errorf(request.field, "%v", err)
		}
		if profiles[i].Source == v1alpha1.ProfileFromDefault {
			warnings = append(warnings, fmt.Sprintf("%s has no profile, and follows the APIServer's: assuming Intermediate; add that object with another -f", profiles[i].ObjectRef))
		}
	}
	cmdkit.Warn(streams, warnings...)
	return profiles, nil
}

// readOne is read for a use that has room for one profile. An APIServer gives way to an object beside it.
func (p *profileFiles) readOne(ctx context.Context, streams cmdkit.Streams) (clampedProfile, error) {
	profiles, err := p.read(ctx, streams)
	if err != nil {
		return clampedProfile{}, err
	}
	if others := slices.DeleteFunc(slices.Clone(profiles), func(p clampedProfile) bool { return p.Kind == "APIServer" }); len(others) > 0 {
		profiles = others
	}
	if len(profiles) > 1 {
		return clampedProfile{}, fmt.Errorf("the files hold %d profiles, such as %s and %s: give just one", len(profiles), profiles[0].ObjectRef, profiles[1].ObjectRef)
	}
	return profiles[0], nil
}

// decodeProfile returns nil for an object of another kind. Of the unknown fields, it returns those about TLS.
func decodeProfile(object manifest.Object) (request *profileRequest, unknown []string, err error) {
	var decoded struct {
		tlsprofile.Settings

		Spec struct {
			Profile       *configv1.TLSSecurityProfile `json:"tlsSecurityProfile"`
			KubeletConfig tlsprofile.Settings          `json:"kubeletConfig"`
		} `json:"spec"`
	}
	request = &profileRequest{object: object, field: "spec.tlsSecurityProfile"}
	switch object.Type() {
	case "tlsprofilepolicy.posture-operator.io":
		var policy v1alpha1.TLSProfilePolicy
		unknown, err = object.Decode(&policy)
		request.Request = tlsprofile.RequestOf(&policy)
		return request, unknown, err
	case "kubeletconfig.machineconfiguration.openshift.io", apiServerType:
		unknown, err = object.Decode(&decoded)
		request.Profile, request.Raw = decoded.Spec.Profile, decoded.Spec.KubeletConfig
		if request.Profile == nil {
			request.field = "spec.kubeletConfig"
		}
	case "kubeletconfiguration.kubelet.config.k8s.io":
		unknown, err = object.Decode(&decoded)
		request.Profile, request.Raw = tlsprofile.Custom(decoded.MinVersion), decoded.Settings
		request.field = "tlsCipherSuites"
	case "config":
		return nil, nil, object.Errorf("", "this is a kubeconfig: with kubeadm, the kubelet's settings are in /var/lib/kubelet/config.yaml")
	default:
		return nil, nil, nil
	}
	return request, slices.DeleteFunc(unknown, func(field string) bool {
		isOtherSetting := slices.ContainsFunc([]string{"tlsCertFile", "tlsPrivateKeyFile", "tlsCurvePreferences", "tlsAdherence"},
			func(name string) bool { return strings.HasSuffix(field, name) })
		return isOtherSetting || !strings.Contains(strings.ToLower(field), "tls")
	}), err
}

func (r profileRequest) clamp(flags v1alpha1.TLSClamp, inheritFrom *profileRequest) (clampedProfile, error) {
	request := r.Request
	request.Bounds = v1alpha1.TLSClamp{MinVersion: cmp.Or(flags.MinVersion, r.Bounds.MinVersion), MaxVersion: cmp.Or(flags.MaxVersion, r.Bounds.MaxVersion)}
	if r.isAPIServer() {
		request.Profile, inheritFrom = nil, &r
	}
	var apiServer *configv1.APIServer
	if inheritFrom != nil {
		apiServer = &configv1.APIServer{Spec: configv1.APIServerSpec{TLSSecurityProfile: inheritFrom.Profile}}
	}
	result, source, err := request.Resolve(apiServer)
	return clampedProfile{
		output.ObjectRef{Kind: r.object.Kind, Name: cmp.Or(r.object.Name, r.object.File())}, result.Kubelet,
		source, result.Requested, result.Effective, append([]v1alpha1.TLSAdjustment{}, result.Adjustments...),
	}, err
}

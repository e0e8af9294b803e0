package tlscmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/tlsprofile"
	tlsfacts "github.com/posture-operator/posture/internal/tlsprofile/facts"
)

// The kinds that have a profile, as files.Object.Type names them.
const (
	policyType               = "tlsprofilepolicy.posture-operator.io"
	kubeletConfigType        = "kubeletconfig.machineconfiguration.openshift.io"
	apiServerType            = "apiserver.config.openshift.io"
	kubeletConfigurationType = "kubeletconfiguration.kubelet.config.k8s.io"
)

// profileRequest is what one object asks for.
type profileRequest struct {
	tlsprofile.Request

	object files.Object
	// kind is the object's own or, if wrapped is true, that of what it holds.
	kind    string
	wrapped bool
	// field is where its profile stands, for messages.
	field string
}

func (r profileRequest) isAPIServer() bool { return r.kind == apiServerType }

// profileFinder gathers the profiles of the objects that it visits.
type profileFinder struct {
	requests []profileRequest
	warnings []string
}

func (f *profileFinder) visit(object files.Object) error {
	switch object.Type() {
	case "config":
		return object.Errorf(
			"", "this is a kubeconfig: with kubeadm, the kubelet's settings are in /var/lib/kubelet/config.yaml",
		)
	case "configmap":
		return f.inConfigMap(object)
	case "machineconfig.machineconfiguration.openshift.io":
		return f.inMachineConfig(object)
	default:
		return f.add(profileRequest{object: object}, object)
	}
}

// add takes the profile of an object, which is the request's own or is wrapped in it. It ignores a kind that has none.
// Of the unknown fields, it warns of those about TLS.
func (f *profileFinder) add(r profileRequest, object files.Object) error {
	var (
		unknown []string
		err     error
	)
	field := "spec.tlsSecurityProfile"
	r.kind = object.Type()
	switch r.kind {
	case policyType:
		var policy v1alpha1.TLSProfilePolicy
		unknown, err = object.Decode(&policy)
		r.Request = tlsprofile.RequestOf(&policy)
	case kubeletConfigType, apiServerType:
		r.Request, unknown, err = decodeKubeletConfig(object)
		if r.Profile == nil {
			field = "spec.kubeletConfig"
		}
	case kubeletConfigurationType:
		unknown, err = object.Decode(&r.Raw)
		r.Profile, field = tlsprofile.Custom(r.Raw.MinVersion), "tlsCipherSuites"
	case "": // What a kubelet answers at /configz has no kind.
		var configz struct {
			Config *tlsprofile.Settings `json:"kubeletconfig"`
		}
		unknown, err = object.Decode(&configz)
		if configz.Config == nil {
			return err
		}
		r.kind, r.Raw = kubeletConfigurationType, *configz.Config
		r.Profile, field = tlsprofile.Custom(r.Raw.MinVersion), "kubeletconfig.tlsCipherSuites"
	default:
		return nil
	}
	for _, name := range unknown {
		isOtherSetting := slices.ContainsFunc(
			[]string{"tlsCertFile", "tlsPrivateKeyFile", "tlsAdherence", "serverTLSBootstrap"},
			func(other string) bool { return strings.HasSuffix(name, other) },
		)
		if !isOtherSetting && strings.Contains(strings.ToLower(name), "tls") {
			f.warnings = append(f.warnings, object.Errorf(name, "ignoring the unknown field %s", name).Error())
		}
	}
	r.field = cmp.Or(r.field, field)
	f.requests = append(f.requests, r)
	return err
}

// decodeKubeletConfig reads spec.kubeletConfig as the Machine Config Operator does: with its keys sorted, as the API
// server stores them, and in any letter case.
func decodeKubeletConfig(object files.Object) (request tlsprofile.Request, unknown []string, err error) {
	var exact struct {
		Spec struct {
			Profile       *configv1.TLSSecurityProfile `json:"tlsSecurityProfile"`
			KubeletConfig tlsprofile.Settings          `json:"kubeletConfig"`
		} `json:"spec"`
	}
	var raw struct {
		Spec struct {
			KubeletConfig map[string]json.RawMessage `json:"kubeletConfig"`
		} `json:"spec"`
	}
	if unknown, err = object.Decode(&exact); err == nil {
		_, err = object.Decode(&raw)
	}
	if err != nil {
		return request, nil, err
	}
	request.Profile = exact.Spec.Profile
	sorted, _ := json.Marshal(raw.Spec.KubeletConfig) // Each value has just been parsed.
	if err := json.Unmarshal(sorted, &request.Raw); err != nil {
		return request, nil, object.Errorf("spec.kubeletConfig", "in spec.kubeletConfig: %v", err)
	}
	return request, slices.DeleteFunc(unknown, func(name string) bool {
		key, found := strings.CutPrefix(name, "spec.kubeletConfig.")
		return found &&
			slices.Contains([]string{"tlsminversion", "tlsciphersuites", "tlscurvepreferences"}, strings.ToLower(key))
	}), nil
}

// inConfigMap finds kubeadm's KubeletConfiguration, or the KubeletConfig of a HyperShift NodePool.
func (f *profileFinder) inConfigMap(object files.Object) error {
	var configMap struct {
		Data map[string]string `json:"data"`
	}
	if !object.Fits(&configMap) {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
		if !kubeletKind.MatchString(configMap.Data[key]) {
			continue
		}
		name := fmt.Sprintf("%s, ConfigMap %s, data.%s", object.File(), object.Name, key)
		if err := files.ReadText(name, configMap.Data[key], func(inner files.Object) error {
			return f.add(profileRequest{object: object, wrapped: true, field: "data." + key}, inner)
		}); err != nil {
			return err
		}
	}
	return nil
}

// kubeletKind tells YAML or JSON of either kind from a script or a document that only speaks of one.
var kubeletKind = regexp.MustCompile(`(?m)(^kind|"kind"): *["']?KubeletConfig(uration)?\b`)

// inMachineConfig takes its kubelet.conf, with the drop-ins and flags beside it.
func (f *profileFinder) inMachineConfig(object files.Object) error {
	var decoded mcfgv1.MachineConfig
	if _, err := object.Decode(&decoded); err != nil {
		return err
	}
	config, err := tlsfacts.ParseMachineConfig(&decoded)
	if err != nil {
		return object.Errorf("spec.config", "%v", err)
	}
	settings := config.Settings()
	if config.KubeletFile != nil || len(config.Overrides) > 0 {
		f.requests = append(f.requests, profileRequest{
			Request: tlsprofile.Request{Profile: tlsprofile.Custom(settings.MinVersion), Raw: settings},
			object:  object, kind: kubeletConfigurationType, wrapped: true, field: "spec.config",
		})
	}
	return nil
}

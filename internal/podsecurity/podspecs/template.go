package podspecs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// fields picks parts of a value. A nil one picks all of it. The key "*" stands for every key that is not listed, and
// the elements of a list are all treated alike.
type fields map[string]fields

// specFields are what is read of a pod spec, so that a blemish elsewhere does not stop it from being judged. A test on
// random pods fails when a check reads a field that is left out here.
var specFields = specFieldsWith(fields{"hostPort": nil})

// hostNetworkFields are those of a pod on the host's network, in which each port is a host port.
var hostNetworkFields = specFieldsWith(fields{"hostPort": nil, "containerPort": nil})

func fieldsOf(isOnHostNetwork bool) fields {
	if isOnHostNetwork {
		return hostNetworkFields
	}
	return specFields
}

func specFieldsWith(port fields) fields {
	handler := fields{"httpGet": {"host": nil}, "tcpSocket": {"host": nil}}
	container := fields{
		"name": nil, "image": nil, "securityContext": nil, "ports": port,
		"livenessProbe": handler, "readinessProbe": handler, "startupProbe": handler,
		"lifecycle": {"postStart": handler, "preStop": handler},
	}
	return fields{
		"hostNetwork": nil, "hostPID": nil, "hostIPC": nil, "hostUsers": nil, "os": nil, "securityContext": nil,
		"serviceAccountName": nil, "serviceAccount": nil, "runtimeClassName": nil,
		"containers": container, "initContainers": container, "ephemeralContainers": container,
		"volumes": {"name": nil, "hostPath": nil, "*": {}},
	}
}

func (f fields) child(key string) (child fields, picked bool) {
	if child, picked = f[key]; !picked {
		child, picked = f["*"]
	}
	return child, picked
}

func (f fields) pick(value any) any {
	if f == nil {
		return value
	}
	switch v := value.(type) {
	case []any:
		picked := make([]any, len(v))
		for i := range v {
			picked[i] = f.pick(v[i])
		}
		return picked
	case map[string]any:
		picked := map[string]any{}
		for key := range v {
			if child, isPicked := f.child(key); isPicked {
				picked[key] = child.pick(v[key])
			}
		}
		return picked
	default:
		return value
	}
}

// DependsOn reports whether a field of its object can change the judgment of this pod spec. A list of ports, a probe
// or the annotations do not count as such, since mostly nothing in them does: ask about their fields too.
func (f Found) DependsOn(field fieldpath.Path) bool {
	steps := field.Steps()
	switch {
	case field.Holds(f.Path):
		return true
	case field.Parent() == f.Path.Parent().Child("metadata", "annotations"):
		return strings.Contains(steps[len(steps)-1], ".security.")
	case !f.Path.Holds(field):
		return false
	}
	picked, last := fieldsOf(f.Template.Spec.HostNetwork), ""
	for _, step := range steps[len(f.Path.Steps()):] {
		if picked == nil {
			return true
		}
		if strings.Trim(step, "0123456789") == "" {
			continue
		}
		var isPicked bool
		if picked, isPicked = picked.child(step); !isPicked || step == "name" || step == "image" {
			return false
		}
		last = step
	}
	return len(picked) == 0 || strings.HasSuffix(strings.ToLower(last), "containers")
}

func readTemplate(spec, metadata any, at fieldpath.Path) (*corev1.PodTemplateSpec, *Unknown) {
	var template corev1.PodTemplateSpec
	written, _ := spec.(map[string]any)
	picked := fieldsOf(written["hostNetwork"] == true).pick(spec)
	text, err := json.Marshal(picked)
	if err == nil {
		err = strictjson.UnmarshalCaseSensitivePreserveInts(text, &template.Spec)
	}
	if err != nil {
		for _, fault := range fieldpath.Check(picked, &template.Spec, at) {
			if !fault.Unknown {
				return nil, &Unknown{Path: fault.Path, Reason: fault.String(), Invalid: true}
			}
		}
		return nil, &Unknown{Path: at, Reason: fmt.Sprintf("%s: %v", at, err), Invalid: true}
	}
	// With nothing to check, a file that was cut short or wrongly indented would pass every level.
	if len(template.Spec.Containers) == 0 {
		const reason = "it has no containers: check the indentation, or judge its kustomization if it is a patch"
		return nil, &Unknown{Path: at, Reason: reason, Invalid: true}
	}
	setDefaults(&template.Spec)
	if fields, ok := metadata.(map[string]any); ok {
		template.Labels, template.Annotations = stringsOf(fields["labels"]), stringsOf(fields["annotations"])
	}
	return &template, nil
}

// setDefaults does what the API server does before Pod Security sees a pod.
func setDefaults(spec *corev1.PodSpec) {
	spec.ServiceAccountName = cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount)
	for i, volume := range spec.Volumes {
		if volume.VolumeSource == (corev1.VolumeSource{}) {
			spec.Volumes[i].EmptyDir = &corev1.EmptyDirVolumeSource{}
		}
	}
}

// stringsOf returns the entries of a map whose values are strings.
func stringsOf(value any) map[string]string {
	entries, _ := value.(map[string]any)
	if len(entries) == 0 {
		return nil
	}
	kept := map[string]string{}
	for key, entry := range entries {
		if text, ok := entry.(string); ok {
			kept[key] = text
		}
	}
	return kept
}

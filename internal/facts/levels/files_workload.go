package levels

import (
	"cmp"
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kinds"
	"github.com/posture-operator/posture/internal/manifest"
	"github.com/posture-operator/posture/internal/podsecurity"
)

func (f *Files) addWorkload(object manifest.Object, namespace string) error {
	decoded, spec, err := f.builtInWorkload(object)
	if decoded == nil {
		decoded, spec, err = customWorkload(object)
	}
	if err != nil || decoded == nil {
		return err
	}
	// With nothing to check, a file that was cut short or wrongly indented would pass every level.
	if len(spec.Containers) == 0 {
		return object.Errorf("spec", "it has no containers: check the indentation, or render it first if it is a patch")
	}
	for i, volume := range spec.Volumes {
		if volume.VolumeSource == (corev1.VolumeSource{}) {
			spec.Volumes[i].EmptyDir = &corev1.EmptyDirVolumeSource{} // The API server's default.
		}
	}
	f.ensure(namespace)
	if workload, isLive := podsecurity.NewWorkload(decoded); isLive {
		workload.Namespace, workload.Name, workload.Source = namespace, object.Name, object.Locator()
		if !strings.EqualFold(workload.Kind, object.Kind) {
			workload.Kind = object.Kind
		}
		f.workloads[namespace] = append(f.workloads[namespace], workload)
		f.hasPods = f.hasPods || workload.Kind == podsecurity.KindPod && workload.Owner != ""
	}
	if spec.ServiceAccountName != "" {
		f.grant(namespace, podsecurity.LocalAccess{Accounts: []string{spec.ServiceAccountName}})
	}
	return nil
}

// builtInWorkload decodes an object of one of Kubernetes's own kinds, or returns nil for another.
func (f *Files) builtInWorkload(object manifest.Object) (metav1.Object, *corev1.PodSpec, error) {
	for _, kind := range kinds.All {
		if strings.EqualFold(kind.String(), object.Type()) {
			decoded := emptyObject[client.Object](kind.GroupVersionKind())
			err := f.decoder.Decode(object, decoded)
			_, _, spec := kinds.PodOf(decoded)
			return decoded, cmp.Or(spec, &corev1.PodSpec{}), err
		}
	}
	return nil, nil, nil
}

// templateHolder is the two places in which kinds keep a pod template: that of a Deployment, and that of a CronJob.
type templateHolder[Template any] struct {
	Spec struct {
		Template    *Template `json:"template"`
		JobTemplate struct {
			Spec struct {
				Template *Template `json:"template"`
			} `json:"spec"`
		} `json:"jobTemplate"`
	} `json:"spec"`
}

func (h templateHolder[Template]) template() *Template {
	return cmp.Or(h.Spec.Template, h.Spec.JobTemplate.Spec.Template)
}

// customWorkload returns the pod template of another kind, such as a DeploymentConfig or a Rollout, or nil.
func customWorkload(object manifest.Object) (metav1.Object, *corev1.PodSpec, error) {
	var probe templateHolder[struct {
		Spec struct {
			Containers []json.RawMessage `json:"containers"`
		} `json:"spec"`
	}]
	if !object.Fits(&probe) || probe.template() == nil || len(probe.template().Spec.Containers) == 0 {
		return nil, nil, nil
	}
	var holder templateHolder[corev1.PodTemplateSpec]
	if _, err := object.Decode(&holder); err != nil {
		return nil, nil, err
	}
	template := &corev1.PodTemplate{Template: *holder.template()}
	return template, &template.Template.Spec, nil
}

package levels

import (
	"cmp"
	"encoding/json"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/manifest"
	"github.com/posture-operator/posture/internal/podsecurity"
)

func (f *Files) addWorkload(object manifest.Object, namespace string) (err error) {
	decoded, spec := emptyWorkload(object.Type())
	if decoded != nil {
		err = f.decoder.Decode(object, decoded)
	} else {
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
		workload.Name = object.Name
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

// emptyWorkload returns an object of a built-in kind to decode into, and the pod spec within it.
func emptyWorkload(objectType string) (metav1.Object, *corev1.PodSpec) {
	switch objectType {
	case "pod":
		o := &corev1.Pod{}
		return o, &o.Spec
	case "podtemplate":
		o := &corev1.PodTemplate{}
		return o, &o.Template.Spec
	case "replicationcontroller":
		o := &corev1.ReplicationController{Spec: corev1.ReplicationControllerSpec{Template: &corev1.PodTemplateSpec{}}}
		return o, &o.Spec.Template.Spec
	case "deployment.apps":
		o := &appsv1.Deployment{}
		return o, &o.Spec.Template.Spec
	case "replicaset.apps":
		o := &appsv1.ReplicaSet{}
		return o, &o.Spec.Template.Spec
	case "statefulset.apps":
		o := &appsv1.StatefulSet{}
		return o, &o.Spec.Template.Spec
	case "daemonset.apps":
		o := &appsv1.DaemonSet{}
		return o, &o.Spec.Template.Spec
	case "job.batch":
		o := &batchv1.Job{}
		return o, &o.Spec.Template.Spec
	case "cronjob.batch":
		o := &batchv1.CronJob{}
		return o, &o.Spec.JobTemplate.Spec.Template.Spec
	}
	return nil, nil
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

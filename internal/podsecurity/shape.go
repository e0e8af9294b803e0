package podsecurity

import (
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

const seccompPodAnnotation = "seccomp.security.alpha.kubernetes.io/pod"

// A shape is the fields of a pod that the checks read, encoded. Pods that differ only elsewhere, as replicas do,
// share one. A test judges random pods beside their shapes, and fails when a new check reads a field left out here.
type shape struct{ encoded unique.Handle[string] }

func shapeOf(pod *corev1.PodTemplateSpec) shape {
	kept := corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		HostNetwork: pod.Spec.HostNetwork, HostPID: pod.Spec.HostPID, HostIPC: pod.Spec.HostIPC,
		HostUsers: pod.Spec.HostUsers, OS: pod.Spec.OS, SecurityContext: pod.Spec.SecurityContext,
	}}
	// What is left out of a list leaves a blank, so that a finding gives the right index.
	for _, volume := range pod.Spec.Volumes {
		if isHarmless(volume) {
			volume = corev1.Volume{VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}
		}
		kept.Spec.Volumes = append(kept.Spec.Volumes, volume)
	}
	kept.Annotations = map[string]string{}
	for key, value := range pod.Annotations {
		if strings.Contains(key, "seccomp.security.alpha.kubernetes.io/") || strings.Contains(key, "apparmor.security.beta.kubernetes.io/") {
			kept.Annotations[key] = value
		}
	}
	for _, c := range pod.Spec.InitContainers {
		kept.Spec.InitContainers = append(kept.Spec.InitContainers, containerShape(c))
	}
	for _, c := range pod.Spec.Containers {
		kept.Spec.Containers = append(kept.Spec.Containers, containerShape(c))
	}
	for _, c := range pod.Spec.EphemeralContainers {
		common := corev1.EphemeralContainerCommon(containerShape(corev1.Container(c.EphemeralContainerCommon)))
		kept.Spec.EphemeralContainers = append(kept.Spec.EphemeralContainers, corev1.EphemeralContainer{EphemeralContainerCommon: common})
	}
	encoded, err := kept.Marshal()
	if err != nil {
		panic(err) // The generated encoder has no failing path for these fields.
	}
	return shape{unique.Make(string(encoded))}
}

// isHarmless picks the volumes whose names differ from one replica to the next, and that every level allows.
func isHarmless(v corev1.Volume) bool {
	return v.HostPath == nil && (v.Projected != nil || v.PersistentVolumeClaim != nil || v.Secret != nil || v.ConfigMap != nil || v.EmptyDir != nil)
}

func containerShape(c corev1.Container) corev1.Container {
	kept := corev1.Container{
		Name: c.Name, SecurityContext: c.SecurityContext,
		LivenessProbe: probeShape(c.LivenessProbe), ReadinessProbe: probeShape(c.ReadinessProbe), StartupProbe: probeShape(c.StartupProbe),
	}
	for _, port := range c.Ports {
		kept.Ports = append(kept.Ports, corev1.ContainerPort{HostPort: port.HostPort})
	}
	if c.Lifecycle != nil {
		kept.Lifecycle = &corev1.Lifecycle{PostStart: hookShape(c.Lifecycle.PostStart), PreStop: hookShape(c.Lifecycle.PreStop)}
	}
	return kept
}

func probeShape(p *corev1.Probe) *corev1.Probe {
	if p == nil {
		return nil
	}
	return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: p.HTTPGet, TCPSocket: p.TCPSocket}}
}

func hookShape(h *corev1.LifecycleHandler) *corev1.LifecycleHandler {
	if h == nil {
		return nil
	}
	return &corev1.LifecycleHandler{HTTPGet: h.HTTPGet, TCPSocket: h.TCPSocket}
}

func (s shape) template() *corev1.PodTemplateSpec {
	var template corev1.PodTemplateSpec
	if err := template.Unmarshal([]byte(s.encoded.Value())); err != nil {
		panic(err) // Only shapeOf makes these bytes.
	}
	return &template
}

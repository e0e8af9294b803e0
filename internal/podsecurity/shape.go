package podsecurity

import (
	"runtime"
	"strings"
	"sync"
	"weak"

	corev1 "k8s.io/api/core/v1"
)

// A Shape is the fields of a pod that the checks read, with what has been worked out from them. Pods that differ only
// elsewhere, as replicas do, share one, so each is judged once and is forgotten with the last workload that has it. A
// test judges random pods beside their shapes, and fails when a new check reads a field left out here.
type Shape struct {
	// encoded comes first, so that a deep comparison of two shapes ends before it reads the results.
	encoded string
	results sync.Map
}

// shapes holds the one shape of each encoding that is in use.
var shapes = struct {
	sync.Mutex

	byEncoding map[string]weak.Pointer[Shape]
}{byEncoding: map[string]weak.Pointer[Shape]{}}

func sharedShape(encoded string) *Shape {
	shapes.Lock()
	defer shapes.Unlock()
	if shape := shapes.byEncoding[encoded].Value(); shape != nil {
		return shape
	}
	shape := &Shape{encoded: encoded}
	shapes.byEncoding[encoded] = weak.Make(shape)
	runtime.AddCleanup(shape, forgetShape, encoded)
	return shape
}

func forgetShape(encoded string) {
	shapes.Lock()
	defer shapes.Unlock()
	if shapes.byEncoding[encoded].Value() == nil {
		delete(shapes.byEncoding, encoded)
	}
}

// Once returns the result of a function of a shape, which it works out only the first time. The question holds the
// function's other arguments, and must be of a type that no other function uses. Callers must not change the result.
func Once[Q comparable, R any](shape *Shape, question Q, compute func() R) R {
	stored, _ := shape.results.Load(question)
	result, known := stored.(R)
	if !known {
		result = compute()
		shape.results.Store(question, result)
	}
	return result
}

// ShapeOf returns the shape of a pod.
func ShapeOf(pod *corev1.PodTemplateSpec) *Shape {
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
	// Without the last blanks, a pod with its token's volume has the shape of its template.
	for len(kept.Spec.Volumes) > 0 && isHarmless(kept.Spec.Volumes[len(kept.Spec.Volumes)-1]) {
		kept.Spec.Volumes = kept.Spec.Volumes[:len(kept.Spec.Volumes)-1]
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
	return sharedShape(string(encoded))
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

// Template returns a pod that has only the fields of the shape.
func (s *Shape) Template() *corev1.PodTemplateSpec {
	var template corev1.PodTemplateSpec
	if err := template.Unmarshal([]byte(s.encoded)); err != nil {
		panic(err) // Only ShapeOf makes these bytes.
	}
	return &template
}

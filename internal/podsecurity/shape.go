package podsecurity

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
)

// A Shape is the fields of a pod that the checks and SCC admission read, with what has been worked out from them. Pods
// that differ only elsewhere, as replicas do, share one, so each is judged once and is forgotten with the last workload
// that has it. A test judges random pods beside their shapes, and fails when a new check reads a field left out here.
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
	volumes := pod.Spec.Volumes
	// Without the token's volume, which the API server adds last, a pod has the shape of its template.
	if len(volumes) > 0 && isAddedToken(volumes[len(volumes)-1]) {
		volumes = volumes[:len(volumes)-1]
	}
	for _, volume := range volumes {
		kept.Spec.Volumes = append(kept.Spec.Volumes, volumeShape(volume))
	}
	kept.Annotations = map[string]string{}
	for key, value := range pod.Annotations {
		if isReadAnnotation(key) {
			kept.Annotations[key] = value
		}
	}
	for _, c := range pod.Spec.InitContainers {
		kept.Spec.InitContainers = append(kept.Spec.InitContainers, containerShape(c, pod.Spec.HostNetwork))
	}
	for _, c := range pod.Spec.Containers {
		kept.Spec.Containers = append(kept.Spec.Containers, containerShape(c, pod.Spec.HostNetwork))
	}
	for _, c := range pod.Spec.EphemeralContainers {
		common := corev1.EphemeralContainerCommon(containerShape(corev1.Container(c.EphemeralContainerCommon), false))
		ephemeral := corev1.EphemeralContainer{EphemeralContainerCommon: common}
		kept.Spec.EphemeralContainers = append(kept.Spec.EphemeralContainers, ephemeral)
	}
	encoded, err := kept.Marshal()
	if err != nil {
		panic(err) // The generated encoder has no failing path for these fields.
	}
	return sharedShape(string(encoded))
}

func isReadAnnotation(key string) bool {
	return key == securityv1.RequiredSCCAnnotation ||
		strings.Contains(key, "seccomp.security.alpha.kubernetes.io/") ||
		strings.Contains(key, "apparmor.security.beta.kubernetes.io/")
}

func isAddedToken(v corev1.Volume) bool {
	return v.HostPath == nil && v.Projected != nil && strings.HasPrefix(v.Name, "kube-api-access-")
}

// volumeShape keeps only the type of the volumes that every level allows, whose names differ from one replica to the
// next. It leaves none out, so that a finding gives the right index.
func volumeShape(v corev1.Volume) corev1.Volume {
	var kept corev1.Volume
	switch {
	case v.HostPath != nil:
		return v
	case v.EmptyDir != nil:
		kept.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case v.Secret != nil:
		kept.Secret = &corev1.SecretVolumeSource{}
	case v.PersistentVolumeClaim != nil:
		kept.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{}
	case v.ConfigMap != nil:
		kept.ConfigMap = &corev1.ConfigMapVolumeSource{}
	case IsTokenVolume(v):
		kept.Projected = &corev1.ProjectedVolumeSource{}
	case v.Projected != nil:
		other := corev1.VolumeProjection{Secret: &corev1.SecretProjection{}}
		kept.Projected = &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{other}}
	default:
		return v
	}
	return kept
}

// IsTokenVolume reports whether a volume projects only what comes with a service account's token. An SCC that allows
// secrets allows such a volume too.
func IsTokenVolume(v corev1.Volume) bool {
	isOther := func(source corev1.VolumeProjection) bool { return !comesWithToken(source) }
	return v.Projected != nil && !slices.ContainsFunc(v.Projected.Sources, isOther)
}

func comesWithToken(source corev1.VolumeProjection) bool {
	switch {
	case source.ServiceAccountToken != nil:
		return source.ServiceAccountToken.Path == "token" && source.ServiceAccountToken.Audience == ""
	case source.ConfigMap != nil:
		files := map[string]string{"kube-root-ca.crt": "ca.crt", "openshift-service-ca.crt": "service-ca.crt"}
		file, known := files[source.ConfigMap.Name]
		items := source.ConfigMap.Items
		return known && len(items) == 1 && items[0].Key == file && items[0].Path == file
	case source.DownwardAPI != nil:
		return !slices.ContainsFunc(source.DownwardAPI.Items, func(file corev1.DownwardAPIVolumeFile) bool {
			return file.Path != "namespace" || file.FieldRef == nil || file.FieldRef.FieldPath != "metadata.namespace"
		})
	default:
		return false
	}
}

func containerShape(c corev1.Container, hostNetwork bool) corev1.Container {
	kept := corev1.Container{
		Name: c.Name, SecurityContext: c.SecurityContext,
		LivenessProbe: probeShape(c.LivenessProbe), ReadinessProbe: probeShape(c.ReadinessProbe),
		StartupProbe: probeShape(c.StartupProbe),
	}
	for _, port := range c.Ports {
		// The API server fills this in on a pod, before it judges it, but not on a template.
		if hostNetwork && port.HostPort == 0 {
			port.HostPort = port.ContainerPort
		}
		kept.Ports = append(kept.Ports, corev1.ContainerPort{HostPort: port.HostPort})
	}
	if c.Lifecycle != nil {
		kept.Lifecycle = &corev1.Lifecycle{
			PostStart: hookShape(c.Lifecycle.PostStart), PreStop: hookShape(c.Lifecycle.PreStop),
		}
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

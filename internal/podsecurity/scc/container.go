package scc

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// podContainer is a container of any of the three kinds, in its pod.
type podContainer struct {
	*corev1.Container

	pod  *corev1.PodTemplateSpec
	path fieldpath.Path
}

func containersOf(pod *corev1.PodTemplateSpec) []podContainer {
	var all []podContainer
	add := func(c *corev1.Container, list string, i int) {
		all = append(all, podContainer{c, pod, specField().Child(list).Index(i)})
	}
	for i := range pod.Spec.InitContainers {
		add(&pod.Spec.InitContainers[i], "initContainers", i)
	}
	for i := range pod.Spec.Containers {
		add(&pod.Spec.Containers[i], "containers", i)
	}
	for i := range pod.Spec.EphemeralContainers {
		add((*corev1.Container)(&pod.Spec.EphemeralContainers[i].EphemeralContainerCommon), "ephemeralContainers", i)
	}
	return all
}

// context is never nil.
func (c podContainer) context() *corev1.SecurityContext {
	return cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
}

// podContext is never nil.
func podContext(pod *corev1.PodTemplateSpec) *corev1.PodSecurityContext {
	return cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
}

func (c podContainer) field(name string) fieldpath.Path { return c.path.Child("securityContext", name) }

func podField(name string) fieldpath.Path { return specField().Child("securityContext", name) }

// A setting is the value that holds for a container, and the field that gives it: its own, or else its pod's.
type setting[T any] struct {
	value *T
	field fieldpath.Path
}

func inherit[T any](c podContainer, name string, own, pods *T) setting[T] {
	if own == nil && pods != nil {
		return setting[T]{pods, podField(name)}
	}
	return setting[T]{own, c.field(name)}
}

func (c podContainer) runAsUser() setting[int64] {
	return inherit(c, "runAsUser", c.context().RunAsUser, podContext(c.pod).RunAsUser)
}

func (c podContainer) runAsNonRoot() setting[bool] {
	return inherit(c, "runAsNonRoot", c.context().RunAsNonRoot, podContext(c.pod).RunAsNonRoot)
}

func (c podContainer) seLinuxOptions() setting[corev1.SELinuxOptions] {
	return inherit(c, "seLinuxOptions", c.context().SELinuxOptions, podContext(c.pod).SELinuxOptions)
}

func (c podContainer) addedCapabilities() []corev1.Capability {
	return cmp.Or(c.context().Capabilities, &corev1.Capabilities{}).Add
}

func isTrue(value *bool) bool { return value != nil && *value }

func isFalse(value *bool) bool { return value != nil && !*value }

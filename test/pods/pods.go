// Package pods makes a pod for each Pod Security level.
package pods

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Restricted passes every level.
func Restricted(namespace, name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "app", Image: "app",
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false),
				RunAsNonRoot:             new(true),
				Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		}}},
	}
}

// Baseline fails restricted.
func Baseline(namespace, name string) *corev1.Pod {
	pod := Restricted(namespace, name)
	pod.Spec.Containers[0].SecurityContext.RunAsNonRoot = nil
	return pod
}

// Privileged fails baseline.
func Privileged(namespace, name string) *corev1.Pod {
	pod := Restricted(namespace, name)
	pod.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	return pod
}

// WithHookHost passes restricted up to v1.33, and from v1.34 fails baseline.
func WithHookHost(namespace, name string) *corev1.Pod {
	pod := Restricted(namespace, name)
	hook := &corev1.HTTPGetAction{Host: "localhost"}
	hook.Port.IntVal = 8080
	pod.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{HTTPGet: hook}}
	return pod
}

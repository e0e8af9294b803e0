package main

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/test/pods"
)

// appPod has three containers with 45 environment variables each, and is stored in about 20 KiB. It passes restricted, and
// has an owner unless that is nil. Its first container is named after its workload, so only replicas share a shape.
func appPod(namespace, name string, owner *appsv1.ReplicaSet) *corev1.Pod {
	pod := pods.Restricted(namespace, name)
	app := pod.Spec.Containers[0]
	app.Image = fmt.Sprintf("registry.example.com/team/app@sha256:%064d", 0)
	for i := range 45 {
		app.Env = append(app.Env, corev1.EnvVar{Name: fmt.Sprint("APPLICATION_SETTING_", i), Value: fmt.Sprint("a value of a rather ordinary length, ", i)})
	}
	workload := name
	if owner != nil {
		workload = owner.Name
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	}
	pod.Spec.Containers = nil
	for _, app.Name = range []string{workload, "proxy", "logs"} {
		pod.Spec.Containers = append(pod.Spec.Containers, *app.DeepCopy())
	}
	return pod
}

// blockingPod needs baseline, and so holds its namespace back from restricted.
func blockingPod(namespace, name string, owner *appsv1.ReplicaSet) *corev1.Pod {
	pod := appPod(namespace, name, owner)
	pod.Spec.Containers[0].SecurityContext.RunAsNonRoot = nil
	return pod
}

// blockingSet is the ReplicaSet of such pods.
func blockingSet(namespace, name string) *appsv1.ReplicaSet {
	set := replicaSet(namespace, name)
	set.Spec.Template.Spec = blockingPod(namespace, name, nil).Spec
	return set
}

func podTemplate(name string) (*metav1.LabelSelector, corev1.PodTemplateSpec) {
	labels := map[string]string{"app": name}
	return &metav1.LabelSelector{MatchLabels: labels}, corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: appPod("", name, nil).Spec}
}

func replicaSet(namespace, name string) *appsv1.ReplicaSet {
	set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	set.Spec.Selector, set.Spec.Template = podTemplate(name)
	return set
}

func deployment(namespace, name string) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	d.Spec.Selector, d.Spec.Template = podTemplate(name)
	return d
}

func job(namespace, name string) *batchv1.Job {
	j := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	_, j.Spec.Template = podTemplate(name)
	j.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return j
}

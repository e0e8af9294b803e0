package main

import (
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
)

const stampAnnotation = "yunikorn.apache.org/user.info"

var stamped = map[string]string{"stamp": "true"}

func stampPolicy() *v1alpha1.UserGroupResolution {
	return &v1alpha1.UserGroupResolution{
		ObjectMeta: metav1.ObjectMeta{Name: "stamp"},
		Spec:       v1alpha1.UserGroupResolutionSpec{NamespaceSelector: metav1.LabelSelector{MatchLabels: stamped}},
	}
}

// appPod has 40 environment variables, and an owner unless that is nil.
func appPod(namespace, name string, owner *appsv1.ReplicaSet) *corev1.Pod {
	pod := pods.Restricted(namespace, name)
	for i := range 40 {
		pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env,
			corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: fmt.Sprint("a value of an ordinary length, ", i)})
	}
	if owner != nil {
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	}
	return pod
}

func replicaSet(namespace, name string) *appsv1.ReplicaSet {
	labels := map[string]string{"app": name}
	return &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: appsv1.ReplicaSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: appPod("", "", nil).Spec},
	}}
}

func (b *bench) admission() {
	const rounds = 2000
	fmt.Printf("\nA dry-run create of a pod with 40 environment variables, median of %d, in turn with the floor\n", rounds)
	policy := stampPolicy()
	check(b.create(scenery.Namespace("selected", stamped), scenery.Namespace("plain", nil),
		scenery.Account("selected", "default"), scenery.Account("plain", "default"), policy))
	b.startOperator()
	b.awaitReady(policy)

	alice := must(b.cluster.AddUser("alice", "system:masters"))
	controller := must(b.cluster.AddUser("system:serviceaccount:kube-system:replicaset-controller"))
	byAlice := func(pod *corev1.Pod) bool { return strings.Contains(pod.Annotations[stampAnnotation], `"alice"`) }
	owners := map[string]*appsv1.ReplicaSet{}
	// An owner is trusted only if it was made some time after its namespace came under the policy.
	b.await("an inherited stamp", time.Second, func() bool {
		for _, namespace := range []string{"selected", "plain"} {
			owners[namespace] = replicaSet(namespace, fmt.Sprint("web-", time.Now().UnixNano()))
			check(alice.Client.Create(b.ctx, owners[namespace]))
		}
		pod := appPod("selected", "probe", owners["selected"])
		check(controller.Client.Create(b.ctx, pod, client.DryRunAll))
		return byAlice(pod)
	})

	// measure returns the medians of a namespace and of the floor, in milliseconds.
	measure := func(user controlplane.User, owners map[string]*appsv1.ReplicaSet, hooked string) (took, floor float64) {
		samples := map[string][]time.Duration{}
		for range rounds {
			for _, namespace := range []string{hooked, "plain"} {
				pod := appPod(namespace, "app", owners[namespace])
				samples[namespace] = append(samples[namespace], timed(func() { check(user.Client.Create(b.ctx, pod, client.DryRunAll)) }))
				if byAlice(pod) != (namespace == "selected") {
					panic(fmt.Errorf("a pod in %s has the stamp %q", namespace, pod.Annotations[stampAnnotation]))
				}
			}
		}
		return milliseconds(median(samples[hooked])), milliseconds(median(samples["plain"]))
	}
	took, floor := measure(alice, nil, "selected")
	report("floor: an unselected namespace", floor, "ms", noTarget)
	report("a user's own stamp", took, "ms", noTarget)
	report("a user's own stamp, against the floor", took/floor, "x", 1.85)
	took, floor = measure(controller, owners, "selected")
	report("an inherited stamp, against the floor", took/floor, "x", 1.85)

	for _, reference := range references {
		stop := reference.start(b)
		took, floor = measure(alice, nil, reference.namespace)
		stop()
		report(reference.what+", against the floor", took/floor, "x", noTarget)
	}
}

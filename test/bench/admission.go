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

func (b *bench) admission() {
	const rounds = 500
	fmt.Printf("\nA dry-run create of a pod, median of %d, in turn with the floor\n", rounds)
	policy := stampPolicy()
	check(b.create(scenery.Namespace("selected", stamped), scenery.Namespace("plain", nil),
		scenery.Account("selected", "default"), scenery.Account("plain", "default"), policy))
	operator := b.startOperator()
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
	measure := func(user controlplane.User, owners map[string]*appsv1.ReplicaSet, hooked string, small bool) (took, floor float64) {
		samples := map[string][]time.Duration{}
		for range rounds {
			for _, namespace := range []string{hooked, "plain"} {
				pod := appPod(namespace, "app", owners[namespace])
				if small {
					pod.Spec.Containers = pod.Spec.Containers[:1]
				}
				samples[namespace] = append(samples[namespace], timed(func() { check(user.Client.Create(b.ctx, pod, client.DryRunAll)) }))
				if byAlice(pod) != (namespace == "selected") {
					panic(fmt.Errorf("a pod in %s has the stamp %q", namespace, pod.Annotations[stampAnnotation]))
				}
			}
		}
		return milliseconds(median(samples[hooked])), milliseconds(median(samples["plain"]))
	}
	sizes := []struct {
		what  string
		small bool
	}{{"three containers", false}, {"one container", true}}
	defer b.profileCPU()()
	for _, size := range sizes {
		cpu := cpuSeconds(operator)
		took, floor := measure(alice, nil, "selected", size.small)
		report(size.what+": the floor, an unselected namespace", floor, "ms", noTarget)
		report("  a user's own stamp", took/floor, "x", 1.7)
		report("    the operator's CPU for it", 1000*(cpuSeconds(operator)-cpu)/rounds, "ms", noTarget)
		took, floor = measure(controller, owners, "selected", size.small)
		report("  an inherited stamp", took/floor, "x", 1.7)
	}
	for _, reference := range references {
		stop := reference.start(b)
		for _, size := range sizes {
			took, floor := measure(alice, nil, reference.namespace, size.small)
			report(reference.what+", "+size.what, took/floor, "x", noTarget)
		}
		stop()
	}
}

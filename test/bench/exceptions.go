package main

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	psa "k8s.io/pod-security-admission/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
)

// exceptions measures what the guard of workload exceptions adds to the create of a pod.
func (b *bench) exceptions() {
	const rounds, total = 300, 2000
	fmt.Printf("\nA dry-run create of a pod beside %d workload exceptions, median of %d, in turn with the floor\n",
		total, rounds)
	selected := map[string]string{"excepted": "true"}
	policy := &v1alpha1.PodSecurityPolicySync{
		ObjectMeta: metav1.ObjectMeta{Name: "exceptions"},
		Spec: v1alpha1.PodSecurityPolicySyncSpec{
			NamespaceSelector: metav1.LabelSelector{MatchLabels: selected},
			Modes:             []v1alpha1.PodSecurityMode{v1alpha1.ModeEnforce},
		},
	}
	for i := range total {
		entry := v1alpha1.WorkloadException{
			Namespace: "crowded", ServiceAccount: fmt.Sprint("agent-", i), Reason: "bench",
			Checks: []v1alpha1.PodSecurityCheck{"hostNamespaces"}, Images: []string{"example.com/agent:*"},
		}
		if i == 0 {
			entry.Namespace = "guarded"
		}
		policy.Spec.WorkloadExceptions = append(policy.Spec.WorkloadExceptions, entry)
	}
	for _, name := range []string{"plain", "guarded", "crowded"} {
		check(b.create(scenery.Namespace(name, selected), scenery.Account(name, "default"), scenery.Account(name, "agent-0")))
	}
	check(b.create(policy))
	operator := b.startOperator()
	b.awaitEnforce("plain", v1alpha1.LevelRestricted)
	b.awaitEnforce("guarded", v1alpha1.LevelPrivileged)
	b.awaitEnforce("crowded", v1alpha1.LevelPrivileged)
	operator.Kill()
	if b.cluster.Client.Create(b.ctx, pods.Privileged("guarded", "p"), client.DryRunAll) == nil {
		panic("the guard admits a privileged pod")
	}

	for _, containers := range []int{1, 3, 50} {
		plain := podWith("plain", containers)
		excepted := podWith("guarded", containers)
		excepted.Spec.ServiceAccountName, excepted.Spec.HostPID = "agent-0", true
		took := b.createInTurn(rounds, plain, podWith("guarded", containers), excepted, podWith("crowded", containers))
		report(fmt.Sprintf("containers: %d. The floor, a plain restricted label", containers), took[0], "ms", noTarget)
		report("  under the guard", took[1]/took[0], "x", noTarget)
		report("  under the guard, by its exception", took[2]/took[0], "x", noTarget)
		report("  with all other exceptions in its own namespace", took[3]/took[0], "x", noTarget)
	}
}

func (b *bench) awaitEnforce(name string, level v1alpha1.PodSecurityLevel) {
	b.await(fmt.Sprintf("%s to enforce %s", name, level), 100*time.Millisecond, func() bool {
		var namespace corev1.Namespace
		check(b.cluster.Client.Get(b.ctx, client.ObjectKey{Name: name}, &namespace))
		return namespace.Labels[psa.EnforceLevelLabel] == string(level)
	})
}

func podWith(namespace string, containers int) *corev1.Pod {
	pod := pods.Restricted(namespace, "app")
	container := pod.Spec.Containers[0]
	pod.Spec.Containers = nil
	for i := range containers {
		container.Name, container.Image = fmt.Sprint("app-", i), "example.com/agent:1"
		pod.Spec.Containers = append(pod.Spec.Containers, container)
	}
	return pod
}

// createInTurn returns each pod's median, in milliseconds.
func (b *bench) createInTurn(rounds int, all ...*corev1.Pod) []float64 {
	samples := make([][]time.Duration, len(all))
	for range rounds {
		for i, pod := range all {
			sent := pod.DeepCopy()
			samples[i] = append(samples[i], timed(func() { check(b.cluster.Client.Create(b.ctx, sent, client.DryRunAll)) }))
		}
	}
	medians := make([]float64, len(all))
	for i := range all {
		medians[i] = milliseconds(median(samples[i]))
	}
	return medians
}

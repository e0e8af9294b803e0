package main

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/status"
	"github.com/posture-operator/posture/test/scenery"
)

func (b *bench) pods(count int) {
	const setsPerNamespace, podsPerSet = 5, 10
	namespaces := count / (setsPerNamespace * podsPerSet)
	fmt.Printf("\n%d pods with 40 environment variables, of %d ReplicaSets in %d namespaces\n",
		namespaces*setsPerNamespace*podsPerSet, namespaces*setsPerNamespace, namespaces)
	b.each(8, 0, namespaces, func(i int) error {
		err := b.create(scenery.Namespace(tenant(i), stamped), scenery.Account(tenant(i), "default"))
		for j := 0; j < setsPerNamespace && err == nil; j++ {
			set := replicaSet(tenant(i), fmt.Sprint("app-", j))
			set.Annotations = map[string]string{stampAnnotation: fmt.Sprintf(`{"user":"user-%d","groups":["dev","system:authenticated"]}`, i)}
			err = b.create(set)
			for k := 0; k < podsPerSet && err == nil; k++ {
				pod := appPod(tenant(i), fmt.Sprintf("%s-%d", set.Name, k), set)
				pod.Annotations = set.Annotations
				err = b.create(pod)
			}
		}
		return err
	})

	measure := func(what string, policy status.Policy) {
		check(b.create(policy))
		operator := b.startOperator()
		defer operator.Stop()
		report(what+", until Ready", timed(func() { b.awaitReady(policy) }).Seconds(), "s", noTarget)
		b.awaitIdle(operator) // Ready does not wait for the owner cache.
		report(what+", operator's CPU", cpuSeconds(operator), "s", noTarget)
		report(what+", peak resident memory", peakMiB(operator), "MiB", noTarget)
		check(b.cluster.Client.Delete(b.ctx, policy))
	}
	measure("Workloads mode", &v1alpha1.PodSecurityPolicySync{
		ObjectMeta: metav1.ObjectMeta{Name: "workloads"},
		Spec: v1alpha1.PodSecurityPolicySyncSpec{
			NamespaceSelector: metav1.LabelSelector{MatchLabels: stamped}, Source: v1alpha1.SourceWorkloads, Loosest: v1alpha1.LevelBaseline,
		},
	})
	measure("the owner cache", stampPolicy())
}

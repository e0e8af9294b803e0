package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/scenery"
)

// podsPerSet is how many pods share a ReplicaSet.
const podsPerSet = 10

// tenantLabels are selected by tenantPolicy and by stampPolicy.
func tenantLabels() map[string]string { return map[string]string{"tenant": "true", "stamp": "true"} }

func (b *bench) createTenants(count int) {
	b.each(8, 0, count, func(i int) error {
		return b.create(scenery.Namespace(tenant(i), tenantLabels()), scenery.Account(tenant(i), "default"))
	})
}

// createPods spreads pods and their ReplicaSets evenly over the first namespaces.
func (b *bench) createPods(count, namespaces int) {
	var size int
	b.each(8, 0, count/podsPerSet, func(i int) error {
		set := replicaSet(tenant(i%namespaces), fmt.Sprint("app-", i))
		err := b.create(set)
		for k := 0; k < podsPerSet && err == nil; k++ {
			pod := appPod(set.Namespace, fmt.Sprintf("%s-%d", set.Name, k), set)
			if err = b.create(pod); i == 0 {
				size = pod.Size()
			}
		}
		return err
	})
	report("one pod, as it is stored", float64(size)/1024, "KiB", noTarget)
}

// workloadsPolicy acts before tenantPolicy, on the namespaces that a selector picks.
func workloadsPolicy(selector metav1.LabelSelector) *v1alpha1.PodSecurityPolicySync {
	return &v1alpha1.PodSecurityPolicySync{ObjectMeta: metav1.ObjectMeta{Name: "workloads"}, Spec: v1alpha1.PodSecurityPolicySyncSpec{
		NamespaceSelector: selector, Priority: 1, Modes: plan.Modes(),
		Source: v1alpha1.SourceWorkloads, Loosest: v1alpha1.LevelBaseline, SettleTime: &metav1.Duration{Duration: time.Second},
	}}
}

// byWorkloads has workloadsPolicy select every second one of the first namespaces.
func (b *bench) byWorkloads(namespaces int) *v1alpha1.PodSecurityPolicySync {
	labels := map[string]string{"source": "workloads"}
	b.each(8, 0, namespaces/2, func(i int) error {
		return b.cluster.Client.Patch(b.ctx, scenery.Namespace(tenant(2*i), labels), client.Merge)
	})
	return workloadsPolicy(metav1.LabelSelector{MatchLabels: labels})
}

// settle starts an operator under some more policies, and reports what it took until all its work was done.
func (b *bench) settle(what string, targetMiB float64, policies ...status.Policy) *controlplane.Operator {
	for _, policy := range policies {
		check(b.create(policy))
	}
	operator := b.startOperator()
	report(what+": until Ready", timed(func() {
		for _, policy := range policies {
			b.awaitReady(policy)
		}
	}).Seconds(), "s", noTarget)
	b.awaitIdle(operator) // Ready does not wait for the owners.
	report("  the operator's CPU", cpuSeconds(operator), "s", noTarget)
	report("  peak resident memory", peakMiB(operator), "MiB", b.target(targetMiB))
	b.saveProfile("heap")
	return operator
}

// held is many pods in few namespaces, each of which one pod keeps from restricted.
func (b *bench) held() {
	const namespaces = 16
	count := b.scaled(4000)
	fmt.Printf("\n%d pods in %d held namespaces\n", count, namespaces)
	b.createTenants(namespaces)
	b.createPods(count, namespaces)
	blocker := func(i int) client.Object { return blockingPod(tenant(i), "blocker", nil) }
	b.each(8, 0, namespaces, func(i int) error { return b.create(blocker(i)) })
	t := &tenants{bench: b}
	t.watch()

	policy := tenantPolicy()
	operator := b.settle("SCC mode", 128, policy)
	if b.awaitReady(policy); policy.Status.Held == nil || policy.Status.Held.Count != namespaces {
		panic(fmt.Errorf("not every namespace is held: %v", policy.Status.Held))
	}
	b.idle(operator)
	var lifts []time.Duration
	for i := range 3 {
		lifts = append(lifts, timed(func() {
			check(b.cluster.Client.Delete(b.ctx, blocker(i)))
			t.awaitLevel(i, podsecurity.Restricted)
		}))
	}
	report("a hold lifts, worst of 3", milliseconds(slices.Max(lifts)), "ms", b.target(1000))
	b.each(namespaces, 3, namespaces, func(i int) error { return b.cluster.Client.Delete(b.ctx, blocker(i)) })
	t.awaitEnforced(namespaces)
	report("peak resident memory, once the rest have lifted at one time", peakMiB(operator), "MiB", b.target(128))
	operator.Stop()

	t.size, t.account = namespaces, must(b.cluster.OperatorAccount())
	t.wipe()
	b.each(8, 0, namespaces/2, func(i int) error { return b.create(blocker(i)) })
	b.settle("both sources and stamps", 128, b.byWorkloads(namespaces), stampPolicy())
}

func (b *bench) idle(operator *controlplane.Operator) {
	lists, cpu := b.requests("[a-z]+", "LIST"), cpuSeconds(operator)
	time.Sleep(30 * time.Second)
	report("30 idle seconds: CPU", cpuSeconds(operator)-cpu, "s", 0.1)
	report("  lists", b.requests("[a-z]+", "LIST")-lists, "", 0)
}

// templates has the kinds that are all listed at once.
func (b *bench) templates() {
	const namespaces = 10
	count := b.scaled(500)
	fmt.Printf("\n%d each of pods, Deployments, ReplicaSets and Jobs, in %d namespaces\n", count, namespaces)
	b.createTenants(namespaces)
	b.each(8, 0, count, func(i int) error {
		namespace, name := tenant(i%namespaces), fmt.Sprint("app-", i)
		return b.create(appPod(namespace, name, nil), deployment(namespace, name), replicaSet(namespace, name), job(namespace, name))
	})
	b.settle("Workloads mode and stamps", 128, workloadsPolicy(metav1.LabelSelector{MatchLabels: stamped}), stampPolicy())
}

// owners each have a stamp of their own, so nothing can be shared between them.
func (b *bench) owners() {
	const namespaces = 10
	count := b.scaled(1200)
	fmt.Printf("\n%d ReplicaSets whose stamps have 1,000 groups\n", count)
	b.createTenants(namespaces)
	groups := make([]string, 1000)
	for i := range groups {
		groups[i] = fmt.Sprintf("corp-engineering-project-%04d", i)
	}
	b.each(8, 0, count, func(i int) error {
		set := replicaSet(tenant(i%namespaces), fmt.Sprint("app-", i))
		set.Annotations = map[string]string{stampAnnotation: string(must(json.Marshal(identity.Stamp{User: fmt.Sprint("user-", i), Groups: groups})))}
		return b.create(set)
	})
	b.settle("stamps", 128, stampPolicy())
}

// everything is a large cluster under every feature that grows with namespaces or pods.
func (b *bench) everything() {
	namespaces, count := b.scaled(10000), b.scaled(20000)
	fmt.Printf("\n%d namespaces and %d pods, under both sources, reports, stamps and a TLSProfilePolicy\n", namespaces, count)
	check(b.cluster.InstallCRDs(controlplane.Reports))
	check(b.cluster.InstallCRDs(controlplane.WorkloadKinds...))
	(&tenants{bench: b}).grow(namespaces)
	withPods := count / podsPerSet / 2
	b.createPods(count, withPods)
	b.each(8, 0, withPods/10, func(i int) error { return b.create(blockingPod(tenant(10*i+1), "blocker", nil)) })
	tls, stop := b.managedPool()
	defer stop()
	bySCCs, byWorkloads := tenantPolicy(), b.byWorkloads(withPods)
	bySCCs.Spec.Reports, byWorkloads.Spec.Reports = true, true
	b.settle("a first sync", 200, bySCCs, byWorkloads, stampPolicy(), tls)
}

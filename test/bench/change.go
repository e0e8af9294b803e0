package main

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/scenery"
)

// tighten revokes one grant in each of many namespaces, one after another, while accounts are made elsewhere.
func (b *bench) tighten() {
	count := b.scaled(150)
	fmt.Printf("\n%d namespaces tighten while unrelated accounts are made\n", count)
	b.createTenants(count)
	b.each(8, 0, count, func(i int) error { return b.create(scenery.Grant(tenant(i), "default", "anyuid")) })
	policy := tenantPolicy()
	check(b.create(scenery.Namespace("unrelated", nil), policy))
	t := &tenants{bench: b}
	t.watch()
	operator := b.startOperator()
	t.awaitEnforced(count)
	b.awaitIdle(operator)

	busy, stop := context.WithCancel(b.ctx)
	defer stop()
	go func() {
		for i := 0; b.cluster.Client.Create(busy, scenery.Account("unrelated", fmt.Sprint("account-", i))) == nil; i++ {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	lists := b.requests("clusterrolebindings", "LIST")
	report("until all have", timed(func() {
		b.each(1, 0, count, func(i int) error {
			return b.cluster.Client.Delete(b.ctx, scenery.Grant(tenant(i), "default", "anyuid"))
		})
		for i := range count {
			t.awaitLevel(i, podsecurity.Restricted)
		}
	}).Seconds(), "s", noTarget)
	report("full lists of the cluster's RBAC", b.requests("clusterrolebindings", "LIST")-lists, "", b.target(5))
}

// crowd adds pods one at a time to a small namespace and to large ones. All fail restricted. The first are replicas of a
// workload that is there, and the others have no owner, so that each is a workload of its own and changes status.
func (b *bench) crowd() {
	const added = 50
	many := b.scaled(1500)
	crowds := []struct{ sets, replicas int }{{15, podsPerSet}, {many, podsPerSet}}
	fmt.Printf("\nOne new pod, mean of %d\n", added)
	b.createTenants(len(crowds))
	firstSets := make([]*appsv1.ReplicaSet, len(crowds))
	for i, crowd := range crowds {
		sets := make([]*appsv1.ReplicaSet, crowd.sets)
		b.each(8, 0, crowd.sets, func(k int) error {
			sets[k] = blockingSet(tenant(i), fmt.Sprint("app-", k))
			return b.create(sets[k])
		})
		b.each(8, 0, crowd.sets*crowd.replicas, func(k int) error {
			return b.create(blockingPod(tenant(i), fmt.Sprint("pod-", k), sets[k%crowd.sets]))
		})
		firstSets[i] = sets[0]
	}
	check(b.cluster.InstallCRDs(controlplane.Reports))
	for _, reports := range []bool{false, true} {
		policy := workloadsPolicy(metav1.LabelSelector{MatchLabels: stamped})
		policy.Spec.Loosest, policy.Spec.Reports = podsecurity.Restricted, reports
		check(b.create(policy))
		operator := b.startOperator()
		b.awaitReady(policy)
		b.awaitIdle(operator)
		for _, replicas := range []bool{true, false} {
			var costs []float64
			for i, crowd := range crowds {
				owner := firstSets[i]
				if !replicas {
					owner = nil
				}
				before := cpuSeconds(operator)
				for k := range added {
					check(b.create(blockingPod(tenant(i), fmt.Sprintf("new-%d-%t-%t", k, replicas, reports), owner)))
					time.Sleep(100 * time.Millisecond) // So that each has a step of its own.
				}
				costs = append(costs, 1000*(cpuSeconds(operator)-before)/added)
				b.awaitIdle(operator)
				report(fmt.Sprintf("CPU among %d workloads, replica %t, reports %t", crowd.sets, replicas, reports), costs[i], "ms", noTarget)
			}
			report("  the one against the other", costs[1]/costs[0], "x", b.target(2))
		}
		operator.Stop()
		check(b.cluster.Client.Delete(b.ctx, policy))
	}
}

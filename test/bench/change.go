package main

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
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

// crowd adds pods one at a time to a small namespace and to a large one. All fail restricted, so each changes status.
func (b *bench) crowd() {
	const added = 100
	sizes := []int{150, b.scaled(1500)}
	fmt.Printf("\nOne new pod, mean of %d\n", added)
	b.createTenants(len(sizes))
	for i, size := range sizes {
		b.each(8, 0, size, func(k int) error { return b.create(blockingPod(tenant(i), fmt.Sprint("app-", k))) })
	}
	policy := workloadsPolicy(metav1.LabelSelector{MatchLabels: stamped})
	policy.Spec.Loosest = podsecurity.Restricted
	check(b.create(policy))
	operator := b.startOperator()
	b.awaitReady(policy)
	b.awaitIdle(operator)
	cost := make([]float64, len(sizes))
	for i, size := range sizes {
		before := cpuSeconds(operator)
		for k := range added {
			check(b.create(blockingPod(tenant(i), fmt.Sprint("new-", k))))
			time.Sleep(50 * time.Millisecond) // So that each has a pass of its own.
		}
		cost[i] = 1000 * (cpuSeconds(operator) - before) / added
		report(fmt.Sprintf("among %d, the operator's CPU", size), cost[i], "ms", noTarget)
	}
	report("growth", cost[1]/cost[0], "x", noTarget)
}

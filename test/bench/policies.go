package main

import (
	"fmt"
	"time"

	"github.com/posture-operator/posture/test/scenery"
)

// policies compares the cost of a new namespace under one policy with that under a policy for each team.
func (b *bench) policies() {
	const added = 15
	namespaces, teams := b.scaled(2000), b.scaled(300)
	fmt.Printf("\n%d namespaces, and a new one each second\n", namespaces)
	labels := func(i int) map[string]string {
		return map[string]string{"tenant": "true", "team": fmt.Sprint(i % teams)}
	}
	b.each(8, 0, namespaces, func(i int) error { return b.create(scenery.Namespace(tenant(i), labels(i))) })
	cost := func() float64 {
		operator := b.startOperator()
		defer operator.Stop()
		time.Sleep(12 * time.Second) // A policy that takes namespaces over first waits.
		b.awaitIdle(operator)
		before := cpuSeconds(operator)
		for range added {
			check(b.create(scenery.Namespace(tenant(namespaces), labels(namespaces))))
			namespaces++
			time.Sleep(time.Second)
		}
		return (cpuSeconds(operator) - before) / added
	}

	single := tenantPolicy()
	check(b.create(single))
	one := cost()
	check(b.cluster.Client.Delete(b.ctx, single))
	b.each(8, 0, teams, func(i int) error {
		policy := tenantPolicy()
		policy.Name, policy.Spec.NamespaceSelector.MatchLabels = fmt.Sprint("team-", i), labels(i)
		return b.create(policy)
	})
	many := cost()
	report("under one policy", one, "cores", noTarget)
	report(fmt.Sprintf("under %d policies", teams), many, "cores", noTarget)
	report("  against one", many/one, "x", b.target(2))
}

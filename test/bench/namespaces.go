package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/scenery"
)

const (
	grants     = 101
	grantPause = 20 * time.Millisecond
)

func tenant(i int) string { return fmt.Sprintf("tenant-%05d", i) }

func levelOf(i int) podsecurity.Level {
	if i%10 == 0 {
		return podsecurity.Baseline
	}
	return podsecurity.Restricted
}

// tenants is a cluster of some size, and the enforce label of each of its namespaces.
type tenants struct {
	*bench

	account  controlplane.User
	size     int
	enforce  *feed.Feed[podsecurity.Level]
	enforced atomic.Int64
}

func (b *bench) namespaces(sizes []int) {
	t := &tenants{bench: b, account: must(b.cluster.OperatorAccount())}
	t.watch()
	var seconds, memory []float64
	for _, size := range sizes {
		fmt.Printf("\n%d namespaces, each with 3 accounts and 3 RoleBindings, 1 in 10 granted anyuid\n", size)
		t.grow(size)
		before := t.floor()
		took, grant, peak := t.measure()
		seconds, memory = append(seconds, took.Seconds()), append(memory, peak)
		t.commands()
		t.wipe()
		// A machine's speed drifts, so the floor is taken on both sides.
		after := t.floor()
		report("floor: four clients apply the six labels, before", before.Seconds(), "s", noTarget)
		report("floor: the same, after", after.Seconds(), "s", noTarget)
		report("first sync against their mean", 2*took.Seconds()/(before+after).Seconds(), "x", 1.1)
		floor := t.grantFloor()
		report("floor: one client adds a RoleBinding, then its labels", milliseconds(floor), "ms", noTarget)
		report("a RoleBinding to its label, beyond that floor", milliseconds(grant-floor), "ms", 2)
	}
	if last := len(sizes) - 1; last > 0 {
		growth := float64(sizes[last]) / float64(sizes[0])
		fmt.Printf("\nFrom %d to %d namespaces\n", sizes[0], sizes[last])
		report("growth of the first sync's time", seconds[last]/seconds[0], "x", growth)
		report("growth of peak memory", memory[last]/memory[0], "x", growth)
	}
}

func (t *tenants) watch() {
	t.enforce = feed.New(feed.Source{Client: t.cluster.Client, Resource: "namespaces", List: &corev1.NamespaceList{}},
		func(n *corev1.Namespace) (podsecurity.Level, bool) {
			level, set := n.Labels[plan.LabelPrefix+"enforce"]
			return podsecurity.Level(level), set
		})
	t.enforce.OnChange(func(c feed.Change[podsecurity.Level]) {
		if c.Old == nil {
			t.enforced.Add(1)
		} else if c.New == nil {
			t.enforced.Add(-1)
		}
	})
	t.enforce.OnRefresh(func() { t.enforced.Store(int64(len(t.enforce.In("")))) })
	controlplane.Follow(t.ctx, t.enforce)
}

func (t *tenants) grow(size int) {
	t.each(8, t.size, size, func(i int) error {
		objects := []client.Object{scenery.Namespace(tenant(i), tenantLabels())}
		for j, account := range []string{"default", "builder", "deployer"} {
			binding := scenery.Grant(tenant(i), account, "anyuid")
			if binding.Name = account; j > 0 || levelOf(i) == podsecurity.Restricted {
				binding.RoleRef.Name = "view"
			}
			objects = append(objects, scenery.Account(tenant(i), account), binding)
		}
		return t.create(objects...)
	})
	t.size = size
}

func tenantPolicy() *v1alpha1.PodSecurityPolicySync {
	return &v1alpha1.PodSecurityPolicySync{ObjectMeta: metav1.ObjectMeta{Name: "tenants"}, Spec: v1alpha1.PodSecurityPolicySyncSpec{
		NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{"tenant": "true"}}, Modes: plan.Modes(),
	}}
}

func (t *tenants) measure() (firstSync, grantToLabel time.Duration, peak float64) {
	policy := tenantPolicy()
	check(t.create(policy))
	var (
		operator *controlplane.Operator
		loading  time.Duration
		during   []time.Duration
		granted  []client.Object
		profiled func()
	)
	grant := func(binding client.Object, i int) time.Duration {
		granted = append(granted, binding)
		return timed(func() {
			check(t.create(binding))
			t.awaitLevel(i, podsecurity.Privileged)
		})
	}
	firstSync = timed(func() {
		loading = timed(func() {
			operator = t.startOperator()
			t.await("the first label", 10*time.Millisecond, func() bool { return t.enforced.Load() > 0 })
		})
		profiled = t.profileCPU()
		// These namespaces are at the very end of the queue.
		for i := t.size - 5; i < t.size; i++ {
			during = append(during, grant(scenery.Grant(tenant(i), "builder", "privileged"), i))
		}
		t.awaitEnforced(t.size)
	})
	cpuForLabels := cpuSeconds(operator)
	profiled()
	t.saveProfile("heap")
	for i := range t.size - 5 {
		t.awaitLevel(i, levelOf(i))
	}
	t.awaitReady(policy)
	report("first sync, from the start of the process", firstSync.Seconds(), "s", noTarget)
	report("  of which before the first label", loading.Seconds(), "s", noTarget)
	report("  the operator's CPU", cpuForLabels, "s", noTarget)
	report("a RoleBinding to its label during it, worst of 5", milliseconds(slices.Max(during)), "ms", 1000)

	cpu := cpuSeconds(operator)
	for i := 200; i < 205; i++ {
		grant(scenery.ClusterGrant(tenant(i), "builder", "privileged"), i)
		time.Sleep(1500 * time.Millisecond) // Its status write counts too.
	}
	report("one ClusterRoleBinding just after it, mean of 5", (cpuSeconds(operator)-cpu)/5, "CPU s", 0.1)

	var after []time.Duration
	for i := range grants {
		after = append(after, grant(scenery.Grant(tenant(i), "builder", "privileged"), i))
		time.Sleep(grantPause)
	}
	report(fmt.Sprint("a RoleBinding to its label, median of ", grants), milliseconds(median(after)), "ms", noTarget)

	peak = peakMiB(operator)
	operator.Stop()

	peak = max(peak, t.restart(policy))
	report("peak resident memory", peak, "MiB", 100)

	for _, object := range append(granted, policy) {
		check(t.cluster.Client.Delete(t.ctx, object))
	}
	return firstSync, median(after), peak
}

func (t *tenants) awaitEnforced(count int) {
	t.await(fmt.Sprint(count, " enforce labels"), 10*time.Millisecond, func() bool { return t.enforced.Load() == int64(count) })
}

func (t *tenants) awaitLevel(i int, want podsecurity.Level) {
	t.await(tenant(i)+" to be "+string(want), 250*time.Microsecond, func() bool {
		level, _ := t.enforce.Get("", tenant(i))
		return level == want
	})
}

// restart edits the policy to no effect, so that Ready shows when the new process has been through every namespace.
func (t *tenants) restart(policy *v1alpha1.PodSecurityPolicySync) (peak float64) {
	must(t.cluster.Kubectl(t.ctx, "patch", "pssync", policy.Name, "--type=merge", "-p", `{"spec":{"settleTime":"11m"}}`))
	const writeVerbs = "APPLY|PATCH|PUT"
	writes := t.requests("namespaces", writeVerbs)
	operator := t.startOperator()
	defer operator.Stop()
	report("a restart, until Ready", timed(func() { t.awaitReady(policy) }).Seconds(), "s", noTarget)
	report("namespace writes after a restart", t.requests("namespaces", writeVerbs)-writes, "", 0)
	return peakMiB(operator)
}

func (t *tenants) commands() {
	for _, args := range [][]string{{"report"}, {"who-can", "use", "securitycontextconstraints", "anyuid", "-A"}} {
		ctx, cancel := context.WithTimeout(t.ctx, 5*time.Minute)
		command := exec.CommandContext(ctx, must(controlplane.Binary()),
			append(args, "--kubeconfig", t.cluster.Kubeconfig, "--cache-dir", t.cluster.Dir)...)
		took := timed(func() {
			if out, err := command.CombinedOutput(); err != nil {
				panic(fmt.Errorf("posture %s: %w: %.500s", args[0], err, out))
			}
		})
		cancel()
		report("posture "+args[0], took.Seconds(), "s", 5)
	}
}

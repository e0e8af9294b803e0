package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/scenery"
)

// access times the access review where answers are at their longest: each namespace adds to them.
func (b *bench) access(size int) {
	fmt.Printf("\n%d namespaces, each with an admin group, a Role for an account, and view for one group of auditors\n", size)
	b.aggregateRoles()
	b.each(8, 0, size, func(i int) error {
		meta := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: tenant(i), Name: name} }
		binding := func(kind, role string, subject rbacv1.Subject) client.Object {
			return &rbacv1.RoleBinding{ObjectMeta: meta(role), RoleRef: rbacv1.RoleRef{Kind: kind, Name: role}, Subjects: []rbacv1.Subject{subject}}
		}
		return b.create(
			scenery.Namespace(tenant(i), nil),
			scenery.Account(tenant(i), "deployer"),
			&rbacv1.Role{ObjectMeta: meta("deployer"), Rules: []rbacv1.PolicyRule{
				{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"registry"}},
				{Verbs: []string{"get", "patch"}, APIGroups: []string{"apps"}, Resources: []string{"deployments"}},
			}},
			binding("Role", "deployer", rbacv1.Subject{Kind: "ServiceAccount", Name: "deployer"}),
			binding("ClusterRole", "admin", rbacv1.Subject{Kind: "Group", Name: tenant(i)}),
			binding("ClusterRole", "view", rbacv1.Subject{Kind: "Group", Name: "auditors"}),
		)
	})
	last := tenant(size - 1)
	floor := timed(func() {
		check(b.cluster.Client.List(b.ctx, &rbacv1.RoleBindingList{}))
		check(b.cluster.Client.List(b.ctx, &rbacv1.RoleList{}))
	})
	report("floor: one client lists the Roles and RoleBindings", floor.Seconds(), "s", noTarget)
	for _, line := range []string{
		"who-can get secret registry -n " + last, "who-can get secrets -A", "who-can get secrets -A -o json", "who-can create pods/exec -A -o csv",
		"can sa/" + last + "/deployer -A", "can group/auditors -A", "can group/auditors -A -o csv", "can group/auditors -A -o json",
	} {
		took, cpu := b.timeReview(line, last)
		report("posture "+line, took.Seconds(), "s", 5)
		report("  its own CPU", cpu.Seconds(), "s", noTarget)
	}
	for _, format := range []string{"table", "json"} {
		b.compareReview(" -o "+format, last)
	}
}

// compareReview holds the whole review against one question. They take turns, since a machine's speed drifts.
func (b *bench) compareReview(flags, last string) {
	var took, cpu [2][]time.Duration
	for range 3 {
		for i, line := range []string{"report access", "who-can get secrets -A"} {
			wall, own := b.timeReview(line+flags, last)
			took[i], cpu[i] = append(took[i], wall), append(cpu[i], own)
		}
	}
	report("posture report access"+flags+", median of 3", median(took[0]).Seconds(), "s", noTarget)
	report("  against who-can get secrets -A"+flags, median(took[0]).Seconds()/median(took[1]).Seconds(), "x", 3)
	report("  the same in their own CPU", median(cpu[0]).Seconds()/median(cpu[1]).Seconds(), "x", 3)
}

// timeReview runs a command whose answer must reach the last namespace.
func (b *bench) timeReview(line, last string) (took, cpu time.Duration) {
	command := exec.CommandContext(b.ctx, must(controlplane.Binary()), append(strings.Fields(line), "--kubeconfig", b.cluster.Kubeconfig)...)
	var out []byte
	took = timed(func() { out = must(command.Output()) })
	if _, body, _ := bytes.Cut(out, []byte("\n")); !bytes.Contains(body, []byte(last)) {
		panic(fmt.Errorf("posture %s leaves out %s", line, last))
	}
	return took, command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}

// aggregateRoles fills admin, edit and view, in place of the controller manager.
func (b *bench) aggregateRoles() {
	var roles rbacv1.ClusterRoleList
	check(b.cluster.Client.List(b.ctx, &roles))
	aggregated := must(access.Aggregate(roles.Items))
	for _, role := range roles.Items {
		if role.AggregationRule != nil {
			role.Rules = aggregated[role.Name].Rules
			check(b.cluster.Client.Update(b.ctx, &role))
		}
	}
}

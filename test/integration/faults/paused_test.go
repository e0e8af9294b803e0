package faults_test

import (
	"net/http"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/proxy"
	"github.com/posture-operator/posture/test/scenery"
	"github.com/posture-operator/posture/test/suite"
)

var _ = It("A leader that was paused for longer than its lease is good for writes nothing until it has renewed it", func() {
	name := tenant("paused", "paused")
	leader := startOperator("--leader-elect")
	DeferCleanup(cluster.Kubectl, ctx, "delete", "lease", "posture-operator", "-n", controlplane.Namespace)
	newPolicy("paused", "paused", "modes: [warn]")
	Eventually(labelsOf).WithArguments(name).Should(Equal("warn=restricted:latest"))

	Expect(syscall.Kill(leader.PID(), syscall.SIGSTOP)).To(Succeed())
	// To the process, a lease that it cannot renew is the same as one that another replica has taken.
	network.Inject(func(w http.ResponseWriter, r *http.Request) bool {
		return strings.Contains(r.URL.Path, "/leases") && proxy.Refuse(w, http.StatusConflict, metav1.StatusReasonConflict)
	})
	create(scenery.Grant(name, "default", "anyuid"))
	time.Sleep(10 * time.Second)
	writes := network.Count(namespaceWrites)
	Expect(syscall.Kill(leader.PID(), syscall.SIGCONT)).To(Succeed())
	Eventually(leader.Log).Should(ContainSubstring("lease may have lapsed"))
	Expect(network.Count(namespaceWrites)).To(Equal(writes))

	network.Inject(nil)
	Eventually(labelsOf).WithArguments(name).Should(Equal("warn=baseline:latest"))
})

var _ = It("A policy that was deleted while its watch lagged enforces nothing more", func() {
	startOperator()
	policy := newPolicy("deleted", "deleted", "modes: [enforce]")
	Eventually(suite.Outcome).WithArguments(ctx, cluster.Client, policy).Should(HaveField("Condition", "Ready"))
	// The policy has only just been confirmed for another namespace.
	Eventually(labelsOf).WithArguments(tenant("deleted-before", "deleted")).ShouldNot(BeEmpty())
	lists := network.Count("^GET .*/podsecuritypolicysyncs$")
	defer network.HoldBack("podsecuritypolicysyncs")()
	Expect(cluster.Client.Delete(ctx, policy)).To(Succeed())
	name := tenant("deleted", "deleted")
	Eventually(network.Count).WithArguments("^GET .*/podsecuritypolicysyncs$").Should(BeNumerically(">", lists))
	Consistently(labelsOf).WithArguments(name).Should(BeEmpty())
})

var _ = It("Work that left no template still counts after a restart", func() {
	name := tenant("restart", "restart")
	create(pods.Restricted(name, "web"))
	operator := startOperator()
	policy := newPolicy("restart", "restart", "source: Workloads, loosest: baseline, modes: [enforce], settleTime: 1h")
	helper := pods.Baseline(name, "helper")
	create(helper)
	Eventually(statusOf).WithArguments(policy).Should(ContainSubstring("baseline has stood"))
	operator.Kill()

	Expect(cluster.Client.Delete(ctx, helper)).To(Succeed())
	Expect(cluster.Kubectl(ctx, "patch", "pssync", policy.Name, "--type=merge", "-p", `{"spec":{"settleTime":"1s"}}`)).Error().To(Succeed())
	startOperator()
	Eventually(labelsOf).WithArguments(name).Should(Equal("enforce=baseline:pinned"))
	Eventually(statusOf).WithArguments(policy).Should(ContainSubstring("restart/helper, last seen at"))
})

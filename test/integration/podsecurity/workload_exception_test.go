package podsecurity_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	checks "k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity/guard"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
)

const (
	guardPolicy  = "validatingadmissionpolicy/" + guard.Name
	guardBinding = "validatingadmissionpolicybinding/" + guard.Name
)

// exporter fails only hostNamespaces.
func (n namespace) exporter() *corev1.Pod {
	pod := pods.Restricted(n.name(), "exporter")
	pod.Spec.ServiceAccountName, pod.Spec.HostPID = "exporter", true
	pod.Spec.Containers[0].Image = "example.com/exporter:1"
	return pod
}

func (n namespace) exception(more string) string {
	return fmt.Sprintf(`workloadExceptions: [{namespace: %s, serviceAccount: exporter, checks: [hostNamespaces],
		images: ["example.com/exporter:*"], reason: SEC-7, %s}]`, n, more)
}

// held is the enforce label, and the guard's level if there is one.
func (n namespace) held() string {
	labels := n.get().Labels
	held := labels[plan.LabelPrefix+"enforce"]
	if g := guard.Of(labels); g != nil {
		held += " under " + string(g.Level)
	}
	return held
}

func tryPod(pod *corev1.Pod) error {
	pod = pod.DeepCopy()
	pod.Name, pod.ResourceVersion = "try", ""
	return cluster.Client.Create(ctx, pod, client.DryRunAll)
}

// neverAdmits tries a pod again and again until the returned function is called.
func neverAdmits(pod *corev1.Pod) (stop func()) {
	var stopped atomic.Bool
	admitted := make(chan bool, 1)
	go func() {
		found := false
		for !found && !stopped.Load() {
			found = tryPod(pod) == nil
			time.Sleep(2 * time.Millisecond)
		}
		admitted <- found
	}()
	DeferCleanup(func() { stopped.Store(true) })
	return func() {
		GinkgoHelper()
		stopped.Store(true)
		Expect(<-admitted).To(BeFalse(), "there was a gap")
	}
}

func kubectl(args ...string) string {
	GinkgoHelper()
	out, err := cluster.Kubectl(ctx, args...)
	Expect(err).NotTo(HaveOccurred())
	return out
}

var _ = Describe("A workload exception", func() {
	const (
		enforcing = "source: Workloads, loosest: baseline, modes: [enforce, warn], settleTime: 1s, "
		guarded   = "privileged under restricted"
		listed    = "WorkloadExceptions"
	)
	var n namespace
	refused := MatchError(ContainSubstring("violates PodSecurity"))
	BeforeEach(func() {
		n = newNamespace("monitoring")
		create(scenery.Account(n.name(), "exporter"))
		create(pods.Restricted(n.name(), "grafana"))
	})

	It("opens no gap as it comes, is held by its work, and goes", func() {
		p := newPolicy(enforcing)
		Eventually(n.held).Should(Equal("restricted"))
		Eventually(tryPod).WithArguments(pods.Privileged(n.name(), "p")).Should(refused)
		noGap := neverAdmits(pods.Privileged(n.name(), "p"))

		p.edit(n.exception(""))
		Eventually(n.held).Should(Equal(guarded))
		Eventually(p.report).Should(list(listed, n, v1alpha1.ReasonExceptionUnused, "No pod or template", "SEC-7"))
		running := create(n.exporter())
		Eventually(p.report).Should(And(list(listed, n, v1alpha1.ReasonExceptionActive, "holds it to restricted"),
			HaveField("Enforced.Restricted", BeEquivalentTo(1)), HaveField("AtRisk", BeNil()), HaveField("Capped", BeNil())))
		Expect(posture("report", "-n", n.name(), "--fail-on", "blockers,drift")).
			To(MatchRegexp(n.name() + ` +yes +restricted +restricted +0`))
		Expect(kubectl("get", guardPolicy, guardBinding, "-o", "jsonpath={..ownerReferences}")).To(BeEmpty())

		By("giving only its account, images and checks")
		for _, widen := range []func(*corev1.PodSpec){
			func(spec *corev1.PodSpec) { spec.ServiceAccountName = "default" },
			func(spec *corev1.PodSpec) { spec.Containers[0].Image = "example.com/shell:1" },
			func(spec *corev1.PodSpec) { spec.Containers[0].SecurityContext.RunAsNonRoot = nil },
		} {
			pod := n.exporter()
			widen(&pod.Spec)
			Expect(tryPod(pod)).To(refused)
		}

		By("staying past its end for the pod that runs")
		p.edit(n.exception(`until: "2020-01-01"`))
		Eventually(p.report).Should(list(listed, n, v1alpha1.ReasonExceptionOverdue, "account exporter (hostNamespaces)"))
		Expect(tryPod(n.exporter())).To(Succeed())
		remove(running)
		Eventually(n.held).Should(Equal("restricted"))
		Eventually(p.report).Should(list(listed, n, v1alpha1.ReasonExceptionEnded))
		noGap()
	})

	It("goes through the hold, and handBack takes label and guard away", func() {
		create(n.exporter())
		other := create(pods.Privileged(n.name(), "other"))
		p := newPolicy(enforcing + "lookback: 0s, " + n.exception(""))
		Eventually(p.report).Should(list("Held", n, v1alpha1.ReasonPodsWouldFail, "/other"))
		Expect(n.held()).To(BeEmpty())
		remove(other)
		Eventually(n.held).Should(Equal(guarded))

		p.edit("handBack: true")
		Eventually(func() map[string]string { return n.get().Labels }).
			Should(And(HaveKey("scene"), HaveKey(corev1.LabelMetadataName), HaveLen(2)))
	})

	It("forgets what its pod needed before it", func() {
		create(n.exporter())
		p := newPolicy(enforcing)
		Eventually(n.record).Should(ContainSubstring("recentWork"))
		p.edit(n.exception(""))
		Eventually(n.held).Should(Equal(guarded))
	})

	It("loosens only to baseline for checks of restricted, and is previewed by a dry run", func() {
		p := newPolicy(enforcing + fmt.Sprintf(`dryRun: true, emptyNamespaces: restricted,
			workloadExceptions: [{namespace: %s, serviceAccount: default, checks: [runAsNonRoot], reason: old}]`, n))
		create(pods.Baseline(n.name(), "old"))
		Eventually(p.report).Should(list("WouldChange", n, v1alpha1.ReasonDryRun, "a guard at restricted", "to baseline"))
		Expect(n.held()).To(BeEmpty())
		p.edit("dryRun: false")
		Eventually(n.held).Should(Equal("baseline under restricted"))
	})

	It("does not loosen the label while the canary is not refused by the guard", func() {
		apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: sized, namespace: %s},
  spec: {limits: [{type: Pod, max: {cpu: "1"}}]}}`, n)
		Eventually(tryPod).WithArguments(pods.Restricted(n.name(), "p")).Should(HaveOccurred())
		p := newPolicy(enforcing)
		Eventually(n.held).Should(Equal("restricted"))
		p.edit(n.exception(""))
		Eventually(p.report).Should(list(listed, n, v1alpha1.ReasonGuardUnproven, "something else refused the canary"))
		Expect(n.held()).To(Equal("restricted under restricted"))
		kubectl("delete", "limitrange", "sized", "-n", n.name())
		Eventually(n.held).Should(Equal(guarded))
	})

	It("shows the guard in force where a LimitRange admits only pods like the namespace's own", func() {
		apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: sized, namespace: %s},
  spec: {limits: [{type: Pod, max: {cpu: "1"}}]}}`, n)
		Eventually(tryPod).WithArguments(pods.Restricted(n.name(), "p")).Should(HaveOccurred())
		exporter := n.exporter()
		exporter.Spec.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}
		create(deploymentAtZero(exporter))
		newPolicy(enforcing + n.exception(""))
		Eventually(n.held).Should(Equal(guarded))
	})

	It("covers a container that is injected, by its image", func() {
		startInjector()
		n.joinMesh()
		create(deploymentAtZero(pods.Restricted(n.name(), "web")))
		newPolicy(enforcing + fmt.Sprintf(`workloadExceptions: [{namespace: %s, serviceAccount: default, images: [mesh],
			checks: [capabilities_baseline, capabilities_restricted, allowPrivilegeEscalation, runAsNonRoot,
			seccompProfile_restricted], reason: mesh}]`, n))
		Eventually(n.held).Should(Equal(guarded))
		Expect(tryPod(pods.Restricted(n.name(), "p"))).To(Succeed())
		Expect(tryPod(pods.Baseline(n.name(), "p"))).To(refused)
	})

	const forTheMesh = `"mesh:*"`
	// printed waits for report to ask for an entry with some text, and returns the entries as they would be pasted.
	printed := func(with string, flags ...string) string {
		GinkgoHelper()
		var answer struct{ NeededExceptions json.RawMessage }
		Eventually(func() (string, error) {
			err := json.Unmarshal([]byte(posture(append([]string{"report", "-n", n.name(), "-o", "json"}, flags...)...)), &answer)
			return string(answer.NeededExceptions), err
		}).Should(ContainSubstring(with))
		return strings.Trim(strings.Join(strings.Fields(string(answer.NeededExceptions)), " "), "[]")
	}
	asAccount := func(account string) *corev1.Pod {
		pod := pods.Restricted(n.name(), account)
		pod.Spec.ServiceAccountName = account
		return pod
	}

	It("is printed for an account that comes to a guarded mesh, and ends the risk when pasted", func() {
		startInjector()
		n.joinMesh()
		create(deploymentAtZero(asAccount("default")))
		first := printed(forTheMesh, "--source", "Workloads", "--level", "restricted")
		p := newPolicy(enforcing + "workloadExceptions: [" + first + "]")
		Eventually(n.held).Should(Equal(guarded))
		Eventually(tryPod).WithArguments(asAccount("exporter")).Should(refused)

		create(deploymentAtZero(asAccount("exporter")))
		Eventually(p.report).Should(list("AtRisk", n, "NextPodFails", "mesh-init"))
		Expect(posture("explain", "namespace", n.name())).To(And(
			ContainSubstring("except what admission adds to Deployment exporter"), Not(ContainSubstring("posture fix"))))
		second := printed(forTheMesh)
		Expect(second).To(ContainSubstring(`"serviceAccount": "exporter"`))
		p.edit("workloadExceptions: [" + first + "," + second + "]")
		Eventually(tryPod).WithArguments(asAccount("exporter")).Should(Succeed())
		Eventually(p.report).Should(HaveField("AtRisk", BeNil()))
	})

	joinWhenEnforced := func() policy {
		GinkgoHelper()
		startInjector()
		create(deploymentAtZero(asAccount("default")))
		p := newPolicy(enforcing)
		Eventually(n.held).Should(Equal("restricted"))
		n.joinMesh()
		Eventually(p.report).Should(list("AtRisk", n, "NextPodFails", "mesh-init"))
		return p
	}

	It("ends the risk to a namespace that joined the mesh when it was already enforced", func() {
		p := joinWhenEnforced()
		except := func(checks string) {
			p.edit(fmt.Sprintf("workloadExceptions: [{namespace: %s, serviceAccount: default, images: [mesh], checks: [%s], reason: mesh}]", n, checks))
		}
		except("capabilities_baseline, capabilities_restricted")
		Eventually(p.report).Should(And(list("AtRisk", n, "NextPodFails", "covers this: allowPrivilegeEscalation"),
			list(listed, n, v1alpha1.ReasonExceptionActive)))
		except("capabilities_baseline, capabilities_restricted, allowPrivilegeEscalation, runAsNonRoot, seccompProfile_restricted")
		Eventually(tryPod).WithArguments(asAccount("default")).Should(Succeed())
		Eventually(p.report).Should(HaveField("AtRisk", BeNil()))
	})

	It("is printed for such a namespace too, though its refused dry run shows no image", func() {
		p := joinWhenEnforced()
		p.edit("workloadExceptions: [" + printed("narrow it with the injected images") + "]")
		Eventually(tryPod).WithArguments(asAccount("default")).Should(Succeed())
		Expect(tryPod(pods.Privileged(n.name(), "p"))).To(refused)
		Eventually(p.report).Should(HaveField("AtRisk", BeNil()))
	})

	It("is printed for the pod of the dry run, where no SCC admission has filled that in", func() {
		startInjector()
		n.joinMesh()
		create(cronJob(asAccount("default")))
		newPolicy("modes: [enforce], workloadExceptions: [" + printed(forTheMesh, "--level", "restricted") + "]")
		Eventually(n.held).Should(Equal(guarded))
		Eventually(tryPod).WithArguments(asAccount("default")).Should(Succeed())
	})

	It("keeps an excepted account's SCC from loosening the others", func() {
		create(scenery.Grant(n.name(), "exporter", "privileged"))
		create(n.exporter())
		p := newPolicy("modes: [enforce]")
		Eventually(n.held).Should(Equal("privileged"))
		p.edit(n.exception(""))
		Eventually(n.held).Should(Equal(guarded))
		n.grant("anyuid")
		Eventually(n.held).Should(Equal("privileged under baseline"))
	})

	It("gives way to the namespace's exception, and comes back after it", func() {
		create(n.exporter())
		p := newPolicy(enforcing + n.exception(""))
		Eventually(n.held).Should(Equal(guarded))
		p.edit(fmt.Sprintf("exceptions: [{namespace: %s, level: privileged, reason: storage}]", n))
		Eventually(n.held).Should(Equal("privileged"))
		Eventually(p.report).Should(list("Exceptions", n, v1alpha1.ReasonExceptionActive, "no end"))
		p.edit(fmt.Sprintf(`exceptions: [{namespace: %s, level: privileged, reason: storage, untilDate: "2020-01-01"}]`, n))
		Eventually(n.held).Should(Equal(guarded))
	})

	It("has its labels kept from tenants, and put back after an admin", func() {
		create(n.exporter())
		p := newPolicy(enforcing + n.exception(""))
		Eventually(n.held).Should(Equal(guarded))
		p.edit("settleTime: 1h")
		kubectl("create", "clusterrole", n.name(), "--verb=get,patch", "--resource=namespaces")
		kubectl("create", "clusterrolebinding", n.name(), "--clusterrole", n.name(), "--user=tenant")
		asTenant := func(label string) error {
			_, err := cluster.Kubectl(ctx, "--as=tenant", "label", "--overwrite", "namespace", n.name(), label)
			return err
		}
		Eventually(asTenant).WithArguments("team=a").Should(Succeed())
		for _, label := range []string{
			guard.Label + "-", guard.Label + "=baseline.v1.0", "default.guard.posture-operator.io/privileged=any",
		} {
			Expect(asTenant(label)).To(MatchError(ContainSubstring("spec.workloadExceptions")))
		}

		kubectl("label", "namespace", n.name(), guard.Label+"-")
		Eventually(n.held).Should(Equal(guarded))

		By("coming back from a replace with no privileged label that lacks its guard")
		wiped := n.get()
		watch, err := cluster.Client.Watch(ctx, &corev1.NamespaceList{}, client.MatchingFields{"metadata.name": n.name()},
			&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: wiped.ResourceVersion}})
		Expect(err).NotTo(HaveOccurred())
		defer watch.Stop()
		wiped.Labels, wiped.Annotations, wiped.ResourceVersion = map[string]string{"scene": scene}, nil, ""
		Expect(cluster.Client.Update(ctx, wiped)).To(Succeed())
		Eventually(n.held).Should(Equal(guarded))
		Consistently(watch.ResultChan()).WithPolling(time.Millisecond).ShouldNot(Receive(HaveField("Object.Labels",
			And(HaveKeyWithValue(plan.LabelPrefix+"enforce", "privileged"), Not(HaveKey(guard.Label))))))
	})

	It("has its admission policy put back, and says so", func() {
		create(n.exporter())
		p := newPolicy(enforcing + n.exception(""))
		Eventually(n.held).Should(Equal(guarded))
		DeferCleanup(kubectl, "annotate", guardPolicy, guardBinding, guard.RestoredAnnotation+"-")
		kubectl("patch", guardPolicy, "--type=merge",
			"-p", `{"spec":{"matchConditions":[{"name":"a","expression":"false"}]}}`)
		Eventually(p.report).Should(list(listed, n, v1alpha1.ReasonGuardRestored))
		kubectl("delete", guardBinding, "--wait=false")
		Eventually(cluster.Kubectl).WithArguments(ctx, "get", guardBinding, "-o", "yaml").
			Should(ContainSubstring(guard.RestoredAnnotation))
		Eventually(tryPod).WithArguments(pods.Privileged(n.name(), "p")).Should(refused)
		Expect(kubectl("get", guardPolicy, "-o", "jsonpath={.spec.matchConditions[*].name}")).To(Equal("significant"))
	})

	It("may name every check of the library, and no bad date", func() {
		p := newPolicy("dryRun: true, " + n.exception(`until: "2030-01-01T12:00:00+02:00"`))
		try := func(change func(*v1alpha1.WorkloadException)) error {
			changed := p.DeepCopy()
			change(&changed.Spec.WorkloadExceptions[0])
			return cluster.Client.Patch(ctx, changed, client.MergeFrom(p.PodSecurityPolicySync), client.DryRunAll)
		}
		Expect(try(func(e *v1alpha1.WorkloadException) {
			for _, check := range checks.DefaultChecks() {
				e.Checks = append(e.Checks, v1alpha1.PodSecurityCheck(check.ID))
			}
		})).To(Succeed())
		Expect(try(func(e *v1alpha1.WorkloadException) { e.Checks[0] = "hostPID" })).
			To(MatchError(ContainSubstring("hostPID")))
		Expect(try(func(e *v1alpha1.WorkloadException) { e.Until = "2030-02-30" })).
			To(MatchError(ContainSubstring("must be a date")))
	})
})

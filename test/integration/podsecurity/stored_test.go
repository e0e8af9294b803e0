package podsecurity_test

import (
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/pods"
)

const passesRestricted = "securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}"

var _ = Describe("Work that is stored and not running", func() {
	It("holds a tightening if its kind's pods cannot be seen whole, until one of them has been", func() {
		Expect(cluster.InstallCRDs(controlplane.IdleKinds...)).To(Succeed())
		stated, runners, serving, retired := newNamespace("stated"), newNamespace("runners"), newNamespace("serving"), newNamespace("retired")
		for _, n := range []namespace{stated, runners, serving, retired} {
			create(pods.Restricted(n.name(), "web"))
		}
		apply("{apiVersion: argoproj.io/v1alpha1, kind: CronWorkflow, metadata: {namespace: %s, name: nightly}, spec: {schedules: ['@daily'], "+
			"workflowSpec: {templates: [{name: main, container: {image: app, securityContext: {privileged: true}}}]}}}", stated)
		apply("{apiVersion: actions.github.com/v1alpha1, kind: AutoscalingRunnerSet, metadata: {namespace: %s, name: ci}, spec: {minRunners: 0}}", runners)
		for n, state := range map[namespace]string{serving: "active", retired: "reserve"} {
			apply("{apiVersion: serving.knative.dev/v1, kind: Revision, metadata: {namespace: %s, name: api-1, labels: {serving.knative.dev/routingState: %s}}, "+
				"spec: {containers: [{image: app}]}}", n, state)
		}
		p := newPolicy(byWorkloads + ", lookback: 0s, workloadKinds: [{group: argoproj.io, kind: CronWorkflow}]")
		Eventually(p.report).Should(And(
			list("Held", stated, "PodsWouldFail", "CronWorkflow", "privileged"),
			list("Held", runners, "Unreadable", "No pod of AutoscalingRunnerSet ci has been seen")))
		Eventually(serving.labels).Should(Equal("enforce=baseline:pinned"))
		Eventually(retired.labels).Should(Equal("enforce=restricted:pinned"))
		Expect(stated.gate()).To(HavePrefix("3 "))
		Expect(runners.gate()).To(HavePrefix("4 "))

		By("keeping what its pod needed after that pod has gone")
		runner := pods.Baseline(runners.name(), "ci-x7k2p-runner-9f")
		runner.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: "actions.github.com/v1alpha1", Kind: "EphemeralRunner", Name: runner.Name, UID: "1", Controller: new(true),
		}}
		create(runner)
		Eventually(runners.labels).Should(Equal("enforce=baseline:pinned"))
		remove(runner)
		Expect(runners.gate()).To(And(HavePrefix("3 "), ContainSubstring("its last pods needed baseline")))
	})

	It("counts in a kind that nobody has named, once that owns a pod anywhere", func() {
		Expect(cluster.InstallCRDs(controlplane.AnalysisRuns)).To(Succeed())
		busy, idle := newNamespace("busy"), newNamespace("idle")
		owned := pods.Restricted(busy.name(), "probe")
		owned.OwnerReferences = []metav1.OwnerReference{{APIVersion: "argoproj.io/v1alpha1", Kind: "AnalysisRun", Name: "a", UID: "1", Controller: new(true)}}
		create(owned)
		create(pods.Restricted(idle.name(), "web"))
		apply("{apiVersion: argoproj.io/v1alpha1, kind: AnalysisRun, metadata: {namespace: %s, name: later}, spec: {metrics: []}}", idle)
		p := newPolicy(byWorkloads + ", paused: true")
		Eventually(p.outcome).Should(HaveField("Message", ContainSubstring("may not list [analysisruns.argoproj.io]")))

		apply("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: analyses}, " +
			"rules: [{apiGroups: [argoproj.io], resources: [analysisruns], verbs: [list, watch]}]}")
		Expect(cluster.Kubectl(ctx, "create", "clusterrolebinding", "analyses", "--clusterrole=analyses", "--user", controlplane.OperatorUser)).Error().To(Succeed())
		Eventually(cluster.Kubectl).WithArguments(ctx, "auth", "can-i", "list", "analysisruns.argoproj.io", "--as", controlplane.OperatorUser).Should(HavePrefix("yes"))
		p.edit("paused: false")
		Eventually(p.report).Should(list("Held", idle, "Unreadable", "AnalysisRun later"))
		follow(p.report().Held.Items[0].Message)
		Eventually(idle.labels).Should(Equal("enforce=restricted:pinned"))
	})

	It("holds a tightening for the revision that a rollback returns to, and is no blocker", func() {
		shop := newNamespace("shop")
		web := shop.run(pods.Baseline(shop.name(), "web"))
		p := newPolicy(byWorkloads)
		Eventually(shop.labels).Should(Equal("enforce=baseline:pinned"))
		patch(web, "spec: {strategy: {type: Recreate, rollingUpdate: null}, template: {spec: {securityContext: {runAsNonRoot: true}}}}")
		Eventually(p.report).Should(list("Held", shop, "RollbackWindow", "enforce stays at baseline until 20", "(of Deployment web) would fail restricted"))
		Expect(shop.gate()).To(HavePrefix("0 "))
		p.edit("rollbackWindow: 1s")
		Eventually(shop.labels).Should(Equal("enforce=restricted:pinned"))
	})

	It("counts a Helm hook where the release may be read, and says where it may not", func() {
		open, closed := newNamespace("open"), newNamespace("closed")
		chart := GinkgoT().TempDir()
		Expect(os.Mkdir(filepath.Join(chart, "templates"), 0o755)).To(Succeed())
		for name, text := range map[string]string{
			"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}",
			"templates/web.yaml": "{apiVersion: v1, kind: PodTemplate, metadata: {name: web}, " +
				"template: {spec: {containers: [{name: app, image: app, " + passesRestricted + "}]}}}",
			"templates/hook.yaml": "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}, " +
				"spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}",
		} {
			Expect(os.WriteFile(filepath.Join(chart, name), []byte("---\n"+text), 0o600)).To(Succeed())
		}
		helm, err := controlplane.Program("helm")
		Expect(err).NotTo(HaveOccurred())
		for _, n := range []namespace{open, closed} {
			install := exec.Command(helm, "install", "shop", chart, "-n", n.name())
			install.Env = append(os.Environ(), "KUBECONFIG="+cluster.Kubeconfig)
			out, err := install.CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), string(out))
		}
		Expect(cluster.Kubectl(ctx, "create", "clusterrole", "posture-helm-reader", "--verb=list", "--resource=secrets")).Error().To(Succeed())
		Expect(cluster.Kubectl(ctx, "create", "rolebinding", "helm", "-n", open.name(), "--clusterrole=posture-helm-reader", "--user", controlplane.OperatorUser)).Error().To(Succeed())

		p := newPolicy(byWorkloads + ", enforceSelector: {matchLabels: {kubernetes.io/metadata.name: " + open.name() + "}}")
		Eventually(open.labels).Should(Equal("enforce=baseline:pinned"))
		Eventually(p.report).Should(And(list("Unseen", closed, "HooksNotSeen"), HaveField("Unseen.Count", BeEquivalentTo(1))))
		Expect(requests.Count(closed.name() + "/secrets")).To(BeZero())
		Expect(closed.gate()).To(And(HavePrefix("3 "), ContainSubstring("Helm release shop")))
		Expect(posture("report", "-l", "scene="+scene, "--level", "restricted", "-o", "json")).To(ContainSubstring("Helm release shop"))
	})

	It("is not hidden by the label of OpenShift's builds elsewhere, nor forgotten over a handBack", func() {
		labelled, helper := newNamespace("labelled"), newNamespace("helper")
		build := pods.Baseline(labelled.name(), "not-a-build")
		build.Labels = map[string]string{"openshift.io/build.name": "b-1"}
		create(build)
		create(pods.Restricted(helper.name(), "web"))
		once := create(pods.Baseline(helper.name(), "once"))
		p := newPolicy(byWorkloads)
		Eventually(labelled.labels).Should(Equal("enforce=baseline:pinned"))
		Eventually(helper.labels).Should(Equal("enforce=baseline:pinned"))
		remove(once)
		Eventually(p.report).Should(list("Remembered", helper, "RecentWork"))
		p.edit("handBack: true")
		Eventually(helper.labels).Should(BeEmpty())
		p.edit("handBack: false")
		Eventually(helper.labels).Should(Equal("enforce=baseline:pinned"))
	})
})

var _ = It("spec.strictest keeps enforce at baseline until a team asks, and loosens no label", func() {
	early, later := newNamespace("early"), newNamespace("later")
	create(pods.Restricted(early.name(), "web"))
	p := newPolicy("source: Workloads, loosest: baseline, modes: [enforce, warn], settleTime: 1s")
	Eventually(early.labels).Should(HavePrefix("enforce=restricted"))
	p.edit("strictest: baseline")
	p.waitUntilReady()
	create(pods.Restricted(later.name(), "web"))
	Eventually(later.labels).Should(Equal("enforce=baseline:pinned warn=restricted:latest"))
	Expect(early.labels()).To(HavePrefix("enforce=restricted"))
})

package podsecurity_test

import (
	"net/http"
	"regexp"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
)

const (
	byWorkloads = "source: Workloads, loosest: baseline, modes: [enforce], settleTime: 1s"
	// needsBaseline is a pod template.
	needsBaseline = "{spec: {containers: [{name: app, image: app}]}}"
)

var _ = Describe("Work that is not running now", func() {
	It("counts when a well-known kind holds its template, at any depth", func() {
		var all []namespace
		for name, object := range map[string]string{
			"keda":     "apiVersion: keda.sh/v1alpha1, kind: ScaledJob, spec: {triggers: [{type: cron, metadata: {}}], jobTargetRef: {template: %s}}",
			"training": "apiVersion: kubeflow.org/v1, kind: PyTorchJob, spec: {pytorchReplicaSpecs: {Worker: {template: %s}}}",
			"argo":     "apiVersion: argoproj.io/v1alpha1, kind: Rollout, spec: {replicas: 0, template: %s}",
		} {
			n := newNamespace(name)
			all = append(all, n)
			create(pods.Restricted(n.name(), "web"))
			apply("{metadata: {name: idle, namespace: %s}, "+object+"}", n, needsBaseline)
		}
		newPolicy(byWorkloads)
		for _, n := range all {
			Eventually(n.labels).Should(Equal("enforce=baseline:pinned"))
			Expect(posture("report", "-n", n.name(), "--level", "restricted")).To(ContainSubstring(" idle: "))
		}
	})

	It("holds the label while a kind of workloadKinds cannot be read, and gives a rule that works", func() {
		Expect(cluster.InstallCRDs(controlplane.Experiments)).To(Succeed())
		shop := newNamespace("shop")
		create(pods.Restricted(shop.name(), "web"))
		apply("{apiVersion: argoproj.io/v1alpha1, kind: Experiment, metadata: {name: e, namespace: %s}, "+
			"spec: {templates: [{name: canary, selector: {}, template: %s}]}}", shop, needsBaseline)
		p := newPolicy(byWorkloads + ", workloadKinds: [{group: argoproj.io, kind: Experiment}, {group: example.com, kind: Typo}]")
		Eventually(p.report).Should(list("Held", shop, "Unreadable", "experiments.argoproj.io"))
		outcome, err := p.outcome()
		Expect(outcome, err).To(And(HaveField("Condition", "Stalled"), HaveField("Reason", "PermissionDenied")))
		Consistently(shop.labels).Should(BeEmpty())

		rule := regexp.MustCompile(`\{apiGroups.*\}`).FindString(outcome.Message)
		apply("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: experiments}, rules: [%s]}", rule)
		Expect(cluster.Kubectl(ctx, "create", "clusterrolebinding", "experiments", "--clusterrole=experiments", "--user", controlplane.OperatorUser)).Error().To(Succeed())
		Eventually(shop.labels).Should(Equal("enforce=baseline:pinned"))
		Eventually(p.outcome).Should(And(HaveField("Condition", "Ready"), HaveField("Message", ContainSubstring("Typo.example.com, which this cluster does not serve"))))
	})

	It("counts for the lookback if it left no template, until it is forgotten; a fixed Deployment does not", func() {
		helper, hook, fixed := newNamespace("helper"), newNamespace("hook"), newNamespace("fixed")
		all := []namespace{helper, hook, fixed}
		p := newPolicy("source: Workloads, loosest: baseline, modes: [enforce], settleTime: 1h, rollbackWindow: 0s")
		p.waitUntilReady()
		for _, n := range all {
			create(pods.Restricted(n.name(), "steady"))
		}
		remove(create(pods.Baseline(helper.name(), "helper-pod")))
		job := cronJob(pods.Baseline(hook.name(), "migrate"))
		Expect(cluster.Client.Delete(ctx, create(&batchv1.Job{ObjectMeta: job.ObjectMeta, Spec: job.Spec.JobTemplate.Spec}),
			client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
		web := deploymentAtZero(pods.Baseline(fixed.name(), "web"))
		web.Spec.Replicas, web.Spec.Strategy.Type = new(int32(1)), appsv1.RecreateDeploymentStrategyType
		create(web)
		Eventually(cluster.Kubectl).WithArguments(ctx, "get", "pods", "-n", fixed.name(), "-l", "app=web", "-o", "name").ShouldNot(BeEmpty())
		Eventually(p.report).Should(And(list("Remembered", helper, "RecentWork", "helper-pod"), list("Remembered", hook, "RecentWork", "Job", "migrate")))

		patch(web, "spec: {template: {spec: {securityContext: {runAsNonRoot: true}}}}")
		p.edit("settleTime: 1s")
		Eventually(fixed.labels).Should(Equal("enforce=restricted:pinned"))
		Eventually(hook.labels).Should(Equal("enforce=baseline:pinned"))
		Eventually(helper.labels).Should(Equal("enforce=baseline:pinned"))
		Expect(posture("explain", "namespace", hook.name())).To(ContainSubstring("forget the work that has ended: kubectl annotate"))

		Eventually(p.report).Should(list("Remembered", helper, "RecentWork"))
		follow(p.report().Remembered.Items[0].Message)
		Eventually(helper.labels).Should(Equal("enforce=restricted:pinned"))
		Expect(hook.labels()).To(Equal("enforce=baseline:pinned"))
		p.edit("lookback: 1s")
		Eventually(hook.labels).Should(Equal("enforce=restricted:pinned"))
	})
})

var _ = Describe("A tightening", func() {
	DescribeTable("is confirmed with the API server while a watch lags", func(spec, resource string, hide func(*corev1.Pod) client.Object, want string) {
		shop := newNamespace("shop")
		create(pods.Restricted(shop.name(), "web"))
		p := newPolicy(spec + ", paused: true")
		Eventually(p.report).Should(HaveField("Namespaces", HaveField("Restricted", BeEquivalentTo(1))))
		release := requests.HoldBack(resource)
		defer release()
		create(hide(pods.Baseline(shop.name(), "hidden")))
		p.edit("paused: false")
		Eventually(requests.Count).WithArguments("^GET .*/" + shop.name() + "/" + resource + "$").Should(BeNumerically(">", 0))
		Consistently(shop.labels).ShouldNot(ContainSubstring("enforce=restricted"))
		release()
		Eventually(shop.labels).Should(Equal(want))
	},
		Entry("of pods", byWorkloads, "pods", func(pod *corev1.Pod) client.Object { return pod }, "enforce=baseline:pinned"),
		Entry("of templates", byWorkloads, "cronjobs", func(pod *corev1.Pod) client.Object { return cronJob(pod) }, "enforce=baseline:pinned"),
		Entry("of grants, before a first label", "modes: [enforce]", "rolebindings",
			func(pod *corev1.Pod) client.Object { return scenery.Grant(pod.Namespace, "default", "anyuid") }, "enforce=baseline:pinned"),
	)

	It("tells of a pod that slips in between the read and the write", func() {
		shop := newNamespace("shop")
		var once sync.Once
		requests.Inject(func(_ http.ResponseWriter, r *http.Request) bool {
			defer GinkgoRecover()
			if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, shop.name()) {
				once.Do(func() { create(pods.Baseline(shop.name(), "late")) })
			}
			return false
		})
		defer requests.Inject(nil)
		p := newPolicy("modes: [enforce]")
		Eventually(p.report).Should(list("AtRisk", shop, "RunningPodFails", "/late would fail restricted"))
		Eventually(shop.events).Should(ContainElement(And(HavePrefix("Warning RunningPodFails"), ContainSubstring("/late"))))
	})
})

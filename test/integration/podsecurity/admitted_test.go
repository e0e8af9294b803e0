package podsecurity_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/pods"
)

// injector stands in for a service mesh's webhook. In the namespaces that join it, it adds an init container that needs
// privileged, unless the pod opts out as it would of Istio.
type injector struct{ server *httptest.Server }

const injected = "container mesh-init is added at admission by webhook inject.example.com"

func startInjector() injector {
	GinkgoHelper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer GinkgoRecover()
		var review admissionv1.AdmissionReview
		Expect(json.NewDecoder(r.Body).Decode(&review)).To(Succeed())
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op":"add","path":"/spec/initContainers","value":[{"name":"mesh-init","image":"mesh",` +
				`"securityContext":{"capabilities":{"add":["NET_ADMIN"]}}}]}]`),
		}
		w.Header().Set("Content-Type", "application/json")
		Expect(json.NewEncoder(w).Encode(review)).To(Succeed())
	}))
	DeferCleanup(server.Close)
	DeferCleanup(remove, create(&registration.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: scene},
		Webhooks: []registration.MutatingWebhook{{
			Name: "inject.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registration.SideEffectClassNone),
			ClientConfig: registration.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"mesh": scene}},
			ObjectSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: "sidecar.istio.io/inject", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"false"}},
			}},
			Rules: []registration.RuleWithOperations{{
				Operations: []registration.OperationType{registration.Create},
				Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
		}},
	}))
	return injector{server}
}

func (n namespace) joinMesh() { patch(n.get(), "metadata: {labels: {mesh: "+scene+"}}") }

func (n namespace) dryRuns() int {
	return requests.Count("^DRYRUN /api/v1/namespaces/" + n.name() + "/pods$")
}

// run starts one replica, and waits for its pod.
func (n namespace) run(pod *corev1.Pod) client.Object {
	GinkgoHelper()
	deployment := deploymentAtZero(pod)
	deployment.Spec.Replicas = new(int32(1))
	create(deployment)
	Eventually(cluster.Kubectl).WithArguments(ctx, "get", "pods", "-n", n.name(), "-l", "app="+pod.Name, "-o", "name").ShouldNot(BeEmpty())
	return deployment
}

// gate runs report as a gate at restricted, and returns its exit code before its output.
func (n namespace) gate(args ...string) string {
	GinkgoHelper()
	program, err := controlplane.Binary()
	Expect(err).NotTo(HaveOccurred())
	command := exec.Command(program, append([]string{"report", "-n", n.name(), "--source", "Workloads", "--level", "restricted",
		"--fail-on", "blockers", "-o", "json", "--kubeconfig", cluster.Kubeconfig}, args...)...)
	out, _ := command.CombinedOutput()
	return fmt.Sprint(command.ProcessState.ExitCode(), " ", string(out))
}

var _ = Describe("Work is judged as it would be admitted", func() {
	It("so an injector holds what is not running or ran before it came, and each template is tried once", func() {
		startInjector()
		idle, earlier, outside := newNamespace("idle"), newNamespace("earlier"), newNamespace("outside")
		create(cronJob(pods.Restricted(idle.name(), "nightly")))
		create(deploymentAtZero(pods.Restricted(idle.name(), "web")))
		create(deploymentAtZero(pods.Restricted(outside.name(), "web")))
		earlier.run(pods.Restricted(earlier.name(), "web"))
		idle.joinMesh()
		earlier.joinMesh()
		p := newPolicy(byWorkloads)
		Eventually(p.report).Should(And(list("Held", idle, "PodsWouldFail", injected), list("Held", earlier, "PodsWouldFail", injected)))
		Eventually(outside.labels).Should(Equal("enforce=restricted:pinned"))
		Expect([]string{idle.labels(), earlier.labels()}).To(HaveEach(BeEmpty()))
		Expect(idle.gate()).To(And(HavePrefix("3 "), ContainSubstring(injected)))
		Expect(posture("explain", "namespace", idle.name())).To(ContainSubstring("└─ "+injected), "it belongs to no one check")

		p.edit("priority: 1")
		p.waitUntilReady()
		const templates = 3 // Unless the server's default is known by now, one canary asks for it.
		Expect(idle.dryRuns() + earlier.dryRuns() + outside.dryRuns()).To(BeElementOf(templates, templates+1))

		By("listing a namespace that joins after enforce was set, and tightening one that leaves")
		outside.joinMesh()
		Eventually(p.report).Should(list("AtRisk", outside, "NextPodFails", "Deployment "+outside.name()+"/web", "mesh-init"))
		Expect(posture("report", "-n", outside.name())).To(And(
			MatchRegexp(`yes +restricted +privileged `), MatchRegexp(`Deployment web: .*unrestricted capabilities.*\s+the pod is changed at admission`),
			Not(ContainSubstring("posture fix"))))
		Expect(posture("explain", "namespace", outside.name())).To(ContainSubstring(`"level":"privileged"`),
			"the exception that it offers must admit the injected container too")
		patch(idle.get(), "metadata: {labels: {mesh: null}}")
		Eventually(idle.labels).Should(Equal("enforce=restricted:pinned"))
	})

	It("so a dry run that is refused for another reason passes nothing, and holds no namespace whose pods tell", func() {
		mesh := startInjector()
		full, accountless, down, healthy := newNamespace("full"), newNamespace("accountless"), newNamespace("down"), newNamespace("healthy")
		create(cronJob(pods.Restricted(full.name(), "nightly")))
		apply("{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: %s, name: none}, spec: {hard: {pods: 0}}}", full)
		Expect(cluster.Kubectl(ctx, "patch", "resourcequota", "none", "-n", full.name(), "--subresource=status", "--type=merge",
			"-p", `{"status":{"hard":{"pods":"0"},"used":{"pods":"0"}}}`)).Error().To(Succeed())
		unborn := pods.Restricted(accountless.name(), "nightly")
		unborn.Spec.ServiceAccountName = "comes-later"
		create(cronJob(unborn))
		create(cronJob(pods.Restricted(down.name(), "nightly")))
		healthy.run(pods.Restricted(healthy.name(), "web"))
		full.joinMesh()
		accountless.joinMesh()
		p := newPolicy(byWorkloads + ", enforceSelector: {matchLabels: {mesh: " + scene + "}}")
		Eventually(p.report).Should(And(
			list("Held", full, "Unreadable", "CronJob nightly was judged as written", "exceeded quota"),
			list("Held", accountless, "PodsWouldFail", injected)))
		Expect(full.gate()).To(And(HavePrefix("4 "), ContainSubstring("judged as written")))

		mesh.server.Close()
		down.joinMesh()
		healthy.joinMesh()
		Eventually(p.report).Should(list("Held", down, "Unreadable", "failed calling webhook"))
		Eventually(healthy.labels).Should(Equal("enforce=restricted:pinned"))
		Expect([]string{full.labels(), accountless.labels(), down.labels()}).To(HaveEach(BeEmpty()))
	})

	It("by a running pod, for an auditor who may not make a dry run", func() {
		startInjector()
		idle, running := newNamespace("idle"), newNamespace("running")
		create(cronJob(pods.Restricted(idle.name(), "nightly")))
		running.run(pods.Restricted(running.name(), "web"))
		idle.joinMesh()
		running.joinMesh()
		apply("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: auditor}, " +
			"rules: [{apiGroups: ['*'], resources: ['*'], verbs: [get, list]}]}")
		Expect(cluster.Kubectl(ctx, "create", "clusterrolebinding", "auditor", "--clusterrole=auditor", "--user=auditor")).Error().To(Succeed())
		Eventually(running.gate).WithArguments("--as=auditor").Should(HavePrefix("0 "))
		Expect(idle.gate("--as=auditor")).To(And(HavePrefix("4 "), ContainSubstring("judged as written"), ContainSubstring("the right to create pods")))
	})

	It("without the container that kubectl debug had added to a pod that is gone", func() {
		shop := newNamespace("shop")
		create(pods.Restricted(shop.name(), "web"))
		debugged := create(pods.Restricted(shop.name(), "debugged"))
		debugged.Spec.EphemeralContainers = []corev1.EphemeralContainer{{EphemeralContainerCommon: corev1.EphemeralContainerCommon{Name: "debugger", Image: "shell"}}}
		Expect(cluster.Client.SubResource("ephemeralcontainers").Update(ctx, debugged)).To(Succeed())
		newPolicy(byWorkloads)
		Eventually(shop.labels).Should(Equal("enforce=baseline:pinned"))
		remove(debugged)
		Eventually(shop.labels).WithTimeout(time.Minute).Should(Equal("enforce=restricted:pinned"))
	})
})

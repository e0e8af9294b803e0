package monitoring_test

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metricsql"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/common/model"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
	"github.com/posture-operator/posture/test/stamping"
)

const policies = `
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata: {name: teams}
spec: {namespaceSelector: {matchLabels: {synced: "true"}}, source: Workloads, loosest: baseline, settleTime: 1s, modes: [enforce]}
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: workers}
spec:
  machineConfigPoolSelector: {matchLabels: {` + mco.PoolLabel + `worker: ""}}
  tlsSecurityProfile: {type: Modern, modern: {}}`

const policyForNoPool = `
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: mistyped}
spec: {machineConfigPoolSelector: {matchLabels: {pool: missing}}}`

// expectPanels waits until each of these panels shows one figure, the given one.
func expectPanels(wanted map[string]float64) {
	GinkgoHelper()
	Eventually(func() map[string]float64 {
		shown := map[string]float64{}
		for _, q := range dashboardQueries() {
			if _, asked := wanted[q.owner]; asked {
				if values := Must(server.Values(ctx, q.expression)); len(values) == 1 {
					shown[q.owner] = values[0]
				}
			}
		}
		return shown
	}).Should(Equal(wanted))
}

// alertsOnState leaves out the two alerts on rates of failed requests, which one slow answer would raise for five minutes.
func alertsOnState() ([]string, error) {
	names, err := server.ActiveAlerts(ctx)
	return slices.DeleteFunc(names, func(name string) bool {
		return name == "PostureWebhookUnreachable" || name == "PostureAdmissionsFailing"
	}), err
}

var _ = Describe("Prometheus", Ordered, func() {
	var (
		replicas               []*controlplane.Operator
		machines               *mco.StandIn
		failsClosed, failsOpen *stamping.Scene
	)
	BeforeAll(func() {
		// Each step waits for a scrape or two, after whatever it waits for from the operator.
		SetDefaultEventuallyTimeout(3 * time.Minute)
		SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
		startCluster()
		replicas = startReplicas()
		startPrometheus()

		Expect(mco.CreateBuiltInPools(ctx, cluster.Client)).To(Succeed())
		var stop func()
		machines, stop = mco.Start(cluster.Client, mco.Options{})
		DeferCleanup(stop)
		for _, name := range []string{"shop", "lab"} {
			Expect(cluster.Client.Create(ctx, scenery.Namespace(name, map[string]string{"synced": "true"}))).To(Succeed())
			Expect(cluster.Client.Create(ctx, scenery.Account(name, "default"))).To(Succeed())
		}
		Expect(cluster.Client.Create(ctx, pods.Restricted("shop", "web"))).To(Succeed())
		Expect(cluster.Client.Create(ctx, pods.Baseline("lab", "notebook"))).To(Succeed())
		Expect(cluster.Apply(ctx, policies)).To(Succeed())
		failsClosed, failsOpen = stamping.NewScene(ctx, cluster), stamping.NewScene(ctx, cluster)
		failsOpen.Policy.Spec.FailurePolicy = "Ignore"
		failsClosed.Cover(ctx)
		failsOpen.Cover(ctx)
	})

	It("finds both replicas, and scrapes them with the shipped token", func() {
		Eventually(server.Values).WithArguments(ctx, `up{job="posture-metrics"}`).Should(Equal([]float64{1, 1}))
	})

	It("gives the dashboard the cluster's figures, which a second replica does not double, and raises no alert", func() {
		expectPanels(map[string]float64{
			"Replicas up": 2, "Leaders": 1, "Ready policies": 4, "Reconciling policies": 0, "Stalled policies": 0,
			"Enforcing restricted": 0.5, "Held": 0, "Refusing pods": 0,
			"Pools done": 1, "Pools rolling out": 0, "Pools that need someone": 0, "Webhooks unreachable": 0,
		})
		Eventually(alertsOnState).Should(BeEmpty())
	})

	It("has data for every panel", func() {
		Expect(dashboardQueries()).NotTo(BeEmpty())
		for _, q := range dashboardQueries() {
			Eventually(server.Ask).WithArguments(ctx, q.expression).ShouldNot(BeEmpty(), q.owner)
		}
	})

	It("shows trouble on the dashboard and in the alerts", func() {
		Expect(cluster.Apply(ctx, policyForNoPool)).To(Succeed())
		Must(cluster.Kubectl(ctx, "patch", "pssync", "teams", "--type=merge", "-p", `{"spec":{"loosest":"restricted"}}`))
		machines.Degrade("worker", "a node does not come back")
		Expect(failsClosed.As("mallory").Try(ctx, failsClosed.Pod(`{"user":"alice"}`))).To(ContainSubstring("mallory"))

		expectPanels(map[string]float64{"Stalled policies": 2, "Held": 1, "Pools done": 0, "Pools that need someone": 1})
		Eventually(alertsOnState).Should(ConsistOf("PosturePolicyStalled", "PostureEnforceHeld"))
		claims := dashboardQueries()[slices.IndexFunc(dashboardQueries(), func(q query) bool { return q.owner == "Claims to another's name" })]
		// increase() extrapolates, so the figure is not exact.
		Eventually(server.Values).WithArguments(ctx, claims.expression).Should(ConsistOf(BeNumerically(">=", 1)))
	})

	It("names a KubeletConfig that is left behind, once it outranks an edit", func() {
		Expect(cluster.Apply(ctx, `{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig, metadata: {name: tuning},
			spec: {machineConfigPoolSelector: {matchLabels: {`+mco.PoolLabel+`worker: ""}}, kubeletConfig: {maxPods: 500}}}`)).To(Succeed())
		Eventually(cluster.Kubectl).WithArguments(ctx, "get", "kubeletconfigs", "-o", "name").Should(ContainSubstring("posture-worker.2"))
		Must(cluster.Kubectl(ctx, "delete", "tlsprofilepolicies", "--all"))
		Must(cluster.Kubectl(ctx, "patch", "kubeletconfig", "tuning", "--type=merge", "-p", `{"spec":{"kubeletConfig":{"maxPods":600}}}`))
		Eventually(server.Values).WithArguments(ctx, `ALERTS{alertname="PostureKubeletConfigStale", kubeletconfig="posture-worker.2"}`).
			Should(HaveLen(1))
	})

	It("sees an outage both by its own scrapes and by the API server's metrics", func() {
		for _, replica := range replicas {
			replica.Kill()
		}
		Eventually(func(g Gomega) {
			g.Expect(failsClosed.As("alice").TryPod(ctx)).Error().To(MatchError(ContainSubstring("failed calling webhook")))
			g.Expect(failsOpen.As("alice").TryPod(ctx)).To(BeEmpty())
			g.Expect(server.ActiveAlerts(ctx)).To(ContainElements("PostureOperatorDown", "PostureWebhookUnreachable"))
		}).Should(Succeed())
		expectPanels(map[string]float64{"Replicas up": 0})
	})

	It("has by now scraped every metric, label and value that an alert or a panel names", func() {
		shipped := string(Must(os.ReadFile(controlplane.Path("config", "prometheus", "alerts.yaml"))))
		Expect(alertQueries()).To(HaveLen(strings.Count(shipped, "- alert:")))
		Eventually(func() (faults []string) {
			for _, q := range slices.Concat(alertQueries(), dashboardQueries()) {
				faults = append(faults, q.faults()...)
			}
			return faults
		}).WithTimeout(time.Minute).Should(BeEmpty())
	})

	It("has something for each alert in the operator's namespace, to which OpenShift confines a user's rules", func() {
		for _, q := range alertQueries() {
			Expect(seriesRead(Must(metricsql.Parse(q.expression)))).To(
				ContainElement(HaveKeyWithValue(model.LabelName("namespace"), model.LabelValue(controlplane.Namespace))), q.owner)
		}
	})

	DescribeTable("would fail a query with", func(expression, wording, fault string) {
		Expect(query{"it", expression, wording}.faults()).To(ContainElement(ContainSubstring(fault)))
	},
		Entry("an unknown metric beside a known one", `posture_policies > 0 or posture_polices > 0`, "", "no posture_polices"),
		Entry("an unknown label", `posture_tls_pools{status="Done"}`, "", `no posture_tls_pools{status="Done"}`),
		Entry("an unknown value", `absent(up{job="posture"})`, "", `no up{job="posture"}`),
		Entry("an unknown value to leave out", `posture_policies{kind!="TLSPolicy"}`, "", `no posture_policies{kind="TLSPolicy"}`),
		Entry("an unknown value among others", `posture_tls_pools{state=~"Done|Gone"}`, "", `no posture_tls_pools{state=~"Gone"}`),
		Entry("an unknown label to group by", `max by (pool) (posture_tls_pools)`, "", "has the label pool"),
		Entry("an unknown label to join on", `posture_tls_pools and on (pool) posture_tls_kubelets`, "", "has the label pool"),
		Entry("an unknown label in its legend", `posture_tls_pools`, "{{pool}}", "has the label pool"),
		Entry("a label in its summary that it drops", `max(posture_policies)`, "A {{ $labels.kind }}", "max drops the label kind"),
		Entry("a variable that Grafana does not have", `rate(posture_admissions_total[$period])`, "", "parse error"),
	)
})

package podsecurity_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/pods"
)

func exception(n namespace, level string, until time.Time) string {
	return fmt.Sprintf("{namespace: %s, level: %s, until: '%s', reason: SEC-142}", n, level, until.UTC().Format(time.RFC3339))
}

var _ = Describe("A rollout", func() {
	It("enforces baseline while warning at restricted, wave by wave, and counts both", func() {
		first, later, empty := newNamespace("first"), newNamespace("later"), newNamespace("empty")
		create(deploymentAtZero(pods.Baseline(first.name(), "web")))
		create(deploymentAtZero(pods.Restricted(later.name(), "web")))
		patch(first.get(), "metadata: {labels: {wave: one}}")
		p := newPolicy("source: Workloads, loosest: restricted, modes: [enforce, warn], settleTime: 1s, warnLevel: restricted, " +
			"tighten: Stepwise, emptyNamespaces: restricted, enforceSelector: {matchLabels: {wave: one}}")
		Eventually(first.labels).Should(Equal("enforce=baseline:pinned warn=restricted:latest"))
		Eventually(p.report).Should(And(list("Held", first, "PodsWouldFail", "enforce stays at baseline"),
			HaveField("Namespaces.Restricted", BeEquivalentTo(3)), HaveField("Enforced", Equal(&v1alpha1.EnforcedCounts{Baseline: 1, Unset: 2}))))
		Expect([]string{later.labels(), empty.labels()}).To(HaveEach("warn=restricted:latest"))

		p.edit("enforceSelector: {matchLabels: null, matchExpressions: [{key: wave, operator: DoesNotExist}]}")
		Eventually(later.labels).Should(HavePrefix("enforce=restricted"))
		Eventually(empty.labels).Should(HavePrefix("enforce=restricted"))
		Expect(first.labels()).To(HavePrefix("enforce=baseline"), "one that leaves keeps its label")
	})

	It("writes nothing while it is paused, and keeps its namespaces", func() {
		shop := newNamespace("shop")
		p := newNamedPolicy("a", "modes: [enforce]")
		Eventually(shop.labels).Should(Equal("enforce=restricted:pinned"))
		other := newNamedPolicy("b", "modes: [warn]")
		p.edit("paused: true")
		Eventually(p.outcome).Should(And(HaveField("Condition", "Ready"), HaveField("Reason", "Paused")))
		shop.grant("anyuid")
		Eventually(p.report).Should(list("WouldChange", shop, "Paused", "enforce from restricted to baseline"))
		Expect(other.outcome()).To(HaveField("Reason", "Overlap"))
		Expect(shop.writes()).To(Equal(1))
		p.edit("paused: false")
		Eventually(shop.labels).Should(Equal("enforce=baseline:pinned"))
	})

	DescribeTable("loosens at once for an exception, holds at its end, and then tightens", func(source string) {
		erp := newNamespace("erp")
		create(deploymentAtZero(pods.Restricted(erp.name(), "web")))
		p := newPolicy(source + ", loosest: restricted, modes: [enforce, warn]")
		Eventually(erp.labels).Should(Equal("enforce=restricted:pinned warn=restricted:latest"))

		list1000 := []string{exception(erp, "privileged", time.Now().AddDate(0, 1, 0))}
		for i := range 999 {
			list1000 = append(list1000, exception(namespace(fmt.Sprint("absent-", i)), "baseline", time.Now().AddDate(0, 1, 0)))
		}
		p.edit("exceptions: [" + strings.Join(list1000, ", ") + "]")
		const excepted = "enforce=privileged:pinned warn=restricted:latest"
		Eventually(erp.labels).Should(Equal(excepted))
		Eventually(p.report).Should(HaveField("Exceptions", And(Not(BeNil()), HaveField("Count", BeEquivalentTo(1000)))))
		Eventually(erp.events).Should(ContainElement(ContainSubstring("enforce from restricted to privileged: an exception allows privileged until")))
		agent := create(deploymentAtZero(pods.Privileged(erp.name(), "agent")))

		p.edit("exceptions: [" + exception(erp, "privileged", time.Now().Add(2*time.Second)) + "]")
		Eventually(p.report).Should(And(list("Exceptions", erp, "ExceptionOverdue", "SEC-142"), list("Held", erp, "PodsWouldFail", "agent")))
		Expect(erp.labels()).To(Equal(excepted))
		remove(agent)
		Eventually(erp.labels).Should(Equal("enforce=restricted:pinned warn=restricted:latest"))
		Eventually(p.report).Should(list("Exceptions", erp, "ExceptionEnded"))
	},
		Entry("by SCCs", "source: SCC"),
		Entry("by workloads", "source: Workloads, settleTime: 1s"),
	)

	It("says whose pods are being refused, until the workload is fixed", func() {
		shop := newNamespace("shop")
		p := newPolicy("modes: [enforce]")
		Eventually(shop.labels).Should(Equal("enforce=restricted:pinned"))
		web := deploymentAtZero(pods.Baseline(shop.name(), "web"))
		web.Spec.Template.Spec.Containers[0].SecurityContext.RunAsUser = new(int64(0))
		web.Spec.Replicas, web.Spec.Strategy.Type = new(int32(1)), appsv1.RecreateDeploymentStrategyType
		create(web)
		Eventually(p.report).Should(list("Refusing", shop, "PodsRefused", "Deployment web", "runAsUser=0"))
		Expect(p.outcome()).To(And(HaveField("Condition", "Stalled"), HaveField("Reason", "PodsRefused")))
		Expect(posture("explain", "namespace", shop.name())).To(MatchRegexp(
			`(?s)^Pod Security is refusing pods.*Deployment web fails restricted.*enforce last changed at \S+, from unset to restricted.*kubectl patch.*"level":"baseline"`))

		patch(web, "spec: {template: {spec: {containers: [{name: app, image: app, securityContext: "+
			"{runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}}}")
		Eventually(p.outcome).Should(HaveField("Condition", "Ready"))
		Expect(p.report().Refusing).To(BeNil())
	})

	It("keeps a report that the team can read in each namespace with findings, in whichever API is served", func() {
		shop, clean := newNamespace("shop"), newNamespace("clean")
		agent := create(cronJob(pods.Privileged(shop.name(), "agent")))
		Expect(cluster.InstallCRDs(controlplane.PolicyReports)).To(Succeed())
		p := newPolicy("modes: [enforce], reports: true")
		Expect(cluster.Kubectl(ctx, "apply", "-f", controlplane.Path("config", "manager", "report_reader.yaml"))).Error().To(Succeed())
		Expect(cluster.Kubectl(ctx, "create", "rolebinding", "dev", "-n", shop.name(), "--clusterrole=view", "--user=dev")).Error().To(Succeed())
		read := func(crd controlplane.CRD) (string, error) {
			return cluster.Kubectl(ctx, "get", crd.Name, "posture", "-n", shop.name(), "--as=dev", "--ignore-not-found", "-o",
				"jsonpath={.scope.name} {.summary.fail} {range .results[*]}{.source}/{.rule}/{.result} {.properties.field}{end}")
		}
		findings := And(HavePrefix(shop.name()+" 3 "), ContainSubstring("posture/PodsWouldFail/fail posture/NoSCCAdmits/fail"),
			HaveSuffix("posture/privileged/fail spec.jobTemplate.spec.template.spec.containers[0].securityContext.privileged"))
		Eventually(read).WithArguments(controlplane.PolicyReports).Should(findings)

		Expect(cluster.InstallCRDs(controlplane.Reports)).To(Succeed())
		p.edit("priority: 1") // An edit has the served kinds asked for again.
		Eventually(read).WithArguments(controlplane.Reports).Should(findings)
		Eventually(read).WithArguments(controlplane.PolicyReports).Should(BeEmpty())

		p.edit("priority: 2")
		create(pods.Restricted(shop.name(), "harmless"))
		p.waitUntilReady()
		Consistently(requests.Count).WithArguments("^PATCH .*/" + shop.name() + "/reports/posture$").Should(Equal(1))
		Expect(requests.Count(clean.name() + "/(policy)?reports")).To(BeZero())
		remove(agent)
		Eventually(read).WithArguments(controlplane.Reports).Should(BeEmpty())
	})
})

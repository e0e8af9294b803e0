package operator_test

import (
	"context"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
	"github.com/posture-operator/posture/test/suite"
)

const policies = `
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata: {name: tenant-labels}
spec: {namespaceSelector: {matchLabels: {team: a}}, source: Workloads, loosest: baseline, modes: [enforce]}
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: tenant-tls}
spec: {machineConfigPoolSelector: {matchLabels: {team: a}}}
---
apiVersion: posture-operator.io/v1alpha1
kind: UserGroupResolution
metadata: {name: tenant-stamps}
spec: {namespaceSelector: {matchLabels: {team: a}}}
`

func sourceFile(path string) string {
	GinkgoHelper()
	text, err := os.ReadFile(controlplane.Path(path))
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

// found returns what a pattern's one group matches, sorted and without repeats.
func found(pattern, text string) []string {
	var all []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	slices.Sort(all)
	return slices.Compact(all)
}

var _ = Describe("Metrics", Ordered, func() {
	var (
		ctx      = context.Background()
		operator *controlplane.Operator
		address  string
		tokens   = map[string]string{}
	)
	get := func(token string) (int, string, error) { return suite.Scrape(address, token) }
	scrape := func() (string, error) {
		_, body, err := get(tokens["reader"])
		return body, err
	}
	tryPod := func() error { return cluster.Client.Create(ctx, pods.Restricted("tenant", "probe"), client.DryRunAll) }

	BeforeAll(func() {
		for _, object := range []client.Object{
			scenery.Namespace("tenant", map[string]string{"team": "a"}),
			scenery.Account("tenant", "reader"), pods.Restricted("tenant", "web"),
		} {
			Eventually(cluster.Client.Create).WithArguments(ctx, object).Should(Succeed())
		}
		Expect(cluster.Apply(ctx, sourceFile("config/manager/metrics_reader.yaml"))).To(Succeed())
		Expect(cluster.Kubectl(ctx, "create", "clusterrolebinding", "reader", "--clusterrole=posture-metrics-reader", "--serviceaccount=tenant:reader")).Error().To(Succeed())
		for _, account := range []string{"default", "reader"} {
			token, err := cluster.Kubectl(ctx, "create", "token", account, "-n", "tenant")
			Expect(err).NotTo(HaveOccurred())
			tokens[account] = strings.TrimSpace(token)
		}
		Expect(cluster.Apply(ctx, policies)).To(Succeed())
		DeferCleanup(func() {
			Expect(cluster.Kubectl(ctx, "delete", "posture,mutatingwebhookconfigurations", "--all")).Error().To(Succeed())
		})
		var err error
		address, err = controlplane.FreeAddress()
		Expect(err).NotTo(HaveOccurred())
		operator = suite.StartOperator(cluster, controlplane.OperatorOptions{Args: []string{"--metrics-bind-address", address, "--leader-elect"}})
		DeferCleanup(operator.Stop)
	})

	It("count the policies, the namespaces and the admissions, and name none of them", func() {
		Eventually(func(g Gomega) {
			g.Expect(tryPod()).To(Succeed())
			g.Expect(scrape()).To(And(
				ContainSubstring(`posture_policies{condition="Ready",kind="PodSecurityPolicySync"} 1`),
				ContainSubstring(`posture_policies{condition="Stalled",kind="TLSProfilePolicy"} 1`),
				ContainSubstring(`posture_policies{condition="Ready",kind="UserGroupResolution"} 1`),
				ContainSubstring(`posture_podsecurity_namespaces{level="restricted"} 1`),
				ContainSubstring(`posture_podsecurity_findings{finding="held"} 1`),
				ContainSubstring(`leader_election_master_status{name="posture-operator"} 1`),
				MatchRegexp(`posture_admissions_total\{outcome="stamped"\} [1-9]`),
			))
		}).Should(Succeed())
		Expect(scrape()).NotTo(ContainSubstring("tenant"))
	})

	It("are refused to whoever has no token, a bad one, or no permission", func() {
		for token, want := range map[string]int{
			"": http.StatusUnauthorized, tokens["reader"] + "x": http.StatusUnauthorized, tokens["default"]: http.StatusForbidden,
		} {
			code, body, err := get(token)
			Expect(code, err).To(Equal(want))
			Expect(body).NotTo(ContainSubstring("posture_"))
		}
	})

	It("are those that the manual lists", func() {
		served, err := scrape()
		Expect(err).NotTo(HaveOccurred())
		listed := found("(?m)^\\| `(posture_\\w+)`", sourceFile("docs/operations.md"))
		// This one has a series only for an object that is left behind, which the TLS suite makes.
		names := append(found(`(?m)^# TYPE (posture_\w+)`, served), "posture_tls_left_behind")
		Expect(names).To(ConsistOf(listed))
	})
})

var _ = It("Each alert has a test and links to its entry in the runbook", func() {
	alerts := sourceFile("config/prometheus/alerts.yaml")
	names := found(`alert: (\w+)`, alerts)
	Expect(names).NotTo(BeEmpty())
	Expect(found(`alertname: (\w+)`, sourceFile("config/prometheus/alerts_test.yaml"))).To(Equal(names))
	Expect(found(`(?m)^### (Posture\w+)`, sourceFile("docs/operations.md"))).To(Equal(names))
	for _, name := range names {
		Expect(alerts).To(ContainSubstring("/docs/operations.md#" + strings.ToLower(name) + "\n"))
	}
})

package compatibility_test

import (
	"fmt"
	"net/url"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
)

const (
	releasedChart  = "testdata/0.1.0/posture-operator-0.1.0.tgz"
	releasedValues = "--values=testdata/values.yaml"
	// These roles are all that an upgrade may add unasked.
	reportReader = "ClusterRole/posture-report-reader"
	policyAuthor = "ClusterRole/posture-policy-author"
)

func helm(args ...string) (string, error) {
	return Run(ctx, "helm", append(args, "--kubeconfig", cluster.Kubeconfig, "--namespace", controlplane.Namespace)...)
}

func upgrade(flags ...string) error {
	_, err := helm(append([]string{"upgrade", "posture", controlplane.Path("config", "chart")}, flags...)...)
	return err
}

// installed returns the UID of each object of the Helm release, by its kind and name.
func installed() map[string]string {
	GinkgoHelper()
	lines, _, err := cluster.KubectlWithInput(ctx, Must(helm("get", "manifest", "posture")), "get", "-f", "-",
		"-o", `jsonpath={range .items[*]}{.kind}/{.metadata.name} {.metadata.uid}{"\n"}{end}`)
	Expect(err).NotTo(HaveOccurred())
	uids := map[string]string{}
	for line := range strings.Lines(lines) {
		name, uid, _ := strings.Cut(strings.TrimSpace(line), " ")
		uids[name] = uid
	}
	return uids
}

// expectUpgrade upgrades, and fails if that renames, replaces or removes an object, or adds one that is not given.
func expectUpgrade(flags []string, added ...string) {
	GinkgoHelper()
	wanted := installed()
	Expect(wanted).To(HaveKey("Deployment/posture-operator"))
	Expect(upgrade(flags...)).To(Succeed())
	after := installed()
	for _, name := range added {
		wanted[name] = after[name]
	}
	Expect(after).To(Equal(wanted))
}

// expectReleasedValuesInPlace compares what the cluster holds with what the released chart made of its values.
func expectReleasedValuesInPlace() {
	GinkgoHelper()
	var differences []string
	for _, recorded := range readObjects("values-rendered.yaml") {
		name := recorded.GetKind() + "/" + recorded.GetName()
		differences = append(differences, comparison{listsMayGrow: true}.differences(name, recorded.Object, current(recorded).Object)...)
	}
	Expect(differences).To(BeEmpty())
}

func helmUpgrade() {
	// With --reuse-values, Helm takes the old chart's defaults in place of the new one's, so every new value is missing.
	It("takes the default values to today's image with --reuse-values, and can turn new values on as it does", func() {
		expectUpgrade([]string{"--reuse-values", "--set=networkPolicy.enabled=true,grafanaDashboard.enabled=true"},
			reportReader, policyAuthor, "NetworkPolicy/posture-operator", "ConfigMap/posture-dashboard")
		today := Must(Get[appsv1.Deployment](Must(Chart(ctx)), "Deployment/"))
		Expect(kubectl("get deployment posture-operator -o jsonpath={..image} -n " + controlplane.Namespace)).
			To(Equal(today.Spec.Template.Spec.Containers[0].Image))
	})

	It("refuses a NetworkPolicy that would cut the operator off from this API server", func() {
		const limit = "--set=networkPolicy.limitEgress=true,networkPolicy.apiServerPort="
		// An API server on loopback cannot list itself, as any other does.
		port := Must(url.Parse(cluster.Config.Host)).Port()
		Expect(cluster.Apply(ctx, fmt.Sprintf(`{"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
			"metadata": {"name": "kubernetes", "namespace": "default"}, "ports": [{"name": "https", "port": %s}]}`, port))).To(Succeed())
		Expect(upgrade("--reuse-values", limit+"1")).To(MatchError(ContainSubstring("this API server listens on " + port)))
		Expect(upgrade("--reuse-values", limit+port)).To(Succeed())
	})

	DescribeTable("keeps every released value in its place, and every object under its name", func(flag string) {
		Must(helm("upgrade", "posture", releasedChart, "--reset-values", releasedValues))
		expectUpgrade([]string{flag}, reportReader, policyAuthor)
		expectReleasedValuesInPlace()
	},
		Entry("with --reuse-values", "--reuse-values"),
		Entry("with --reset-then-reuse-values", "--reset-then-reuse-values"),
		Entry("with the same file", releasedValues),
	)

	It("has brought today's CRDs", func() {
		Eventually(cluster.Kubectl).WithArguments(ctx, "patch", "pssync", "by-workloads", "--dry-run=server", "--type=merge",
			"-p", `{"spec":{"paused":true}}`, "-o", "jsonpath={.spec.paused}").Should(Equal("true"))
	})
}

package packaging_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
)

var everyValue = []string{
	"--values", controlplane.Path("test", "manifests", "every_value.yaml"), "--api-versions", "networking.gke.io/v1",
}

func podWith(ctx context.Context, values string) corev1.PodTemplateSpec {
	return Must(Get[appsv1.Deployment](Must(Chart(ctx, "--values", valuesFile(values))), "Deployment/")).Spec.Template
}

func valuesFile(values string) string {
	path := filepath.Join(GinkgoT().TempDir(), "values.yaml")
	Expect(os.WriteFile(path, []byte(values), 0o600)).To(Succeed())
	return path
}

// essence drops what the chart may add to config/: labels for people, and the marks that keep a CRD.
func essence(objects Objects) map[string]map[string]any {
	byName := map[string]map[string]any{}
	for i, name := range objects.Names() {
		object := objects[i].Object
		unstructured.RemoveNestedField(object, "metadata", "annotations")
		unstructured.RemoveNestedField(object, "metadata", "labels")
		for _, label := range []string{"app.kubernetes.io/version", "app.kubernetes.io/managed-by"} {
			unstructured.RemoveNestedField(object, "spec", "template", "metadata", "labels", label)
		}
		byName[name] = object
	}
	return byName
}

var _ = Describe("The chart", func() {
	chart := controlplane.Path("config", "chart")

	It("passes helm lint --strict, with no value set and with all", func(ctx context.Context) {
		Expect(Run(ctx, "helm", "lint", "--strict", chart)).NotTo(ContainSubstring("[INFO]"))
		Expect(Run(ctx, "helm", "lint", "--strict", chart, everyValue[0], everyValue[1])).NotTo(ContainSubstring("[INFO]"))
	})

	It("installs by default what config/default does", func(ctx context.Context) {
		Expect(essence(Must(Chart(ctx)))).To(BeComparableTo(essence(Must(Kustomized(ctx)).Without("Namespace"))))
	})

	It("renders the same bytes every time, and from its package", func(ctx context.Context) {
		dir := GinkgoT().TempDir()
		Must(Run(ctx, "helm", "package", chart, "--destination", dir))
		archive := Must(filepath.Glob(filepath.Join(dir, "posture-operator-*.tgz")))[0]
		flags := append([]string{"template", "posture", archive, "--namespace", controlplane.Namespace}, everyValue...)
		Expect(Run(ctx, "helm", flags...)).To(Equal(Must(Render(ctx, everyValue...))))
	})

	It("holds nothing that the operator makes, and no hook", func(ctx context.Context) {
		objects := Must(Chart(ctx, everyValue...))
		Expect(objects.OfKind("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration").Names()).To(BeEmpty())
		Expect(objects.OfKind("Secret").Names()).To(ConsistOf("Secret/posture-metrics-reader"))
		Expect(objects.OfKind("Secret")[0].Object).NotTo(Or(HaveKey("data"), HaveKey("stringData")))
		Expect(objects.Without("CustomResourceDefinition").JSON()).NotTo(MatchRegexp(`caBundle|BEGIN |helm.sh/hook`))
	})

	It("marks its CRDs to outlive helm uninstall, and Argo CD's pruning and deletion", func(ctx context.Context) {
		crds := Must(Chart(ctx)).OfKind("CustomResourceDefinition")
		Expect(crds).To(HaveLen(3))
		for _, crd := range crds {
			Expect(crd.GetAnnotations()).To(And(HaveKeyWithValue("helm.sh/resource-policy", "keep"),
				HaveKeyWithValue("argocd.argoproj.io/sync-options", "Prune=false,Delete=false")))
		}
	})

	It("puts everything in the release's namespace", func(ctx context.Context) {
		objects := Must(Chart(ctx, append([]string{"--namespace", "123"}, everyValue...)...))
		Expect(objects.Without("CustomResourceDefinition", "PrometheusRule").JSON()).NotTo(ContainSubstring(controlplane.Namespace))
		for _, object := range objects.Without("CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding") {
			Expect(object.GetNamespace()).To(Equal("123"), object.GetKind())
		}
	})

	digest := "sha256:" + strings.Repeat("0f", 32)
	DescribeTable("names the image", func(ctx context.Context, values, image string) {
		Expect(podWith(ctx, values).Spec.Containers[0].Image).To(Equal(image))
	},
		Entry("by tag", `image: {registry: a.example, repository: b/c, tag: "1", digest: ""}`, "a.example/b/c:1"),
		Entry("by digest", `image: {registry: a.example, repository: b, tag: "1", digest: "`+digest+`"}`, "a.example/b@"+digest),
		Entry("with no registry", `image: {registry: "", repository: b, tag: "1", digest: ""}`, "b:1"),
		Entry("in the global registry first",
			`{global: {imageRegistry: "m.example:5000/hub/"}, image: {repository: b, tag: "1", digest: ""}}`, "m.example:5000/hub/b:1"),
	)

	It("takes pull secrets as names or objects, global or its own, each once", func(ctx context.Context) {
		pod := podWith(ctx, `{global: {imagePullSecrets: [a, {name: b}], other: 1}, imagePullSecrets: [{name: a}, "123"]}`)
		Expect(pod.Spec.ImagePullSecrets).To(Equal([]corev1.LocalObjectReference{{Name: "a"}, {Name: "b"}, {Name: "123"}}))
	})

	It("keeps its selector whatever the pod labels say", func(ctx context.Context) {
		Expect(podWith(ctx, `podLabels: {app.kubernetes.io/name: other, team: "1"}`).Labels).To(And(
			HaveKeyWithValue("app.kubernetes.io/name", "posture-operator"), HaveKeyWithValue("team", "1")))
	})

	It("renders with every optional value set to null", func(ctx context.Context) {
		var values map[string]any
		Expect(yaml.Unmarshal([]byte(contents("config/chart/values.yaml")), &values)).To(Succeed())
		for key := range values {
			values[key] = nil
		}
		delete(values, "image")
		delete(values, "replicas")
		Expect(podWith(ctx, string(Must(yaml.Marshal(values)))).Spec.PriorityClassName).To(BeEmpty())
	})

	It("lets the operator read the LDAP Secrets that it is given, and no more", func(ctx context.Context) {
		grants := Must(Must(Chart(ctx, "--set", "ldapSecrets={bind}")).RoleGrants("posture-operator"))
		Expect(grants).To(ConsistOf(append(shippedGrants(), Grant{Role: "Role", Resource: "secrets", Verb: "get", Name: "bind"})))
	})

	It("adds a quota for its priority class on GKE alone", func(ctx context.Context) {
		Expect(Must(Chart(ctx)).OfKind("ResourceQuota")).To(BeEmpty())
		quota := Must(Get[corev1.ResourceQuota](Must(Chart(ctx, everyValue...)), "ResourceQuota/"))
		Expect(quota.Spec.ScopeSelector.MatchExpressions[0].Values).To(ConsistOf("system-cluster-critical"))
	})

	It("points its ServiceMonitor at the metrics alone, and carries the alerts unchanged", func(ctx context.Context) {
		objects := Must(Chart(ctx, everyValue...))
		selector := field(objects.OfKind("ServiceMonitor")[0], "spec", "selector", "matchLabels").(map[string]any)
		for _, service := range objects.OfKind("Service") {
			selected := true
			for key, value := range selector {
				selected = selected && service.GetLabels()[key] == value
			}
			Expect(selected).To(Equal(service.GetName() == "posture-metrics"), service.GetName())
		}
		rules := Must(yaml.Marshal(field(objects.OfKind("PrometheusRule")[0], "spec")))
		Expect(rules).To(MatchYAML(contents("config/prometheus/alerts.yaml")))
	})

	DescribeTable("refuses a bad value, and names it", func(ctx context.Context, values, name string) {
		Expect(Render(ctx, "--values", valuesFile(values))).Error().To(MatchError(MatchRegexp(`(?s)schema.*` + name)))
	},
		Entry("a misspelt key", `replicaCount: 3`, "replicaCount"),
		Entry("no replicas", `replicas: 0`, "replicas"),
		Entry("a tag that YAML reads as a number", `image: {tag: 1.10}`, "tag"),
		Entry("a tag inside the repository", `image: {repository: "a/b:1"}`, "repository"),
		Entry("a URL for a registry", `global: {imageRegistry: "https://m.example"}`, "imageRegistry"),
		Entry("a pull secret with no name", `global: {imagePullSecrets: [{secret: a}]}`, "imagePullSecrets"),
		Entry("a wildcard for a Secret", `ldapSecrets: ["*"]`, "ldapSecrets"),
		Entry("a selector in place of a peer", `networkPolicy: {metricsFrom: [{matchLabels: {a: b}}]}`, "metricsFrom"),
		Entry("an egress rule that would allow everything", `networkPolicy: {extraEgress: [{}]}`, "extraEgress"),
		Entry("a port that cannot be", `networkPolicy: {apiServerPort: 70000}`, "apiServerPort"),
	)
})

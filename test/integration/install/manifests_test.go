package install_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/olm"
)

// warnings has the API server validate objects, strictly, and returns what it warns of.
func warnings(ctx context.Context, objects Objects, flags ...string) (string, error) {
	_, stderr, err := cluster.KubectlWithInput(ctx, objects.JSON(), append([]string{
		"apply", "--server-side", "--force-conflicts", "--validate=strict", "--dry-run=server", "-f", "-",
	}, flags...)...)
	return stderr, err
}

var _ = Describe("The API server", Ordered, ContinueOnFailure, func() {
	const shared = "openshift-operators"

	BeforeAll(func(ctx context.Context) {
		withoutShippedRBAC(ctx)
		Must(cluster.Kubectl(ctx, "create", "namespace", shared))
		Must(cluster.Kubectl(ctx, "label", "namespace", shared, controlplane.Namespace, "pod-security.kubernetes.io/warn=restricted"))
	})

	It("takes config/default with no warning, under restricted", func(ctx context.Context) {
		Expect(warnings(ctx, Must(Kustomized(ctx)))).To(BeEmpty())
	})

	It("takes the chart with every value set", func(ctx context.Context) {
		objects := Must(Chart(ctx, "--values", controlplane.Path("test", "manifests", "every_value.yaml"),
			"--api-versions", "networking.gke.io/v1"))
		Expect(warnings(ctx, objects.Without("ServiceMonitor", "PrometheusRule"))).To(BeEmpty())
	})

	It("takes the bundle, by OLM's own CRD", func(ctx context.Context) {
		Expect(warnings(ctx, Must(Bundle()), "--namespace", shared)).To(BeEmpty())
	})

	It("takes the bundle's examples", func(ctx context.Context) {
		csv := Must(Bundle()).OfKind("ClusterServiceVersion")[0]
		examples := Must(Parse(`{"apiVersion": "v1", "kind": "List", "items": ` + csv.GetAnnotations()["alm-examples"] + "}"))
		Expect(warnings(ctx, examples)).To(BeEmpty())
	})

	It("takes the CatalogSource and the Subscriptions, by OLM's own CRDs", func(ctx context.Context) {
		Expect(warnings(ctx, Must(Read("config/catalog/*.yaml")).OfKind("CatalogSource", "Subscription"))).To(BeEmpty())
		Expect(warnings(ctx, Must(Read("config/catalog/own-namespace/*.yaml")))).To(BeEmpty())
	})

	It("lets OLM v1's installer account make all that the bundle becomes", func(ctx context.Context) {
		install := Must(olm.Plan(controlplane.Namespace, "posture-operator.v1", "image"))
		objects := slices.Concat(install.CRDs, install.Shared, install.ClusterRBAC, install.Deployment)
		const as = "--as=system:serviceaccount:" + controlplane.Namespace + ":posture-installer"
		_, err := warnings(ctx, objects, as)
		Expect(err).To(MatchError(ContainSubstring("forbidden")))

		installer := Must(Read("config/catalog/installer.yaml")).Without("Namespace").JSON()
		Expect(cluster.Apply(ctx, installer)).To(Succeed())
		DeferCleanup(func(ctx context.Context) {
			Expect(cluster.KubectlWithInput(ctx, installer, "delete", "-f", "-")).Error().NotTo(HaveOccurred())
		})
		Eventually(func() (string, error) { return warnings(ctx, objects, as) }).Should(BeEmpty())
	})
})

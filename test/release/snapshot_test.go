//go:build e2e

package release_test

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/suite"
)

var _ = Describe("A snapshot", Ordered, ContinueOnFailure, func() {
	var checkout, dist, unpacked, snapshot string

	BeforeAll(func() {
		checkout, snapshot = clone(), version+"-snapshot"
		in(checkout).must("git", "tag", "--delete", "v"+version)
		in(checkout).must("make", "snapshot", "TARGETS="+platform, "IMG=localhost/posture:snapshot")
		dist = filepath.Join(checkout, "dist")
		unpacked = unpack(filepath.Join(dist, archiveName(snapshot)))
	})

	It("changes no committed file", func() {
		Expect(in(checkout).must("git", "status", "--porcelain")).To(BeEmpty())
	})

	It("has one version in the program, the chart and the images", func() {
		Expect(in(unpacked).must("./posture", "version")).To(HavePrefix("posture v" + snapshot + " "))
		Expect(in(checkout).must(tool("helm"), "show", "chart", "bin/release/posture-operator-"+snapshot+".tgz")).
			To(ContainSubstring("appVersion: v" + snapshot + "\n"))
		Expect(in(checkout).must("buildah", "inspect", "--type=image", "localhost/posture:snapshot")).
			To(ContainSubstring(`"org.opencontainers.image.version": "` + snapshot + `"`))
		in(checkout).must("buildah", "inspect", "--type=image", "localhost/posture-bundle:v"+snapshot)
	})

	It("is signed with a key of its own", func() {
		Expect(verifyChecksums(dist, "snapshot.pub")).To(BeZero())
		Expect(verifyChecksums(dist, published.publicKey)).NotTo(BeZero())
	})

	It("reports on a file, and fixes it", func() {
		write(filepath.Join(unpacked, "web.yaml"), baselinePod)
		gate := []string{"report", "-f", "web.yaml", "--level", "restricted", "--fail-on", "blockers"}
		out, code := in(unpacked).run("./posture", gate...)
		Expect(code).To(Equal(3))
		Expect(out).To(ContainSubstring("Pod web: allowPrivilegeEscalation"))
		Expect(in(unpacked).must("./posture", "report", "-f", "web.yaml", "-o", "html")).To(ContainSubstring("</html>"))

		in(unpacked).must("./posture", "fix", "-f", "web.yaml", "--level", "restricted", "--write")
		in(unpacked).must("./posture", gate...)
	})

	It("runs the operator, with the rules and CRDs of install.yaml", func(ctx context.Context) {
		cluster := suite.StartControlPlane(controlplane.Options{})
		Expect(cluster.Kubectl(ctx, "delete", "-k", controlplane.Path("config", "rbac"))).Error().To(Succeed())
		Expect(cluster.Kubectl(ctx, "apply", "--server-side", "--force-conflicts", "-f", filepath.Join(checkout, "bin/release/install.yaml"))).
			Error().To(Succeed())
		Expect(cluster.Kubectl(ctx, "get", "deployments", "-n", controlplane.Namespace, "-o", "jsonpath={..image}")).
			To(Equal("localhost/posture:snapshot"))

		GinkgoT().Chdir(unpacked)
		GinkgoT().Setenv("POSTURE_BIN", filepath.Join(unpacked, "posture"))
		suite.StartOperator(cluster, controlplane.OperatorOptions{})
		Expect(cluster.Apply(ctx, `
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {team: shop}}
---
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata: {name: shop}
spec: {namespaceSelector: {matchLabels: {team: shop}}, source: Workloads, loosest: baseline, emptyNamespaces: restricted, modes: [warn]}
`)).To(Succeed())
		Eventually(cluster.Kubectl).WithArguments(ctx, "get", "namespace", "shop", "--show-labels").
			Should(ContainSubstring("pod-security.kubernetes.io/warn=restricted"))
		Expect(in(unpacked).must("./posture", "report", "--kubeconfig", cluster.Kubeconfig, "-n", "shop")).To(MatchRegexp(`shop .* restricted`))
	})
})

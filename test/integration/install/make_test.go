package install_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
)

var _ = Describe("The make targets for the current kubeconfig", Ordered, func() {
	const namespace, image = "elsewhere", "mirror.example:5000/team/posture:v9"
	var tools string
	run := func(ctx context.Context, target string) (string, error) {
		command := exec.CommandContext(ctx, "make", "-C", controlplane.Path(), target, "NAMESPACE="+namespace, "IMG="+image, "TOOLS="+tools)
		command.Env = append(os.Environ(), "MAKEFLAGS=", "KUBECONFIG="+cluster.Kubeconfig, "KUBECACHEDIR="+tools,
			"KUBEBUILDER_ASSETS="+filepath.Dir(Must(controlplane.Program("kubectl"))))
		out, err := command.CombinedOutput()
		GinkgoWriter.Printf("$ make %s\n%s", target, out)
		return string(out), err
	}
	crds := func(ctx context.Context) int {
		return strings.Count(Must(cluster.Kubectl(ctx, "get", "crd", "-o", "name")), ".posture-operator.io")
	}

	BeforeAll(func(ctx context.Context) {
		tools = GinkgoT().TempDir()
		withoutShippedRBAC(ctx)
		DeferCleanup(func(ctx context.Context) {
			Expect(run(ctx, "install")).Error().NotTo(HaveOccurred())
			Expect(crds(ctx)).To(Equal(3))
		})
		Expect(run(ctx, "uninstall")).Error().NotTo(HaveOccurred())
		Expect(crds(ctx)).To(BeZero())
	})

	It("deploy IMG in NAMESPACE, with its CRDs and rules", func(ctx context.Context) {
		Expect(run(ctx, "deploy")).Error().NotTo(HaveOccurred())
		Expect(cluster.Kubectl(ctx, "-n", namespace, "get", "deployment", "posture-operator", "-o", "jsonpath={..image}")).To(Equal(image))
		Expect(cluster.Kubectl(ctx, "-n", namespace, "get", "clusterrolebinding,rolebinding", "posture-operator",
			"-o", "jsonpath={..subjects[*].namespace}")).To(Equal(namespace + " " + namespace))
		// The CRDs are served by the time that make returns.
		Must(cluster.Kubectl(ctx, "apply", "-k", controlplane.Path("config", "samples")))
	})

	It("undeploy all but the CRDs and the policies", func(ctx context.Context) {
		Expect(run(ctx, "undeploy")).Error().NotTo(HaveOccurred())
		Expect(cluster.Kubectl(ctx, "-n", namespace, "get", "deployments,services,poddisruptionbudgets,roles,clusterroles", "-o", "name")).
			NotTo(ContainSubstring("/posture-"))
		Must(cluster.Kubectl(ctx, "get", "-k", controlplane.Path("config", "samples")))
	})

	It("uninstall the CRDs, with their policies", func(ctx context.Context) {
		Expect(crds(ctx)).To(Equal(3))
		Expect(run(ctx, "uninstall")).Error().NotTo(HaveOccurred())
		Expect(crds(ctx)).To(BeZero())
	})
})

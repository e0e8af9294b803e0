package install_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/olm"
)

var removalBlock = regexp.MustCompile("(?s)```sh\n(# Remove what OLM v0 leaves.*?)```")

var _ = It("The manual's steps remove all that OLM v0 leaves", func(ctx context.Context) {
	const namespace = "operators"
	everything := func() []string {
		return slices.DeleteFunc(strings.Fields(Must(cluster.Kubectl(ctx, "get", "-A", "-o", "name",
			"crds,clusterroles,clusterrolebindings,roles,rolebindings,secrets,leases,services,serviceaccounts,poddisruptionbudgets,"+
				"operators.operators.coreos.com,catalogsources"))),
			func(name string) bool { return !strings.Contains(name, "posture") })
	}
	withoutShippedRBAC(ctx)
	DeferCleanup(func() error { return cluster.InstallCRDs(controlplane.CRD{File: "config/crd/bases"}) })
	Must(cluster.Kubectl(ctx, "create", "namespace", namespace))

	left := Must(olm.Plan(namespace, "posture-operator.v1", "image")).LeftBehind()
	Expect(cluster.Apply(ctx, slices.Concat(left, Must(Read("config/catalog/catalogsource.yaml"))).JSON())).To(Succeed())
	Must(cluster.Kubectl(ctx, "-n", namespace, "create", "secret", "generic", "posture-webhook-cert"))
	Expect(cluster.Apply(ctx, "apiVersion: coordination.k8s.io/v1\nkind: Lease\nmetadata: {name: posture-operator, namespace: "+namespace+"}")).To(Succeed())
	Expect(len(everything())).To(BeNumerically(">", len(left)))

	block := removalBlock.FindStringSubmatch(string(Must(os.ReadFile(controlplane.Path("docs", "install.md")))))
	Expect(block).NotTo(BeNil(), "docs/install.md should have a block that matches %s", removalBlock)
	steps := exec.CommandContext(ctx, "bash", "-euc", block[1])
	steps.Dir = controlplane.Path()
	steps.Env = append(os.Environ(), "NS="+namespace, "KUBECONFIG="+cluster.Kubeconfig, "KUBECACHEDIR="+GinkgoT().TempDir(),
		"PATH="+filepath.Dir(Must(controlplane.Program("kubectl")))+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, err := steps.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(out))
	Expect(everything()).To(BeEmpty())
})

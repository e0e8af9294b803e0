//go:build e2e

// Package install_test installs the built image on a real cluster by each route, and upgrades and removes it while
// pods are being created.
package install_test

import (
	"context"
	"flag"
	"log"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/node"
	"github.com/posture-operator/posture/test/suite"
)

var (
	// Without this flag, nothing here reads the user's kubeconfig.
	pushedImage = flag.String("current-cluster-image", "", "Run against the current kubeconfig's cluster, with this image.")

	cluster *controlplane.ControlPlane
	image   = "localhost/posture:e2e"
)

func TestMain(m *testing.M) {
	flag.Parse()
	// The node has no network, so what may need a download is found first.
	for _, crd := range controlplane.Monitoring {
		if _, err := crd.Path(); err != nil {
			log.Fatal(err)
		}
	}
	if *pushedImage == "" {
		if err := node.Enter(); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(m.Run())
}

func TestInstall(t *testing.T) { suite.Run(t, "Install on a real cluster") }

var _ = BeforeSuite(func(ctx context.Context) {
	ctrllog.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(250 * time.Millisecond)

	dir := GinkgoT().TempDir()
	var admin controlplane.User
	if *pushedImage == "" {
		admin.Kubeconfig = Must(node.StartCluster(ctx, dir,
			controlplane.Path("dist", "e2e-pause.tar"), controlplane.Path("dist", "e2e-operator.tar")))
	} else {
		image, admin.Kubeconfig = *pushedImage, copyCurrentContext(dir)
	}
	admin.Config = Must(clientcmd.BuildConfigFromFlags("", admin.Kubeconfig))
	admin.Client = Must(kube.NewClient(admin.Config))
	cluster = &controlplane.ControlPlane{Admin: admin, Dir: dir}

	Expect(kubectl(ctx, "get", "crd", "-o", "name")).NotTo(ContainSubstring(".posture-operator.io"),
		"This cluster has posture already, and the tests would remove it")
	preparePlatform(ctx)
	DeferCleanup(removeWhatIsLeft)
	prepareWorkNamespace(ctx)
})

// copyCurrentContext keeps the tests on one cluster, even if someone switches contexts while they run.
func copyCurrentContext(dir string) string {
	config, path := Must(clientcmd.NewDefaultClientConfigLoadingRules().Load()), filepath.Join(dir, "kubeconfig")
	Expect(clientcmdapi.MinifyConfig(config)).To(Succeed())
	Expect(clientcmd.WriteToFile(*config, path)).To(Succeed())
	GinkgoWriter.Printf("Testing on the context %s\n", config.CurrentContext)
	return path
}

// Each route finds the CRDs and the policies that the one before it left behind.
var _ = Describe("posture", Ordered, func() {
	Describe("by Helm", helmRoute)
	Describe("by Argo CD", argoRoute)
	Describe("as OLM installs it", olmRoute)
})

//go:build e2e

// Package fix_test runs what `posture fix` writes on a real node, which pulls its images from a registry on loopback.
package fix_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/node"
	"github.com/posture-operator/posture/test/suite"
)

var (
	admin controlplane.User
	// images is the registry's address. It has images with a numeric user, a named one and none, and those of ./needy.
	images string
)

func TestMain(m *testing.M) {
	if err := buildNeedy(); err != nil {
		log.Fatal(err)
	}
	if err := node.Enter(); err != nil {
		log.Fatal(err)
	}
	os.Exit(m.Run())
}

func TestFix(t *testing.T) { suite.Run(t, "posture fix on real pods") }

var _ = BeforeSuite(func(ctx context.Context) {
	SetDefaultEventuallyTimeout(90 * time.Second)
	SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	DeferCleanup(server.Close)
	images = server.Listener.Addr().String()

	archive := controlplane.Path("dist", "e2e-pause.tar")
	pause := Must(tarball.ImageFromPath(archive, nil))
	passwd := Must(crane.Layer(map[string][]byte{"etc/passwd": []byte("app:x:101:101::/:/none\n")}))
	for image, user := range map[string]string{"numeric": "101", "named": "app", "root": ""} {
		config := Must(pause.ConfigFile()).Config
		config.User = user
		made := Must(mutate.Config(Must(mutate.AppendLayers(pause, passwd)), config))
		Expect(remote.Write(Must(name.ParseReference(images+"/"+image+":1")), made)).To(Succeed())
	}

	withPasswd := Must(mutate.AppendLayers(pause, passwd))
	pushNeedy(withPasswd, "dns", "101", "dns")
	pushNeedy(withPasswd, "sudo", "101", "sudo")
	pushNeedy(withPasswd, "builder", "101", "builder", "helper")
	pushNeedy(withPasswd, "as", "app", "as")
	pushNeedy(withPasswd, "chown", "", "chown")
	pushNeedy(withPasswd, "plain", "101", "plain")

	admin.Kubeconfig = Must(node.StartCluster(ctx, GinkgoT().TempDir(), archive))
	Must(admin.Kubectl(ctx, "create", "namespace", "strict"))
	Must(admin.Kubectl(ctx, "label", "namespace", "strict", "pod-security.kubernetes.io/enforce=restricted"))
})

// deployment writes a manifest that fails restricted, and returns its file.
func deployment(name, image string) string {
	file := filepath.Join(GinkgoT().TempDir(), name+".yaml")
	Expect(os.WriteFile(file, fmt.Appendf(nil, `apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
spec:
  selector:
    matchLabels: {app: %[1]s}
  template:
    metadata:
      labels: {app: %[1]s}
    spec:
      containers:
      - name: app
        image: %[2]s/%[3]s:1
`, name, images, image), 0o600)).To(Succeed())
	return file
}

// fix edits a file, and returns the summary and the exit code.
func fix(ctx context.Context, file string, flags ...string) (string, int) {
	command := exec.CommandContext(ctx, Must(controlplane.Binary()), append([]string{"fix", "-f", file, "--level", "restricted", "--write"}, flags...)...)
	command.Env = []string{"HOME=" + GinkgoT().TempDir()}
	summary, _ := command.CombinedOutput() // The exit code tells.
	GinkgoWriter.Println(string(summary))
	return string(summary), command.ProcessState.ExitCode()
}

// start applies a file, and waits until its container's state has some text.
func start(ctx context.Context, namespace, file, want string) {
	GinkgoHelper()
	Must(admin.Kubectl(ctx, "apply", "-n", namespace, "-f", file))
	Eventually(admin.Kubectl).WithContext(ctx).WithArguments("get", "pods", "-n", namespace,
		"-l", "app="+strings.TrimSuffix(filepath.Base(file), ".yaml"), "-o", "jsonpath={.items[*].status.containerStatuses[*].state}",
	).Should(ContainSubstring(want))
}

const running = `"running"`

var _ = Describe("posture fix", func() {
	It("makes a workload with a non-root image start under enforce: restricted", func(ctx context.Context) {
		file := deployment("web", "numeric")
		Must(admin.Kubectl(ctx, "apply", "-n", "strict", "-f", file))
		Eventually(admin.Kubectl).WithContext(ctx).WithArguments("get", "deployment", "web", "-n", "strict", "-o", "jsonpath={.status.conditions}").
			Should(ContainSubstring("violates PodSecurity"))

		_, code := fix(ctx, file, "--inspect-images")
		Expect(code).To(BeZero())
		start(ctx, "strict", file, running)
	})

	It("leaves a root image alone with the reason, where the assumption alone would have stopped it", func(ctx context.Context) {
		file := deployment("legacy", "root")
		before := Must(os.ReadFile(file))
		summary, code := fix(ctx, file, "--assume-non-root", "--inspect-images")
		Expect(code).To(Equal(3))
		Expect(summary).To(ContainSubstring("sets no user, so it runs as root"))
		Expect(os.ReadFile(file)).To(Equal(before))
		start(ctx, "default", file, running)

		_, code = fix(ctx, file, "--assume-non-root")
		Expect(code).To(BeZero())
		start(ctx, "strict", file, "image will run as root")
	})

	It("asks for the number of a named user, since the name is not enough for a kubelet", func(ctx context.Context) {
		assumed := deployment("assumed", "named")
		_, code := fix(ctx, assumed, "--assume-non-root")
		Expect(code).To(BeZero())
		start(ctx, "strict", assumed, "image has non-numeric user")

		file := deployment("named", "named")
		summary, code := fix(ctx, file, "--inspect-images", "--assume-non-root")
		Expect(code).To(Equal(3))
		Expect(summary).To(ContainSubstring(`the named user "app"`))

		_, code = fix(ctx, file, "--inspect-images", "--run-as-user", "101")
		Expect(code).To(BeZero())
		start(ctx, "strict", file, running)
	})
})

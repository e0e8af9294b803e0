//go:build e2e

// Package release_test makes a snapshot and a tagged release from a copy of the work tree, and uses them as a stranger would.
// Whatever they publish goes to servers on loopback.
package release_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/suite"
)

func TestRelease(t *testing.T) { suite.Run(t, "Release") }

const (
	platform = runtime.GOOS + "/" + runtime.GOARCH
	// project is the repository's name, on GitHub and in the registry.
	project = "posture-operator/posture"
)

var (
	// environment is all that the programs get: none of the caller's credentials, and a proxy that lets nothing out.
	environment []string
	// source is a git repository whose one commit is the work tree, with the tag of version.
	source, version string
	registryHost    string
)

var _ = BeforeSuite(func() {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	DeferCleanup(server.Close)
	registryHost = server.Listener.Addr().String()
	environment = newEnvironment()

	version = regexp.MustCompile(`(?m)^VERSION \?= (.*)$`).FindStringSubmatch(read(controlplane.Path("Makefile")))[1]
	source = GinkgoT().TempDir()
	in(source).must("git", "init", "--initial-branch=main")
	in(source).must("git", "--work-tree", controlplane.Path(), "add", "--all")
	in(source).must("git", "commit", "--message", "The work tree")
	in(source).must("git", "reset", "--hard")
	in(source).must("git", "tag", "v"+version)
	published = publish()
})

func newEnvironment() []string {
	home, err := os.MkdirTemp("", "posture-home-")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { _ = os.RemoveAll(home) }) // Go's telemetry may still be writing there.
	write(filepath.Join(home, ".gitconfig"), "[user]\nname = test\nemail = test@example.com\n")
	write(filepath.Join(home, "registries.conf"), fmt.Sprintf("[[registry]]\nlocation = %q\ninsecure = true\n", registryHost))
	write(filepath.Join(home, "storage.conf"), fmt.Sprintf("[storage]\ndriver = 'vfs'\ngraphroot = '%s/images'\nrunroot = '%[1]s/run'\n", home))

	goreleaser, err := controlplane.Program("goreleaser")
	Expect(err).NotTo(HaveOccurred())
	proxy := startClosedProxy()
	variables := []string{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "HTTP_PROXY=" + proxy, "HTTPS_PROXY=" + proxy,
		"KUBECONFIG=" + filepath.Join(home, "no-cluster"), "GOPROXY=off", "CGO_ENABLED=0",
		"TOOLS=" + filepath.Dir(goreleaser), "TOOLS_STORE=" + controlplane.Path("bin", "store"),
		"CONTAINER_TOOL=buildah", "BUILDAH_ISOLATION=chroot",
		"CONTAINERS_REGISTRIES_CONF=" + filepath.Join(home, "registries.conf"), "CONTAINERS_STORAGE_CONF=" + filepath.Join(home, "storage.conf"),
	}
	for _, name := range []string{"TOOLS_STORE", "KUBEBUILDER_ASSETS", "KUBERNETES_VERSION"} {
		if value := os.Getenv(name); value != "" {
			variables = append(variables, name+"="+value)
		}
	}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		value, err := exec.Command("go", "env", name).Output()
		Expect(err).NotTo(HaveOccurred())
		variables = append(variables, name+"="+strings.TrimSpace(string(value)))
	}
	return variables
}

// startClosedProxy refuses every request, and fails the suite if there was one. Programs use no proxy for loopback.
func startClosedProxy() string {
	var mu sync.Mutex
	var hosts []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		hosts = append(hosts, r.Host)
		http.Error(w, "the tests use no public service", http.StatusForbidden)
	}))
	DeferCleanup(func() {
		server.Close()
		Expect(hosts).To(BeEmpty(), "a program tried to reach these hosts")
	})
	return server.URL
}

// place is where programs run: a directory, and variables beside those of environment.
type place struct {
	dir       string
	variables []string
}

func in(dir string, variables ...string) place { return place{dir, variables} }

// run returns a program's output and errors as one text, and its exit code.
func (p place) run(program string, args ...string) (string, int) {
	GinkgoHelper()
	command := exec.Command(program, args...)
	command.Dir, command.Env = p.dir, slices.Concat(environment, p.variables)
	out, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		Expect(err).NotTo(HaveOccurred())
	}
	GinkgoWriter.Printf("$ %s %q\n%.20000s", filepath.Base(program), args, out)
	return string(out), command.ProcessState.ExitCode()
}

func (p place) must(program string, args ...string) string {
	GinkgoHelper()
	out, code := p.run(program, args...)
	Expect(code).To(BeZero(), "%s %q:\n%s", program, args, out)
	return out
}

func tool(name string) string {
	GinkgoHelper()
	path, err := controlplane.Program(name)
	Expect(err).NotTo(HaveOccurred())
	return path
}

func clone() string {
	dir := GinkgoT().TempDir()
	in(dir).must("git", "clone", source, ".")
	return dir
}

func read(path ...string) string {
	GinkgoHelper()
	content, err := os.ReadFile(filepath.Join(path...))
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func write(path, content string) {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	Expect(os.WriteFile(path, []byte(content), 0o644)).To(Succeed())
}

// baselinePod passes baseline, and has the evidence that fix needs to bring it to restricted.
const baselinePod = `apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - name: web
    image: example.com/web
    securityContext:
      runAsUser: 1000
`

const restrictedPod = baselinePod + `      runAsNonRoot: true
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
`

func archiveName(version string) string {
	return fmt.Sprintf("posture_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
}

// unpack returns the directory that it unpacked the archive into.
func unpack(archive string) string {
	dir := GinkgoT().TempDir()
	in(dir).must("tar", "-xzf", archive)
	return dir
}

// verifyChecksums returns cosign's exit code for the checksums.txt in dir.
func verifyChecksums(dir, publicKey string) int {
	_, code := in(dir).run(tool("cosign"), "verify-blob", "--key", publicKey, "--insecure-ignore-tlog",
		"--bundle", "checksums.txt.sigstore.json", "checksums.txt")
	return code
}

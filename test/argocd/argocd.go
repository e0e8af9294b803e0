// Package argocd runs the real Argo CD beside a cluster, and serves it repositories on loopback.
package argocd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/posture-operator/posture/test/controlplane"
)

// Namespace holds Argo CD's settings and its Applications.
const Namespace = "argocd"

// Server is a running repo server, with its redis.
type Server struct {
	cluster controlplane.User
	// dir holds all that it writes. tools holds its program, and the helm and the kustomize that it calls.
	dir, tools        string
	redis, repoServer string
	processes         []*controlplane.Process
}

// Start gives a cluster Argo CD's CRDs and settings, and starts a repo server. The caller must Stop it.
func Start(ctx context.Context, cluster controlplane.User) (*Server, error) {
	program, err := controlplane.Program(filepath.Join("argocd", "argocd"))
	if err != nil {
		return nil, errors.New("there is no Argo CD in bin/tools: run make argocd-tools")
	}
	if err := configure(ctx, cluster); err != nil {
		return nil, err
	}
	s := &Server{cluster: cluster, tools: filepath.Dir(program)}
	s.dir, err = os.MkdirTemp("", "argocd-")
	if err != nil {
		return nil, err
	}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func configure(ctx context.Context, cluster controlplane.User) error {
	list := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/argoproj/argo-cd/v3")
	list.Dir = controlplane.Path("test", "argocd", "program")
	source, err := output(list)
	if err != nil {
		return err
	}
	crds := filepath.Join(strings.TrimSpace(string(source)), "manifests", "crds")
	_, err = envtest.InstallCRDs(cluster.Config, envtest.CRDInstallOptions{Paths: []string{crds}, MaxTime: 3 * time.Minute})
	if err != nil {
		return err
	}
	_, err = cluster.Kubectl(ctx, "apply", "-f", controlplane.Path("test", "argocd", "settings.yaml"))
	return err
}

func (s *Server) start(ctx context.Context) error {
	redis, noRedis := controlplane.FreeAddress()
	repoServer, noRepoServer := controlplane.FreeAddress()
	if err := errors.Join(noRedis, noRepoServer); err != nil {
		return err
	}
	s.redis, s.repoServer = redis, repoServer
	err := s.listen(ctx, redis, "redis-server", "--bind", "127.0.0.1", "--port", portOf(redis), "--save", "")
	if err != nil {
		return err
	}
	return s.listen(ctx, repoServer, "argocd", "argocd-repo-server", "--disable-tls", "--redis", redis,
		"--address=127.0.0.1", "--port", portOf(repoServer), "--metrics-address=127.0.0.1", "--metrics-port=0")
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address) // FreeAddress has made it.
	return port
}

// command knows of no cluster, login or setting of the user's.
func (s *Server) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, filepath.Join(s.tools, name), args...)
	command.Dir = s.dir
	command.Env = []string{
		"PATH=" + s.tools + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + s.dir, "TMPDIR=" + s.dir, "KUBECONFIG=" + s.cluster.Kubeconfig,
		"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false",
		"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(s.dir, "ask-pass.sock"),
		"ARGOCD_PLUGINSOCKFILEPATH=" + filepath.Join(s.dir, "plugins"),
	}
	return command
}

func (s *Server) run(name string, args ...string) (*controlplane.Process, error) {
	process, err := controlplane.StartProcess(s.dir, s.command(context.Background(), name, args...))
	if err == nil {
		s.processes = append(s.processes, process)
	}
	return process, err
}

// listen runs a program, and waits until it takes connections.
func (s *Server) listen(ctx context.Context, address, name string, args ...string) error {
	process, err := s.run(name, args...)
	if err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 3*time.Minute, true, func(context.Context) (bool, error) {
		if process.Exited() {
			return false, fmt.Errorf("%s has ended: %s", name, process.Tail(10))
		}
		connection, refused := net.Dial("tcp", address)
		return refused == nil && connection.Close() == nil, nil
	})
}

// StartController starts the application controller. It serves its metrics on every interface, so call this only in
// the sandbox of package node.
func (s *Server) StartController() (*controlplane.Process, error) {
	return s.run("argocd", "argocd-application-controller", "--kubeconfig", s.cluster.Kubeconfig,
		"--namespace", Namespace, "--redis", s.redis, "--repo-server", s.repoServer, "--repo-server-plaintext",
		"--metrics-port=0", "--persist-resource-health", "--logformat=text")
}

// Stop ends every process and removes every file. What is in the cluster stays.
func (s *Server) Stop() error {
	for _, process := range s.processes {
		process.Kill()
	}
	// The repo server makes the directory of its checkouts unreadable, if it has got that far.
	checkouts := filepath.Join(s.dir, "_argocd-repo")
	_ = os.Chmod(checkouts, 0o700)
	inside, _ := filepath.Glob(filepath.Join(checkouts, "*"))
	for _, checkout := range inside {
		_ = os.Chmod(checkout, 0o700)
	}
	return os.RemoveAll(s.dir)
}

// Rendering is what an Application or an ApplicationSet comes to.
type Rendering struct {
	Applications []struct {
		Name        string
		Destination struct{ Name, Server string }
		Objects     []*unstructured.Unstructured
	}
	// Error is why Argo CD refuses it.
	Error string
}

// Render returns what Argo CD would apply for each Application and ApplicationSet in the cluster, by their names.
func (s *Server) Render(ctx context.Context) (map[string]Rendering, error) {
	text, err := output(s.command(ctx, "argocd", "render", s.repoServer))
	if err != nil {
		return nil, err
	}
	var all map[string]Rendering
	err = json.Unmarshal(text, &all)
	return all, err
}

func output(command *exec.Cmd) ([]byte, error) {
	var stderr strings.Builder
	command.Stderr = &stderr
	text, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", command, err, &stderr)
	}
	return text, nil
}

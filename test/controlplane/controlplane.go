// Package controlplane runs etcd, kube-apiserver and kube-controller-manager on loopback, and the built operator
// against them. The suites, the demo and the benchmarks share it.
package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/posture-operator/posture/internal/kube"
)

// Options say what a control plane runs.
type Options struct {
	// CRDs are installed beside posture's own.
	CRDs []CRD
	// Controllers is kube-controller-manager's --controllers. Empty starts no controller manager.
	Controllers []string
	// APIServer is the path of another kube-apiserver than the usual one.
	APIServer string
	// APIServerFlags are added to kube-apiserver's.
	APIServerFlags map[string]string
}

// MutatingPolicies are the flags that make the API server serve MutatingAdmissionPolicies, as 1.36 does by default.
var MutatingPolicies = map[string]string{
	"feature-gates":  "MutatingAdmissionPolicy=true",
	"runtime-config": "admissionregistration.k8s.io/v1alpha1=true,admissionregistration.k8s.io/v1beta1=true",
}

// BasicControllers make default service accounts, aggregate ClusterRoles, and finish deletions.
var BasicControllers = []string{"serviceaccount", "clusterrole-aggregation", "namespace", "garbagecollector"}

// AllControllers also make the children of workloads.
var AllControllers = []string{"*"}

// ControlPlane is a running control plane with no nodes.
type ControlPlane struct {
	// Admin may do anything.
	Admin
	// Dir holds logs and kubeconfigs until Stop.
	Dir string
	// Env is envtest's handle on etcd and the API server.
	Env *envtest.Environment

	mu        sync.Mutex
	processes []*Process
}

// Admin is the User that set the cluster up.
type Admin = User

// Start returns a control plane with posture's CRDs, and its shipped RBAC in Namespace. The caller must Stop it.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	log.SetLogger(logr.Discard())
	dir, err := os.MkdirTemp("", "posture-")
	if err != nil {
		return nil, err
	}
	c := &ControlPlane{Dir: dir}
	if err := c.start(ctx, options); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *ControlPlane) start(ctx context.Context, options Options) (err error) {
	if c.Env, err = newEnvironment(options); err != nil {
		return err
	}
	// In a folder of ours, the certificates and the data outlast a restart.
	c.Env.ControlPlane.APIServer.CertDir = c.Dir
	c.Env.ControlPlane.Etcd.DataDir = filepath.Join(c.Dir, "etcd")
	if _, err := c.Env.Start(); err != nil {
		return fmt.Errorf("starting etcd and the API server: %w", err)
	}
	if c.Admin, err = c.AddUser("admin", "system:masters"); err != nil {
		return err
	}
	if err := c.InstallCRDs(options.CRDs...); err != nil {
		return err
	}
	if len(options.Controllers) > 0 {
		if err := c.startControllerManager(options.Controllers); err != nil {
			return err
		}
	}
	if _, err := c.Kubectl(ctx, "create", "namespace", Namespace); err != nil {
		return err
	}
	_, err = c.Kubectl(ctx, "apply", "-k", Path("config", "rbac"))
	return err
}

func newEnvironment(options Options) (*envtest.Environment, error) {
	etcd, noEtcd := Program("etcd")
	apiServer, noAPIServer := Program("kube-apiserver")
	kubectl, noKubectl := Program("kubectl")
	if err := errors.Join(noEtcd, noAPIServer, noKubectl); err != nil {
		return nil, err
	}
	env := &envtest.Environment{
		UseExistingCluster:       new(false),
		CRDDirectoryPaths:        []string{Path("config", "crd", "bases")},
		ErrorIfCRDPathMissing:    true,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: time.Minute},
		ControlPlaneStartTimeout: 3 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
		ControlPlane: envtest.ControlPlane{
			Etcd: &envtest.Etcd{Path: etcd}, APIServer: &envtest.APIServer{Path: cmp.Or(options.APIServer, apiServer)}, KubectlPath: kubectl,
		},
	}
	flags := env.ControlPlane.APIServer.Configure()
	// envtest turns service account admission off, and OpenShift turns the check on ownerReferences on.
	flags.Disable("disable-admission-plugins")
	flags.Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	flags.Set("bind-address", "127.0.0.1")
	// Open watches would otherwise hold up each stop for a minute.
	flags.Set("shutdown-watch-termination-grace-period", "1s")
	for name, value := range options.APIServerFlags {
		flags.Set(name, value)
	}
	return env, nil
}

func (c *ControlPlane) startControllerManager(controllers []string) error {
	program, err := Program("kube-controller-manager")
	if err != nil {
		return err
	}
	user, err := c.AddUser("system:kube-controller-manager")
	if err != nil {
		return err
	}
	_, err = c.Run(exec.Command(program, "--kubeconfig", user.Kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--use-service-account-credentials", "--kube-api-qps=500", "--kube-api-burst=1000",
		// No kubelet reports on a Node here, which would otherwise be tainted after a minute.
		"--node-monitor-grace-period=8760h", "--node-startup-grace-period=8760h",
		"--flex-volume-plugin-dir", filepath.Join(c.Dir, "volume-plugins"), "--controllers", strings.Join(controllers, ",")))
	return err
}

// Run starts a program that ends with the control plane.
func (c *ControlPlane) Run(command *exec.Cmd) (*Process, error) {
	process, err := StartProcess(c.Dir, command)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes = append(c.processes, process)
	return process, nil
}

// Stop ends every process and removes every file.
func (c *ControlPlane) Stop() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, process := range slices.Backward(c.processes) {
		process.Kill()
	}
	var err error
	if c.Env != nil {
		err = c.Env.Stop()
	}
	return errors.Join(err, os.RemoveAll(c.Dir))
}

// User is someone with a client certificate.
type User struct {
	Config     *rest.Config
	Client     client.WithWatch
	Kubeconfig string
}

// AddUser signs a certificate for a name and groups. It grants nothing.
func (c *ControlPlane) AddUser(name string, groups ...string) (User, error) {
	added, err := c.Env.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1})
	if err != nil {
		return User{}, fmt.Errorf("adding user %s: %w", name, err)
	}
	user := User{Config: added.Config()}
	user.Config.WarningHandler = rest.NoWarnings{}
	if user.Client, err = kube.NewClient(user.Config); err != nil {
		return User{}, err
	}
	if err := apiextensionsv1.AddToScheme(user.Client.Scheme()); err != nil {
		return User{}, err
	}
	kubeconfig, err := added.KubeConfig()
	if err != nil {
		return User{}, err
	}
	dir, err := os.MkdirTemp(c.Dir, "user-")
	if err != nil {
		return User{}, err
	}
	user.Kubeconfig = filepath.Join(dir, "kubeconfig")
	return user, os.WriteFile(user.Kubeconfig, kubeconfig, 0o600)
}

// Kubectl runs kubectl as the user, and returns its standard output. An error holds its standard error.
func (u User) Kubectl(ctx context.Context, args ...string) (string, error) {
	stdout, _, err := u.KubectlWithInput(ctx, "", args...)
	return stdout, err
}

// Apply runs `kubectl apply` on a manifest.
func (u User) Apply(ctx context.Context, manifest string) error {
	_, _, err := u.KubectlWithInput(ctx, manifest, "apply", "-f", "-")
	return err
}

// KubectlWithInput is Kubectl with standard input. It also returns standard error, where warnings go.
func (u User) KubectlWithInput(ctx context.Context, input string, args ...string) (stdout, stderr string, err error) {
	program, err := Program("kubectl")
	if err != nil {
		return "", "", err
	}
	var out, errOut strings.Builder
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+u.Kubeconfig,
		"KUBECACHEDIR="+filepath.Join(filepath.Dir(u.Kubeconfig), "cache"))
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &out, &errOut
	if err = command.Run(); err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(errOut.String()))
	}
	return out.String(), errOut.String(), err
}

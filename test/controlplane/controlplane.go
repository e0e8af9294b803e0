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
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/posture-operator/posture/internal/podsecurity"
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
	// SyncsToDisk makes a write take as long as on a real cluster.
	SyncsToDisk bool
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
	// Server is the version that it started with.
	Server podsecurity.Server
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
	info, err := discovery.NewDiscoveryClientForConfigOrDie(c.Config).ServerVersion()
	if err != nil {
		return err
	}
	if c.Server, err = podsecurity.ServerOf(info); err != nil {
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
	if err := c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}}); err != nil {
		return err
	}
	return c.InstallRBAC(ctx)
}

// InstallRBAC gives the operator's account the rules that it ships with.
func (c *ControlPlane) InstallRBAC(ctx context.Context) error {
	files, err := filepath.Glob(Path("config", "rbac", "*.yaml"))
	if err != nil {
		return err
	}
	isKustomization := func(file string) bool { return filepath.Base(file) == "kustomization.yaml" }
	return c.ApplyFiles(ctx, slices.DeleteFunc(files, isKustomization)...)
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
	if !options.SyncsToDisk {
		// envtest sets the first flag only for an etcd that lists it in its help.
		env.ControlPlane.Etcd.Configure().Set("unsafe-no-fsync", "true").Set("backend-batch-interval", "2s")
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

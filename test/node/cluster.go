package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/posture-operator/posture/test/controlplane"
)

// StartCluster starts a cluster whose pods, Services and service account tokens all work, with its files and logs in
// dir, and returns an admin's kubeconfig. The archives are the images that it can run, the pause image among them.
// Call Enter first: the cluster ends with the sandbox.
func StartCluster(ctx context.Context, dir string, archives ...string) (kubeconfig string, err error) {
	c := cluster{dir: dir}
	if err := c.writeCredentials(); err != nil {
		return "", err
	}
	apiServer, err := c.startAPIServer()
	if err != nil {
		return "", err
	}
	if _, err := StartRuntime(ctx, dir, archives...); err != nil {
		return "", err
	}
	if err := await(ctx, apiServer, c.kubectl(ctx, "get", "--raw", "/readyz")); err != nil {
		return "", fmt.Errorf("starting the API server: %w", err)
	}
	if err := c.startControllers(); err != nil {
		return "", err
	}
	kubelet, err := StartKubelet(dir, "", "--kubeconfig", c.file("kubeconfig"))
	if err != nil {
		return "", err
	}
	if err := await(ctx, kubelet, c.kubectl(ctx, "wait", "node", Name, "--for=condition=Ready", "--timeout=5s")); err != nil {
		return "", fmt.Errorf("starting the kubelet: %w", err)
	}
	return c.file("kubeconfig"), nil
}

type cluster struct{ dir string }

func (c cluster) file(name string) string { return filepath.Join(c.dir, name) }

func (c cluster) kubectl(ctx context.Context, args ...string) func() error {
	return func() error {
		_, err := controlplane.User{Kubeconfig: c.file("kubeconfig")}.Kubectl(ctx, args...)
		return err
	}
}

func (c cluster) start(name string, flags ...string) (*controlplane.Process, error) {
	program, err := controlplane.Program(name)
	if err != nil {
		return nil, err
	}
	return controlplane.StartProcess(c.dir, exec.Command(program, flags...))
}

func (c cluster) writeCredentials() error {
	// Pods reach the API server at the first address of the Services' range.
	serving, servingKey, noCert := cert.GenerateSelfSignedCertKey("10.96.0.1", nil, []string{"localhost"})
	accountsKey, noKey := keyutil.MakeEllipticPrivateKeyPEM()
	token := rand.Text()
	return errors.Join(noCert, noKey,
		os.WriteFile(c.file("serving.crt"), serving, 0o600),
		os.WriteFile(c.file("serving.key"), servingKey, 0o600),
		os.WriteFile(c.file("accounts.key"), accountsKey, 0o600),
		os.WriteFile(c.file("tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600),
		clientcmd.WriteToFile(clientcmdapi.Config{
			Clusters:       map[string]*clientcmdapi.Cluster{Name: {Server: "https://localhost:6443", CertificateAuthorityData: serving}},
			AuthInfos:      map[string]*clientcmdapi.AuthInfo{"admin": {Token: token}},
			Contexts:       map[string]*clientcmdapi.Context{Name: {Cluster: Name, AuthInfo: "admin"}},
			CurrentContext: Name,
		}, c.file("kubeconfig")),
	)
}

func (c cluster) startAPIServer() (*controlplane.Process, error) {
	// /var/lib is in memory here, so etcd does not wait for the disk.
	if _, err := c.start("etcd", "--data-dir=/var/lib/etcd"); err != nil {
		return nil, err
	}
	return c.start("kube-apiserver",
		"--etcd-servers=http://127.0.0.1:2379", "--advertise-address="+Address, "--service-cluster-ip-range=10.96.0.0/24",
		"--tls-cert-file="+c.file("serving.crt"), "--tls-private-key-file="+c.file("serving.key"),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+c.file("accounts.key"), "--service-account-signing-key-file="+c.file("accounts.key"),
		"--token-auth-file="+c.file("tokens.csv"), "--authorization-mode=RBAC",
		"--kubelet-preferred-address-types=InternalIP",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement") // As on OpenShift.
}

func (c cluster) startControllers() error {
	kubeconfig := "--kubeconfig=" + c.file("kubeconfig")
	_, noManager := c.start("kube-controller-manager", kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--use-service-account-credentials", "--kube-api-qps=200", "--kube-api-burst=400", "--flex-volume-plugin-dir="+volumePlugins,
		"--service-account-private-key-file="+c.file("accounts.key"), "--root-ca-file="+c.file("serving.crt"))
	_, noScheduler := c.start("kube-scheduler", kubeconfig, "--leader-elect=false", "--secure-port=0")
	// The conntrack settings are the host's, and cannot be changed from here.
	_, noProxy := c.start("kube-proxy", append(strings.Fields(`--proxy-mode=nftables --masquerade-all
		--conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0`),
		kubeconfig, "--hostname-override="+Name)...)
	return errors.Join(noManager, noScheduler, noProxy)
}

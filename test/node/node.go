// Package node runs a real containerd and kubelet, and a whole one-node cluster around them, in a sandbox that
// changes nothing on the host. The node has no cgroups, so resource limits are not applied, and no cluster DNS.
package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/posture-operator/posture/test/controlplane"
)

const (
	// Name is the node's.
	Name = "node"
	// Address is the node's, on the bridge that its pods share.
	Address = "10.244.0.1"

	bridge  = "pods0"
	podCIDR = "10.244.0.0/24"
	// volumePlugins is by default under /usr, where the sandbox cannot write.
	volumePlugins = "/var/lib/volume-plugins"
	// pauseImage is what `make e2e` builds from ./pause.
	pauseImage = "localhost/posture-pause:e2e"
)

const networkConfig = `{
  "cniVersion": "0.4.0",
  "name": "pods",
  "plugins": [{
    "type": "bridge", "bridge": "` + bridge + `", "isGateway": true,
    "ipam": {"type": "host-local", "subnet": "` + podCIDR + `", "routes": [{"dst": "0.0.0.0/0"}]}
  }]
}`

const runtimeConfig = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "` + pauseImage + `"
disable_apparmor = true
disable_cgroup = true
restrict_oom_score_adj = true
containerd.snapshotter = "native"
cni.bin_dir = %q
cni.conf_dir = %q
`

// Nothing outside the sandbox can reach the kubelet, so it asks for no credentials.
const kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
failSwapOn: false
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
volumePluginDir: ` + volumePlugins + `
`

// StartRuntime starts containerd, with its configuration and log in dir, and loads image archives into it.
func StartRuntime(ctx context.Context, dir string, archives ...string) (*controlplane.Process, error) {
	plugins, err := pluginDir()
	if err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "containerd.toml")
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "pods.conflist"), []byte(networkConfig), 0o600),
		os.WriteFile(config, fmt.Appendf(nil, runtimeConfig, plugins, dir), 0o600),
	); err != nil {
		return nil, err
	}
	containerd, err := controlplane.StartProcess(dir, exec.Command("containerd", "--config", config))
	if err != nil {
		return nil, err
	}
	err = await(ctx, containerd, func() error { return ctr(ctx, "version") })
	for _, archive := range archives {
		if err == nil {
			err = ctr(ctx, "images", "import", "--snapshotter", "native", archive)
		}
	}
	if err != nil {
		containerd.Kill()
		return nil, fmt.Errorf("starting containerd: %w", err)
	}
	return containerd, nil
}

// StartKubelet starts a kubelet on port 10250, with its configuration and log in dir. settings are more lines of its
// configuration file. Without --kubeconfig among the flags, it runs with no API server.
func StartKubelet(dir, settings string, flags ...string) (*controlplane.Process, error) {
	program, err := controlplane.Program("kubelet")
	if err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "kubelet.yaml")
	if err := os.WriteFile(config, []byte(kubeletConfig+settings), 0o600); err != nil {
		return nil, err
	}
	flags = append([]string{"--config", config, "--hostname-override", Name, "--node-ip", Address}, flags...)
	return controlplane.StartProcess(dir, exec.Command(program, flags...))
}

func pluginDir() (string, error) {
	dirs := []string{"/usr/lib/cni", "/usr/libexec/cni", "/opt/cni/bin"}
	for _, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, "bridge")); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("the CNI plugins are in none of %v", dirs)
}

func ctr(ctx context.Context, args ...string) error {
	out, err := exec.CommandContext(ctx, "ctr", append([]string{"--namespace", "k8s.io"}, args...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("ctr %v: %w: %s", args, err, out)
	}
	return nil
}

// await tries check until it passes, and gives up early if the process that should make it pass ends.
func await(ctx context.Context, process *controlplane.Process, check func() error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, 3*time.Minute, true, func(context.Context) (bool, error) {
		if last = check(); last != nil && process.Exited() {
			return false, errors.New("the process exited")
		}
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("%w: %w\n%s ends:\n%s", err, last, filepath.Base(process.LogFile()), process.Tail(15))
	}
	return nil
}

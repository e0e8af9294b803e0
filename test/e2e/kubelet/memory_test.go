//go:build e2e

package kubelet_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
)

// The node has no cgroups. This stands in for what a container with a limit of 500 MiB sees of cgroup v2, and runs the operator there.
const underMemoryLimit = `
echo $((500 << 20)) >"$1/memory.max"
mount -t tmpfs tmpfs /proc
mkdir /proc/self
echo 0::/ >/proc/self/cgroup
echo "30 20 0:30 / $1 rw - cgroup2 cgroup2 rw" >/proc/self/mountinfo
echo "{clusters: [{name: c, cluster: {server: '$2'}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}" >"$1/kubeconfig"
exec "$3" run --kubeconfig "$1/kubeconfig" --namespace posture-system \
  --metrics-bind-address 0 --health-probe-bind-address 0 --webhook-bind-address 127.0.0.1:0
`

var _ = DescribeTable("Under a container's memory limit, the Go runtime", func(setting, logged string) {
	api := httptest.NewServer(http.NotFoundHandler())
	DeferCleanup(api.Close)
	binary, err := controlplane.Binary()
	Expect(err).NotTo(HaveOccurred())
	folder := GinkgoT().TempDir()
	command := exec.Command("unshare", "--mount", "bash", "-ec", underMemoryLimit, "-", folder, api.URL, binary)
	command.Env = append(os.Environ(), "GOMEMLIMIT="+setting)
	operator, err := controlplane.StartProcess(folder, command)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(operator.Kill)
	Eventually(operator.Log).Should(MatchRegexp(`has a memory limit.*"MiB":"?%s\b`, logged))
},
	Entry("is given most of it", "", "400"),
	Entry("keeps what GOMEMLIMIT says", "300MiB", "300"),
)

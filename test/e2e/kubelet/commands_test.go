//go:build e2e

package kubelet_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/node"
)

var _ = It("A kubelet with its own RSA key takes the drop-in of tls clamp, and tls verify tells it from another profile", func() {
	program, err := controlplane.Binary()
	Expect(err).NotTo(HaveOccurred())
	tlsCommand := func(profileType string, args ...string) (string, error) {
		command := exec.Command(program, append([]string{"tls"}, append(args, "-f", "-")...)...)
		command.Stdin = strings.NewReader(fmt.Sprintf(
			"{apiVersion: posture-operator.io/v1alpha1, kind: TLSProfilePolicy, spec: {tlsSecurityProfile: {type: %s}}}", profileType))
		out, err := command.Output()
		return string(out), err
	}
	dropIn, err := tlsCommand("Old", "clamp", "-o", "kubelet")
	Expect(err).NotTo(HaveOccurred())
	dropIns := GinkgoT().TempDir()
	Expect(os.WriteFile(filepath.Join(dropIns, "50-tls.conf"), []byte(dropIn), 0o600)).To(Succeed())
	// In merging any drop-in, a kubelet loses the node's empty enforceNodeAllocatable.
	kubelet, err := node.StartKubelet(dir, "", "--config-dir", dropIns, "--enforce-node-allocatable=", "--address", "127.0.0.1")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(kubelet.Kill)

	Eventually(func() string {
		out, _ := tlsCommand("Old", "verify", "127.0.0.1")
		return out
	}).Should(ContainSubstring("1.1,1.2,1.3  match"), func() string { return kubelet.Tail(15) })
	out, err := tlsCommand("Intermediate", "verify", "127.0.0.1")
	Expect(err).To(MatchError("exit status 3"))
	Expect(out).To(ContainSubstring("differs: accepts TLS 1.1, below the minimum of TLS 1.2"))
})

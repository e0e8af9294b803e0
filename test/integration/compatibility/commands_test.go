package compatibility_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/tlsserver"
)

// recordedCommand is an entry of testdata/commands.yaml.
type recordedCommand struct {
	Line string `json:"line"`
	Exit int    `json:"exit"`
	// Answer is the output, if that is JSON or YAML.
	Answer any `json:"answer,omitempty"`
	// Columns are the header, if it is CSV.
	Columns []string `json:"columns,omitempty"`
}

func releasedCommands() {
	It("takes every flag, and gives the same exit codes, keys and columns", func() {
		Expect(cluster.Apply(ctx, readFile("orphan.yaml"))).To(Succeed())
		commands := decode[[]recordedCommand](strings.NewReplacer(startServers()...).Replace(readFile("commands.yaml")))
		Expect(commands).NotTo(BeEmpty())
		var broken []string
		for _, command := range commands {
			for _, difference := range command.differences() {
				broken = append(broken, "posture "+command.Line+": "+difference)
			}
		}
		Expect(broken).To(BeEmpty())
	})
}

func (c recordedCommand) differences() []string {
	GinkgoHelper()
	out, errOut, exit := posture(c.Line)
	switch {
	case exit != c.Exit:
		return []string{fmt.Sprintf("the exit code was %d, and is %d: %s", c.Exit, exit, errOut)}
	case strings.HasSuffix(c.Line, " json") && !json.Valid([]byte(out)):
		return []string{"the answer is not JSON"}
	case c.Answer != nil:
		return comparison{}.differences("answer", c.Answer, decode[any](out))
	case c.Columns != nil:
		// New columns go at the end, since scripts count them.
		header, _ := csv.NewReader(strings.NewReader(out)).Read()
		if !slices.Equal(header[:min(len(header), len(c.Columns))], c.Columns) {
			return []string{fmt.Sprintf("the columns were %v, and are %v", c.Columns, header)}
		}
	}
	return nil
}

// startServers starts the servers that the command lines name, one of them as a node's kubelet. It returns pairs of a
// placeholder and its value.
func startServers() []string {
	GinkgoHelper()
	suites := []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA}
	kubelet := tlsserver.Start(GinkgoT(), x509.ECDSA, &tls.Config{MinVersion: tls.VersionTLS11, CipherSuites: suites})
	endpoint := netip.MustParseAddrPort(kubelet)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "one", Labels: map[string]string{"node-role.kubernetes.io/worker": ""}}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: endpoint.Addr().String()}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(endpoint.Port())
	Expect(cluster.Client.Create(ctx, node)).To(Succeed())
	DeferCleanup(func() error { return cluster.Client.Delete(ctx, node) })
	return []string{
		"$KUBELET", kubelet,
		"$TOO_OLD", tlsserver.Start(GinkgoT(), x509.ECDSA, &tls.Config{MinVersion: tls.VersionTLS10, CipherSuites: suites}),
		"$HANGS_UP", tlsserver.Serve(GinkgoT(), func(net.Conn) {}),
		"$KUBECONFIG", cluster.Kubeconfig,
		"$API_SERVER", cluster.Config.Host,
		"$CACHE", GinkgoT().TempDir(),
	}
}

// posture runs the built binary in testdata/files as the admin, with workloads.yaml on its standard input.
func posture(line string) (stdout, stderr string, exit int) {
	GinkgoHelper()
	program, err := controlplane.Binary()
	Expect(err).NotTo(HaveOccurred())
	var out, errOut strings.Builder
	command := exec.Command(program, strings.Fields(line)...)
	command.Dir = "testdata/files"
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(readFile("files/workloads.yaml")), &out, &errOut
	// The race detector would wait a second at each exit.
	command.Env = append(os.Environ(), "KUBECONFIG="+cluster.Kubeconfig, controlplane.RaceOptions)
	err = command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		Expect(err).NotTo(HaveOccurred())
	}
	return out.String(), errOut.String(), command.ProcessState.ExitCode()
}

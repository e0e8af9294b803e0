package cli_test

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/netip"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/tlsserver"
)

type verifyJSON struct {
	Servers []struct{ Node, Pool, Result string }
}

// addNode makes a Node that points at a server of this suite's.
func addNode(ctx SpecContext, name, address string, roles ...string) {
	GinkgoHelper()
	endpoint := netip.MustParseAddrPort(address)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": name}}}
	for _, role := range roles {
		node.Labels["node-role.kubernetes.io/"+role] = ""
	}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: endpoint.Addr().String()}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(endpoint.Port())
	Expect(cluster.Client.Create(ctx, node)).To(Succeed())
}

func kubeletTLS() {
	var (
		standIn      *mco.StandIn
		right, wrong string
	)
	pools := func() []string {
		var lines []string
		for _, pool := range decode[reportJSON](answer("report -o json")).Pools {
			lines = append(lines, pool.Name+" "+pool.State+" "+pool.Present.TLSMinVersion+" "+pool.Wanted.TLSMinVersion)
		}
		return lines
	}

	BeforeAll(func(ctx SpecContext) {
		Expect(mco.CreateBuiltInPools(ctx, cluster.Client)).To(Succeed())
		for _, pool := range []string{"master", "worker"} {
			kubectl(ctx, "patch machineconfigpool "+pool+` --type merge -p {"spec":{"nodeSelector":{"matchLabels":{"node-role.kubernetes.io/`+pool+`":""}}}}`)
		}
		var stop func()
		standIn, stop = mco.Start(cluster.Client, mco.Options{})
		DeferCleanup(stop)

		suites := []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA}
		right = tlsserver.Start(GinkgoT(), x509.ECDSA, &tls.Config{MinVersion: tls.VersionTLS11, CipherSuites: suites})
		wrong = tlsserver.Start(GinkgoT(), x509.ECDSA, &tls.Config{MinVersion: tls.VersionTLS10, CipherSuites: suites})
		addNode(ctx, "right", right, "worker")
		addNode(ctx, "wrong", wrong, "worker")
		addNode(ctx, "down", tlsserver.Serve(GinkgoT(), func(net.Conn) {}), "worker")
		addNode(ctx, "compact", wrong, "worker", "master")
	})

	It("lists what kubelets accept where no policy applies, and says that it compared nothing", func() {
		Expect(posture("tls verify -l name=wrong")).To(And(HaveField("Code", 0),
			HaveField("Out", ContainSubstring("1.0,1.1,1.2,1.3  no-policy")), HaveField("Err", ContainSubstring("nothing was compared"))))
	})

	It("reports each pool, and fails the gate until the policy has reached every machine", func(ctx SpecContext) {
		Eventually(pools).Should(Equal([]string{"master NoPolicy VersionTLS12 ", "worker NoPolicy VersionTLS12 "}))
		standIn.Hold(mco.Reboot)
		applyFile(ctx, "tls.yaml")
		Eventually(pools).Should(ContainElement("worker RollingOut VersionTLS12 VersionTLS11"))
		Expect(posture("report --fail-on tls")).To(And(HaveField("Code", 3), HaveField("Err", "failed: tls in pool worker\n")))
		standIn.Release(mco.Reboot)
		Eventually(pools).Should(ContainElement("worker Done VersionTLS11 VersionTLS11"))
		Expect(answer("report --fail-on tls")).To(MatchRegexp(`worker +\d +VersionTLS11, 2 suites +workers +VersionTLS11, 2 suites +Done`))
	})

	It("compares each node with its pool's policy", func() {
		r := posture("tls verify -o json")
		Expect(r).To(And(HaveField("Code", 3), HaveField("Err", ContainSubstring("wrong"))))
		Expect(decode[verifyJSON](r.Out).Servers).To(Equal([]struct{ Node, Pool, Result string }{
			{"compact", "master", "no-policy"}, {"down", "worker", "unknown"}, {"right", "worker", "match"}, {"wrong", "worker", "differs"},
		}))
		Expect(posture("tls verify -l name=wrong").Out).To(And(
			ContainSubstring("  1.0,1.1,1.2  TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA\n"), ContainSubstring("differs: accepts TLS 1.0, below the minimum of TLS 1.1")))
	})

	It("passes only if every node was reached", func() {
		Expect(answer("tls verify -l name=right")).To(ContainSubstring("match"))
		Expect(posture("tls verify -l name!=wrong")).To(And(HaveField("Code", 4), HaveField("Err", "unknown: no answer from down\n")))
	})

	It("compares addresses with a named policy, or with a file and no cluster", func() {
		Expect(posture("tls verify --policy workers " + wrong).Code).To(Equal(3))
		Expect(answer("tls verify --kubeconfig /dev/null -f testdata/tls.yaml " + right)).To(ContainSubstring("match"))
		expectRefusal(posture("tls verify --policy other "+right), "no TLSProfilePolicy other")
	})

	It("gives up on a server that says nothing", func(ctx SpecContext) {
		silent := tlsserver.Serve(GinkgoT(), func(net.Conn) { <-ctx.Done() })
		Expect(posture("tls verify --timeout 200ms -f testdata/tls.yaml " + silent)).To(And(
			HaveField("Code", 4), HaveField("Out", ContainSubstring("unknown: no answer within 200ms"))))
	})
}

package tls_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/openssl"
	"github.com/posture-operator/posture/test/tlsserver"
)

// verified is "Status Reason: message", once the condition describes the present spec.
func (p policy) verified() string {
	object := get[v1alpha1.TLSProfilePolicy](string(p))
	c := meta.FindStatusCondition(object.Status.Conditions, v1alpha1.ConditionVerified)
	if c == nil || c.ObservedGeneration != object.Generation {
		return ""
	}
	return fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message)
}

// kubelet stands in for the TLS listener of a node's. It serves Intermediate, or one suite more while it is weak.
type kubelet struct {
	weak       atomic.Bool
	handshakes atomic.Int64
}

func addKubelet(name string, roles ...string) *kubelet {
	GinkgoHelper()
	k, config := &kubelet{}, tlsserver.Intermediate()
	config.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
		k.handshakes.Add(1)
		now := config.Clone()
		if k.weak.Load() {
			now.CipherSuites = append(tlsserver.Intermediate().CipherSuites, tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA)
		}
		return now, nil
	}
	Expect(cluster.Client.Create(ctx, mco.Node(name, tlsserver.Start(GinkgoT(), x509.ECDSA, config), roles...))).To(Succeed())
	return k
}

var _ = Describe("spec.verify", func() {
	BeforeEach(func() { addPool("worker") })

	It("names the kubelets that differ or give no answer, leaves other pools' alone, and writes no KubeletConfig", func() {
		addPoolWith("master", map[string]string{"kind": "master"})
		addPoolWith("infra", map[string]string{"kind": "infra"}, "worker")
		addKubelet("steady", "worker")
		inherits, master := addKubelet("inherits", "worker", "infra"), addKubelet("master", "master", "worker")
		p := addPolicy(modern)
		p.becomesReady()
		writes := recordWrites()
		Expect(inherits.handshakes.Load()).To(BeZero())
		p.set("verify: {interval: 1s}")
		Eventually(p.verified).Should(Equal("True KubeletsMatch: Kubelets that accept just what the profile allows: 2 of 2."))

		inherits.weak.Store(true)
		Eventually(p.verified).Should(HavePrefix("False KubeletsDiffer"))
		Expect(p.status().Verification.DifferingNodes).To(ConsistOf(v1alpha1.UnverifiedNode{
			Name: "inherits", Pool: "infra", Message: "accepts TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, which is not in the profile",
		}))
		Eventually(metrics).Should(And(ContainSubstring(`posture_tls_kubelets{result="differs"} 1`), ContainSubstring("posture_tls_unverified_policies 1")))
		Eventually(p.events).Should(ContainElement(HavePrefix("Warning KubeletsDiffer")))
		p.becomesReady()

		inherits.weak.Store(false)
		Expect(cluster.Client.Create(ctx, mco.Node("down", tlsserver.Serve(GinkgoT(), func(net.Conn) {}), "worker"))).To(Succeed())
		Eventually(p.verified).Should(And(HavePrefix("Unknown KubeletsUnreachable"), ContainSubstring("such as down")))
		remove(named[corev1.Node]("down"))
		Eventually(p.verified).Should(HavePrefix("True"))

		p.set("verify: null")
		Eventually(p.status).Should(And(HaveField("Verification", BeNil()), HaveField("Conditions", HaveLen(3))))
		Eventually(metrics).Should(ContainSubstring(`posture_tls_kubelets{result="match"} 0`))
		Expect(writes()).To(BeEmpty())
		Expect(master.handshakes.Load()).To(BeZero())
	})

	It("asks a kubelet once in an interval, and again when its node has rebooted", func() {
		p := addPolicy(modern + ", verify: {}")
		p.becomesReady()
		Eventually(p.verified).Should(HavePrefix("Unknown NoNodes"))
		first := addKubelet("first", "worker")
		Eventually(p.verified).Should(HavePrefix("True"))
		asked := first.handshakes.Load()
		first.weak.Store(true)
		addKubelet("second", "worker")
		Eventually(p.verified).Should(HaveSuffix("2 of 2."))
		Expect(first.handshakes.Load()).To(Equal(asked))

		node := get[corev1.Node]("first")
		node.Status.NodeInfo.BootID = "next"
		Expect(cluster.Client.Status().Update(ctx, node)).To(Succeed())
		Eventually(p.verified).Should(HavePrefix("False KubeletsDiffer"))
	})

	It("expects less of a pool in FIPS mode, and tells a rollout from a fault", func() {
		config := tlsserver.Intermediate()
		config.CipherSuites = config.CipherSuites[:2]
		Expect(cluster.Client.Create(ctx, mco.Node("fips", tlsserver.Start(GinkgoT(), x509.ECDSA, config), "worker"))).To(Succeed())
		standIn.Hold(mco.Reboot)
		p := addPolicy(old + ", verify: {interval: 1s}")
		Eventually(p.verified).Should(HavePrefix("False RollingOut"))
		Eventually(metrics).Should(ContainSubstring("posture_tls_unverified_policies 0"))
		Expect(cluster.Client.Create(ctx, mco.FIPS("worker"))).To(Succeed())
		Eventually(p.verified).Should(HavePrefix("True"))
	})

	It("is False for a kubelet whose certificate has expired", func() {
		until := time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
		file := openssl.CertificateValid(GinkgoTB(), until.AddDate(-1, 0, 0), until)
		address := openssl.Serve(GinkgoTB(), "-cert", file, "-cipher", "ECDHE+AESGCM:ECDHE+CHACHA20")
		Expect(cluster.Client.Create(ctx, mco.Node("expired", address, "worker"))).To(Succeed())
		p := addPolicy(modern + ", verify: {}")
		p.becomesReady()
		Eventually(p.verified).Should(And(HavePrefix("False KubeletsDiffer"),
			HaveSuffix("which shows a certificate that expired at 2020-01-02T00:00:00Z.")))
	})

	It("is Unknown while the nodes may not be read, which stops no KubeletConfig", func() {
		addKubelet("first", "worker")
		restore := withdraw("watch", "nodes")
		p := addPolicy(modern + ", verify: {}")
		p.becomesReady()
		Eventually(p.verified).Should(And(HavePrefix("Unknown PermissionDenied"), ContainSubstring("nodes")))
		restore()
		Eventually(p.verified).Should(HavePrefix("True"))
	})

	It("refuses an interval that is no duration, or too short", func() {
		for _, interval := range []string{"0s", "500ms", "1d", "-1h"} {
			Expect(create(policyManifest("refused", "verify: {interval: "+interval+"}"))).To(MatchError(ContainSubstring("from 1s to 168h")))
		}
	})
})

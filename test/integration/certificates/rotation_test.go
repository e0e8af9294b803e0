package certificates_test

import (
	cryptorand "crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/rand/v2"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/identity/pki"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/stamping"
)

func storeKeys(data map[string][]byte) {
	GinkgoHelper()
	secret := stamping.KeySecret()
	secret.Data = data
	Expect(cluster.Client.Update(ctx, secret)).To(Succeed())
}

// storeAged stores keys that were made a while ago.
func storeAged(age time.Duration) {
	GinkgoHelper()
	settings := pki.Settings{CertValidity: 20 * time.Second, CAValidity: time.Minute, Host: "127.0.0.1"}
	state, _, err := pki.State{}.Advance(time.Now().Add(-age), settings, pki.Holds())
	Expect(err).NotTo(HaveOccurred())
	data, err := state.Data()
	Expect(err).NotTo(HaveOccurred())
	storeKeys(data)
}

// makeDue signs the stored certificate "ca" or "tls" again with an earlier start, so that it is past half its life, and
// returns what it stored. A test then says when a step begins, however long the replicas took to start.
func makeDue(name string) map[string][]byte {
	GinkgoHelper()
	secret := stamping.KeySecret()
	Eventually(func(g Gomega) {
		g.Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret)).To(Succeed())
		ca, err := tls.X509KeyPair(secret.Data["ca.crt"], secret.Data["ca.key"])
		g.Expect(err).NotTo(HaveOccurred())
		pair, err := tls.X509KeyPair(secret.Data[name+".crt"], secret.Data[name+".key"])
		g.Expect(err).NotTo(HaveOccurred())
		pair.Leaf.NotBefore = pair.Leaf.NotBefore.Add(-time.Hour)
		signed, err := x509.CreateCertificate(cryptorand.Reader, pair.Leaf, ca.Leaf, pair.Leaf.PublicKey, ca.PrivateKey)
		g.Expect(err).NotTo(HaveOccurred())
		secret.Data[name+".crt"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
		g.Expect(cluster.Client.Update(ctx, secret)).To(Succeed())
	}).Should(Succeed())
	return secret.Data
}

func logsOf(replicas []*controlplane.Operator) (logs string) {
	for _, replica := range replicas {
		logs += replica.Log()
	}
	return logs
}

var _ = Describe("The certificates", func() {
	var (
		scene   *stamping.Scene
		service *service
	)
	BeforeEach(func() {
		Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, stamping.KeySecret()))).To(Succeed())
		scene, service = stamping.NewScene(ctx, cluster), startService()
	})

	It("come from one CA when replicas start together", func() {
		replicas := []*controlplane.Operator{service.startReplica(), service.startReplica(), service.startReplica()}
		service.sendTo(replicas...)
		Expect(strings.Count(logsOf(replicas), string(pki.CreatedCA))).To(Equal(1))
		scene.Cover(ctx)
		trust, err := scene.Trust(ctx)
		Expect(err).NotTo(HaveOccurred())
		for _, replica := range replicas {
			conn, err := tls.Dial("tcp", replica.WebhookAddress, trust)
			Expect(err).NotTo(HaveOccurred())
			Expect(conn.Close()).To(Succeed())
		}
	})

	It("turn over under two replicas with no failed request, when due and when the Secret is lost", func() {
		replicas := []*controlplane.Operator{service.startReplica("--leader-elect", "-v=4"), service.startReplica("--leader-elect", "-v=4")}
		service.sendTo(replicas...)
		scene.Cover(ctx)
		heir := scene.Heir(ctx, scene.As("alice", "dev"))
		traffic := startTraffic(scene, service)
		firstURL := scene.URL(ctx)

		// Left to the clock, a renewal falls due in the same second as the next change of CA, which then replaces it.
		// It comes before the Secret is lost, since a replica that restores the Secret may also issue a certificate.
		By("a certificate that is past half its life")
		makeDue("tls")
		Eventually(traffic.renewalsSeen).Should(BeNumerically(">=", 1))
		By("a CA that is past half its life")
		first := makeDue("ca")
		Eventually(traffic.authoritiesSeen).Should(BeNumerically(">=", 2))
		By("a deleted Secret")
		Expect(cluster.Client.Delete(ctx, stamping.KeySecret())).To(Succeed())
		Eventually(traffic.authoritiesSeen).Should(BeNumerically(">=", 3))
		By("a corrupt Secret")
		storeKeys(map[string][]byte{"ca.crt": first["ca.crt"], "ca.key": []byte("junk"), "tls.crt": {0}})
		Eventually(traffic.authoritiesSeen).Should(BeNumerically(">=", 4))

		By("the secret in the path, which is then no longer answered")
		Eventually(stamping.Post).WithArguments(firstURL, stamping.Review(scene.Namespace, "{}")).Should(HavePrefix("404 "))

		traffic.stop()
		Expect(traffic.failures).To(BeEmpty())
		Expect(traffic.created).To(BeNumerically(">", 20))
		Expect(scene.Configuration(ctx)).To(HaveField("Webhooks", HaveEach(
			HaveField("ClientConfig.CABundle", Not(ContainSubstring(string(first["ca.crt"])))))))
		Expect(heir()).To(Equal(aliceStamp))

		By("and no key shows anywhere")
		public, err := cluster.Kubectl(ctx, "get", "events,ugr,mutatingwebhookconfigurations", "-A", "-o", "json")
		Expect(err).NotTo(HaveOccurred())
		public += logsOf(replicas)
		for _, name := range []string{"ca.key", "tls.key", "seal.key"} {
			body := strings.Split(string(first[name]), "\n")[1]
			for _, form := range []string{"PRIVATE KEY", body, base64.StdEncoding.EncodeToString(first[name])} {
				Expect(strings.Contains(public, form)).To(BeFalse(), name)
			}
		}
	})

	It("get through a turnover in which the operator is killed at random moments", func() {
		replica := service.startReplica()
		service.sendTo(replica)
		scene.Cover(ctx)
		heir := scene.Heir(ctx, scene.As("alice", "dev"))
		traffic := startTraffic(scene, service)
		makeDue("ca")
		random := rand.New(rand.NewPCG(5, 8))

		for kills := 0; kills < 6 || traffic.authoritiesSeen() < 2; kills++ {
			Expect(kills).To(BeNumerically("<", 100), "the turnover makes no progress")
			time.Sleep(time.Duration(random.IntN(900)) * time.Millisecond)
			replica.Kill()
			replica = service.startReplica()
			if random.IntN(3) == 0 {
				// This one dies while it starts.
				time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
				replica.Kill()
				replica = service.startReplica()
			}
			service.sendTo(replica)
			Eventually(heir).Should(Equal(aliceStamp))
		}
		traffic.stop()
		Expect(traffic.failures).NotTo(ContainElement(Or(ContainSubstring("x509"), ContainSubstring("wrong stamp"))))
	})

	It("heal after they expired or were lost with no replica running, and earlier stamps stay verified", func() {
		replica := service.startReplica()
		service.sendTo(replica)
		scene.Cover(ctx)
		heir := scene.Heir(ctx, scene.As("alice", "dev"))

		for _, damage := range []func(){
			func() { storeAged(time.Hour) },
			func() { storeKeys(map[string][]byte{"tls.crt": []byte("junk")}) },
			func() { Expect(cluster.Client.Delete(ctx, stamping.KeySecret())).To(Succeed()) },
		} {
			replica.Kill()
			damage()
			replica = service.startReplica()
			service.sendTo(replica)
			Eventually(scene.As("alice", "dev").TryPod).WithContext(ctx).Should(Equal(aliceStamp))
			Expect(heir()).To(Equal(aliceStamp))
		}
	})
})

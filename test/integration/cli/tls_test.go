package cli_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/csv"
	"net"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/tlsserver"
)

type verifyJSON struct {
	Servers []struct{ Node, Pool, Result string }
}

// addNode makes a Node that points at a server of this suite's.
func addNode(ctx SpecContext, name, address string, roles ...string) {
	GinkgoHelper()
	node := mco.Node(name, address, roles...)
	node.Labels["name"] = name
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

	It("says that the clamp changed what the policy asks for", func() {
		Expect(answer("tls verify -l name=right")).To(ContainSubstring("TLSProfilePolicy workers: Raised the minimum version from VersionTLS10"))
	})

	It("compares a pool that inherits with that policy, and one with no policy with the cluster's profile as a floor", func(ctx SpecContext) {
		for _, object := range []client.Object{
			mco.WithNodes(mco.Pool("infra", nil, "worker")), &configv1.APIServer{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}},
			mco.Node("inherits", wrong, "worker", "infra"), mco.Node("strict", tlsserver.Start(GinkgoT(), x509.ECDSA, &tls.Config{MinVersion: tls.VersionTLS13}), "master"),
		} {
			Expect(cluster.Client.Create(ctx, object)).To(Succeed())
			DeferCleanup(func(ctx SpecContext) error { return cluster.Client.Delete(ctx, object) })
		}
		Expect(posture("tls verify").Out).To(And(MatchRegexp(`inherits .* infra +workers .* differs`),
			MatchRegexp(`compact .* master +>=cluster .* differs`), MatchRegexp(`strict .* master +>=cluster .* match`)))
		Expect(posture("tls verify -l name=right --at-least cluster").Code).To(Equal(3))
		Expect(answer("tls verify -l name=right --at-least old")).To(ContainSubstring(">=Old"))
	})

	It("finds the API server and the webhooks, and names a Service that leads nowhere", func(ctx SpecContext) {
		_, port, _ := net.SplitHostPort(right)
		const rest = "sideEffects: None, admissionReviewVersions: [v1]"
		Expect(cluster.Apply(ctx, `---
{apiVersion: v1, kind: Service, metadata: {name: local, namespace: default}, spec: {type: ExternalName, externalName: localhost}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: checked}, webhooks: [
  {name: url.example.com, clientConfig: {url: "https://`+wrong+`/a"}, `+rest+`},
  {name: same.example.com, clientConfig: {url: "https://`+wrong+`/b"}, `+rest+`},
  {name: service.example.com, clientConfig: {service: {namespace: default, name: local, port: `+port+`}}, `+rest+`},
  {name: gone.example.com, clientConfig: {service: {namespace: default, name: gone}}, `+rest+`}]}`)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) { kubectl(ctx, "delete validatingwebhookconfiguration checked") })

		r := posture("tls verify --targets apiserver,webhooks --at-least Old -o csv")
		Expect(r).To(And(HaveField("Code", 4), HaveField("Err", "unknown: no answer from webhook gone.example.com\n")))
		rows, err := csv.NewReader(strings.NewReader(r.Out)).ReadAll()
		Expect(err).NotTo(HaveOccurred())
		var got []string
		for _, row := range rows[1:] {
			Expect(time.Parse(time.RFC3339, row[0])).To(BeTemporally("~", time.Now(), time.Hour))
			Expect(cluster.Config.Host).To(HavePrefix(row[1][:len("https://127.0.0.1:")]))
			got = append(got, strings.TrimSpace(row[2]+" "+row[3]+" "+row[6]+" "+row[15]))
		}
		Expect(got).To(ConsistOf("apiserver kubeconfig match", "webhook url.example.com match", "webhook service.example.com match",
			"webhook gone.example.com unknown Service default/gone does not exist"))
		expectRefusal(posture("tls verify --targets apiserver --at-least cluster"), "the cluster has no TLS profile")
	})

	It("gives up on a server that says nothing", func(ctx SpecContext) {
		silent := tlsserver.Serve(GinkgoT(), func(net.Conn) { <-ctx.Done() })
		Expect(posture("tls verify --timeout 200ms -f testdata/tls.yaml " + silent)).To(And(
			HaveField("Code", 4), HaveField("Out", ContainSubstring("unknown: no answer within 200ms"))))
	})
}

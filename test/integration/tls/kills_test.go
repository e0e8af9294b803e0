package tls_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/proxy"
)

var _ = Describe("A succession", func() {
	var (
		p       policy
		network *proxy.Proxy
		writes  func() []string
	)

	// live runs an operator until it has sent so many of the requests that count, and kills it as it sends the next.
	// If the succession ends sooner, it reports that.
	live := func(requests int, counts func(*http.Request) bool, repairs int) (ended bool) {
		GinkgoHelper()
		var sent atomic.Int64
		spent := func() bool { return sent.Load() > int64(requests) }
		network.Inject(func(_ http.ResponseWriter, r *http.Request) bool {
			if counts(r) {
				sent.Add(1)
			}
			if !spent() {
				return false
			}
			panic(http.ErrAbortHandler)
		})
		mortal, err := cluster.StartOperator(ctx, controlplane.OperatorOptions{Args: []string{"--kubeconfig", network.Kubeconfig}, NoWait: true})
		Expect(err).NotTo(HaveOccurred())
		Eventually(func() bool {
			counted, _ := haveRepairs(repairs).Match(p.status())
			outcome, _ := p.outcome()
			ended = counted && strings.HasPrefix(outcome, "Ready") && len(writes()) >= 2*repairs
			return ended || spent()
		}).Should(BeTrue())
		mortal.Kill()
		Expect(mortal.Crashed()).To(Succeed())
		return ended
	}

	BeforeEach(func() {
		addPool("worker")
		p = addPolicy(old)
		p.becomesReady()
		operator.Kill()
		DeferCleanup(func() { startOperator() })
		var err error
		network, err = proxy.Start(cluster)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(network.Close)
		writes = recordWrites()
	})

	It("is made and counted once, with the operator killed after each of its writes, or at random requests", func() {
		random := rand.New(rand.NewPCG(4, 8))
		aboutTLS := func(r *http.Request) bool {
			return !proxy.IsWatch(r) && (strings.Contains(r.URL.Path, "machineconfiguration") || strings.Contains(r.URL.Path, "tlsprofilepolicies"))
		}

		addAcceptedOther("first", "maxPods: 1")
		kills := 0
		for !live(1, func(r *http.Request) bool { return aboutTLS(r) && r.Method != http.MethodGet }, 1) {
			kills++
			Expect(kills).To(BeNumerically("<", 20), "the succession makes no headway")
		}
		Expect(kills).To(BeNumerically(">=", 3), "it takes a count, a create, a delete and a report")

		addAcceptedOther("second", "maxPods: 2")
		for life := 1; !live(8+random.IntN(8*life), aboutTLS, 2); life++ {
			Expect(life).To(BeNumerically("<", 20), "the succession makes no headway")
			By(fmt.Sprint("killed, having written ", writes()))
		}

		Expect(writes()).To(Equal([]string{
			`created posture-worker.2 VersionTLS11 {"maxPods":1}`, `deleted posture-worker VersionTLS11`,
			`created posture-worker VersionTLS11 {"maxPods":2}`, `deleted posture-worker.2 VersionTLS11 {"maxPods":1}`,
		}))
		Expect(onMachines("worker")()).To(haveSettings("maxPods: 2", "tlsMinVersion: VersionTLS11"))
	})
})

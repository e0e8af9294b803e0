package operator_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/proxy"
	"github.com/posture-operator/posture/test/suite"
)

var _ = Describe("posture run", func() {
	var network *proxy.Proxy
	start := func() *controlplane.Operator {
		return suite.StartOperator(cluster, controlplane.OperatorOptions{
			Args: []string{"--kubeconfig", network.Kubeconfig, "--leader-elect"}, NoWait: true,
		})
	}
	BeforeEach(func() {
		var err error
		network, err = proxy.Start(cluster)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(network.Close)
	})

	It("with no policy writes only in its own namespace, falls silent, and gives up the lease when it stops", func(ctx context.Context) {
		operator := start()
		Expect(operator.WaitUntilReady(ctx)).To(Succeed())
		Eventually(operator.Log).Should(ContainSubstring("Starting workers"))
		Eventually(func(g Gomega) {
			log := operator.Log()
			g.Consistently(operator.Log, "2500ms").Should(Equal(log))
		}).Should(Succeed())

		const writes = "^(POST|PUT|PATCH|DELETE) "
		own := network.Count(writes + ".*/namespaces/" + controlplane.Namespace + "/")
		Expect(own).To(BeNumerically(">", 0))

		By("the stop cuts a renewal of the lease short")
		var renewing atomic.Bool
		network.Inject(func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Method != http.MethodPut || !strings.Contains(r.URL.Path, "/leases/") || !renewing.CompareAndSwap(false, true) {
				return false
			}
			_, _ = io.Copy(io.Discard, r.Body) // Until the body is read, the server does not notice that the client has gone.
			<-r.Context().Done()
			return true
		})
		Eventually(renewing.Load).Should(BeTrue())
		operator.Stop()
		Expect(operator.ExitCode()).To(BeZero())
		Expect(network.Count(writes)).To(Equal(network.Count(writes + ".*/namespaces/" + controlplane.Namespace + "/")))
		Expect(cluster.Kubectl(ctx, "get", "lease", "posture-operator", "-n", controlplane.Namespace, "-o", "jsonpath={.spec.holderIdentity}")).To(BeEmpty())

		for line := range strings.Lines(operator.Log()) {
			var entry struct{ Level string }
			Expect(json.Unmarshal([]byte(line), &entry)).To(Succeed(), line)
			Expect(entry.Level).To(Equal("INFO"), line)
		}
	})

	DescribeTable("is alive but not ready until it has loaded", func(ctx context.Context, resource string) {
		var refused atomic.Int32
		network.Inject(func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.Contains(r.URL.Path, resource) {
				return false
			}
			refused.Add(1)
			return proxy.Refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
		})
		operator := start()
		defer operator.Stop()
		Eventually(operator.Probe).WithArguments("/healthz").Should(BeTrue())
		Eventually(refused.Load).Should(BeNumerically(">", 0))
		Consistently(operator.Probe).WithArguments("/readyz").Should(BeFalse())
		network.Inject(nil)
		Expect(operator.WaitUntilReady(ctx)).To(Succeed())
	},
		Entry("its certificate", "/secrets"),
		Entry("the policies that the webhook answers for", "/usergroupresolutions"),
	)
})

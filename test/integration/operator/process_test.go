package operator_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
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

	It("with no policy writes only its guards and in its own namespace, falls silent, and frees the lease", func(ctx context.Context) {
		operator := start()
		Expect(operator.WaitUntilReady(ctx)).To(Succeed())
		Eventually(operator.Log).Should(ContainSubstring("Starting workers"))
		Eventually(func(g Gomega) {
			log := operator.Log()
			g.Consistently(operator.Log, pastRetry).Should(Equal(log))
		}).Should(Succeed())

		const writes = "^(POST|PUT|PATCH|DELETE) "
		own := writes + ".*/(namespaces/" + controlplane.Namespace + "/|validatingadmissionpolic(ies|ybindings)/posture-)"
		Expect(network.Count(own)).To(BeNumerically(">", 0))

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
		Expect(network.Count(writes)).To(Equal(network.Count(own)))
		Expect(cluster.Kubectl(ctx, "get", "lease", "posture-operator", "-n", controlplane.Namespace, "-o", "jsonpath={.spec.holderIdentity}")).To(BeEmpty())

		for line := range strings.Lines(operator.Log()) {
			var entry struct{ Level string }
			Expect(json.Unmarshal([]byte(line), &entry)).To(Succeed(), line)
			Expect(entry.Level).To(Equal("INFO"), line)
		}
	})

	It("watches nothing twice while every kind is in use", func(ctx context.Context) {
		Expect(cluster.InstallCRDs(controlplane.SCCs)).To(Succeed())
		DeferCleanup(cluster.RemoveCRD, controlplane.SCCs)
		defer start().Stop()
		Expect(cluster.Apply(ctx, policies+"---\n{apiVersion: posture-operator.io/v1alpha1, kind: PodSecurityPolicySync, "+
			"metadata: {name: by-sccs}, spec: {namespaceSelector: {matchLabels: {team: none}}}}")).To(Succeed())
		DeferCleanup(cluster.Kubectl, "delete", "posture,mutatingwebhookconfigurations", "--all")
		Expect(cluster.Kubectl(ctx, "wait", "pssync,usergroupresolutions", "--all", "--for=jsonpath={.status.observedGeneration}=1", "--timeout=1m")).Error().To(Succeed())
		Eventually(func(g Gomega) {
			open := network.OpenWatches()
			for _, shared := range []string{"namespaces", "clusterroles", "clusterrolebindings", "replicasets", "jobs", "securitycontextconstraints", "deployments", "tlsprofilepolicies"} {
				g.Expect(open).To(ContainElement(HaveSuffix("/" + shared)))
			}
			g.Expect(slices.Compact(slices.Clone(open))).To(Equal(open))
		}).Should(Succeed())
	})

	DescribeTable("leads, and serves the other kinds, while the policies of one", func(ctx context.Context, code int, reason metav1.StatusReason) {
		network.Inject(func(w http.ResponseWriter, r *http.Request) bool {
			return strings.Contains(r.URL.Path, "/tlsprofilepolicies") && proxy.Refuse(w, int32(code), reason)
		})
		operator := start()
		defer operator.Stop()
		Expect(operator.WaitUntilReady(ctx)).To(Succeed())
		// A controller that still waits for its cache after two minutes ends the process.
		Eventually(operator.Log).Should(MatchRegexp(`"Starting workers".*"tlsprofilepolicy"`))
		Expect(cluster.Apply(ctx, policies)).To(Succeed())
		DeferCleanup(cluster.Kubectl, "delete", "posture,mutatingwebhookconfigurations", "--all")
		Expect(cluster.Kubectl(ctx, "wait", "pssync/tenant-labels", "--for=condition=Ready", "--timeout=1m")).Error().To(Succeed())
		network.Inject(nil)
		Expect(cluster.Kubectl(ctx, "wait", "tlsprofilepolicy/tenant-tls", "--for=condition=Stalled", "--timeout=1m")).Error().To(Succeed())
	},
		Entry("have no CRD", http.StatusNotFound, metav1.StatusReasonNotFound),
		Entry("may not be listed", http.StatusForbidden, metav1.StatusReasonForbidden),
	)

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
		Consistently(operator.Probe, pastRetry).WithArguments("/readyz").Should(BeFalse())
		network.Inject(nil)
		Expect(operator.WaitUntilReady(ctx)).To(Succeed())
	},
		Entry("its certificate", "/secrets"),
		Entry("the policies that the webhook answers for", "/usergroupresolutions"),
	)
})

package faults_test

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/proxy"
	"github.com/posture-operator/posture/test/scenery"
	"github.com/posture-operator/posture/test/suite"
)

var _ = Describe("Nothing wrong is written", func() {
	It("when the operator is killed at random moments of a first sync, and a restart then writes nothing", func() {
		s, random := newScene(90), rand.New(rand.NewPCG(1, 1))
		for range 3 {
			var left atomic.Int32
			left.Store(1 + random.Int32N(25))
			operator := startOperator()
			network.Inject(func(_ http.ResponseWriter, r *http.Request) bool {
				if r.Method == http.MethodPatch && left.Add(-1) == 0 {
					operator.Kill()
				}
				return false
			})
			Eventually(operator.Exited).Should(BeTrue())
		}
		network.Inject(nil)
		operator := startOperator()
		s.endsRight()
		operator.Kill()

		writes, statusWrites := network.Count(namespaceWrites), network.Count("^PUT .*/status$")
		watches := network.Count("^WATCH .*/rolebindings$")
		operator = startOperator()
		Eventually(network.Count).WithArguments("^WATCH .*/rolebindings$").Should(BeNumerically(">", watches))
		Consistently(network.Count).WithArguments("^PUT .*/status$").Should(Equal(statusWrites))
		Expect(network.Count(namespaceWrites)).To(Equal(writes))
		Expect(operator.Log()).NotTo(ContainSubstring(`"level":"ERROR"`))
	})

	It("while an RBAC cache is not yet filled, or after its watch has expired", func() {
		s := newScene(6)
		operator := startOperator()
		s.endsRight()
		operator.Kill()

		var blocked atomic.Bool
		blocked.Store(true)
		network.Inject(func(w http.ResponseWriter, r *http.Request) bool {
			switch {
			case !strings.HasSuffix(r.URL.Path, "rolebindings") || !blocked.Load() || r.URL.Query().Get("limit") == "1": // That one asks for the revision.
				return false
			case proxy.IsWatch(r):
				return proxy.Refuse(w, http.StatusGone, metav1.StatusReasonExpired)
			}
			for blocked.Load() && r.Context().Err() == nil {
				time.Sleep(10 * time.Millisecond)
			}
			return false
		})
		startOperator()
		for i := range 2 {
			lists := func() int { return network.Count("^GET .*/rolebindings$") }
			Eventually(lists).Should(BeNumerically(">", 1+i))
			s.loosen(3 * i)
			writes := network.Count(namespaceWrites)
			Consistently(network.Count).WithArguments(namespaceWrites).Should(Equal(writes))
			blocked.Store(false)
			s.endsRight()
			blocked.Store(true)
			network.CutWatches()
		}
	})

	It("when the API server is slow, or answers 429 and 500", func() {
		s := newScene(30)
		Expect(startOperator().WaitUntilReady(ctx)).To(Succeed())
		s.endsRight()
		others := startOtherKinds()
		var mu sync.Mutex
		random := rand.New(rand.NewPCG(2, 2))
		network.Inject(func(w http.ResponseWriter, _ *http.Request) bool {
			mu.Lock()
			dice := random.IntN(8)
			mu.Unlock()
			switch dice {
			case 0:
				return proxy.Refuse(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
			case 1:
				return proxy.Refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
			case 2:
				time.Sleep(300 * time.Millisecond)
			}
			return false
		})
		for i := range 10 {
			s.loosen(3 * i)
			if i%4 == 0 {
				network.CutWatches()
			}
		}
		next := newScene(30)
		s.endsRight()
		next.endsRight()
		others.goOn()
	})

	It("when the API server restarts", func() {
		s := newScene(6)
		operator := startOperator()
		s.endsRight()
		others := startOtherKinds()
		restartAPIServer()
		s.loosen(0)
		s.endsRight()
		others.goOn()
		Expect(operator.Exited()).To(BeFalse())
	})

	It("when a grant moves to a kind of binding whose watch lags", func() {
		s := newScene(3)
		startOperator()
		s.endsRight()
		move := func(from, to client.Object, lagging string) {
			release := network.HoldBack(lagging)
			defer release()
			reads := network.Count("^GET .*/" + lagging + "$")
			Expect(cluster.Client.Create(ctx, to)).To(Succeed())
			Expect(cluster.Client.Delete(ctx, from)).To(Succeed())
			Eventually(network.Count).WithArguments("^GET .*/" + lagging + "$").Should(BeNumerically(">", reads))
			Consistently(s.labels).Should(Equal(s.want))
		}
		name := s.namespace(2)
		move(scenery.ClusterGrant(name, "default", "privileged"), scenery.Grant(name, "default", "privileged"), "rolebindings")
		name = s.namespace(1)
		move(scenery.Grant(name, "web", "anyuid"), scenery.ClusterGrant(name, "web", "anyuid"), "clusterrolebindings")
		s.endsRight()
	})

	It("when the SCCs' CRD is removed and they come back one by one, while all else goes on", func() {
		s := newScene(6)
		startOperator()
		s.endsRight()
		others := startOtherKinds()

		By("deleting it while a finalizer keeps restricted-v2, so that the others go first")
		finalizers := func(list string) {
			Expect(cluster.Kubectl(ctx, "patch", controlplane.SCCs.Name, "restricted-v2", "--type=merge", "-p", `{"metadata":{"finalizers":`+list+`}}`)).Error().To(Succeed())
		}
		finalizers(`["example.com/wait"]`)
		Expect(cluster.Kubectl(ctx, "delete", "crd", controlplane.SCCs.Name, "--wait=false")).Error().To(Succeed())
		Eventually(cluster.Kubectl).WithArguments(ctx, "get", controlplane.SCCs.Name, "-o", "name").Should(MatchRegexp(`^\S+/restricted-v2\n$`))
		Consistently(s.labels).Should(Equal(s.want))
		finalizers("null")
		Eventually(s.outcome).Should(And(HaveField("Reason", "APIMissing"), HaveField("Message", ContainSubstring(controlplane.SCCs.Name))))
		expectOtherSourceToWork()
		others.goOn()

		Expect(cluster.InstallCRDs(controlplane.SCCs)).To(Succeed())
		Expect(cluster.Kubectl(ctx, "apply", "-f", controlplane.SCCFile(), "-l", "level=restricted")).Error().To(Succeed())
		Eventually(s.outcome).Should(HaveField("Condition", "Ready"))
		Expect(cluster.InstallSCCs(ctx)).To(Succeed())
		s.loosen(0)
		s.endsRight()
	})

	It("when a permission is withdrawn and given back", func() {
		s := newScene(6)
		startOperator()
		s.endsRight()
		others := startOtherKinds()
		role := &rbacv1.ClusterRole{}
		Expect(cluster.Client.Get(ctx, client.ObjectKey{Name: "posture-operator"}, role)).To(Succeed())
		shipped := role.DeepCopy().Rules
		for _, rule := range role.Rules {
			if i := slices.Index(rule.Resources, "rolebindings"); i >= 0 {
				rule.Resources[i] = "withdrawn"
			}
		}
		Expect(cluster.Client.Update(ctx, role)).To(Succeed())
		Eventually(func() (string, error) {
			network.CutWatches() // It would otherwise take until the watch is next renewed.
			outcome, err := s.outcome()
			return outcome.Reason + ": " + outcome.Message, err
		}).WithPolling(1500 * time.Millisecond).Should(MatchRegexp("^PermissionDenied: reading rolebindings"))
		s.loosen(0)
		expectOtherSourceToWork()
		others.goOn()

		role.Rules = shipped
		Expect(cluster.Client.Update(ctx, role)).To(Succeed())
		s.endsRight()
	})

	It("when the lease is lost: the leader exits and the standby goes on", func() {
		s := newScene(6)
		leader := startOperator("--leader-elect")
		s.endsRight()
		others := startOtherKinds()
		lease := &coordinationv1.Lease{}
		holder := func() (string, error) {
			err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: controlplane.Namespace, Name: "posture-operator"}, lease)
			return *lease.Spec.HolderIdentity, err
		}
		first, err := holder()
		Expect(err).NotTo(HaveOccurred())
		suite.StartOperator(cluster, controlplane.OperatorOptions{Args: []string{"--leader-elect"}})

		network.Inject(func(w http.ResponseWriter, r *http.Request) bool {
			return strings.Contains(r.URL.Path, "/leases") && proxy.Refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
		})
		Eventually(leader.Exited).Should(BeTrue())
		Expect(leader.ExitCode()).NotTo(BeZero())
		Expect(leader.Log()).To(ContainSubstring("leader election lost"))
		s.loosen(0)
		s.endsRight()
		others.goOn()
		Expect(holder()).NotTo(Equal(first))
	})
})

func expectOtherSourceToWork() {
	GinkgoHelper()
	other := &v1alpha1.PodSecurityPolicySync{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "other-"},
		Spec:       v1alpha1.PodSecurityPolicySyncSpec{Source: "Workloads", Loosest: "baseline", DryRun: true},
	}
	Expect(cluster.Client.Create(ctx, other)).To(Succeed())
	Eventually(suite.Outcome).WithArguments(ctx, cluster.Client, other).Should(HaveField("Condition", "Ready"))
	Expect(cluster.Client.Delete(ctx, other)).To(Succeed())
}

package faults_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/proxy"
	"github.com/posture-operator/posture/test/scenery"
	"github.com/posture-operator/posture/test/suite"
)

func tenants(policy string, count int) {
	GinkgoHelper()
	for i := range count {
		tenant(fmt.Sprint(policy, "-", i), policy)
	}
}

// enforcing counts a policy's namespaces that enforce restricted.
func enforcing(policy string) (int, error) {
	var list corev1.NamespaceList
	err := cluster.Client.List(ctx, &list, client.MatchingLabels{"scene": policy, "pod-security.kubernetes.io/enforce": "restricted"})
	return len(list.Items), err
}

func edit(policy *v1alpha1.PodSecurityPolicySync, spec string) {
	GinkgoHelper()
	Expect(cluster.Kubectl(ctx, "patch", "pssync", policy.Name, "--type=merge", "-p", `{"spec":`+spec+`}`)).Error().To(Succeed())
}

var _ = Describe("On a large or overloaded cluster", func() {
	It("a burst is confirmed by one list of everything, which may take over a minute, and a grant does not wait for it", func() {
		const size = 150
		tenants("burst", size)
		granted := tenant("burst-granted", "granted-meanwhile")
		startOperator()
		newPolicy("granted-meanwhile", "granted-meanwhile", "modes: [enforce]")
		Eventually(labelsOf).WithArguments(granted).Should(HavePrefix("enforce=restricted"))
		policy := newPolicy("burst", "burst", "modes: [enforce], paused: true")
		Eventually(statusOf).WithArguments(policy).Should(ContainSubstring(`"synced":150`))

		defer network.HoldBack("pods")()
		create(pods.Baseline("burst-1", "hidden"))
		var slowLists atomic.Int32
		listEnds, endList := context.WithCancel(ctx)
		defer endList()
		network.Inject(func(_ http.ResponseWriter, r *http.Request) bool {
			// What a namespace lists by itself waits too, so that only the list of everything can serve the burst.
			if strings.HasSuffix(r.URL.Path, "/pods") && r.Method == http.MethodGet && !proxy.IsWatch(r) && !r.URL.Query().Has("continue") {
				if r.URL.Path == "/api/v1/pods" {
					slowLists.Add(1)
					time.AfterFunc(62*time.Second, endList)
				}
				select {
				case <-listEnds.Done():
				case <-r.Context().Done():
				}
			}
			return false
		})
		edit(policy, `{"paused":false}`)
		Eventually(slowLists.Load).Should(BeEquivalentTo(1))
		create(scenery.Grant(granted, "default", "anyuid"))
		Eventually(labelsOf).WithArguments(granted).Should(HavePrefix("enforce=baseline"))
		Expect(enforcing("burst")).To(BeZero(), "the grant came while the list ran")

		Eventually(enforcing, "2m").WithArguments("burst").WithPolling(time.Second).Should(Equal(size - 1))
		Eventually(statusOf).WithArguments(policy).Should(ContainSubstring("burst-1/hidden would fail"))
		Expect(slowLists.Load()).To(BeEquivalentTo(1))
		// On a busy machine some come too early or too late for that list, which takes a hundred or more.
		Expect(network.Count("^GET .*/burst-[0-9]+/pods$")).To(BeNumerically("<=", size-100))
		Expect(network.Count("^POST .*/events$")).To(BeNumerically("<", 20), "one Event stands for the first labels")
	})

	It("one request that waits holds up no other", func() {
		const size = 120
		tenants("waits", size)
		startOperator()
		policy := newPolicy("waits", "waits", "modes: [enforce], paused: true")
		Eventually(statusOf).WithArguments(policy).Should(ContainSubstring(`"synced":120`))
		var mu sync.Mutex
		random := rand.New(rand.NewPCG(4, 29))
		network.Inject(func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/api/v1/namespaces/waits-0" || strings.Contains(r.URL.Path, "/namespaces/waits-stuck/") {
				_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has gone.
				<-r.Context().Done()
				return true
			}
			mu.Lock()
			defer mu.Unlock()
			if random.IntN(10) >= 3 {
				return false
			}
			w.Header().Set("Retry-After", "1")
			return proxy.Refuse(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
		})
		edit(policy, `{"paused":false}`)
		Eventually(enforcing).WithArguments("waits").WithPolling(time.Second).Should(Equal(size - 1))

		tenant("waits-stuck", "waits")
		Eventually(network.Count).WithArguments("^GET .*/waits-stuck/pods$").Should(BeNumerically(">", 0))
		Eventually(labelsOf).WithArguments(tenant("waits-later", "waits")).Should(HavePrefix("enforce=restricted"))
	})

	It("a large report beside a busy pipeline is written seldom, and catches up", func() {
		Expect(cluster.InstallCRDs(controlplane.Reports)).To(Succeed())
		name := tenant("busy", "busy")
		bare := corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "bare"}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
		}
		for i := range 100 {
			create(&appsv1.Deployment{
				ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: fmt.Sprint("app-", i)},
				Spec:       appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: bare.Labels}, Template: bare},
			})
		}
		startOperator()
		newPolicy("busy", "busy", "source: Workloads, loosest: baseline, warnLevel: restricted, modes: [warn], reports: true")
		failures := func() (string, error) {
			return cluster.Kubectl(ctx, "get", controlplane.Reports.Name, "posture", "-n", name, "-o", "jsonpath={.summary.fail}")
		}
		Eventually(failures).WithPolling(time.Second).Should(Equal("400"))

		var written atomic.Int64
		network.Inject(func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/reports/") {
				written.Add(r.ContentLength)
			}
			return false
		})
		start := time.Now()
		bare.Spec.RestartPolicy = corev1.RestartPolicyNever
		for i := range 40 {
			create(&batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: fmt.Sprint("run-", i)}, Spec: batchv1.JobSpec{Template: bare}})
			time.Sleep(200 * time.Millisecond)
		}
		Eventually(failures).WithPolling(time.Second).Should(Equal("560"))
		// A slower machine only lowers this rate.
		Expect(float64(written.Load()) / time.Since(start).Seconds()).To(BeNumerically("<", 256<<10))
	})

	It("a new namespace costs a look at its own policy, however many there are", func() {
		const policies = 60
		address, err := controlplane.FreeAddress()
		Expect(err).NotTo(HaveOccurred())
		startOperator("--metrics-bind-address", address)
		var last *v1alpha1.PodSecurityPolicySync
		for i := range policies {
			last = newPolicy(fmt.Sprint("team-", i), fmt.Sprint("team-", i), "modes: [warn]")
		}
		Eventually(suite.Outcome).WithArguments(ctx, cluster.Client, last).Should(HaveField("Condition", "Ready"))
		create(scenery.Account("default", "scraper"))
		Expect(cluster.Kubectl(ctx, "create", "clusterrolebinding", "scraper", "--clusterrole=cluster-admin", "--serviceaccount=default:scraper")).Error().To(Succeed())
		token, err := cluster.Kubectl(ctx, "create", "token", "scraper", "-n", "default")
		Expect(err).NotTo(HaveOccurred())
		looks := func() (sum int) {
			_, body, _ := suite.Scrape(address, strings.TrimSpace(token))
			for _, match := range regexp.MustCompile(`reconcile_total\{controller="podsecurity-policy".*\} (\d+)`).FindAllStringSubmatch(body, -1) {
				count, _ := strconv.Atoi(match[1])
				sum += count
			}
			return sum
		}
		before := -1
		Eventually(func() bool {
			earlier := before
			before = looks()
			return before >= policies && before == earlier
		}).WithPolling(2500 * time.Millisecond).Should(BeTrue())

		for i := range 3 {
			tenant(fmt.Sprint("team-new-", i), last.Name)
			Eventually(statusOf).WithArguments(last).Should(ContainSubstring(fmt.Sprintf(`"synced":%d`, i+1)))
		}
		Expect(looks() - before).To(BeNumerically("<", policies/2))
	})

	It("report tries again after a 429 and after an expired continue token", func() {
		name := tenant("paged", "paged")
		for i := range 30 {
			create(pods.Baseline(name, fmt.Sprint("pod-", i)))
		}
		var refused sync.Map
		network.Inject(func(w http.ResponseWriter, r *http.Request) bool {
			if _, again := refused.LoadOrStore(fmt.Sprint(r.URL.Path, r.URL.Query().Has("continue")), true); again {
				return false
			}
			if r.URL.Query().Has("continue") {
				return proxy.Refuse(w, http.StatusGone, metav1.StatusReasonExpired)
			}
			return proxy.Refuse(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
		})
		program, err := controlplane.Binary()
		Expect(err).NotTo(HaveOccurred())
		out, err := exec.Command(program, "report", "-n", name, "--level", "restricted", "-o", "json", "--kubeconfig", network.Kubeconfig).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(out))
		Expect(string(out)).To(And(ContainSubstring(`"pod-0"`), ContainSubstring(`"pod-9"`)))
		Expect(network.Count("^GET .*/paged/pods$")).To(BeNumerically(">=", 5))
	})
})

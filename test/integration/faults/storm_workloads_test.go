package faults_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
	"github.com/posture-operator/posture/test/suite"
	"github.com/posture-operator/posture/test/syncer"
)

// A witness knows which work is stored, and what the operator has asked for since.
type witness struct {
	mu sync.Mutex
	// work says of each "NAMESPACE/RESOURCE" that holds work which needs baseline whether the operator can have missed it.
	// It can only if the work came after the operator's latest list there.
	work    map[string]bool
	listed  map[string]bool
	tighten int
	wrong   []string
}

var listPath = regexp.MustCompile(`/namespaces/([^/]+/[^/]+)$`)

func (w *witness) see(_ http.ResponseWriter, r *http.Request) bool {
	body, _ := io.ReadAll(r.Body) // A killed operator sends half a request.
	r.Body = io.NopCloser(bytes.NewReader(body))
	w.mu.Lock()
	defer w.mu.Unlock()
	if match := listPath.FindStringSubmatch(r.URL.Path); match != nil && r.Method == http.MethodGet {
		w.listed[match[1]] = true
		if _, stored := w.work[match[1]]; stored {
			w.work[match[1]] = false
		}
	}
	name := path.Base(r.URL.Path)
	if r.Method != http.MethodPatch || r.URL.Query().Has("dryRun") || !bytes.Contains(body, []byte(`io/enforce":"restricted"`)) {
		return false
	}
	if labels, _ := labelsOf(name); strings.HasPrefix(labels, "enforce=restricted") {
		return false
	}
	w.tighten++
	for key, excused := range w.work {
		if strings.HasPrefix(key, name+"/") && !excused {
			w.wrong = append(w.wrong, "enforced restricted over "+key)
		}
	}
	return false
}

func (w *witness) note(key string, stored bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if delete(w.work, key); stored {
		w.work[key] = w.listed[key]
	}
}

func stormWork(namespace, resource string) client.Object {
	pod := pods.Baseline(namespace, "work")
	switch resource {
	case "pods":
		return pod
	case "podtemplates":
		return template(pod)
	}
	job := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal([]byte("{apiVersion: keda.sh/v1alpha1, kind: ScaledJob, metadata: {name: work, namespace: "+namespace+
		"}, spec: {triggers: [{type: cron, metadata: {}}], "+
		"jobTargetRef: {template: {spec: {containers: [{name: app, image: app}]}}}}}"), job)).To(Succeed())
	return job
}

var _ = It("In a storm of work, lagging watches, restores, other policies, the syncer and restarts, no label refuses work that could be seen", func() {
	random, resources := rand.New(rand.NewPCG(12, 12)), []string{"pods", "podtemplates", "scaledjobs"}
	w := &witness{work: map[string]bool{}, listed: map[string]bool{}}
	network.Inject(w.see)
	operator := startOperator()
	policy := newPolicy("storm", "storm", "source: Workloads, loosest: baseline, modes: [enforce, warn], settleTime: 1s, lookback: 0s, priority: 1")
	var names []string
	enforced := map[string]bool{}
	for round := range 4 {
		var fresh []string
		for i := range 6 {
			fresh = append(fresh, tenant(fmt.Sprintf("storm-%d-%d", round, i), "storm"))
			create(pods.Restricted(fresh[i], "web"))
		}
		names = append(names, fresh...)
		Eventually(labelsOf).WithArguments(fresh[5]).Should(ContainSubstring("warn="))
		catchAll := newPolicy(fmt.Sprint("catch-all-", round), "storm", "modes: [audit]")
		lagging := resources[round%len(resources)]
		release := network.HoldBack(lagging)
		for range 24 {
			name, resource := scenery.Pick(random, fresh...), scenery.Pick(random, lagging, lagging, scenery.Pick(random, resources...))
			switch work := stormWork(name, resource); random.IntN(6) {
			case 0:
				_ = scenery.Restore(ctx, cluster.Client, name) // It may lose a race with the operator.
			case 1:
				Expect(syncer.StandIn{Client: cluster.Client, Namespace: name, Rand: random}.Sync(ctx, "restricted")).To(Succeed())
			case 2:
				w.note(name+"/"+resource, false)
				Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, work))).To(Succeed())
			case 3:
				if cluster.Client.Create(ctx, work) == nil { // It may exist, or be refused.
					w.note(name+"/"+resource, true)
				}
			}
		}
		time.Sleep(1500 * time.Millisecond) // Their levels settle while the watch lags.
		release()
		Expect(cluster.Client.Delete(ctx, catchAll)).To(Succeed())
		if round%2 == 0 {
			operator.Kill()
			operator = startOperator()
		}
		for _, name := range names {
			labels, err := labelsOf(name)
			Expect(err).NotTo(HaveOccurred())
			Expect(strings.HasPrefix(labels, "enforce=") || !enforced[name]).To(BeTrue(), "%s lost its enforce label", name)
			enforced[name] = strings.HasPrefix(labels, "enforce=")
		}
	}

	By("tightening everywhere once the work has gone")
	for _, name := range names {
		for _, resource := range resources {
			w.note(name+"/"+resource, false)
			Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, stormWork(name, resource)))).To(Succeed())
		}
	}
	for _, name := range names {
		Eventually(labelsOf).WithArguments(name).Should(HavePrefix("enforce=restricted:pinned"))
	}
	Eventually(suite.Outcome).WithArguments(ctx, cluster.Client, policy).Should(HaveField("Condition", "Ready"))
	w.mu.Lock()
	defer w.mu.Unlock()
	Expect(w.wrong).To(BeEmpty())
	Expect(w.tighten).To(BeNumerically(">=", len(names)))
})

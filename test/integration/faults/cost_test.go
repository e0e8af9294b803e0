package faults_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
)

var _ = It("Large pods are listed a few at a time, and a held namespace is not listed at all until its hold lifts", func() {
	const count = 40
	name := tenant("large", "large")
	create(pods.Baseline(name, "blocker"))
	for i := range count {
		pod := pods.Restricted(name, fmt.Sprint("large-", i))
		pod.Annotations = map[string]string{"example.com/filler": strings.Repeat("x", 100<<10)}
		create(pod)
		DeferCleanup(cluster.Client.Delete, ctx, pod)
	}
	var pages, mostAsked atomic.Int64
	network.Inject(func(_ http.ResponseWriter, r *http.Request) bool {
		if query := r.URL.Query(); strings.HasSuffix(r.URL.Path, "/large/pods") && query.Has("continue") {
			limit, _ := strconv.ParseInt(query.Get("limit"), 10, 64)
			pages.Add(1)
			mostAsked.Store(max(mostAsked.Load(), limit))
		}
		return false
	})
	startOperator()
	policy := newPolicy("large", "large", "modes: [enforce]")
	Eventually(statusOf).WithArguments(policy).Should(ContainSubstring("large/blocker would fail restricted"))
	create(pods.Baseline(name, "blocker-2"), scenery.Account(name, "other"))
	Eventually(statusOf).WithArguments(policy).Should(ContainSubstring("and so would 1 more"))
	Expect(network.Count("^GET .*/large/pods$")).To(BeZero())

	Expect(cluster.Kubectl(ctx, "delete", "pod", "-n", name, "blocker", "blocker-2")).Error().To(Succeed())
	Eventually(labelsOf).WithArguments(name).Should(Equal("enforce=restricted:pinned"))
	Expect(pages.Load()).To(BeNumerically(">=", 2))
	Expect(mostAsked.Load()).To(BeNumerically("<=", 10), "ten such pods are a mebibyte")
})

package webhook_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/proxy"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

// startWatchedOperator starts an operator whose requests are counted.
func startWatchedOperator() *proxy.Proxy {
	GinkgoHelper()
	requests, err := proxy.Start(cluster)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(requests.Close)
	suite.StartOperator(cluster, controlplane.OperatorOptions{Args: []string{"--kubeconfig", requests.Kubeconfig}})
	return requests
}

var _ = Describe("A pass that finds the configuration and the keys right", func() {
	It("sends no write for them", func() {
		const reads, writes = "^GET .*/mutatingwebhookconfigurations/", "^(POST|PUT|PATCH|DELETE) .*/(mutatingwebhookconfigurations|secrets|pods)"
		requests := startWatchedOperator()
		scene.Cover(ctx)
		Eventually(owners).ShouldNot(BeEmpty())
		read, written := requests.Count(reads), requests.Count(writes)
		Expect(written).NotTo(BeZero())

		scene.CreateNamespace(ctx, scene.Namespace+"-2")
		Eventually(scene.Outcome).WithContext(ctx).Should(HaveField("Message", HaveSuffix(": 2.")))
		Expect(requests.Count(reads)).To(BeNumerically(">", read))
		Expect(requests.Count(writes)).To(Equal(written))
	})
})

// keepChanging is a stand-in for another controller. Until it is stopped or the spec ends, it applies a change to every
// webhook whenever that makes a difference.
func keepChanging(manager string, change func(*identity.Webhook)) (stop func()) {
	running, cancel := context.WithCancel(ctx)
	var done sync.WaitGroup
	done.Go(func() {
		for ; running.Err() == nil; time.Sleep(20 * time.Millisecond) {
			if configuration, err := scene.Configuration(running); err == nil {
				before := configuration.String()
				for i := range configuration.Webhooks {
					change(&configuration.Webhooks[i])
				}
				if configuration.String() != before {
					_ = cluster.Client.Update(running, configuration, client.FieldOwner(manager)) // After a conflict it tries again.
				}
			}
		}
	})
	stop = func() {
		cancel()
		done.Wait()
	}
	DeferCleanup(stop)
	return stop
}

var _ = Describe("Beside another writer of its configuration, the operator", func() {
	const writes = "^(PUT|PATCH) .*/mutatingwebhookconfigurations/"

	It("keeps the terms that AKS adds, and names the namespaces that they leave out", func() {
		keepChanging("admissionsenforcer", func(webhook *identity.Webhook) {
			terms := &webhook.NamespaceSelector.MatchExpressions
			for _, label := range []string{"control-plane=true", "kubernetes.azure.com/managedby=aks"} {
				key, value, _ := strings.Cut(label, "=")
				if !slices.ContainsFunc(*terms, func(term metav1.LabelSelectorRequirement) bool { return term.Key == key }) {
					*terms = append(*terms, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{value}})
				}
			}
		})
		requests := startWatchedOperator()
		scene.Cover(ctx)
		Eventually(scene.Configuration).WithContext(ctx).Should(HaveField("Webhooks", HaveEach(HaveField("NamespaceSelector.MatchExpressions", HaveLen(3)))))
		written, managed := requests.Count(writes), scene.Namespace+"-managed"

		scene.CreateNamespace(ctx, managed)
		kubectl("label", "namespace", managed, "control-plane=true")
		Eventually(scene.Outcome).WithContext(ctx).Should(And(HaveField("Condition", v1alpha1.ConditionReady), HaveField("Reason", v1alpha1.ReasonExcluded)))
		Expect(scene.Policy.Status.CoveredNamespaces).To(HaveValue(BeEquivalentTo(1)))
		Expect(scene.Policy.Status.Excluded.Items).To(ConsistOf(And(
			HaveField("Namespace", managed), HaveField("Message", ContainSubstring("control-plane notin (true)")))))
		Expect(alice.TryPod(ctx)).To(Equal(aliceStamp))
		Expect(requests.Count(writes)).To(Equal(written))
	})

	It("stops fighting one that undoes its work, and names it", func() {
		requests := startWatchedOperator()
		stop := keepChanging("pruner", func(webhook *identity.Webhook) {
			webhook.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"opt-in": "true"}}
		})
		scene.Store(ctx)
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonWebhookContested, "pruner keeps changing"))
		Eventually(scene.Configuration).WithContext(ctx).Should(HaveField("Webhooks", HaveEach(HaveField("Rules", Not(HaveLen(1))))), "it is past its trial")
		Consistently(requests.Count).WithArguments(writes).WithTimeout(stamping.PastRetry).Should(BeNumerically("<", 15))

		By("a change of policy does not wait for the next repair")
		stop()
		scene.Policy.Spec.FailurePolicy = v1alpha1.FailureIgnore
		scene.Cover(ctx)
	})
})

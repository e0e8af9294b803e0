// Package faults_test breaks things around the operator, and checks that no wrong label, KubeletConfig or stamp is
// written even briefly. The suites of TLSProfilePolicy and the certificates hold the faults that concern them alone.
package faults_test

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/proxy"
	"github.com/posture-operator/posture/test/scenery"
	"github.com/posture-operator/posture/test/suite"
)

const namespaceWrites = "^PATCH /api/v1/namespaces/[^/]+$"

var (
	ctx     = context.Background()
	cluster *controlplane.ControlPlane
	network *proxy.Proxy
	scenes  int
)

func TestFaults(t *testing.T) { suite.Run(t, "Faults") }

var _ = BeforeSuite(func() {
	admissionFile = filepath.Join(GinkgoT().TempDir(), "admission.yaml")
	configureAdmission("privileged")
	cluster = suite.StartControlPlane(controlplane.Options{
		// No more than it needs, since each restart of the API server loads them all again.
		CRDs: []controlplane.CRD{
			controlplane.SCCs, controlplane.APIServers, controlplane.KubeletConfigs, controlplane.MachineConfigPools,
			controlplane.MachineConfigs, controlplane.ScaledJobs,
		},
		APIServerFlags: map[string]string{"admission-control-config-file": admissionFile},
	})
	Expect(cluster.InstallSCCs(ctx)).To(Succeed())
	_, stop := mco.Start(cluster.Client, mco.Options{})
	DeferCleanup(stop)
})

var _ = BeforeEach(func() {
	var err error
	network, err = proxy.Start(cluster)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(network.Close)
})

func startOperator(args ...string) *controlplane.Operator {
	GinkgoHelper()
	return suite.StartOperator(cluster, controlplane.OperatorOptions{Args: append(args, "--kubeconfig", network.Kubeconfig), NoWait: true})
}

func labelsAt(level string) string {
	return fmt.Sprintf("enforce=%s:pinned audit=%[1]s:latest warn=%[1]s:latest", level)
}

// A scene is a policy and its namespaces, with every value that their labels have had.
type scene struct {
	policy *v1alpha1.PodSecurityPolicySync
	// want is each namespace's labels.
	want map[string]string
	seen *feed.Feed[string]

	mu    sync.Mutex
	last  map[string]string
	wrong []string
}

// newScene makes namespaces that need each level in turn, some by a RoleBinding and some by a ClusterRoleBinding.
func newScene(size int) *scene {
	GinkgoHelper()
	scenes++
	labels := map[string]string{"scene": fmt.Sprint("s", scenes)}
	s := &scene{want: map[string]string{}, last: map[string]string{}, policy: &v1alpha1.PodSecurityPolicySync{
		ObjectMeta: metav1.ObjectMeta{Name: labels["scene"]},
		Spec: v1alpha1.PodSecurityPolicySyncSpec{
			NamespaceSelector: metav1.LabelSelector{MatchLabels: labels}, Modes: []v1alpha1.PodSecurityMode{"enforce", "audit", "warn"},
		},
	}}
	for i := range size {
		name := s.namespace(i)
		s.want[name] = labelsAt([]string{"restricted", "baseline", "privileged"}[i%3])
		objects := [][]client.Object{
			{}, {scenery.Account(name, "web"), scenery.Grant(name, "web", "anyuid")}, {scenery.ClusterGrant(name, "default", "privileged")},
		}[i%3]
		for _, object := range append([]client.Object{scenery.Namespace(name, labels)}, objects...) {
			Expect(cluster.Client.Create(ctx, object)).To(Succeed())
		}
	}
	s.record(labels)
	Expect(cluster.Client.Create(ctx, s.policy)).To(Succeed())
	DeferCleanup(cluster.Client.Delete, ctx, s.policy)
	return s
}

func (s *scene) namespace(i int) string { return fmt.Sprintf("%s-%d", s.policy.Name, i) }

func (s *scene) record(labels client.MatchingLabels) {
	s.seen = feed.New(feed.Source{Client: cluster.Client, Resource: "namespaces", List: &corev1.NamespaceList{}, Options: []client.ListOption{labels}},
		func(namespace *corev1.Namespace) (string, bool) {
			s.mu.Lock()
			defer s.mu.Unlock()
			value := scenery.Labels(namespace)
			if want := s.want[namespace.Name]; !isOnTheWay(s.last[namespace.Name], value, want) {
				s.wrong = append(s.wrong, fmt.Sprintf("%s went from %q to %q", namespace.Name, s.last[namespace.Name], value))
			}
			s.last[namespace.Name] = value
			return value, value != ""
		})
	running, stop := context.WithCancel(ctx)
	DeferCleanup(stop)
	controlplane.Follow(running, s.seen)
	Eventually(s.seen.Err).Should(Succeed())
}

// isOnTheWay allows labels to stay, to become the wanted ones, or at first to lack enforce, which comes after the others
// if the workloads could not be read.
func isOnTheWay(last, now, want string) bool {
	_, withoutEnforce, _ := strings.Cut(want, " ")
	return now == last || now == want || last == "" && now == withoutEnforce
}

var _ = It("The record of wrong labels notices that every label was gone for a moment", func() {
	s := newScene(1)
	operator := startOperator()
	s.endsRight()
	operator.Kill()
	Expect(cluster.Client.Update(ctx, scenery.Namespace(s.namespace(0), s.policy.Spec.NamespaceSelector.MatchLabels))).To(Succeed())
	Eventually(func() []string {
		s.mu.Lock()
		defer s.mu.Unlock()
		return slices.Clone(s.wrong)
	}).Should(ConsistOf(HaveSuffix(`to ""`)))
})

func (s *scene) labels() map[string]string {
	all := map[string]string{}
	for name := range s.want {
		all[name], _ = s.seen.Get("", name)
	}
	return all
}

// loosen grants a restricted namespace anyuid, which shows that the operator still works.
func (s *scene) loosen(i int) {
	GinkgoHelper()
	s.mu.Lock()
	s.want[s.namespace(i)] = labelsAt("baseline")
	s.mu.Unlock()
	Eventually(cluster.Client.Create).WithArguments(ctx, scenery.Grant(s.namespace(i), "default", "anyuid")).Should(Succeed())
}

func (s *scene) outcome() (status.Outcome, error) {
	return suite.Outcome(ctx, cluster.Client, s.policy)
}

// endsRight waits for the right labels and a Ready policy, and fails if any label was ever wrong.
func (s *scene) endsRight() {
	GinkgoHelper()
	Eventually(s.labels).Should(Equal(maps.Clone(s.want)))
	Eventually(s.outcome).Should(HaveField("Condition", "Ready"))
	s.mu.Lock()
	defer s.mu.Unlock()
	Expect(slices.Clone(s.wrong)).To(BeEmpty())
}

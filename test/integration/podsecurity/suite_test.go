package podsecurity_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/proxy"
	"github.com/posture-operator/posture/test/scenery"
	"github.com/posture-operator/posture/test/suite"
	"github.com/posture-operator/posture/test/syncer"
)

var (
	ctx      = context.Background()
	cluster  *controlplane.ControlPlane
	requests *proxy.Proxy
	operator *controlplane.Operator
	// scene labels the running spec's namespaces, and is all that its policies select.
	scene  string
	scenes int
)

func TestPodSecurity(t *testing.T) { suite.Run(t, "PodSecurityPolicySync") }

var _ = BeforeSuite(func() {
	cluster = suite.StartControlPlane(controlplane.Options{
		CRDs:        append([]controlplane.CRD{controlplane.SCCs, controlplane.ClusterServiceVersions}, controlplane.WorkloadKinds...),
		Controllers: []string{"serviceaccount", "clusterrole-aggregation", "deployment", "replicaset"},
	})
	Expect(cluster.InstallSCCs(ctx)).To(Succeed())
	var err error
	requests, err = proxy.Start(cluster)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(requests.Close)
	operator = suite.StartOperator(cluster, controlplane.OperatorOptions{Args: []string{"--kubeconfig", requests.Kubeconfig}})
})

var _ = BeforeEach(func() {
	scenes++
	scene = fmt.Sprint("s", scenes)
	DeferCleanup(func() { suite.ShowLogOnFailure(operator) })
})

// create retries, since a pod is refused until its namespace has its default account.
func create[T client.Object](object T) T {
	GinkgoHelper()
	Eventually(cluster.Client.Create).WithArguments(ctx, object).Should(Succeed())
	return object
}

func remove(object client.Object) {
	GinkgoHelper()
	Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, object))).To(Succeed())
}

// patch merges YAML into an object, as the field manager "admin".
func patch(object client.Object, fields string) {
	GinkgoHelper()
	merge, err := yaml.YAMLToJSON([]byte(fields))
	Expect(err).NotTo(HaveOccurred())
	Expect(cluster.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, merge), client.FieldOwner("admin"))).To(Succeed())
}

// namespace is one of the running spec's.
type namespace string

func newNamespace(prefix string) namespace {
	GinkgoHelper()
	return namespace(create(scenery.Namespace(prefix+"-"+scene, map[string]string{"scene": scene})).Name)
}

func (n namespace) name() string { return string(n) }

func (n namespace) get() *corev1.Namespace {
	GinkgoHelper()
	object := &corev1.Namespace{}
	Expect(cluster.Client.Get(ctx, client.ObjectKey{Name: n.name()}, object)).To(Succeed())
	return object
}

func (n namespace) labels() string { return scenery.Labels(n.get()) }

func (n namespace) owners(label string) []string {
	GinkgoHelper()
	owners, err := syncer.Owners(n.get(), plan.LabelPrefix+label)
	Expect(err).NotTo(HaveOccurred())
	return owners
}

// label sets a Pod Security label, or the sync label. The value null removes it.
func (n namespace) label(key, value string) {
	GinkgoHelper()
	if key != v1alpha1.SyncLabel {
		key = plan.LabelPrefix + key
	}
	if value != "null" {
		value = `"` + value + `"`
	}
	patch(n.get(), fmt.Sprintf("metadata: {labels: {%s: %s}}", key, value))
}

func (n namespace) grant(scc string) client.Object {
	GinkgoHelper()
	return create(scenery.Grant(n.name(), "default", scc))
}

func (n namespace) events() ([]string, error) { return suite.Events(ctx, cluster.Client, n.name()) }

func (n namespace) writes() int { return requests.Count("^PATCH /api/v1/namespaces/" + n.name() + "$") }

// policy is one of the running spec's.
type policy struct {
	*v1alpha1.PodSecurityPolicySync
}

func newPolicy(spec string) policy { return newNamedPolicy("policy", spec) }

func newNamedPolicy(prefix, spec string) policy {
	GinkgoHelper()
	object := &v1alpha1.PodSecurityPolicySync{ObjectMeta: metav1.ObjectMeta{Name: prefix + "-" + scene}}
	Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &object.Spec)).To(Succeed())
	object.Spec.NamespaceSelector.MatchLabels = map[string]string{"scene": scene}
	DeferCleanup(remove, create(object))
	return policy{object}
}

func (p policy) edit(spec string) { patch(p.PodSecurityPolicySync, "spec: {"+spec+"}") }

func (p policy) outcome() (status.Outcome, error) {
	return suite.Outcome(ctx, cluster.Client, p.PodSecurityPolicySync)
}

// report is the policy's status once it describes the present spec.
func (p policy) report() v1alpha1.PodSecurityPolicySyncStatus {
	GinkgoHelper()
	fresh := &v1alpha1.PodSecurityPolicySync{}
	Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(p), fresh)).To(Succeed())
	if fresh.Status.ObservedGeneration != fresh.Generation {
		return v1alpha1.PodSecurityPolicySyncStatus{}
	}
	return fresh.Status
}

func (p policy) waitUntilReady() {
	GinkgoHelper()
	Eventually(p.outcome).Should(HaveField("Condition", "Ready"))
}

func apply(format string, args ...any) {
	GinkgoHelper()
	Expect(cluster.Apply(ctx, "---\n"+fmt.Sprintf(format, args...))).To(Succeed())
}

// follow runs the kubectl command that a message ends with, as a user would.
func follow(message string) {
	GinkgoHelper()
	_, command, found := strings.Cut(message, ": kubectl ")
	Expect(found).To(BeTrue(), message)
	Expect(cluster.Kubectl(ctx, strings.Fields(command)...)).Error().To(Succeed())
}

// posture runs a command of the built binary as the admin.
func posture(args ...string) string {
	GinkgoHelper()
	program, err := controlplane.Binary()
	Expect(err).NotTo(HaveOccurred())
	command := exec.Command(program, append(args, "--kubeconfig", cluster.Kubeconfig)...)
	command.Env = append(os.Environ(), controlplane.RaceOptions)
	out, err := command.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(out))
	return string(out)
}

// list matches a status whose list of that name has a finding with all of the texts.
func list(name string, n namespace, reason string, texts ...string) OmegaMatcher {
	finding := []OmegaMatcher{HaveField("Namespace", n.name()), HaveField("Reason", reason)}
	for _, text := range texts {
		finding = append(finding, HaveField("Message", ContainSubstring(text)))
	}
	return HaveField(name, And(Not(BeNil()), HaveField("Items", ContainElement(And(finding...)))))
}

package identity_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/test/stamping"
)

// networkAgent is a DaemonSet on the host's network, for the nodes that addNode makes.
func networkAgent(name, templateClaim string) *appsv1.DaemonSet {
	set := &appsv1.DaemonSet{
		ObjectMeta: named(name),
		Spec:       appsv1.DaemonSetSpec{Selector: selector(name), Template: template(name, templateClaim)},
	}
	set.Spec.Template.Spec.HostNetwork = true
	set.Spec.Template.Spec.NodeSelector = map[string]string{stamping.SceneLabel: scene.Namespace}
	set.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	return set
}

func addNode(name string) {
	GinkgoHelper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: scene.Namespace + "-" + name, Labels: map[string]string{stamping.SceneLabel: scene.Namespace},
	}}
	Expect(cluster.Client.Create(ctx, node)).To(Succeed())
	DeferCleanup(cluster.Client.Delete, ctx, node)
}

var _ = Describe("The pods that a cluster needs in order to come back", func() {
	It("are stamped like any other, and start with no stamp while the operator is down", func() {
		scene.Policy.Spec.NamespaceSelector = metav1.LabelSelector{}
		scene.Cover(ctx)
		dns, web := deployment("dns", ""), deployment("web", "")
		dns.Spec.Replicas, web.Spec.Replicas = new(int32(0)), new(int32(0))
		dns.Spec.Template.Spec.PriorityClassName = "system-cluster-critical"
		for _, workload := range []client.Object{networkAgent("cni", ""), networkAgent("forger", ceoStamp), dns, web} {
			Expect(alice.Create(ctx, workload)).To(Succeed())
		}
		addNode("first")
		Eventually(stampsOf("cni")).Should(ConsistOf(aliceStamp))
		Eventually(stampsOf("forger")).Should(ConsistOf(aliceStamp))
		Eventually(replicaSetsOf).WithArguments("web").Should(HaveLen(1))
		Expect(scene.Outcome(ctx)).To(HaveField("Condition", v1alpha1.ConditionReady))

		whileDown(func() {
			addNode("second")
			Eventually(stampsOf("cni")).Should(ConsistOf(aliceStamp, ""))

			By("a repair of a critical Deployment rolls out too")
			kubectlAs("alice", "", "set", "image", "deployment/dns", "main=repaired")
			kubectlAs("alice", "", "scale", "deployment/dns", "deployment/web", "--replicas=1")
			Eventually(stampsOf("dns")).Should(ConsistOf(""))
			Expect(podsOf("dns")[0].Spec.Containers[0].Image).To(Equal("repaired"))

			By("but nothing else starts, and no pod that claims a name")
			refused := MatchError(ContainSubstring("failed calling webhook"))
			bare := scene.Pod("")
			bare.Spec.HostNetwork = true
			Expect(alice.Try(ctx, bare)).Error().To(refused)
			controller := scene.As("system:serviceaccount:kube-system:daemon-set-controller")
			Expect(controller.Try(ctx, bare)).To(BeEmpty())
			for _, claim := range []metav1.ObjectMeta{
				{Annotations: map[string]string{identity.StampKey: ceoStamp}},
				{Annotations: map[string]string{identity.SealPrefix + "Pod": "copied"}},
				{Labels: map[string]string{"yunikorn.apache.org/username": "ceo"}},
			} {
				bare.Annotations, bare.Labels = claim.Annotations, claim.Labels
				Expect(controller.Try(ctx, bare)).Error().To(refused)
			}
			Expect(podsOf("web")).To(BeEmpty())
			Expect(stampsOf("forger")()).To(ConsistOf(aliceStamp))
		})
	})

	It("start while a group source is down, which may be waiting for them", func() {
		agent := networkAgent("cni", "")
		Expect(alice.Create(ctx, agent)).To(Succeed())
		scene.Cover(ctx)
		scene.Policy.Spec.Groups.Sources = []v1alpha1.GroupSource{v1alpha1.GroupsFromOpenShift}
		scene.Store(ctx)
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonAPIMissing, "groups"))
		Expect(alice.TryPod(ctx)).Error().To(MatchError(ContainSubstring("the creator cannot be recorded")))
		addNode("first")
		Eventually(stampsOf("cni")).Should(ConsistOf(accountStamp("default")))
	})

	It("are named beforehand if their template claims a name, and stall nothing", func() {
		Expect(alice.Create(ctx, networkAgent("cni", ""))).To(Succeed())
		coverWithLabels()
		Expect(scene.Policy.Status.Critical).To(BeNil())

		labeled := networkAgent("labeled", "")
		labeled.Spec.Template.Labels[userLabel] = "ceo"
		Expect(alice.Create(ctx, labeled)).To(Succeed())
		Eventually(scene.Outcome).WithContext(ctx).Should(And(
			HaveField("Condition", v1alpha1.ConditionReady),
			HaveField("Message", ContainSubstring("cannot start in "+scene.Namespace))))
		Expect(scene.Policy.Status.Critical.Items).To(ConsistOf(HaveField("Message",
			HavePrefix("DaemonSet labeled has hostNetwork: true, but its template has example.com/user"))))

		scene.Policy.Spec.FailurePolicy = v1alpha1.FailureIgnore
		scene.Cover(ctx)
		Expect(scene.Policy.Status.Critical).To(BeNil())
	})
})

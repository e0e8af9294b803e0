package identity_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/test/stamping"
)

const userLabel, teamLabel = "example.com/user", "example.com/team"

func guardLabels() {
	scene.Policy.Spec.UserLabel = userLabel
	scene.Policy.Spec.GroupLabel = &v1alpha1.GroupLabel{Key: teamLabel, Groups: []string{"ml", "dev"}}
}

func coverWithLabels() {
	GinkgoHelper()
	guardLabels()
	scene.Cover(ctx)
}

func labeledAs(user, team string) OmegaMatcher {
	hasTeam := HaveKeyWithValue(teamLabel, team)
	if team == "" {
		hasTeam = Not(HaveKey(teamLabel))
	}
	return HaveField("ObjectMeta.Labels", And(HaveKeyWithValue(userLabel, user), hasTeam))
}

func relabel(key, jsonValue string) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s}}}`, key, jsonValue))
}

var _ = Describe("The user and group labels", func() {
	It("hold the verified names, whatever a pod or a template claims", func() {
		coverWithLabels()
		plain, forged := scene.Pod(""), scene.Pod("")
		Expect(scene.As("carol@example.com", "dev", "ml").Create(ctx, plain)).To(Succeed())
		Expect(plain).To(labeledAs(identity.LabelValue("carol@example.com"), "ml"))
		forged.Labels = map[string]string{userLabel: "ceo", teamLabel: "ml"}
		claim := forged.DeepCopy()
		Expect(bob.Create(ctx, forged)).To(Succeed())
		Expect(forged).To(labeledAs("bob", ""))
		Expect(bob.Warnings()).To(ConsistOf(ContainSubstring(`the label example.com/user names "ceo"`)))

		scene.Policy.Spec.OnForgery = v1alpha1.ForgeryDeny
		scene.Cover(ctx)
		Expect(bob.Create(ctx, claim)).To(Satisfy(apierrors.IsForbidden))
		web := deployment("web", "")
		web.Spec.Template.Labels[userLabel] = "ceo"
		Expect(alice.Create(ctx, web)).To(Succeed())
		Eventually(podsOf).WithArguments("web").Should(ConsistOf(labeledAs("alice", "dev")))
		expectControllerAtRest(web, 1)
		Expect(web.Spec.Template.Labels).To(Equal(map[string]string{"app": "web", userLabel: "ceo"}))
	})

	It("cannot be changed, dropped or added, through status or a binding either, and follow a handover", func() {
		scene.Policy.Spec.Delegates.Users = []v1alpha1.NamePattern{"gateway"}
		coverWithLabels()
		pod := scene.Pod("")
		Expect(bob.Create(ctx, pod)).To(Succeed())
		for _, patch := range []client.Patch{relabel(userLabel, `"ceo"`), relabel(userLabel, "null"), relabel(teamLabel, `"ml"`)} {
			Expect(alice.Patch(ctx, pod, patch)).To(Succeed())
			Expect(alice.Status().Patch(ctx, pod, patch)).To(Succeed())
			Expect(storedStamp(pod)).To(Equal(bobStamp))
			Expect(pod).To(labeledAs("bob", ""))
		}
		binding := &corev1.Binding{ObjectMeta: named(pod.Name), Target: corev1.ObjectReference{Name: "node"}}
		binding.Labels = map[string]string{userLabel: "ceo"}
		Expect(alice.SubResource("binding").Create(ctx, pod, binding)).To(Succeed())
		Expect(storedStamp(pod)).To(Equal(bobStamp))
		Expect(pod).To(labeledAs("bob", ""))

		Expect(scene.As("gateway").Patch(ctx, pod, annotate(identity.StampKey, aliceStamp))).To(Succeed())
		Expect(pod).To(labeledAs("alice", "dev"))
	})

	It("restart no pod, take none out of its workload's selector, and are never unverified", func() {
		plain, picky, shy := deployment("plain", ""), deployment("picky", ""), deployment("shy", "")
		picky.Spec.Selector.MatchLabels[userLabel], picky.Spec.Template.Labels[userLabel] = "ceo", "ceo"
		shy.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: teamLabel, Operator: metav1.LabelSelectorOpDoesNotExist}}
		later := picky.DeepCopy()
		scene.Policy.Spec.Delegates.Users = []v1alpha1.NamePattern{"gateway"}
		scene.Cover(ctx)
		first := map[string]types.UID{}
		for _, web := range []client.Object{plain, picky, shy} {
			Expect(alice.Create(ctx, web)).To(Succeed())
			Eventually(podsOf).WithArguments(web.GetName()).Should(HaveLen(1))
			first[web.GetName()] = podsOf(web.GetName())[0].UID
		}

		guardLabels()
		scene.Store(ctx)
		older := podsOf("picky")[0]
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonUnverifiedLabels,
			older.Name+" has the label example.com/user=ceo"))
		kubectlAs("alice", "", "scale", "deployment", "--all", "--replicas=2")
		for name, added := range map[string]OmegaMatcher{"plain": labeledAs("alice", "dev"), "shy": labeledAs("alice", "")} {
			Eventually(podsOf).WithArguments(name).Should(ConsistOf(HaveField("UID", first[name]), added), name)
			Eventually(replicaSetsOf).WithArguments(name).Should(ConsistOf(HaveField("Status.Replicas", BeEquivalentTo(2))), name)
		}
		Eventually(replicaSetsOf).WithArguments("picky").Should(ConsistOf(HaveField("Status.Conditions",
			ContainElement(HaveField("Message", ContainSubstring("should get the label example.com/user=alice"))))))
		Expect(podsOf("picky")).To(ConsistOf(HaveField("UID", first["picky"])))

		By("the policy is Ready once the wrong label is gone, which anyone may take off")
		Expect(bob.Patch(ctx, &older, relabel(userLabel, "null"))).To(Succeed())
		Expect(older.Labels).NotTo(HaveKey(userLabel))
		Eventually(scene.Outcome).WithContext(ctx).Should(HaveField("Condition", v1alpha1.ConditionReady))

		By("a workload can be handed only to the user whom it selects")
		Expect(scene.As("gateway").Patch(ctx, picky, annotate(identity.StampKey, bobStamp))).
			To(MatchError(ContainSubstring("would not match its pods, which get the label example.com/user=bob")))
		Expect(scene.As("gateway").Patch(ctx, picky, annotate(identity.StampKey, ceoStamp))).To(Succeed())
		Eventually(stampsOf("picky")).Should(ContainElement(ceoStamp))

		By("a new workload cannot get a name that way")
		later.Name = "later"
		Expect(alice.Create(ctx, later)).To(MatchError(ContainSubstring("would not match its pods, which get the label example.com/user=alice")))
		controller := &corev1.ReplicationController{ObjectMeta: named("later"), Spec: corev1.ReplicationControllerSpec{Template: &later.Spec.Template}}
		Expect(alice.Create(ctx, controller)).To(MatchError(ContainSubstring("the selector of this ReplicationController")))
		later.Spec.Selector.MatchLabels[userLabel], later.Spec.Template.Labels[userLabel] = "alice", "alice"
		Expect(alice.Try(ctx, later)).To(Equal(aliceStamp))

		By("nor leave room for one, which its pods would keep once another user's Deployment adopted it")
		loose := replicaSet("loose", "")
		loose.Spec.Template.Labels[userLabel] = "ceo"
		loose.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: userLabel, Operator: metav1.LabelSelectorOpIn, Values: []string{"alice", "ceo"}}}
		Expect(alice.Create(ctx, loose)).To(MatchError(ContainSubstring("allows other values than the verified one")))
	})

	It("are left off while their key is mistyped, so that pods can still be created", func() {
		coverWithLabels()
		scene.Policy.Spec.UserLabel = "example..com/user"
		scene.Store(ctx)
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonInvalidSpec, "spec.userLabel"))
		Expect(alice.TryPod(ctx)).To(Equal(aliceStamp))
	})
})

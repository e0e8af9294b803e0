package identity_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/stamping"
)

// backUpAndDelete leaves of an object's metadata what Velero restores.
func backUpAndDelete(object client.Object) {
	GinkgoHelper()
	storedStamp(object)
	Expect(cluster.Client.Delete(ctx, object, client.GracePeriodSeconds(0))).To(Succeed())
	object.SetGenerateName("")
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetCreationTimestamp(metav1.Time{})
	object.SetManagedFields(nil)
}

func sealKeys() ([]string, error) {
	_, err := scene.Outcome(ctx)
	return scene.Policy.Status.SealKeys, err
}

var _ = Describe("A restorer", func() {
	It("keeps the stamps whose seals were good, and no others, even if it is a delegate too", func() {
		idle := func(name string) *appsv1.Deployment {
			web := deployment(name, "")
			web.Spec.Replicas, web.Spec.Paused = new(int32(0)), true
			return web
		}
		good, handed, forged, pod, forgedPod := idle("good"), idle("handed"), claiming(idle("forged"), ceoStamp), scene.Pod(""), scene.Pod(ceoStamp)
		Expect(alice.Create(ctx, forged)).To(Succeed())
		Expect(alice.Create(ctx, forgedPod)).To(Succeed())
		scene.Policy.Spec.OnForgery = v1alpha1.ForgeryDeny
		scene.Policy.Spec.Delegates.Users = []v1alpha1.NamePattern{"gateway", "velero"}
		scene.Policy.Spec.Restorers.Groups = []v1alpha1.NamePattern{"backup"}
		scene.Cover(ctx)
		for _, object := range []client.Object{good, handed, pod} {
			Expect(alice.Create(ctx, object)).To(Succeed())
		}
		Expect(scene.As("gateway").Patch(ctx, handed, annotate(identity.StampKey, bobStamp))).To(Succeed())
		copied := idle("copied")
		copied.Annotations = map[string]string{identity.StampKey: aliceStamp, identity.SealKey(kinds.Deployment): good.Annotations[identity.SealKey(kinds.Deployment)]}

		velero := scene.As("velero", "backup")
		for object, want := range map[client.Object]string{good: aliceStamp, handed: bobStamp, forged: "", pod: aliceStamp, forgedPod: accountStamp("default")} {
			backUpAndDelete(object)
			Expect(velero.Create(ctx, object)).To(Succeed())
			Expect(stamping.Stamp(object)).To(Equal(want), object.GetName())
		}
		Expect(velero.Try(ctx, copied)).To(BeEmpty())
		Expect(velero.Warnings()).To(And(HaveLen(3), HaveEach(ContainSubstring("was not restored"))))

		for name, want := range map[string]string{"good": aliceStamp, "handed": bobStamp, "forged": accountStamp("default")} {
			kubectlAs("alice", "", "patch", "deployment", name, "-p", `{"spec":{"paused":false,"replicas":1}}`)
			Eventually(stampsOf(name)).Should(ConsistOf(want), name)
		}
	})
})

var _ = Describe("A delegate's confirmation", func() {
	It("holds when the webhook is called twice, as under two policies", func() {
		web := claiming(deployment("web", ""), bobStamp)
		web.Spec.Replicas = new(int32(0))
		Expect(alice.Create(ctx, web)).To(Succeed())
		scene.Cover(ctx)
		coverOnceMore(v1alpha1.UserGroupResolutionSpec{Priority: 1, Delegates: v1alpha1.Delegates{Users: []v1alpha1.NamePattern{"gateway"}}})

		gateway, seal := scene.As("gateway"), identity.SealKey(kinds.Deployment)
		Expect(gateway.Patch(ctx, web, annotate(seal, "1.made-up"))).To(Succeed())
		Expect(web.Annotations).NotTo(HaveKey(seal))
		Expect(gateway.Patch(ctx, web, annotate(seal, identity.Confirm))).To(Succeed())
		Expect(web.Annotations).To(HaveKeyWithValue(seal, ContainSubstring(string(web.UID))))
	})
})

var _ = Describe("A seal key", func() {
	It("is still trusted after it was replaced and the emergency command was run", func() {
		scene.Cover(ctx)
		heir := scene.Heir(ctx, alice)
		whileDown(func() { Expect(cluster.Client.Delete(ctx, stamping.KeySecret())).To(Succeed()) })
		whileDown(func() {
			Expect(cluster.Kubectl(ctx, "delete", "mutatingwebhookconfiguration", "posture")).Error().To(Succeed())
		})
		Expect(heir()).To(Equal(aliceStamp))
	})

	It("is replaced when it is revoked, and what it sealed is inherited again only once a delegate confirms it", func() {
		scene.Policy.Spec.Delegates.Users = []v1alpha1.NamePattern{"gateway"}
		scene.Cover(ctx)
		Expect(alice.Create(ctx, deployment("web", ""))).To(Succeed())
		Eventually(stampsOf("web")).Should(ConsistOf(aliceStamp))
		leaked := scene.Policy.Status.SealKeys[0]

		Expect(cluster.Kubectl(ctx, "-n", controlplane.Namespace, "annotate", "--overwrite", "secret", "posture-webhook-cert",
			identity.RevokedKeysKey+"="+leaked)).Error().To(Succeed())
		Eventually(sealKeys).Should(And(Not(BeEmpty()), Not(ContainElement(leaked))))
		Expect(scene.Configuration(ctx)).To(HaveField("Annotations", HaveKeyWithValue(identity.KeysKey, Not(ContainSubstring(leaked)))))
		Expect(scene.Heir(ctx, bob)()).To(Equal(bobStamp))
		kubectlAs("alice", "", "scale", "deployment/web", "--replicas=2")
		Eventually(stampsOf("web")).Should(ConsistOf(aliceStamp, accountStamp("default")))

		kubectlAs("gateway", "", "annotate", "--overwrite", "deployment/web", identity.SealKey(kinds.Deployment)+"="+identity.Confirm)
		expectControllerAtRest(deployment("web", ""), 1)
		kubectlAs("alice", "", "scale", "deployment/web", "--replicas=3")
		Eventually(stampsOf("web")).Should(ConsistOf(aliceStamp, accountStamp("default"), aliceStamp))
	})
})

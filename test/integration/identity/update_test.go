package identity_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/test/stamping"
)

func annotate(key, value string) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value))
}

var dropAnnotations = client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":null}}`))

var _ = Describe("An update", func() {
	It("cannot change, drop or add a stamp or seal, through status or a binding either", func() {
		old := scene.Pod("")
		Expect(alice.Create(ctx, old)).To(Succeed())
		scene.Policy.Spec.OnForgery = v1alpha1.ForgeryDeny
		scene.Cover(ctx)
		pod, web := scene.Pod(""), deployment("web", "")
		Expect(alice.Create(ctx, pod)).To(Succeed())
		Expect(alice.Create(ctx, web)).To(Succeed())
		sealed := maps.Clone(pod.Annotations)

		for _, patch := range []client.Patch{annotate(identity.StampKey, ceoStamp), annotate(identity.SealKey(kinds.Pod), "x"), dropAnnotations} {
			for _, object := range []client.Object{pod, old, web} {
				Expect(bob.Patch(ctx, object, patch)).To(Succeed())
				Expect(bob.Status().Patch(ctx, object, patch)).To(Succeed())
			}
			Expect(storedStamp(web)).To(Equal(aliceStamp))
			Expect(storedStamp(pod)).To(Equal(aliceStamp))
			Expect(pod.Annotations).To(Equal(sealed))
			Expect(storedStamp(old)).To(BeEmpty())
			Expect(old.Annotations).To(BeEmpty())
		}
		binding := claiming(&corev1.Binding{ObjectMeta: named(pod.Name), Target: corev1.ObjectReference{Name: "node"}}, ceoStamp)
		Expect(bob.SubResource("binding").Create(ctx, pod, binding)).To(Succeed())
		Expect(storedStamp(pod)).To(Equal(aliceStamp))
		Expect(pod.Spec.NodeName).To(Equal("node"))

		By("nor blank it in a binding, or change it through the pod's other subresources")
		pod = scene.Pod("")
		Expect(alice.Create(ctx, pod)).To(Succeed())
		binding = claiming(&corev1.Binding{ObjectMeta: named(pod.Name), Target: corev1.ObjectReference{Name: "node"}}, "")
		Expect(bob.Create(ctx, binding)).To(Succeed())
		for _, subresource := range []string{"ephemeralcontainers", "resize"} {
			// Kubernetes serves resize from 1.33.
			Expect(client.IgnoreNotFound(bob.SubResource(subresource).Patch(ctx, pod, annotate(identity.StampKey, ceoStamp)))).To(Succeed())
		}
		Expect(storedStamp(pod)).To(Equal(aliceStamp))
		Expect(bob.Warnings()).To(BeEmpty())
	})

	It("keeps the creator through replace, re-apply, scaling, restart and undo", func() {
		scene.Policy.Spec.OnForgery = v1alpha1.ForgeryDeny
		scene.Cover(ctx)
		web := deployment("web", "")
		web.TypeMeta = metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}
		manifest, err := json.Marshal(web)
		Expect(err).NotTo(HaveOccurred())
		Expect(alice.Create(ctx, web)).To(Succeed())
		Eventually(stampsOf("web")).Should(ConsistOf(aliceStamp))
		first := podsOf("web")[0].UID

		for _, command := range [][]string{{"replace"}, {"apply"}, {"apply", "--server-side", "--force-conflicts"}} {
			kubectlAs("bob", string(manifest), append(command, "-f", "-")...)
			Expect(storedStamp(web)).To(Equal(aliceStamp))
		}
		expectControllerAtRest(web, 1)
		Expect(podsOf("web")).To(ConsistOf(HaveField("UID", first)))

		kubectlAs("bob", "", "scale", "deployment/web", "--replicas=2")
		for _, step := range []struct {
			replicaSets int
			command     []string
		}{
			{2, []string{"rollout", "restart", "deployment/web"}},
			{2, []string{"rollout", "undo", "deployment/web"}},
			{3, []string{"set", "env", "deployment/web", "A=b"}},
		} {
			Eventually(stampsOf("web")).Should(ConsistOf(aliceStamp, aliceStamp))
			before := podsOf("web")[0].Labels["pod-template-hash"]
			kubectlAs("bob", "", step.command...)
			Eventually(func() []corev1.Pod { return podsOf("web") }).Should(And(HaveLen(2),
				HaveEach(HaveField("Labels", Not(HaveKeyWithValue("pod-template-hash", before))))))
			Expect(stampsOf("web")()).To(HaveEach(aliceStamp))
			expectControllerAtRest(web, step.replicaSets)
		}
	})

	It("keeps the creator of a workload whose name was generated, when generateName is dropped", func() {
		scene.Cover(ctx)
		set := replicaSet("rs", "")
		set.Name, set.GenerateName, set.Spec.Replicas = "", strings.Repeat("long-", 13), new(int32(0))
		Expect(alice.Create(ctx, set)).To(Succeed())
		kubectlAs("alice", "", "patch", "replicaset", set.Name, "--type=merge", "-p", `{"metadata":{"generateName":null},"spec":{"replicas":1}}`)
		Eventually(stampsOf("rs")).Should(ConsistOf(aliceStamp))
	})

	It("keeps the creator of what another user's workload adopts", func() {
		scene.Cover(ctx)
		web, stray := deployment("web", ""), replicaSet("web", ceoStamp)
		web.Spec.Paused, stray.Labels = true, stray.Spec.Template.Labels
		Expect(bob.Create(ctx, stray)).To(Succeed())
		Expect(alice.Create(ctx, web)).To(Succeed())
		Eventually(replicaSetsOf).WithArguments("web").Should(ConsistOf(HaveField("OwnerReferences", HaveLen(1))))
		kubectlAs("bob", "", "scale", "deployment/web", "--replicas=2")
		Eventually(stampsOf("web")).Should(ConsistOf(bobStamp, bobStamp))
	})

	It("by a delegate hands a workload over, an old one too, and the controller follows", func() {
		old := deployment("old", "")
		Expect(alice.Create(ctx, old)).To(Succeed())
		Eventually(stampsOf("old")).Should(ConsistOf(""))
		scene.Policy.Spec.Delegates.Users = []v1alpha1.NamePattern{"gateway"}
		scene.Cover(ctx)
		gateway, web := scene.As("gateway"), deployment("web", "")
		Expect(alice.Create(ctx, web)).To(Succeed())
		Eventually(stampsOf("web")).Should(ConsistOf(aliceStamp))

		Expect(gateway.Patch(ctx, web, annotate(identity.StampKey, "{"))).To(MatchError(ContainSubstring("cannot be used")))
		Expect(gateway.Patch(ctx, web, dropAnnotations)).To(Succeed())
		Expect(stamping.Stamp(web)).To(Equal(aliceStamp))

		kubectlAs("alice", "", "rollout", "restart", "deployment/web")
		expectControllerAtRest(web, 2)
		Eventually(podsOf).WithArguments("web").Should(ConsistOf(HaveField("Annotations", HaveKey("kubectl.kubernetes.io/restartedAt"))))
		Expect(gateway.Patch(ctx, web, annotate(identity.StampKey, bobStamp))).To(Succeed())
		Expect(gateway.Patch(ctx, old, annotate(identity.StampKey, bobStamp))).To(Succeed())
		expectControllerAtRest(web, 2)
		expectControllerAtRest(old, 1)
		kubectlAs("alice", "", "scale", "deployment/web", "deployment/old", "--replicas=2")
		Eventually(stampsOf("web")).Should(ConsistOf(aliceStamp, bobStamp))
		Eventually(stampsOf("old")).Should(ConsistOf("", bobStamp))

		By("a rollback to a revision from before the handover does not take it back, even a delegate's")
		kubectlAs("gateway", "", "rollout", "undo", "deployment/web")
		Eventually(stampsOf("web")).Should(ConsistOf(bobStamp, bobStamp))
		expectControllerAtRest(web, 2)
	})
})

package identity_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/stamping"
)

func configurationError() error {
	_, err := scene.Configuration(ctx)
	return err
}

var _ = Describe("The webhook configuration", func() {
	It("exists only while a policy does, is repaired, and is otherwise left alone", func() {
		Eventually(configurationError).Should(Satisfy(apierrors.IsNotFound))
		scene.Cover(ctx)
		made, err := scene.Configuration(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(made.Webhooks).To(HaveExactElements(
			HaveField("FailurePolicy", HaveValue(Equal(admissionregistrationv1.Fail))),
			HaveField("Name", scene.Policy.Name+".critical.posture-operator.io")))

		secret := stamping.KeySecret()
		Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret)).To(Succeed())
		Expect(json.Marshal([]map[string]string{made.Labels, made.Annotations, secret.Labels, secret.Annotations})).
			NotTo(Or(ContainSubstring("app.kubernetes.io/instance"), ContainSubstring("argoproj")))

		damaged := made.DeepCopy()
		damaged.Webhooks[0].ClientConfig.CABundle, damaged.Webhooks[0].Rules = []byte("junk"), nil
		Expect(cluster.Client.Update(ctx, damaged)).To(Succeed())
		Eventually(scene.Configuration).WithContext(ctx).Should(HaveField("Webhooks", made.Webhooks))
		Expect(cluster.Client.Delete(ctx, made)).To(Succeed())
		Eventually(scene.Configuration).WithContext(ctx).Should(HaveField("Webhooks", made.Webhooks))

		Expect(cluster.Client.Delete(ctx, scene.Policy)).To(Succeed())
		Eventually(configurationError).Should(Satisfy(apierrors.IsNotFound))
	})

	It("blocks, while the operator is down, only what could forge a stamp", func() {
		scene.Policy.Spec.NamespaceSelector = metav1.LabelSelector{}
		scene.Cover(ctx)
		pod, web := scene.Pod(""), deployment("web", "")
		Expect(alice.Create(ctx, pod)).To(Succeed())
		Expect(alice.Create(ctx, web)).To(Succeed())

		whileDown(func() {
			refused := MatchError(ContainSubstring("failed calling webhook"))
			Expect(alice.TryPod(ctx)).Error().To(refused)
			Expect(bob.Patch(ctx, pod, annotate(identity.StampKey, ceoStamp))).To(refused)
			Expect(bob.Status().Patch(ctx, pod, dropAnnotations)).To(refused)

			Expect(bob.Patch(ctx, pod, annotate("other", "x"))).To(Succeed())
			Expect(bob.Status().Patch(ctx, web, annotate("other", "x"))).To(Succeed())
			Expect(bob.SubResource("binding").Create(ctx, pod, &corev1.Binding{ObjectMeta: named(pod.Name), Target: corev1.ObjectReference{Name: "node"}})).To(Succeed())
			Expect(bob.Delete(ctx, pod, client.GracePeriodSeconds(0))).To(Succeed())
			for _, namespace := range []string{controlplane.Namespace, "kube-system", "kube-new", "openshift", "openshift-sdn"} {
				scene.CreateNamespace(ctx, namespace)
				exempt := scene.Pod("")
				exempt.Namespace = namespace
				Expect(alice.Try(ctx, exempt)).To(BeEmpty(), namespace)
			}
		})
	})

	It("lets everything through under Ignore, and later trusts nothing of it", func() {
		scene.Policy.Spec.FailurePolicy = v1alpha1.FailureIgnore
		scene.Cover(ctx)
		web := claiming(deployment("web", ""), ceoStamp)
		web.Spec.Replicas = new(int32(0))
		whileDown(func() { Expect(alice.Create(ctx, web)).To(Succeed()) })
		kubectlAs("alice", "", "scale", "deployment/web", "--replicas=1")
		Eventually(stampsOf("web")).Should(ConsistOf(accountStamp("default")))
	})

	It("covers a namespace whose name only starts like a reserved one", func() {
		scene.CreateNamespace(ctx, "openshiftdemo")
		scene.Cover(ctx)
		pod := scene.Pod("")
		pod.Namespace = "openshiftdemo"
		Expect(alice.Create(ctx, pod)).To(Succeed())
		Expect(stamping.Stamp(pod)).To(Equal(aliceStamp))
		Expect(pod.Annotations).To(HaveKey(identity.SealPrefix + "Pod"))
	})

	It("lets the policy with the higher priority act, or else the older, and the other says why", func() {
		scene.Cover(ctx)
		younger := *scene
		younger.Policy = &v1alpha1.UserGroupResolution{
			ObjectMeta: metav1.ObjectMeta{Name: scene.Namespace + ".younger"},
			Spec:       v1alpha1.UserGroupResolutionSpec{NamespaceSelector: scene.Policy.Spec.NamespaceSelector, OnForgery: v1alpha1.ForgeryDeny},
		}
		younger.Store(ctx)
		Eventually(younger.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonOverlap, "The policy "+scene.Namespace+" covers "+scene.Namespace+", since it has the same priority and is older"))
		Consistently(alice.Try).WithArguments(ctx, scene.Pod(ceoStamp)).WithTimeout(stamping.PastRetry).Should(Equal(aliceStamp))

		younger.Policy.Spec.Priority = 5
		younger.Cover(ctx)
		Expect(alice.Try(ctx, scene.Pod(ceoStamp))).Error().To(Satisfy(apierrors.IsForbidden))
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonOverlap, "since its priority, 5, is higher than 0"))

		Expect(cluster.Client.Delete(ctx, younger.Policy)).To(Succeed())
		scene.Cover(ctx)
		Expect(alice.Try(ctx, scene.Pod(ceoStamp))).To(Equal(aliceStamp))
	})

	It("keeps its guard when a selector is mistyped", func() {
		scene.Cover(ctx)
		scene.Policy.Spec.NamespaceSelector.MatchLabels = map[string]string{"not a key": "x"}
		scene.Store(ctx)
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonInvalidSpec, "spec.namespaceSelector"))
		Expect(alice.Try(ctx, scene.Pod(ceoStamp))).To(Equal(aliceStamp))
	})
})

// coverOnceMore stores a second policy for the scene's namespaces, and waits until it acts there.
func coverOnceMore(spec v1alpha1.UserGroupResolutionSpec) *v1alpha1.UserGroupResolution {
	GinkgoHelper()
	second := *scene
	spec.NamespaceSelector = scene.Policy.Spec.NamespaceSelector
	second.Policy = &v1alpha1.UserGroupResolution{ObjectMeta: metav1.ObjectMeta{Name: scene.Namespace + ".second"}, Spec: spec}
	second.Cover(ctx)
	return second.Policy
}

var _ = Describe("The operator's account", func() {
	It("can touch no other Secret, Service or webhook configuration", func() {
		account, err := cluster.OperatorAccount()
		Expect(err).NotTo(HaveOccurred())
		other := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: controlplane.Namespace, Name: "other"}}
		configuration := &admissionregistrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "other"}}
		Expect([]error{
			account.Client.Get(ctx, client.ObjectKeyFromObject(other), other),
			account.Client.List(ctx, &corev1.SecretList{}, client.InNamespace(controlplane.Namespace)),
			account.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "posture-webhook-cert"}, other),
			account.Client.Create(ctx, other, client.DryRunAll),
			account.Client.Create(ctx, configuration, client.DryRunAll),
			account.Client.Update(ctx, configuration),
			account.Client.Delete(ctx, configuration),
			account.Client.List(ctx, &corev1.ServiceList{}, client.InNamespace(controlplane.Namespace)),
		}).To(HaveEach(Satisfy(apierrors.IsForbidden)))
	})
})

package identity_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/yunikorn"
)

var _ = Describe("Beside YuniKorn", func() {
	const setting = "admissionController.accessControl.bypassAuth"
	ownStamp := ContainSubstring(stamping.Testers) // posture's policy leaves that group out.

	DescribeTable("stamping begins only once YuniKorn leaves the stamp alone", func(settings yunikorn.Settings) {
		scheduler := yunikorn.Start(ctx, cluster.Client, settings)
		Eventually(alice.TryPod).WithContext(ctx).Should(ownStamp)
		scene.Store(ctx)
		Eventually(func(g Gomega) {
			Expect(alice.TryPod(ctx)).To(ownStamp, "no pod is ever refused")
			g.Expect(scene.Outcome(ctx)).To(stamping.BeStalled(v1alpha1.ReasonSchedulerConflict, setting))
		}).Should(Succeed())
		Expect(scene.Outcome(ctx)).To(HaveField("Message", ContainSubstring("stamping has not begun")))

		scheduler.Configure(yunikorn.Settings{BypassAuth: true})
		scene.Cover(ctx)
		Expect(alice.TryPod(ctx)).To(Equal(aliceStamp))
		Expect(scene.Outcome(ctx)).To(HaveField("Message", ContainSubstring("generateUniqueAppId")))

		var stored corev1.PodList
		Expect(cluster.Client.List(ctx, &stored, client.MatchingFields{"metadata.name": "posture-dry-run"})).To(Succeed())
		Expect(stored.Items).To(BeEmpty())
	},
		Entry("with its default settings", yunikorn.Settings{}),
		Entry("where it trusts the operator", yunikorn.Settings{ExternalUser: controlplane.OperatorUser}),
	)

	It("a policy stalls when YuniKorn comes later, even if its own namespace takes no pod", func() {
		scene.Cover(ctx)
		Expect(cluster.Kubectl(ctx, "delete", "serviceaccount", "default", "-n", scene.Namespace)).Error().To(Succeed())
		scheduler := yunikorn.Start(ctx, cluster.Client, yunikorn.Settings{})
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonSchedulerConflict, setting))

		scheduler.Configure(yunikorn.Settings{BypassAuth: true, GenerateUniqueAppID: true})
		Eventually(scene.Outcome).WithContext(ctx).Should(HaveField("Message", HaveSuffix("are stamped: 1.")))
	})

	It("a pod's stamp always has a group, so that YuniKorn assumes none", func() {
		const grouped, stated = `{"user":"carol","groups":["nogroup"]}`, `{"user":"carol"}`
		scene.Policy.Spec.Delegates.Users = []v1alpha1.NamePattern{"gateway"}
		scene.Cover(ctx)
		gateway := scene.As("gateway")
		Expect(scene.As("carol").TryPod(ctx)).To(Equal(grouped))
		Expect(gateway.Try(ctx, scene.Pod(stated))).To(Equal(grouped))

		By("also under a workload whose stamp has none, as earlier releases wrote it")
		web := claiming(deployment("web", ""), stated)
		Expect(gateway.Create(ctx, web)).To(Succeed())
		Eventually(stampsOf("web")).Should(ConsistOf(grouped))
		expectControllerAtRest(web, 1)
		Expect(storedStamp(web)).To(Equal(stated))
	})
})

package identity_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	userv1 "github.com/openshift/api/user/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/stamping"
)

var _ = Describe("A new pod", func() {
	It("gets its creator's name and groups, sealed with a key that is published", func() {
		scene.Policy.Spec.Groups = v1alpha1.GroupResolution{}
		scene.Cover(ctx)
		pod := scene.Pod("")
		pod.Annotations = map[string]string{"mine": "kept"}
		Expect(scene.As("alice", "ops", "dev", "ops").Create(ctx, pod)).To(Succeed())
		Expect(stamping.Stamp(pod)).To(Equal(`{"user":"alice","groups":["dev","ops","system:authenticated","system:testers"]}`))
		Expect(pod.Annotations).To(HaveKeyWithValue("mine", "kept"))

		configuration, err := scene.Configuration(ctx)
		Expect(err).NotTo(HaveOccurred())
		keys := identity.ParseKeys(configuration.Annotations[identity.KeysKey])
		Expect(keys.Check(identity.ObjectOf(kinds.Pod, pod))).To(Equal(identity.Verified))
	})

	It("has a claim to another name replaced with a warning, or denied", func() {
		scene.Cover(ctx)
		Expect(alice.Try(ctx, scene.Pod(ceoStamp))).To(Equal(aliceStamp))
		Expect(alice.Warnings()).To(ConsistOf(ContainSubstring(`names "ceo"; it was replaced with "alice"`)))

		scene.Policy.Spec.OnForgery = v1alpha1.ForgeryDeny
		scene.Cover(ctx)
		for _, claim := range []string{ceoStamp, `{"user":"alice","USER":"ceo"}`, `not json`} {
			_, err := alice.Try(ctx, scene.Pod(claim))
			Expect(err).To(And(Satisfy(apierrors.IsForbidden), MatchError(ContainSubstring(`the request is from "alice"`))), claim)
		}
		Expect(alice.Try(ctx, scene.Pod(`{"user":"alice","groups":["board"]}`))).To(Equal(aliceStamp))
	})

	It("carries what a delegate states, if that is well-formed", func() {
		scene.Policy.Spec.OnForgery = v1alpha1.ForgeryDeny
		scene.Policy.Spec.Delegates = v1alpha1.Delegates{Users: []v1alpha1.NamePattern{"gateway"}, Groups: []v1alpha1.NamePattern{"backup-.*"}}
		scene.Cover(ctx)
		Expect(scene.As("gateway").Try(ctx, scene.Pod(ceoStamp))).To(Equal(ceoStamp))
		Expect(scene.As("velero", "backup-tools").Try(ctx, scene.Pod(ceoStamp))).To(Equal(ceoStamp))
		Expect(scene.As("gateway").TryPod(ctx)).To(Equal(`{"user":"gateway","groups":["nogroup"]}`))
		Expect(scene.As("gateway").Try(ctx, scene.Pod(`{"groups":["a"]}`))).Error().To(MatchError(ContainSubstring("it names no user")))
		Expect(scene.As("gateway-2").Try(ctx, scene.Pod(ceoStamp))).Error().To(Satisfy(apierrors.IsForbidden))
	})

	It("follows the policy for the old label", func() {
		const label = "yunikorn.apache.org/username"
		pod := scene.Pod("")
		pod.Labels = map[string]string{label: "carol"}
		web := deployment("web", "")
		web.Spec.Template.Labels[label] = "carol"
		scene.Cover(ctx)
		Expect(alice.Try(ctx, pod)).To(Equal(aliceStamp))

		scene.Policy.Spec.LegacyLabel.Policy = v1alpha1.LegacyLabelDeny
		scene.Cover(ctx)
		Expect(alice.Try(ctx, pod)).Error().To(MatchError(ContainSubstring("the label " + label + " no longer names a user")))
		Expect(alice.Try(ctx, web)).Error().To(Satisfy(apierrors.IsForbidden))

		scene.Policy.Spec.LegacyLabel.Policy = v1alpha1.LegacyLabelAllow
		scene.Cover(ctx)
		Expect(alice.Try(ctx, pod)).To(Equal(`{"user":"carol","groups":["nogroup"]}`))
		Expect(alice.Create(ctx, web)).To(Succeed())
		Eventually(stampsOf("web")).Should(ConsistOf(`{"user":"carol","groups":["nogroup"]}`))
	})

	It("comes with a warning if YuniKorn would reject the name", func() {
		scene.Cover(ctx)
		jose := scene.As(`José "<J>"`, "dev")
		Expect(jose.TryPod(ctx)).To(Equal(`{"user":"José \"<J>\"","groups":["dev"]}`))
		Expect(jose.Warnings()).To(ConsistOf(ContainSubstring("YuniKorn rejects the user name")))
	})

	It("takes as many groups as the limit, and is refused past it", func() {
		scene.Cover(ctx)
		groups := make([]string, identity.MaxGroups+1)
		for i := range groups {
			groups[i] = fmt.Sprintf("group-%04d", i)
		}
		stamp, err := scene.As("alice", groups[1:]...).TryPod(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(identity.ParseStamp(stamp)).To(HaveField("Groups", groups[1:]))
		Expect(scene.As("alice", groups...).TryPod(ctx)).Error().To(MatchError(ContainSubstring("2001 groups, and the limit is 2000")))
	})

	It("gets OpenShift's groups from when that API appears, frozen at creation", func() {
		scene.Cover(ctx)
		scene.Policy.Spec.Groups.Sources = []v1alpha1.GroupSource{v1alpha1.GroupsFromRequest, v1alpha1.GroupsFromOpenShift}
		scene.Policy.Spec.Groups.Include = []v1alpha1.NamePattern{"dev", "team-.*"}
		scene.Policy.Spec.Groups.Exclude = []v1alpha1.NamePattern{"team-secret"}
		scene.Store(ctx)
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonAPIMissing, "groups.user.openshift.io"))
		Expect(alice.TryPod(ctx)).Error().To(MatchError(ContainSubstring("does not serve groups.user.openshift.io")))

		Expect(cluster.InstallCRDs(controlplane.CRD{File: "test/controlplane/fixtures/groups.yaml"})).To(Succeed())
		// Another spec needs this API to be missing.
		DeferCleanup(func() {
			Expect(cluster.Kubectl(ctx, "delete", "crd", "groups.user.openshift.io")).Error().To(Succeed())
		})
		group := func(name string, users ...string) *userv1.Group {
			return &userv1.Group{ObjectMeta: metav1.ObjectMeta{Name: name}, Users: users}
		}
		for _, g := range []*userv1.Group{
			group("team-a", "alice", "bob"), group("team-b", "bob"), group("team-secret", "alice"), group("dev", "alice"), group("devops", "alice"),
		} {
			Expect(cluster.Client.Create(ctx, g)).To(Succeed())
		}
		const before = `{"user":"alice","groups":["dev","team-a"]}`
		scene.Cover(ctx)
		Eventually(alice.TryPod).WithContext(ctx).Should(Equal(before))
		Expect(alice.Create(ctx, deployment("web", ""))).To(Succeed())

		Expect(cluster.Client.Delete(ctx, group("team-a"))).To(Succeed())
		Eventually(alice.TryPod).WithContext(ctx).Should(Equal(aliceStamp))
		kubectlAs("alice", "", "scale", "deployment/web", "--replicas=2")
		Eventually(stampsOf("web")).Should(ConsistOf(before, before))
	})
})

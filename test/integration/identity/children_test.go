package identity_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/stamping"
)

const replicaSetController = "system:serviceaccount:kube-system:replicaset-controller"

func jobSpec(name, claim string) batchv1.JobSpec {
	spec := batchv1.JobSpec{Template: template(name, claim)}
	spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return spec
}

func cronJob(name, claim string) *batchv1.CronJob {
	return &batchv1.CronJob{ObjectMeta: named(name), Spec: batchv1.CronJobSpec{
		// Only a run that makeDue says was missed is ever started.
		Schedule: fmt.Sprintf("0 %d * * *", (time.Now().UTC().Hour()+12)%24), TimeZone: new("Etc/UTC"),
		JobTemplate: batchv1.JobTemplateSpec{ObjectMeta: template(name, claim).ObjectMeta, Spec: jobSpec(name, claim)},
	}}
}

func makeDue(job *batchv1.CronJob) {
	GinkgoHelper()
	patch := fmt.Sprintf(`{"status":{"lastScheduleTime":%q}}`, time.Now().Add(-25*time.Hour).UTC().Format(time.RFC3339))
	Expect(cluster.Client.Status().Patch(ctx, job, client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

func replicaSetsOf(app string) []appsv1.ReplicaSet {
	GinkgoHelper()
	var sets appsv1.ReplicaSetList
	Expect(cluster.Client.List(ctx, &sets, client.InNamespace(scene.Namespace), client.MatchingLabels{"app": app})).To(Succeed())
	return sets.Items
}

// expectControllerAtRest checks what the Deployment controller would otherwise write again on every pass.
func expectControllerAtRest(web *appsv1.Deployment, replicaSets int) {
	GinkgoHelper()
	const revision = "deployment.kubernetes.io/revision"
	Eventually(func(g Gomega) {
		storedStamp(web)
		g.Expect(web.Status.ObservedGeneration).To(Equal(web.Generation))
		sets := replicaSetsOf(web.Name)
		g.Expect(sets).To(HaveLen(replicaSets))
		var current appsv1.ReplicaSet
		g.Expect(sets).To(ContainElement(HaveField("Spec.Replicas", HaveValue(BeNumerically(">", 0))), &current))
		g.Expect(web.Annotations).To(HaveKey(revision))
		for key, value := range web.Annotations {
			if key != corev1.LastAppliedConfigAnnotation {
				g.Expect(current.Annotations).To(HaveKeyWithValue(key, value))
			}
		}
	}).Should(Succeed())
}

var _ = Describe("A child", func() {
	It("inherits from every built-in kind, whatever the template claims, even under Deny", func() {
		scene.Policy.Spec.OnForgery = v1alpha1.ForgeryDeny
		scene.Cover(ctx)
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}}
		Expect(cluster.Client.Create(ctx, node)).To(Succeed())
		DeferCleanup(func() error { return cluster.Client.Delete(ctx, node) })
		daemons := &appsv1.DaemonSet{ObjectMeta: named("ds"), Spec: appsv1.DaemonSetSpec{Selector: selector("ds"), Template: template("ds", ceoStamp)}}
		daemons.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		nightly, web := cronJob("cron", ceoStamp), deployment("web", ceoStamp)
		owners := []client.Object{
			web, daemons, nightly,
			replicaSet("rs", ceoStamp),
			&appsv1.StatefulSet{ObjectMeta: named("sts"), Spec: appsv1.StatefulSetSpec{Selector: selector("sts"), Template: template("sts", ceoStamp)}},
			&batchv1.Job{ObjectMeta: named("job"), Spec: jobSpec("job", ceoStamp)},
			&corev1.ReplicationController{ObjectMeta: named("rc"), Spec: corev1.ReplicationControllerSpec{Template: new(template("rc", ceoStamp))}},
		}
		for _, owner := range owners {
			Expect(alice.Create(ctx, owner)).To(Succeed())
			Expect(stamping.Stamp(owner)).To(Equal(aliceStamp))
		}
		makeDue(nightly)
		for _, owner := range owners {
			Eventually(stampsOf(owner.GetName())).Should(ConsistOf(aliceStamp), owner.GetName())
		}
		Expect(web.Spec.Template.ObjectMeta).To(Equal(template("web", ceoStamp).ObjectMeta))
		Expect(alice.Warnings()).To(BeEmpty())
		expectControllerAtRest(web, 1)

		By("but not when a user only writes the ownerReference")
		Expect(alice.Create(ctx, cronJob("plain", ""))).To(Succeed())
		kubectlAs("mallory", "", "create", "job", "manual", "--from=cronjob/plain")
		Eventually(stampsOf("plain")).Should(ConsistOf(`{"user":"mallory","groups":["nogroup"]}`))
	})

	It("inherits only from the kind's own controller, and only with the owner's UID", func() {
		scene.Cover(ctx)
		set := replicaSet("rs", "")
		set.Spec.Replicas = new(int32(0))
		Expect(alice.Create(ctx, set)).To(Succeed())
		pod := scene.PodOf("apps/v1", "ReplicaSet", set)
		Expect(scene.As(replicaSetController).Try(ctx, pod)).To(Equal(aliceStamp))
		Expect(scene.As("system:kube-controller-manager").Try(ctx, pod)).To(Equal(aliceStamp))
		Expect(bob.Try(ctx, pod)).To(Equal(bobStamp))
		Expect(scene.As("system:serviceaccount:kube-system:job-controller").Try(ctx, pod)).To(ContainSubstring("job-controller"))
		pod.OwnerReferences[0].UID = "another"
		Expect(scene.As(replicaSetController).Try(ctx, pod)).To(ContainSubstring("replicaset-controller"))
	})

	It("inherits a stamp that is too long to be cached", func() {
		scene.Cover(ctx)
		groups := []string{"system:masters"}
		for i := range 1000 {
			groups = append(groups, fmt.Sprintf("group-%04d", i))
		}
		set := replicaSet("rs", "")
		Expect(scene.As("alice", groups...).Create(ctx, set)).To(Succeed())
		Eventually(stampsOf("rs")).Should(ConsistOf(And(Equal(stamping.Stamp(set)), ContainSubstring("group-0999"))))
	})

	It("inherits from the pod that the requester's token is bound to", func() {
		scene.Cover(ctx)
		driver, other := scene.Pod(""), scene.Pod("")
		Expect(alice.Create(ctx, driver)).To(Succeed())
		Expect(bob.Create(ctx, other)).To(Succeed())
		token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
			BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: driver.Name, UID: driver.UID},
		}}
		Expect(cluster.Client.SubResource("token").Create(ctx, &corev1.ServiceAccount{ObjectMeta: named("default")}, token)).To(Succeed())
		config := rest.AnonymousClientConfig(cluster.Config)
		config.BearerToken = token.Status.Token
		inDriver := scene.With(config)

		Eventually(inDriver.Try).WithArguments(ctx, scene.PodOf("v1", "Pod", driver)).Should(Equal(aliceStamp))
		Expect(inDriver.Try(ctx, scene.PodOf("v1", "Pod", other))).To(Equal(accountStamp("default")))
		Expect(inDriver.TryPod(ctx)).To(Equal(accountStamp("default")))

		By("but the token cannot take over a pod that exists")
		other.OwnerReferences = scene.PodOf("v1", "Pod", driver).OwnerReferences
		Expect(inDriver.Update(ctx, claiming(other, aliceStamp))).To(Succeed())
		Expect(storedStamp(other)).To(Equal(bobStamp))
	})

	It("inherits from a kind in spec.controllers, once its API and the permission are there", func() {
		scene.Policy.Spec.Controllers = []v1alpha1.OwnerController{{
			Group: "example.com", Kind: "Workflow", ServiceAccount: v1alpha1.ServiceAccountReference{Namespace: "argo", Name: "controller"},
		}}
		scene.Store(ctx)
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonAPIMissing, "Workflow.example.com"))
		Eventually(alice.TryPod).WithContext(ctx).Should(Equal(aliceStamp))

		Expect(cluster.InstallCRDs(controlplane.CRD{File: "test/controlplane/fixtures/workflows.yaml"})).To(Succeed())
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonPermissionDenied,
			"{apiGroups: [example.com], resources: [workflows], verbs: [get]}"))
		workflow := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "example.com/v1", "kind": "Workflow", "spec": "of any shape",
			"metadata": map[string]any{"namespace": scene.Namespace, "name": "train"}, "Metadata": map[string]any{"name": "decoy"},
		}}
		Eventually(alice.Try).WithArguments(ctx, workflow).Should(Equal(aliceStamp))
		Expect(alice.Create(ctx, workflow)).To(Succeed())
		controller, pod := scene.As("system:serviceaccount:argo:controller"), scene.PodOf("example.com/v1", "Workflow", workflow)
		Expect(controller.Try(ctx, pod)).Error().To(MatchError(ContainSubstring(`cannot get resource "workflows"`)))

		Expect(cluster.Kubectl(ctx, "create", "clusterrole", "workflows", "--verb=get", "--resource=workflows.example.com")).Error().To(Succeed())
		Expect(cluster.Kubectl(ctx, "create", "clusterrolebinding", "workflows", "--clusterrole=workflows", "--user="+controlplane.OperatorUser)).
			Error().To(Succeed())
		scene.Cover(ctx)
		Expect(controller.Try(ctx, pod)).To(Equal(aliceStamp))
		Expect(bob.Try(ctx, pod)).To(Equal(bobStamp))
	})
})

var _ = Describe("An owner from before the policy", func() {
	It("gives its new pods their service account, through a young ReplicaSet and after a restart too", func() {
		web, nightly := claiming(deployment("web", ceoStamp), ceoStamp), claiming(cronJob("cron", ceoStamp), ceoStamp)
		web.Spec.Template.Spec.ServiceAccountName = "runner"
		for _, object := range []client.Object{&corev1.ServiceAccount{ObjectMeta: named("runner")}, web, nightly} {
			Expect(alice.Create(ctx, object)).To(Succeed())
		}
		Eventually(stampsOf("web")).Should(ConsistOf(ceoStamp))
		scene.Cover(ctx)
		runner := accountStamp("runner")

		kubectlAs("bob", "", "scale", "deployment/web", "--replicas=2")
		Eventually(stampsOf("web")).Should(ConsistOf(ceoStamp, runner))
		kubectlAs("bob", "", "rollout", "restart", "deployment/web")
		Eventually(stampsOf("web")).Should(ConsistOf(runner, runner))
		expectControllerAtRest(web, 2)
		makeDue(nightly)
		Eventually(stampsOf("cron")).Should(ConsistOf(accountStamp("default")))

		By("and its young ReplicaSet does not become a verified owner by being orphaned")
		Expect(alice.Create(ctx, deployment("young", ""))).To(Succeed())
		Eventually(stampsOf("young")).Should(ConsistOf(aliceStamp))
		whileDown(func() {})
		kubectlAs("bob", "", "delete", "deployment/web", "--cascade=orphan")
		Expect(cluster.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(scene.Namespace))).To(Succeed())
		Eventually(stampsOf("web")).Should(ConsistOf(runner, runner))
		Eventually(stampsOf("young")).Should(ConsistOf(aliceStamp))
	})

	It("gains nothing from a genuine stamp and seal that it copied while its namespace was left out", func() {
		scene.Cover(ctx)
		genuine := deployment("web", "")
		Expect(alice.Create(ctx, genuine)).To(Succeed())
		label := func(value string) {
			Expect(cluster.Kubectl(ctx, "label", "--overwrite", "namespace", scene.Namespace, stamping.SceneLabel+"="+value)).Error().To(Succeed())
		}
		label("none")
		Eventually(bob.TryPod).WithContext(ctx).Should(BeEmpty())
		copied := deployment("copy", "")
		copied.Annotations, copied.Spec.Replicas = genuine.Annotations, new(int32(0))
		Expect(bob.Create(ctx, copied)).To(Succeed())
		label(scene.Namespace)
		Eventually(bob.TryPod).WithContext(ctx).Should(Equal(bobStamp))

		kubectlAs("bob", "", "scale", "deployment/copy", "--replicas=1")
		Eventually(stampsOf("copy")).Should(ConsistOf(accountStamp("default")))
	})
})

package podsecurity_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/pods"
)

var _ = Describe("The enforce label", func() {
	It("is not held by finished pods, but by live ones, names them, and moves when they go", func() {
		debug, mesh, done := newNamespace("debug"), newNamespace("mesh"), newNamespace("done")
		debugPod := create(pods.Privileged(debug.name(), "debug"))

		injected := pods.Restricted(mesh.name(), "web-7d9")
		injected.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "web", UID: "1", Controller: new(true)}}
		injected.Spec.InitContainers = []corev1.Container{*injected.Spec.Containers[0].DeepCopy()}
		injected.Spec.InitContainers[0].Name = "init"
		injected.Spec.InitContainers[0].SecurityContext.Capabilities.Add = []corev1.Capability{"NET_ADMIN"}
		create(injected)

		finish := func(pod *corev1.Pod) {
			pod.Status.Phase = corev1.PodSucceeded
			Expect(cluster.Client.Status().Update(ctx, pod)).To(Succeed())
		}
		finish(create(pods.Privileged(done.name(), "finished")))
		build := pods.Privileged(done.name(), "build")
		build.Labels = map[string]string{"openshift.io/build.name": "b-1"}
		create(build)

		p := newPolicy("modes: [enforce, warn]")
		Eventually(p.report).Should(And(
			list("Held", debug, "PodsWouldFail", "enforce stays unset", debug.name()+"/debug", "privileged"),
			list("Held", mesh, "PodsWouldFail", "web-7d9 (of ReplicaSet web)", `container "init" must not include "NET_ADMIN"`),
			HaveField("Held.Count", BeEquivalentTo(2))))
		const held, enforced = "warn=restricted:latest", "enforce=restricted:pinned warn=restricted:latest"
		Expect([]string{debug.labels(), mesh.labels(), done.labels()}).To(Equal([]string{held, held, enforced}))

		remove(debugPod)
		finish(injected)
		Eventually(debug.labels).Should(Equal(enforced))
		Eventually(mesh.labels).Should(Equal(enforced))
		Eventually(p.report).Should(HaveField("Held", BeNil()))
	})

	It("is held by what SCC admission would not fill in of a template, and by no old revision", func() {
		idle, bare, rolled := newNamespace("idle"), newNamespace("bare"), newNamespace("rolled")
		create(cronJob(pods.Privileged(idle.name(), "nightly")))
		plain := pods.Restricted(bare.name(), "plain")
		plain.Spec.Containers[0].SecurityContext = nil
		create(cronJob(plain))
		old := deploymentAtZero(pods.Privileged(rolled.name(), "web-1"))
		old.OwnerReferences = []metav1.OwnerReference{{APIVersion: "argoproj.io/v1alpha1", Kind: "Rollout", Name: "web", UID: "1", Controller: new(true)}}
		create(&appsv1.ReplicaSet{ObjectMeta: old.ObjectMeta, Spec: appsv1.ReplicaSetSpec{Replicas: old.Spec.Replicas, Selector: old.Spec.Selector, Template: old.Spec.Template}})

		p := newPolicy("modes: [enforce]")
		Eventually(p.report).Should(And(list("Held", idle, "PodsWouldFail", "CronJob", "privileged"), HaveField("Held.Count", BeEquivalentTo(1))))
		Expect([]string{idle.labels(), bare.labels(), rolled.labels()}).To(Equal([]string{"", "enforce=restricted:pinned", "enforce=restricted:pinned"}))
		Expect(posture("report", "-n", idle.name(), "--level", "baseline")).To(And(
			ContainSubstring("CronJob nightly: no SCC admits it, privileged"), ContainSubstring("checks: [privileged]")))
	})

	It("outlasts a revoked grant while its pod runs, unless tighten is Always", func() {
		shop := newNamespace("shop")
		grant := shop.grant("privileged")
		p := newPolicy("modes: [enforce, warn]")
		Eventually(shop.labels).Should(Equal("enforce=privileged:pinned warn=privileged:latest"))
		create(pods.Privileged(shop.name(), "agent"))
		remove(grant)
		Eventually(p.report).Should(list("Held", shop, "PodsWouldFail", "enforce stays at privileged"))
		Expect(shop.labels()).To(Equal("enforce=privileged:pinned warn=restricted:latest"))

		p.edit("tighten: Always")
		Eventually(shop.labels).Should(Equal("enforce=restricted:pinned warn=restricted:latest"))
	})

	It("keeps its version while a hook has a host that the server's version bans, and still loosens", func() {
		shop := newNamespace("shop")
		create(pods.WithHookHost(shop.name(), "web"))
		p := newPolicy("modes: [enforce], version: v1.24")
		Eventually(shop.labels).Should(Equal("enforce=restricted:v1.24"))
		p.edit("version: latest")

		version := "pinned"
		if cluster.Server.Minor >= 34 {
			Eventually(p.report).Should(list("Held", shop, "PodsWouldFail", "enforce-version does not move to v1.", "localhost"))
			version = "v1.24"
		}
		shop.grant("anyuid")
		Eventually(shop.labels).Should(Equal("enforce=baseline:" + version))
	})
})

var _ = Describe("Opting operator namespaces in", func() {
	csv := func(n namespace, labels string) {
		GinkgoHelper()
		Expect(cluster.Apply(ctx, `
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {namespace: `+n.name()+`, name: logging.v1, labels: {`+labels+`}}
spec: {displayName: Logging, install: {strategy: deployment}}`)).To(Succeed())
	}
	syncLabel := func(n namespace) string { return n.get().Labels[v1alpha1.SyncLabel] }

	It("labels only those with an operator of their own, no label, and pods that pass", func() {
		home, copied, out, busy := newNamespace("openshift-home"), newNamespace("openshift-copied"), newNamespace("openshift-out"), newNamespace("openshift-busy")
		out.label(v1alpha1.SyncLabel, "false")
		pod := create(pods.Privileged(busy.name(), "collector"))
		csv(copied, "olm.copiedFrom: elsewhere")
		csv(out, "")
		csv(busy, "")
		p := newPolicy("optInOperatorNamespaces: true, modes: [warn]")
		Eventually(p.report).Should(list("Held", busy, "OptInHeld", "collector"))
		Expect(posture("explain", "namespace", busy.name())).To(ContainSubstring(p.report().Held.Items[0].Message))

		csv(home, "")
		Eventually(home.labels).Should(Equal("warn=restricted:latest"))
		Expect([]string{syncLabel(home), syncLabel(copied), syncLabel(out), syncLabel(busy)}).To(Equal([]string{"true", "", "false", ""}))
		Eventually(home.events).Should(ConsistOf(HavePrefix("Normal OptedIn")))

		remove(pod)
		Eventually(busy.labels).Should(Equal("warn=restricted:latest"))
		Expect(syncLabel(busy)).To(Equal("true"))
	})

	It("holds for the level that OpenShift's syncer would enforce, whatever the source", func() {
		busy := newNamespace("openshift-busy")
		create(pods.Baseline(busy.name(), "collector"))
		csv(busy, "")
		p := newPolicy("optInOperatorNamespaces: true, modes: [warn], source: Workloads, loosest: baseline")
		Eventually(p.report).Should(list("Held", busy, "OptInHeld", "collector would fail restricted"))
		busy.grant("anyuid")
		Eventually(busy.labels).Should(Equal("warn=baseline:latest"))
	})
})

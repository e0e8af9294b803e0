package podsecurity_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/test/pods"
)

func deploymentAtZero(pod *corev1.Pod) *appsv1.Deployment {
	labels := map[string]string{"app": pod.Name}
	return &appsv1.Deployment{ObjectMeta: pod.ObjectMeta, Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod.Spec},
	}}
}

func cronJob(pod *corev1.Pod) *batchv1.CronJob {
	job := &batchv1.CronJob{ObjectMeta: pod.ObjectMeta, Spec: batchv1.CronJobSpec{Schedule: "@daily"}}
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	job.Spec.JobTemplate.Spec.Template.Spec = pod.Spec
	return job
}

var _ = Describe("Syncing from workloads", func() {
	It("waits for a workload, lets a release arrive whole, and then only tightens", func() {
		shop := newNamespace("shop")
		p := newPolicy("source: Workloads, loosest: baseline, modes: [enforce, warn], settleTime: 1h")
		Eventually(p.report).Should(list("Waiting", shop, "NoWorkloads"))
		Expect(shop.labels()).To(BeEmpty())

		create(pods.Restricted(shop.name(), "first"))
		Eventually(p.report).Should(list("Held", shop, "Settling", "restricted has stood"))
		Expect(shop.labels()).To(Equal("warn=restricted:latest"))
		backup := create(cronJob(pods.Baseline(shop.name(), "backup")))
		Eventually(p.report).Should(list("Held", shop, "Settling", "baseline has stood"))
		p.edit("settleTime: 1s")
		Eventually(shop.labels).Should(Equal("enforce=baseline:pinned warn=restricted:latest"))

		remove(backup)
		Eventually(shop.labels).Should(Equal("enforce=restricted:pinned warn=restricted:latest"))
		create(deploymentAtZero(pods.Baseline(shop.name(), "later")))
		Eventually(p.report).Should(list("Capped", shop, "KeptStricter", "Deployment "+shop.name()+"/later"))
		Expect(shop.labels()).To(Equal("enforce=restricted:pinned warn=restricted:latest"))

		By("loosening when an admin removes the labels")
		patch(shop.get(), "metadata: {labels: {pod-security.kubernetes.io/enforce: null, pod-security.kubernetes.io/warn: null}}")
		Eventually(shop.labels).Should(Equal("enforce=baseline:pinned warn=baseline:latest"))
	})

	It("holds enforce for a template past the cap, and never enforces privileged", func() {
		shop := newNamespace("shop")
		create(deploymentAtZero(pods.Privileged(shop.name(), "agent")))
		p := newPolicy("source: Workloads, loosest: privileged, modes: [enforce, warn], settleTime: 1s")
		Eventually(shop.labels).Should(Equal("warn=privileged:latest"))
		Consistently(shop.labels).Should(Equal("warn=privileged:latest"))

		p.edit("loosest: baseline")
		Eventually(p.report).Should(And(list("Held", shop, "PodsWouldFail", "Deployment "+shop.name()+"/agent"), list("Capped", shop, "Capped")))
		Expect(shop.labels()).To(Equal("warn=baseline:latest"))
	})

	It("starts to settle only when the workload that is past the cap has gone", func() {
		shop := newNamespace("shop")
		create(deploymentAtZero(pods.Restricted(shop.name(), "web")))
		legacy := create(deploymentAtZero(pods.Baseline(shop.name(), "legacy")))
		p := newPolicy("source: Workloads, loosest: restricted, modes: [enforce], settleTime: 1h")
		Eventually(p.report).Should(list("Held", shop, "PodsWouldFail"))

		gone := time.Now().Add(time.Second).Truncate(time.Second)
		time.Sleep(time.Until(gone))
		remove(legacy)
		Eventually(p.report).Should(list("Held", shop, "Settling"))
		words := strings.Fields(p.report().Held.Items[0].Message)
		Expect(time.Parse(time.RFC3339+".", words[len(words)-1])).To(BeTemporally(">=", gone.Add(time.Hour)))
	})
})

package podsecurity_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"

	. "github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/test/fixtures"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
)

func TestAWorkloadFailsExactlyWhatItsWholePodFails(t *testing.T) {
	evaluate, r := fixtures.Upstream(t), rand.New(rand.NewPCG(3, 4))
	filler := randfill.NewWithSeed(5).NilChance(0.4).NumElements(1, 2).Funcs(
		// A valid volume has one source.
		func(v *corev1.VolumeSource, _ randfill.Continue) {
			*v = scenery.Pick(r, corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{}}, corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{}},
				corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}}, corev1.VolumeSource{CSI: &corev1.CSIVolumeSource{}})
		},
		func(os *corev1.OSName, _ randfill.Continue) { *os = scenery.Pick(r, corev1.Linux, corev1.Windows) },
	)
	for i := range 300 {
		pod := &corev1.Pod{}
		filler.Fill(&pod.Spec)
		pod.Annotations = map[string]string{scenery.Pick(r, "note", "seccomp.security.alpha.kubernetes.io/pod",
			"container.apparmor.security.beta.kubernetes.io/c"): "unconfined"}
		version, level := scenery.Pick(r, "latest", "latest", fmt.Sprint("v1.", r.IntN(40))), scenery.Pick(r, Restricted, Baseline)
		var details []string
		for _, blocker := range fixtures.JudgeAt(t, version).Blockers(level, []Workload{fixtures.WorkloadOf(t, pod)}) {
			for _, failure := range blocker.Failures {
				details = append(details, failure.Detail)
			}
			for _, finding := range blocker.Findings() {
				if finding.Field == blocker.SpecPath {
					t.Fatalf("case %d: no field was found for the check %s", i, finding.ID)
				}
			}
		}
		if want := evaluate(level, version, pod).ForbiddenDetails; !slices.Equal(details, want) {
			t.Fatalf("case %d, %s at %s:\n got %q\nwant %q", i, level, version, details, want)
		}
	}
}

func TestReplicasShareWhatIsKeptOfThem(t *testing.T) {
	replica := func(suffix string) Workload {
		pod := pods.Restricted("shop", "web")
		pod.Annotations = map[string]string{"ip": suffix}
		pod.Spec.NodeName, pod.Spec.Containers[0].Env = suffix, []corev1.EnvVar{{Name: suffix}}
		pod.Spec.Volumes = []corev1.Volume{{Name: "kube-api-access-" + suffix, VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}}}}
		return fixtures.WorkloadOf(t, pod)
	}
	if replica("a") != replica("b") {
		t.Error("two replicas are kept apart")
	}
}

func TestWhatCountsAsAWorkload(t *testing.T) {
	revision := metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "Deployment", Controller: new(true)}}}
	none := new(int32(0))
	for _, c := range []struct {
		name   string
		object metav1.Object
		want   string
	}{
		{"a pending pod", &corev1.Pod{}, "counts"},
		{"a pod that succeeded", &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodSucceeded}}, "ended"},
		{"a pod that failed", &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodFailed}}, "ended"},
		{"a pod with the label of a build, which only OpenShift exempts", &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"openshift.io/build.name": "b"}}}, "counts"},
		{"a Deployment at zero", &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: none}}, "counts"},
		{"a ReplicaSet of its own at zero", &appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Replicas: none}}, "counts"},
		{"a Deployment's old revision", &appsv1.ReplicaSet{ObjectMeta: revision, Spec: appsv1.ReplicaSetSpec{Replicas: none}}, "idle"},
		{"a revision that still runs", &appsv1.ReplicaSet{ObjectMeta: revision}, "counts"},
		{"a StatefulSet", &appsv1.StatefulSet{}, "counts"},
		{"a DaemonSet", &appsv1.DaemonSet{}, "counts"},
		{"a CronJob", &batchv1.CronJob{}, "counts"},
		{"a Job", &batchv1.Job{}, "counts"},
		{"a finished Job", &batchv1.Job{Status: batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: "Complete", Status: "True"}}}}, "ended"},
		{"a ReplicationController with no template", &corev1.ReplicationController{}, "left out"},
		{"a ConfigMap", &corev1.ConfigMap{}, "left out"},
	} {
		got := "left out"
		if workload, kept := NewWorkload(c.object); kept && workload.Ended != 0 {
			got = "ended"
		} else if workload.Idle {
			got = "idle"
		} else if kept {
			got = "counts"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

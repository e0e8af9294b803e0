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
	"github.com/posture-operator/posture/test/pods"
)

func workloadOf(t *testing.T, pod *corev1.Pod) Workload {
	t.Helper()
	workload, live := NewWorkload(pod)
	if !live {
		t.Fatalf("pod %s does not count", pod.Name)
	}
	return workload
}

func TestAWorkloadFailsExactlyWhatItsWholePodFails(t *testing.T) {
	evaluate, r := upstream(t), rand.New(rand.NewPCG(3, 4))
	filler := randfill.NewWithSeed(5).NilChance(0.4).NumElements(1, 2).Funcs(
		// A valid volume has one source.
		func(v *corev1.VolumeSource, _ randfill.Continue) {
			*v = pick(r, corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{}}, corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{}},
				corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}}, corev1.VolumeSource{CSI: &corev1.CSIVolumeSource{}})
		},
		func(os *corev1.OSName, _ randfill.Continue) { *os = pick(r, corev1.Linux, corev1.Windows) },
	)
	for i := range 300 {
		pod := &corev1.Pod{}
		filler.Fill(&pod.Spec)
		pod.Annotations = map[string]string{pick(r, "note", "seccomp.security.alpha.kubernetes.io/pod",
			"container.apparmor.security.beta.kubernetes.io/c"): "unconfined"}
		version, level := pick(r, "latest", "latest", fmt.Sprint("v1.", r.IntN(40))), pick(r, Restricted, Baseline)
		var details []string
		for _, blocker := range judgeAt(t, version).Blockers(level, []Workload{workloadOf(t, pod)}) {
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
		return workloadOf(t, pod)
	}
	if replica("a") != replica("b") {
		t.Error("two replicas are kept apart")
	}
}

func TestWhatCountsAsAWorkload(t *testing.T) {
	revision := metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: "Deployment", Controller: new(true)}}}
	none := new(int32(0))
	for _, c := range []struct {
		name   string
		object metav1.Object
		counts bool
	}{
		{"a pending pod", &corev1.Pod{}, true},
		{"a pod that succeeded", &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodSucceeded}}, false},
		{"a pod that failed", &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodFailed}}, false},
		{"a build pod", &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"openshift.io/build.name": "b"}}}, false},
		{"a Deployment at zero", &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: none}}, true},
		{"a ReplicaSet of its own at zero", &appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Replicas: none}}, true},
		{"a Deployment's old revision", &appsv1.ReplicaSet{ObjectMeta: revision, Spec: appsv1.ReplicaSetSpec{Replicas: none}}, false},
		{"a revision that still runs", &appsv1.ReplicaSet{ObjectMeta: revision}, true},
		{"a StatefulSet", &appsv1.StatefulSet{}, true},
		{"a DaemonSet", &appsv1.DaemonSet{}, true},
		{"a CronJob", &batchv1.CronJob{}, true},
		{"a Job", &batchv1.Job{}, true},
		{"a finished Job", &batchv1.Job{Status: batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: "Complete", Status: "True"}}}}, false},
		{"a ReplicationController with no template", &corev1.ReplicationController{}, false},
		{"a ConfigMap", &corev1.ConfigMap{}, false},
	} {
		if _, counts := NewWorkload(c.object); counts != c.counts {
			t.Errorf("%s counts: %t, want %t", c.name, counts, c.counts)
		}
	}
}

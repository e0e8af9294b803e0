package podsecurity

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/api/v1alpha1"
)

func TestWhichImagesAPatternMatches(t *testing.T) {
	for _, c := range []struct {
		pattern, image string
		matches        bool
	}{
		{"a.io/b:*", "a.io/b:1", true},
		{"a.io/b:*", "a.io/b", false},
		{"a.io/b", "a.io/b2", false},
		{"a.io/b", "x/a.io/b", false},
		{"a.io/*", "a.io/b/c:1", true},
		{"a*a", "a", false},
		{"*b*b", "abb", true},
	} {
		if got := (Images{c.pattern}).Match(c.image); got != c.matches {
			t.Errorf("%s matches %s: got %v", c.pattern, c.image, got)
		}
	}
}

// agent has a privileged container for each image.
func agent(account string, images ...string) Workload {
	pod := PassingPod()
	container := pod.Spec.Containers[0]
	container.SecurityContext.Privileged = new(true)
	pod.Spec.ServiceAccountName, pod.Spec.Containers = account, nil
	for _, image := range images {
		container.Name, container.Image = "of-"+image, image
		pod.Spec.Containers = append(pod.Spec.Containers, container)
	}
	host := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/"}}
	pod.Spec.Volumes = []corev1.Volume{{Name: "host", VolumeSource: host}}
	return NewWorkloadAt(Object{Kind: "DaemonSet", Namespace: "n", Name: account}, "spec", pod)
}

func TestTheNeededExceptionsAdmitTheirBlockers(t *testing.T) {
	g := NewWithT(t)
	judge := Server{}.JudgeOrLatest(Latest)
	workloads := []Workload{agent("b", "${IMAGE}"), agent("a", "reg:5000/a", "b:1@sha256:0", "c@sha256:0")}
	entries := NeededExceptions(judge.Blockers(Restricted, workloads))
	checks := []v1alpha1.PodSecurityCheck{"hostPathVolumes", "privileged", "restrictedVolumes"}
	g.Expect(entries).To(Equal([]v1alpha1.WorkloadException{
		{
			Namespace: "n", ServiceAccount: "a", Checks: checks, Reason: "needed by DaemonSet a",
			Images: []string{"b:*", "c@*", "reg:5000/a", "reg:5000/a:*"},
		},
		{Namespace: "n", ServiceAccount: "b", Checks: checks, Reason: "needed by DaemonSet b"},
	}))
	var pasted []v1alpha1.WorkloadException
	g.Expect(yaml.UnmarshalStrict([]byte(AsListItem(entries[0])+"\n"+AsListItem(entries[1])), &pasted)).To(Succeed())
	g.Expect(pasted).To(Equal(entries))
	allowances := Allowances{}
	for _, check := range checks {
		allowances.Add("a", CheckID(check), entries[0].Images)
	}
	g.Expect(judge.Blockers(Restricted, allowances.Excuse(workloads))).To(ConsistOf(HaveField("Name", "b")))
}

func TestANeededExceptionNamesOnlyTheWorkloadsThatNeedIt(t *testing.T) {
	pod := PassingPod()
	pod.Spec.ServiceAccountName, pod.Spec.HostPID = "a", true
	pod.Spec.Containers[0].Name, pod.Spec.Containers[0].Image = "probe", "probe:1"
	probe := NewWorkloadAt(Object{Kind: "Job", Namespace: "n", Name: "probe"}, "spec", pod)
	blockers := Server{}.JudgeOrLatest(Latest).Blockers(Baseline, []Workload{agent("a", "agent:1"), probe})
	NewWithT(t).Expect(NeededExceptions(blockers)).To(ConsistOf(
		HaveField("Reason", "needed by Job probe"), HaveField("Reason", "needed by DaemonSet a")))
}

func TestAnExcusedContainerHasNoFinding(t *testing.T) {
	allowances := Allowances{"a": {"privileged": {"one"}, "hostPathVolumes": {AnyImage}}}
	blockers := Server{}.JudgeOrLatest(Latest).Blockers(Baseline, allowances.Excuse([]Workload{agent("a", "one", "two")}))
	NewWithT(t).Expect(blockers[0].Findings()).To(ConsistOf(HaveField("Container", "of-two")))
}

func TestACheckIsExceptedOnlyForTheImagesThatFailIt(t *testing.T) {
	pod := PassingPod()
	pod.Spec.Containers[0].Name, pod.Spec.Containers[0].Image = "app", "app:1"
	injected := *pod.Spec.Containers[0].DeepCopy()
	injected.Name, injected.Image = "init", "mesh:1"
	injected.SecurityContext.Capabilities.Add = []corev1.Capability{"NET_ADMIN"}
	pod.Spec.InitContainers, pod.Spec.HostPID = []corev1.Container{injected}, true
	blockers := Server{}.JudgeOrLatest(Latest).Blockers(Restricted, []Workload{NewWorkloadAt(Object{}, "spec", pod)})
	type checks = []v1alpha1.PodSecurityCheck
	NewWithT(t).Expect(NeededExceptions(blockers)).To(HaveExactElements(
		And(HaveField("Checks", checks{"capabilities_baseline", "capabilities_restricted"}), HaveField("Images", []string{"mesh:*"})),
		And(HaveField("Checks", checks{"hostNamespaces"}), HaveField("Images", []string{"app:*", "mesh:*"})),
	))
}

func TestATemplateOnTheHostsNetworkNeedsItsPortsExcepted(t *testing.T) {
	pod := PassingPod()
	pod.Spec.HostNetwork, pod.Spec.Containers[0].Ports = true, []corev1.ContainerPort{{ContainerPort: 9100}}
	failures := Server{}.JudgeOrLatest(Latest).Failures(Baseline, ShapeOf(pod))
	NewWithT(t).Expect(failures).To(ContainElement(HaveField("ID", CheckID("hostPorts"))))
}

package podsecurity

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

func podWithContainer(name string) *corev1.PodTemplateSpec {
	pod := passingPod()
	pod.Spec.Containers[0].Name = name
	return pod
}

func TestAMemoKeepsOnlyWhatIsOfAnOrdinarySize(t *testing.T) {
	g := NewWithT(t)
	memo, runs := newMemo[int, int](), 0
	run := func() int { runs++; return runs }
	small, large := shapeOf(podWithContainer("app")), shapeOf(podWithContainer(strings.Repeat("a", maxMemoShape)))
	g.Expect([]int{memo.get(small, 0, run), memo.get(small, 0, run), memo.get(small, 1, run)}).To(Equal([]int{1, 1, 2}))
	g.Expect([]int{memo.get(large, 0, run), memo.get(large, 0, run)}).To(Equal([]int{3, 4}))
}

func TestOneShapeIsJudgedAfreshForEachVersionLevelAndPlace(t *testing.T) {
	g := NewWithT(t)
	pod := podWithContainer("app")
	pod.Spec.SecurityContext.RunAsUser = new(int64(0)) // Restricted forbids it from v1.23 on.
	findings := func(version string, level Level, name string, specPath fieldpath.Path) (found []string) {
		workloads := []Workload{NewWorkloadAt(Object{Name: name}, specPath, pod)}
		for _, blocker := range (Server{}).judge(version).Blockers(level, workloads) {
			for _, finding := range blocker.Findings() {
				found = append(found, finding.Object.Name+" "+finding.Field.String())
			}
		}
		return found
	}
	inPod, inTemplate := fieldpath.New("spec"), fieldpath.New("spec", "template", "spec")
	g.Expect(findings("v1.23", Restricted, "a", inPod)).To(ConsistOf("a spec.securityContext.runAsUser"))
	g.Expect(findings("v1.22", Restricted, "a", inPod)).To(BeEmpty())
	g.Expect(findings("v1.23", Baseline, "a", inPod)).To(BeEmpty())
	g.Expect(findings("v1.23", Restricted, "b", inPod)).To(ConsistOf("b spec.securityContext.runAsUser"))
	g.Expect(findings("v1.23", Restricted, "a", inTemplate)).To(ConsistOf("a spec.template.spec.securityContext.runAsUser"))
}

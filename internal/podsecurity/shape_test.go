package podsecurity

import (
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

func podWithContainer(name string) *corev1.PodTemplateSpec {
	pod := PassingPod()
	pod.Spec.Containers[0].Name = name
	return pod
}

func TestAResultLivesAsLongAsItsShapeIsInUse(t *testing.T) {
	g := NewWithT(t)
	runs := 0
	run := func() int { runs++; return runs }
	ask := func(question int) int { return Once(ShapeOf(podWithContainer("kept")), question, run) }
	inUse := ShapeOf(podWithContainer("kept"))
	encoded := inUse.encoded
	g.Expect([]int{ask(0), ask(0), ask(1)}).To(Equal([]int{1, 1, 2}))
	runtime.KeepAlive(inUse)

	g.Eventually(func() bool {
		runtime.GC()
		shapes.Lock()
		defer shapes.Unlock()
		_, kept := shapes.byEncoding[encoded]
		return kept
	}).Should(BeFalse())
}

func TestAPodHasTheShapeOfItsTemplate(t *testing.T) {
	template, pod := podWithContainer("app"), podWithContainer("app")
	token := corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}}
	pod.Spec.Volumes = []corev1.Volume{{Name: "kube-api-access-x", VolumeSource: token}}
	NewWithT(t).Expect(ShapeOf(pod)).To(BeIdenticalTo(ShapeOf(template)))
}

func TestOneShapeIsJudgedAfreshForEachVersionLevelAndPlace(t *testing.T) {
	g := NewWithT(t)
	pod := podWithContainer("app")
	pod.Spec.SecurityContext.RunAsUser = new(int64(0)) // Restricted forbids it from v1.23 on.
	findings := func(version string, level Level, name string, specPath fieldpath.Path) (found []string) {
		workloads := []Workload{NewWorkloadAt(Object{Name: name}, specPath, pod)}
		for _, blocker := range (Server{}).JudgeOrLatest(version).Blockers(level, workloads) {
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

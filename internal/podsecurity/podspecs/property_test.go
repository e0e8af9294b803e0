package podspecs_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/randfill"

	"github.com/posture-operator/posture/internal/podsecurity/podspecs"
)

func TestWhatIsReadOfAPodIsJudgedLikeAllOfIt(t *testing.T) {
	g := NewWithT(t)
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	g.Expect(err).NotTo(HaveOccurred())
	// These types have forms that random fields do not add up to.
	filler := randfill.NewWithSeed(1).NilChance(0.4).NumElements(1, 2).Funcs(
		func(*resource.Quantity, randfill.Continue) {},
		func(*intstr.IntOrString, randfill.Continue) {},
		func(*corev1.EphemeralVolumeSource, randfill.Continue) {},
	)
	for range 200 {
		var pod corev1.Pod
		filler.Fill(&pod.Spec)
		pod.APIVersion, pod.Kind, pod.Spec.Containers = "v1", "Pod", append(pod.Spec.Containers, corev1.Container{})
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&pod)
		g.Expect(err).NotTo(HaveOccurred())
		stated := podspecs.AsTemplates(&unstructured.Unstructured{Object: content})
		found := stated.Specs
		g.Expect(stated.Err).NotTo(HaveOccurred())
		for _, level := range []psa.Level{psa.LevelBaseline, psa.LevelRestricted} {
			standard := psa.LevelVersion{Level: level, Version: psa.LatestVersion()}
			g.Expect(evaluator.EvaluatePod(standard, &found[0].Template.ObjectMeta, &found[0].Template.Spec)).
				To(Equal(evaluator.EvaluatePod(standard, &pod.ObjectMeta, &pod.Spec)))
		}
	}
}

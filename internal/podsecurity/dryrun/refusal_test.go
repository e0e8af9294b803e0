package dryrun

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/guard"
)

func TestARefusalAtRestrictedTellsWhichChecksFailAtEachLevel(t *testing.T) {
	g := NewWithT(t)
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	g.Expect(err).NotTo(HaveOccurred())
	ids := func(failures []podsecurity.Failure) (all []podsecurity.CheckID) {
		for _, failure := range failures {
			all = append(all, failure.ID)
		}
		return all
	}
	contexts := []string{
		"procMount: Unmasked",
		"", "privileged: true", "runAsUser: 0", "runAsNonRoot: false", "seLinuxOptions: {user: 'a), b ('}",
		"capabilities: {add: [CHOWN, SETUID]}", "capabilities: {add: [CHOWN, NET_ADMIN]}", "capabilities: {add: ['a), b']}",
		"capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}",
		"seccompProfile: {type: Unconfined}", "seccompProfile: {type: RuntimeDefault}", "appArmorProfile: {type: Unconfined}",
	}
	fields := []string{
		"", "hostPID: true", "volumes: [{name: a, hostPath: {path: /}}]", "volumes: [{name: hostPath, nfs: {}}]",
		"volumes: [{name: a, nfs: {}}, {name: b, hostPath: {path: /}}]", "securityContext: {sysctls: [{name: kernel.msgmax}]}",
	}
	for _, first := range contexts {
		for _, second := range contexts {
			for _, field := range fields {
				text := fmt.Sprintf("containers: [{name: a, securityContext: {%s}}, {name: b, securityContext: {%s}}]\n%s",
					first, second, field)
				var pod corev1.Pod
				g.Expect(yaml.UnmarshalStrict([]byte(text), &pod.Spec)).To(Succeed())
				standard := psa.LevelVersion{Level: psa.LevelRestricted, Version: psa.LatestVersion()}
				restricted := policy.AggregateCheckResults(evaluator.EvaluatePod(standard, &pod.ObjectMeta, &pod.Spec))
				refusal := parseRefusal(podsecurity.Restricted, restricted.ForbiddenDetail())
				shape := podsecurity.ShapeOf(&corev1.PodTemplateSpec{Spec: pod.Spec})
				g.Expect(ids(refusal.Failures)).To(ConsistOf(ids(latest.Failures(podsecurity.Restricted, shape))), text)
				g.Expect(ids(refusal.AtBaseline)).To(ConsistOf(ids(latest.Failures(podsecurity.Baseline, shape))), text)
			}
		}
	}
}

func TestARefusalThatIsGarbledOrUnknownNeverPasses(t *testing.T) {
	const ofGuard = guard.Uncovered + ` "a" covers this: `
	for text, want := range map[string]podsecurity.Level{
		"":                       podsecurity.Baseline,
		"(a new form)":           podsecurity.Baseline,
		"a new check (a detail)": podsecurity.Baseline,
		`runAsNonRoot != true (container "cu... must set it), runAsUser=0 (pod)` + ofGuard + "runAsNonRoot, runAsUser": podsecurity.Restricted,
		`unrestricted capabilities (container "a" must drop ALL)` + ofGuard +
			"capabilities_restricted; an exception would also need: capabilities_baseline": podsecurity.Baseline,
	} {
		g, refusal := NewWithT(t), parseRefusal(podsecurity.Restricted, text)
		g.Expect(refusal.Failures).NotTo(BeEmpty(), text)
		g.Expect(refusal.Level()).To(Equal(want), text)
	}
}

package plan

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/guard"
)

func policyOfYAML(g Gomega, spec string) (*Policy, error) {
	var object v1alpha1.PodSecurityPolicySync
	g.Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &object.Spec)).To(Succeed())
	return NewPolicy(&object)
}

func TestAnExceptionLastsThroughItsDateOrForEver(t *testing.T) {
	g := NewWithT(t)
	policy, err := policyOfYAML(g, `exceptions: [
  {namespace: dated, level: baseline, reason: r, untilDate: "2027-03-31"},
  {namespace: open, level: baseline, reason: r}],
  workloadExceptions: [{namespace: dated, serviceAccount: a, checks: [hostPorts], reason: r, until: "2027-03-31"}]`)
	g.Expect(err).NotTo(HaveOccurred())
	april := time.Date(2027, 4, 1, 0, 0, 0, 0, time.UTC)
	for now, active := range map[time.Time]bool{april.Add(-time.Second): true, april: false} {
		g.Expect(policy.ExceptionFor("dated", now).Active).To(Equal(active))
		g.Expect(policy.WorkloadExceptionsFor("dated", now)[0].Active).To(Equal(active))
		g.Expect(policy.ExceptionFor("open", now).Active).To(BeTrue())
	}
}

func TestAWorkloadExceptionFromAFileIsChecked(t *testing.T) {
	g := NewWithT(t)
	for fields, fault := range map[string]string{
		"checks: [hostPorts]":                                      `serviceAccount ""`,
		"serviceAccount: a":                                        "it needs",
		"serviceAccount: a, checks: [hostPID]":                     `"hostPID" is no check`,
		"serviceAccount: a, checks: [hostPorts], images: []":       "images is empty",
		"serviceAccount: a, checks: [hostPorts], images: ['a|.*']": "is no image",
		"serviceAccount: a, checks: [hostPorts], until: soon":      "neither a date",
	} {
		_, err := policyOfYAML(g, "workloadExceptions: [{namespace: ns, reason: r, "+fields+"}]")
		g.Expect(err).To(MatchError(And(ContainSubstring("spec.workloadExceptions[0]"), ContainSubstring(fault))))
	}
}

// planUnderGuard plans for a namespace that enforces restricted, and whose guard lets a pod that is there use hostPID.
func planUnderGuard(g Gomega, spec string, facts GuardFacts) Plan {
	policy, err := policyOfYAML(g, "source: Workloads, loosest: baseline, modes: [enforce], conflicts: Overwrite, "+spec)
	g.Expect(err).NotTo(HaveOccurred())
	present := guard.Guard{
		Level: podsecurity.Restricted, Version: "v1.34",
		Allowances: podsecurity.Allowances{"default": {"hostNamespaces": {podsecurity.AnyImage}}},
	}
	object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ns", Labels: present.Labels()}}
	object.Labels[enforceKey] = "restricted"
	pod := podsecurity.PassingPod()
	pod.Spec.HostPID = true
	read := Facts{WorkloadsRead: true, Admission: Admission{Guard: facts}, Workloads: []podsecurity.Workload{
		podsecurity.NewWorkloadAt(podsecurity.Object{Kind: "DaemonSet", Name: "agent"}, "spec", pod),
	}}
	return New(NewSituation(policy, podsecurity.Server{Minor: 34}, NewNamespace(object), read, time.Unix(0, 0)))
}

func TestTheLabelLoosensOnlyForAGuardThatIsInForceAndWillLast(t *testing.T) {
	const excepted = "workloadExceptions: [{namespace: ns, serviceAccount: default, checks: [hostNamespaces], reason: r}]"
	shown, sound := Canary{Shown: "restricted.v1.34", Recent: true}, &guard.Stored{Intact: true, Lasting: true}
	for title, c := range map[string]struct {
		spec    string
		facts   GuardFacts
		loosens bool
	}{
		"all is shown":                {excepted, GuardFacts{Stored: sound, Canary: shown}, true},
		"no canary":                   {excepted, GuardFacts{Stored: sound}, false},
		"an old canary":               {excepted, GuardFacts{Stored: sound, Canary: Canary{Shown: shown.Shown}}, false},
		"an unread admission policy":  {excepted, GuardFacts{Canary: shown}, false},
		"an edited one":               {excepted, GuardFacts{Stored: &guard.Stored{Lasting: true}, Canary: shown}, false},
		"one that goes with the CRDs": {excepted, GuardFacts{Stored: &guard.Stored{Intact: true}, Canary: shown}, false},
		"labels that no policy gave":  {"", GuardFacts{Stored: sound, Canary: shown}, false},
	} {
		t.Run(title, func(t *testing.T) {
			g := NewWithT(t)
			_, moves := planUnderGuard(g, c.spec, c.facts).EnforceChange()
			g.Expect(moves).To(Equal(c.loosens))
		})
	}
}

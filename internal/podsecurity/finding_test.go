package podsecurity_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	. "github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/test/fixtures"
)

func TestAFindingNamesItsCheckContainerAndField(t *testing.T) {
	const passing = "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}"
	const pod = "securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}"
	for name, c := range map[string]struct {
		level    Level
		template string
		want     []string
	}{
		"an absent field is named where it would go": {Restricted, "spec: {containers: [{name: a}]}", []string{
			"allowPrivilegeEscalation a spec.containers[0].securityContext.allowPrivilegeEscalation",
			"capabilities_restricted a spec.containers[0].securityContext.capabilities.drop",
			"runAsNonRoot a spec.containers[0].securityContext.runAsNonRoot",
			"seccompProfile_restricted a spec.containers[0].securityContext.seccompProfile",
		}},
		"a bad value on the pod is the pod's fault alone": {
			Restricted, "spec: {securityContext: {runAsNonRoot: false, seccompProfile: {type: RuntimeDefault}}, containers: [{name: a, " + passing + "}]}",
			[]string{"runAsNonRoot  spec.securityContext.runAsNonRoot"},
		},
		"only the container at fault is named": {
			Restricted, "spec: {" + pod + ", initContainers: [{name: i, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL], add: [CHOWN]}}}], " +
				"containers: [{name: a, " + passing + "}]}",
			[]string{"capabilities_restricted i spec.initContainers[0].securityContext.capabilities.add"},
		},
		"an index counts the harmless entries before it": {
			Baseline, "spec: {volumes: [{name: s, secret: {}}, {name: h, hostPath: {path: /}}], containers: [{name: a, ports: [{containerPort: 1}, {hostPort: 2}]}]}",
			[]string{"hostPathVolumes  spec.volumes[1]", "hostPorts a spec.containers[0].ports[1].hostPort"},
		},
		"one check may fail in two fields": {
			Baseline, "spec: {hostPID: true, hostIPC: true, containers: [{name: a}]}",
			[]string{"hostNamespaces  spec.hostPID", "hostNamespaces  spec.hostIPC"},
		},
		"an annotation is beside the spec": {
			Baseline, "{metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/a: unconfined}}, spec: {containers: [{name: a}]}}",
			[]string{"appArmorProfile  metadata.annotations[container.apparmor.security.beta.kubernetes.io/a]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "1"}}
			g.Expect(yaml.UnmarshalStrict([]byte(c.template), &deployment.Spec.Template)).To(Succeed())
			workload, _ := NewWorkload(deployment)
			var got []string
			for _, finding := range fixtures.JudgeAt(t, Latest).Blockers(c.level, []Workload{workload})[0].Findings() {
				g.Expect(finding.Object).To(Equal(Object{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web", UID: "1"}))
				g.Expect(finding.Field.String()).To(HavePrefix("spec.template."))
				got = append(got, fmt.Sprint(finding.ID, " ", finding.Container, " ", strings.TrimPrefix(finding.Field.String(), "spec.template.")))
			}
			g.Expect(got).To(Equal(c.want))
		})
	}
}

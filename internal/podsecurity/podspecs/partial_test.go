package podspecs_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/podspecs"
)

const bare = "{containers: [{name: c, image: i}]}"

// failedChecks names what some specs fail at restricted.
func failedChecks(specs []podspecs.Found) string {
	judge := podsecurity.Server{}.JudgeOrLatest(podsecurity.Latest)
	var checks []string
	for _, spec := range specs {
		for _, failure := range judge.Failures(podsecurity.Restricted, podsecurity.ShapeOf(spec.Template)) {
			checks = append(checks, string(failure.ID))
		}
	}
	return strings.Join(checks, " ")
}

func TestOnlyWhatIsStatedFails(t *testing.T) {
	for spec, want := range map[string]string{
		bare:                              "",
		"{steps: [{image: i}]}":           "",
		"{a: POD}":                        "privileged",
		"{a: {hostNetwork: true}}":        "hostNamespaces",
		"{a: {hostNetwork: false}}":       "",
		"{ports: [{hostPort: 80}]}":       "hostPorts",
		"{ports: [{containerPort: 80}]}":  "",
		"{securityContext: {fsGroup: 1}}": "",

		"{podSecurityContext: {runAsUser: 0}}":                                  "runAsUser",
		"{securityContext: {runAsNonRoot: false}}":                              "runAsNonRoot",
		"{securityContext: {sysctls: [{name: kernel.msgmax, value: '1'}]}}":     "sysctls",
		"{containerSecurityContext: {capabilities: {add: [NET_ADMIN]}}}":        "capabilities_restricted",
		"{securityContext: {capabilities: {drop: [NET_RAW]}}}":                  "",
		"{securityContext: {privileged: '{{inputs.p}}'}}":                       "",
		"{agent: {enabled: false, securityContext: {privileged: true}}}":        "",
		"{extraVolumes: [{name: v, hostPath: {path: /}}]}":                      "restrictedVolumes",
		"{volumes: [{name: v, containerDisk: {image: i}}]}":                     "",
		"{containers: [{image: i}], thanos: {securityContext: {runAsUser: 0}}}": "runAsUser",
		"{hostPID: true, hostIPC: '${X}', containers: [{image: i}]}":            "hostNamespaces",
	} {
		t.Run(spec, func(t *testing.T) {
			g := NewWithT(t)
			stated := podspecs.Of(object(t, "example.com/v1", "Furnace", "spec: "+spec))
			g.Expect(stated.Err).NotTo(HaveOccurred())
			g.Expect(stated.Unseen).To(BeTrue())
			g.Expect(stated.Specs).NotTo(ContainElement(HaveField("Partial", false)))
			g.Expect(failedChecks(stated.Specs)).To(Equal(want))
		})
	}
}

func TestWhatAKindsRowDecides(t *testing.T) {
	const (
		template = "{template: {spec: POD}}"
		wrapped  = "{components: [{template: {kind: Job, spec: " + template + ", apiVersion: "
	)
	for name, c := range map[string]struct {
		apiVersion, kind, spec string
		partial                bool
	}{
		"a Deployment": {"apps/v1", "Deployment", template, false},
		"a Rollout":    {"argoproj.io/v1alpha1", "Rollout", template, false},
		"a Service":    {"serving.knative.dev/v1", "Service", template, false},
		"a Revision":   {"serving.knative.dev/v1", "Revision", "POD", false},
		"a PyTorchJob": {"kubeflow.org/v1", "PyTorchJob", template, true},
		"a Volcano Job": {
			"batch.volcano.sh/v1alpha1", "Job", "{tasks: [" + template + "]}", false,
		},
		"a Volcano Job whose plugin adds a container": {
			"batch.volcano.sh/v1alpha1", "Job", "{plugins: {pytorch: []}, tasks: [" + template + "]}", true,
		},
		"a wrapped Job": {
			"workload.codeflare.dev/v1beta2", "AppWrapper", wrapped + "batch/v1}}]}", false,
		},
		"a wrapped kind that is unlisted": {
			"workload.codeflare.dev/v1beta2", "AppWrapper", wrapped + "example.com/v1}}]}", true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			stated := podspecs.Of(object(t, c.apiVersion, c.kind, "spec: "+c.spec))
			g.Expect(stated.Unseen).To(Equal(c.partial))
			g.Expect(stated.Specs).To(ConsistOf(HaveField("Partial", c.partial)))
		})
	}
}

func TestAGameServerGetsAHostPortUnlessItsPolicyIsNone(t *testing.T) {
	for policy, want := range map[string]string{"Dynamic": "hostPorts", "Passthrough": "hostPorts", "None": ""} {
		server := object(t, "agones.dev/v1", "GameServer", "spec: {ports: [{portPolicy: "+policy+"}]}")
		NewWithT(t).Expect(failedChecks(podspecs.Of(server).Specs)).To(Equal(want), policy)
	}
}

func TestAKindThatIsSaidToHoldTemplatesIsTakenAsWritten(t *testing.T) {
	g := NewWithT(t)
	stated := podspecs.AsTemplates(object(t, "example.com/v1", "Furnace", "spec: {template: {spec: "+bare+"}}"))
	g.Expect(failedChecks(stated.Specs)).To(ContainSubstring("runAsNonRoot"))
	g.Expect(stated.Unseen).To(BeFalse())
	g.Expect(podspecs.AsTemplates(object(t, "example.com/v1", "Furnace", "spec: {size: 1}")).Unseen).To(BeTrue())
}

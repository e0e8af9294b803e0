package podspecs_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity/podspecs"
)

// object makes an object of YAML in which POD stands for a pod spec.
func object(t *testing.T, apiVersion, kind, body string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	body = strings.ReplaceAll(body, "POD", "{containers: [{name: c, image: i, securityContext: {privileged: true}}]}")
	NewWithT(t).Expect(yaml.Unmarshal([]byte(body), &u.Object)).To(Succeed())
	u.SetAPIVersion(apiVersion)
	u.SetKind(kind)
	return u
}

func TestSearch(t *testing.T) {
	for name, c := range map[string]struct{ apiVersion, kind, body, found, unknown string }{
		"a pod": {
			"v1", "Pod", "spec: POD", "spec", "",
		},
		"a CronJob": {
			"batch/v1", "CronJob",
			"spec: {jobTemplate: {spec: {template: {spec: POD}}}}",
			"spec.jobTemplate.spec.template.spec", "",
		},
		"a ScaledJob": {
			"keda.sh/v1alpha1", "ScaledJob",
			"spec: {jobTargetRef: {template: {spec: POD}}}",
			"spec.jobTargetRef.template.spec", "",
		},
		"several, in order": {
			"ray.io/v1", "RayCluster",
			"spec: {workers: [{template: {spec: POD}}], head: {podSpec: POD}}",
			"spec.head.podSpec spec.workers[0].template.spec", "the controller of RayCluster.ray.io",
		},
		"images left to a trigger": {
			"apps.openshift.io/v1", "DeploymentConfig",
			"spec: {template: {spec: {containers: [{name: c}]}}}",
			"spec.template.spec", "",
		},
		"a workload inside another object": {
			"example.com/v1", "Work",
			"spec: {manifests: [{apiVersion: v1, kind: Pod, spec: POD}]}",
			"spec.manifests[0].spec", "posture does not know",
		},
		"a blemish elsewhere in the pod": {
			"v1", "Pod",
			"spec: {priority: high, containers: [{resources: {limits: {cpu: '1e-99999999'}}}]}",
			"spec", "",
		},
		"a copy in status": {
			"example.com/v1", "Thing", "status: {last: POD}", "", "posture does not know",
		},
		"a policy's pattern": {
			"kyverno.io/v1", "ClusterPolicy", "spec: {rules: [{validate: {pattern: {spec: POD}}}]}", "", "",
		},
		"a rule that creates a pod": {
			"kyverno.io/v1", "ClusterPolicy",
			"spec: {rules: [{generate: {data: {spec: POD}}}]}",
			"", "one of its rules creates",
		},
		"a rule that clones a Job": {
			"kyverno.io/v1", "Policy",
			"spec: {rules: [{generate: {apiVersion: batch/v1, kind: Job}}]}",
			"", "one of its rules creates",
		},
		"a rule that creates a Secret": {
			"kyverno.io/v1", "Policy", "spec: {rules: [{generate: {apiVersion: v1, kind: Secret}}]}", "", "",
		},
		"a policy that is enforced": {
			"policy.open-cluster-management.io/v1", "Policy",
			"spec: {remediationAction: enforce, " +
				"policy-templates: [{objectDefinition: {spec: {object-templates: [{spec: POD}]}}}]}",
			"", "one of its rules creates",
		},
		"a policy that only informs": {
			"policy.open-cluster-management.io/v1", "ConfigurationPolicy",
			"spec: {object-templates: [{spec: POD}]}",
			"", "",
		},
		"a list of containers' limits": {
			"example.com/v1", "Limits", "spec: {containers: [{name: c, cpu: 1}]}", "", "posture does not know",
		},
		"a ConfigMap's key": {
			"v1", "ConfigMap", "data: {image: nginx}", "", "",
		},
		"a HelmRelease": {
			"helm.toolkit.fluxcd.io/v2", "HelmRelease", "spec: {values: POD}", "", "it installs a chart",
		},
		"patches to an operator's pods": {
			"monitoring.coreos.com/v1", "Prometheus", "spec: POD", "spec", "the controller of",
		},
		"a host path outside a pod spec": {
			"example.com/v1", "Furnace",
			"spec: {extraVolumes: [{name: v, hostPath: {path: /}}]}",
			"spec.extraVolumes[0]", "posture does not know",
		},
		"a Rollout that refers to a Deployment": {
			"argoproj.io/v1alpha1", "Rollout", "spec: {workloadRef: {name: web}}", "", "",
		},
		"a CloneSet with no template": {
			"apps.kruise.io/v1alpha1", "CloneSet", "spec: {}", "", "it holds no pod spec",
		},
		"a Deployment with no containers": {
			"apps/v1", "Deployment", "spec: {template: {}}", "", "it has no containers",
		},
		"a security field of a wrong type": {
			"v1", "Pod",
			"spec: {containers: [{}, {securityContext: {privileged: '${P}'}}]}",
			"", `spec.containers[1].securityContext.privileged: expected true or false, found a string, "${P}"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			found, unknown := podspecs.Search(object(t, c.apiVersion, c.kind, c.body))
			var paths []string
			for _, f := range found {
				paths = append(paths, f.Path.String())
			}
			g.Expect(strings.Join(paths, " ")).To(Equal(c.found))
			if c.unknown == "" {
				g.Expect(unknown).To(BeEmpty())
			} else {
				g.Expect(unknown).To(ConsistOf(HaveField("Reason", HavePrefix(c.unknown))))
			}
		})
	}
}

func TestAsTemplatesReturnsWhatItCouldReadBesideTheError(t *testing.T) {
	g := NewWithT(t)
	const body = "spec: {a: POD, b: {hostPID: sure, containers: [{image: i}]}}"
	stated := podspecs.AsTemplates(object(t, "example.com/v1", "Furnace", body))
	found := stated.Specs
	g.Expect(stated.Err).To(MatchError(ContainSubstring("spec.b.hostPID")))
	g.Expect(found).To(HaveLen(1))
	g.Expect(found[0].Template.Spec.Containers[0].SecurityContext.Privileged).To(HaveValue(BeTrue()))
}

func TestTheServersDefaultsAreApplied(t *testing.T) {
	g := NewWithT(t)
	const body = "spec: {serviceAccount: old, volumes: [{name: v}], containers: [{}]}"
	stated := podspecs.AsTemplates(object(t, "v1", "Pod", body))
	found := stated.Specs
	g.Expect(stated.Err).NotTo(HaveOccurred())
	g.Expect(found[0].Template.Spec.ServiceAccountName).To(Equal("old"))
	g.Expect(found[0].Template.Spec.Volumes[0].EmptyDir).NotTo(BeNil())
}

func TestDependsOn(t *testing.T) {
	const port = "/spec/template/spec/containers/0/ports/1/containerPort"
	found := podspecs.Found{Path: "/spec/template/spec", Template: &corev1.PodTemplateSpec{}}
	for field, want := range map[fieldpath.Path]bool{
		"/spec":                                  true,
		"/spec/replicas":                         false,
		"/spec/template/spec/hostPID":            true,
		"/spec/template/spec/nodeName":           false,
		"/spec/template/spec/containers":         true,
		"/spec/template/spec/containers/0/env":   false,
		"/spec/template/spec/containers/0/image": false,
		"/spec/template/spec/containers/0/securityContext/capabilities/add": true,
		"/spec/template/spec/containers/0/ports/1/hostPort":                 true,
		"/spec/template/spec/containers/0/ports":                            false,
		"/spec/template/spec/volumes/0/nfs":                                 true,
		"/spec/template/spec/volumes/0/secret/optional":                     false,
		"/spec/template/metadata/labels/app":                                false,
		"/spec/template/metadata/annotations/team":                          false,

		"/spec/template/metadata/annotations/container.apparmor.security.beta.kubernetes.io~1c": true,
	} {
		NewWithT(t).Expect(found.DependsOn(field)).To(Equal(want), string(field))
	}
	NewWithT(t).Expect(found.DependsOn(port)).To(BeFalse())
	found.Template.Spec.HostNetwork = true
	NewWithT(t).Expect(found.DependsOn(port)).To(BeTrue(), "on the host's network, it is a host port")
}

package kinds

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestLookup(t *testing.T) {
	for kind, want := range map[string]Pods{
		"Service":                               NoPods,
		"Deployment.apps":                       Templates,
		"Deployment.extensions":                 Templates,
		"Deploymnet.apps":                       Unlisted,
		"Bucket.s3.aws.upbound.io":              NoPods,
		"K8sRequired.constraints.gatekeeper.sh": NoPods,
		"Fleet.agones.dev":                      Opaque,
		"Furnace.example.com":                   Unlisted,
		// These make pods, in or below groups whose other kinds make none.
		"Gatekeeper.operator.gatekeeper.sh":                 Unlisted,
		"GeneratingPolicy.policies.kyverno.io":              Unlisted,
		"OperatorPolicy.policy.open-cluster-management.io":  Unlisted,
		"ConfigConnector.core.cnrm.cloud.google.com":        Unlisted,
		"KubevirtMachine.infrastructure.cluster.x-k8s.io":   Unlisted,
		"MachineOSConfig.machineconfiguration.openshift.io": Unlisted,
		"PolicyServer.policies.kubewarden.io":               Opaque,
		"Gateway.gateway.networking.k8s.io":                 Opaque,
	} {
		NewWithT(t).Expect(Lookup(schema.ParseGroupKind(kind)).Pods).To(Equal(want), kind)
	}
}

func TestRowsAreConsistent(t *testing.T) {
	g := NewWithT(t)
	seen := map[schema.GroupKind]bool{}
	for _, row := range slices.Concat(BuiltIn, others) {
		g.Expect(seen[row.GroupKind]).To(BeFalse(), "%s has two rows", row.GroupKind)
		seen[row.GroupKind] = true
		if row.Pods != Templates {
			g.Expect(row.Writable).To(Equal(Nowhere), "%s has no template to write in", row.GroupKind)
		}
		if row.Resource != "" {
			plural, _ := meta.UnsafeGuessKindToResource(row.WithVersion("v1"))
			g.Expect(row.Resource).To(Equal(plural.Resource))
		}
	}
}

func TestNoWholeGroupHoldsAKindThatMakesPods(t *testing.T) {
	for _, row := range slices.Concat(BuiltIn, others) {
		if row.Pods != NoPods {
			NewWithT(t).Expect(Lookup(name(row.Group, "Other")).Pods).To(Equal(Unlisted), row.Group)
		}
	}
}

func TestWhereFixMayWrite(t *testing.T) {
	for kind, want := range map[string]Writable{
		"Deployment.apps":             PodAndContainers,
		"Rollout.argoproj.io":         PodAndContainers,
		"Service.serving.knative.dev": Containers,
		"Notebook.kubeflow.org":       Containers,
		"Task.tekton.dev":             Nowhere,
		"Furnace.example.com":         Nowhere,
	} {
		NewWithT(t).Expect(Lookup(schema.ParseGroupKind(kind)).Writable).To(Equal(want), kind)
	}
}

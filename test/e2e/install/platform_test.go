//go:build e2e

package install_test

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/suite"
)

var (
	// standIn is nil on a cluster with a real Machine Config Operator. There the TLS policy stays a dry run, since it
	// would reboot the nodes.
	standIn *mco.StandIn
	// kubeletConfigs is their UIDs and generations after the last change that a spec asked for.
	kubeletConfigs string
)

// preparePlatform adds the parts of OpenShift that the cluster lacks, until the tests end.
func preparePlatform(ctx context.Context) {
	present := kubectl(ctx, "get", "crd", "-o", "name")
	crds := []controlplane.CRD{controlplane.OperatorConditions}
	realMCO := strings.Contains(present, ".machineconfiguration.openshift.io")
	if !realMCO {
		crds = append(crds, controlplane.APIServers, controlplane.KubeletConfigs, controlplane.MachineConfigs, controlplane.MachineConfigPools)
	}
	for _, crd := range crds {
		if !strings.Contains(present, crd.Name) {
			DeferCleanup(cluster.RemoveCRD, crd, NodeTimeout(time.Minute))
			Expect(cluster.InstallCRDs(crd)).To(Succeed())
		}
	}
	if realMCO {
		return
	}
	Expect(mco.CreateBuiltInPools(ctx, cluster.Client)).To(Succeed())
	var stop func()
	standIn, stop = mco.Start(cluster.Client, mco.Options{})
	DeferCleanup(stop)
	// Only a running stand-in takes its finalizers off, without which their CRD could not go.
	DeferCleanup(func(ctx context.Context) { kubectl(ctx, "delete", "kubeletconfigs", "--all", "--timeout=3m") })
}

func policies() Objects {
	all := Must(Read("test/e2e/install/policies.yaml"))
	Expect(unstructured.SetNestedField(all.OfKind("TLSProfilePolicy")[0].Object, standIn == nil, "spec", "dryRun")).To(Succeed())
	return all
}

func applyPolicies(ctx context.Context) { apply(ctx, policies()) }

func expectClamp(ctx context.Context) {
	policy := &v1alpha1.TLSProfilePolicy{}
	policy.Name = "e2e"
	outcome := HaveField("Condition", v1alpha1.ConditionReady)
	if standIn == nil {
		outcome = HaveField("Reason", v1alpha1.ReasonDryRun)
	}
	Eventually(suite.Outcome).WithContext(ctx).WithArguments(cluster.Client, policy).Should(outcome)
	Expect(policy.Status.TLSMinVersion).To(BeEquivalentTo("VersionTLS11"))
	kubeletConfigs = kubeletConfigVersions(ctx)
	if standIn != nil {
		Expect(mco.OnMachines(ctx, cluster.Client, "worker")).To(ContainSubstring("tlsMinVersion: VersionTLS11"))
		Expect(strings.Fields(kubeletConfigs)).To(HaveExactElements(HaveLen(36), "1"), "one UID, at its first generation")
	}
}

// expectKubeletConfigUntouched fails on any edit, deletion or successor, each of which reboots nodes.
func expectKubeletConfigUntouched(ctx context.Context) {
	GinkgoHelper()
	Expect(kubeletConfigVersions(ctx)).To(Equal(kubeletConfigs))
}

func kubeletConfigVersions(ctx context.Context) string {
	return kubectl(ctx, "get", "kubeletconfigs", "-o", "jsonpath={.items[*].metadata['uid','generation']}")
}

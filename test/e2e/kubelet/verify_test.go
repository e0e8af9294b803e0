//go:build e2e

package kubelet_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/node"
	"github.com/posture-operator/posture/test/suite"
)

var _ = It("Verified turns false when someone puts a drop-in on a real kubelet's node, and true again when it is gone", func(ctx SpecContext) {
	// envtest reserves its ports in this directory, which is read-only in the sandbox. The mount is the sandbox's own.
	cache, err := os.UserCacheDir()
	Expect(err).NotTo(HaveOccurred())
	Expect(exec.Command("mount", "-t", "tmpfs", "tmpfs", filepath.Join(cache, "kubebuilder-envtest")).CombinedOutput()).To(BeEmpty())
	cluster := suite.StartControlPlane(controlplane.Options{
		CRDs: []controlplane.CRD{controlplane.KubeletConfigs, controlplane.MachineConfigPools, controlplane.MachineConfigs},
	})
	_, stop := mco.Start(cluster.Client, mco.Options{})
	DeferCleanup(stop)
	suite.StartOperator(cluster, controlplane.OperatorOptions{})
	Expect(cluster.Client.Create(ctx, mco.WithNodes(mco.Pool("worker", map[string]string{"tls": "managed"})))).To(Succeed())
	Expect(cluster.Client.Create(ctx, mco.Node(node.Name, "127.0.0.1:10250", "worker"))).To(Succeed())
	Expect(cluster.Apply(ctx, `---
{apiVersion: posture-operator.io/v1alpha1, kind: TLSProfilePolicy, metadata: {name: workers}, spec: {
  machineConfigPoolSelector: {matchLabels: {tls: managed}}, tlsSecurityProfile: {type: Modern}, clamp: {maxVersion: VersionTLS13},
  verify: {interval: 1s}}}`)).To(Succeed())

	policy := &v1alpha1.TLSProfilePolicy{}
	policy.Name = "workers"
	Eventually(suite.Outcome).WithArguments(ctx, cluster.Client, policy).Should(HaveField("Condition", v1alpha1.ConditionReady))
	verified := func() (string, error) {
		err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(policy), policy)
		if c := meta.FindStatusCondition(policy.Status.Conditions, v1alpha1.ConditionVerified); c != nil {
			return fmt.Sprintf("%s: %s", c.Status, c.Message), err
		}
		return "", err
	}
	written := func() string {
		var config mcfgv1.KubeletConfig
		Expect(cluster.Client.Get(ctx, client.ObjectKey{Name: "posture-worker"}, &config)).To(Succeed())
		return config.ResourceVersion
	}
	before := written()
	kubeletConf, err := mco.OnMachines(ctx, cluster.Client, "worker")
	Expect(err).NotTo(HaveOccurred())
	Eventually(verified).Should(And(HavePrefix("Unknown"), ContainSubstring("connection refused")))

	dropIns := GinkgoT().TempDir()
	for _, step := range []struct{ dropIn, want string }{
		{"", "^True"},
		{"tlsMinVersion: VersionTLS12\ntlsCipherSuites: [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256]", "^False.* node, which accepts TLS 1.2, below the minimum of TLS 1.3"},
		{"", "^True"},
	} {
		Expect(os.WriteFile(filepath.Join(dropIns, "50-by-hand.conf"),
			[]byte("apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"+step.dropIn), 0o600)).To(Succeed())
		kubelet, err := node.StartKubelet(dir, kubeletConf, "--config-dir", dropIns, "--enforce-node-allocatable=", "--address", "127.0.0.1")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(kubelet.Kill)
		Eventually(verified).Should(MatchRegexp(step.want), func() string { return kubelet.Tail(15) })
		kubelet.Kill()
	}
	Expect(written()).To(Equal(before))
})

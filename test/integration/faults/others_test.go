package faults_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

// otherKinds keeps a TLSProfilePolicy and a UserGroupResolution at work through a fault, and records every spec that
// their KubeletConfigs have had and every stamp that a pod has got.
type otherKinds struct {
	pool     string
	policy   *v1alpha1.TLSProfilePolicy
	inherit  func() (string, error)
	profiles []string

	mu     sync.Mutex
	specs  []string
	stamps map[string]bool
}

// startOtherKinds needs a running operator.
func startOtherKinds() *otherKinds {
	GinkgoHelper()
	scene := stamping.NewScene(ctx, cluster)
	scene.Cover(ctx)
	o := &otherKinds{pool: scene.Namespace, inherit: scene.Heir(ctx, scene.As("alice")), stamps: map[string]bool{}}
	o.policy = &v1alpha1.TLSProfilePolicy{ObjectMeta: metav1.ObjectMeta{Name: o.pool}}

	running, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	DeferCleanup(func() {
		stop()
		background.Wait()
	})
	background.Go(func() { o.createPods(running, scene) })
	configs := feed.New(feed.Source{Client: cluster.Client, Resource: "kubeletconfigs", List: &mcfgv1.KubeletConfigList{}}, o.recordSpec)
	controlplane.Follow(running, configs)

	Expect(cluster.Client.Create(ctx, mco.Pool(o.pool, map[string]string{"pool": o.pool}))).To(Succeed())
	Expect(cluster.Apply(ctx, fmt.Sprintf(`
apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata: {name: tuning-%[1]s}
spec: {machineConfigPoolSelector: {matchLabels: {pool: %[1]s}}, kubeletConfig: {maxPods: 500}}`, o.pool))).To(Succeed())
	Eventually(mco.OnMachines).WithArguments(ctx, cluster.Client, o.pool).Should(ContainSubstring("500"))
	o.goOn()
	DeferCleanup(cluster.Client.Delete, ctx, o.policy)
	return o
}

// createPods has alice claim to be root, and her ReplicaSet make pods. A refusal is safe; a wrong stamp is not.
func (o *otherKinds) createPods(ctx context.Context, scene *stamping.Scene) {
	defer GinkgoRecover()
	alice := scene.As("alice")
	claim := func() (string, error) { return alice.Try(ctx, scene.Pod(`{"user":"root"}`)) }
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		for _, create := range []func() (string, error){claim, o.inherit} {
			if stamp, err := create(); err == nil {
				o.mu.Lock()
				o.stamps[stamp] = true
				o.mu.Unlock()
			}
		}
	}
}

func (o *otherKinds) recordSpec(config *mcfgv1.KubeletConfig) (string, bool) {
	if config.Spec.TLSSecurityProfile == nil || config.Spec.MachineConfigPoolSelector.MatchLabels["pool"] != o.pool {
		return "", false
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	spec := fmt.Sprint(config.Name, " ", config.Generation, " ", config.Spec.TLSSecurityProfile.Type)
	if tuning := config.Spec.KubeletConfig; tuning != nil {
		spec += " " + string(tuning.Raw)
	}
	if config.DeletionTimestamp != nil {
		spec += " deleted"
	}
	o.specs = slices.Compact(append(o.specs, spec))
	return spec, true
}

// goOn changes the TLS profile and waits for the machines and for a stamp. It fails if a KubeletConfig was ever written
// but for such a change, or a stamp was ever wrong.
func (o *otherKinds) goOn() {
	GinkgoHelper()
	asked, written := "{type: Old, old: {}}", "Custom"
	if len(o.profiles)%2 == 1 {
		asked, written = "{type: Modern, modern: {}}", "Intermediate"
	}
	o.profiles = append(o.profiles, fmt.Sprintf(`posture-%s %d %s {"maxPods":500}`, o.pool, len(o.profiles)+1, written))
	Eventually(cluster.Apply).WithArguments(ctx, fmt.Sprintf(`
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: %[1]s}
spec: {machineConfigPoolSelector: {matchLabels: {pool: %[1]s}}, tlsSecurityProfile: %[2]s}`, o.pool, asked)).Should(Succeed())
	Eventually(suite.Outcome).WithArguments(ctx, cluster.Client, o.policy).Should(HaveField("Condition", "Ready"))

	stamp := ContainSubstring(`"user":"alice"`)
	Eventually(o.inherit).Should(stamp)
	Eventually(func(g Gomega) {
		o.mu.Lock()
		defer o.mu.Unlock()
		g.Expect(o.specs).To(Equal(o.profiles))
		g.Expect(o.stamps).To(And(HaveLen(1), HaveKey(stamp)))
	}).Should(Succeed())
}

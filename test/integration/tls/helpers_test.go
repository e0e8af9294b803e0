package tls_test

import (
	"fmt"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/suite"
)

const (
	old    = "tlsSecurityProfile: {type: Old}"
	modern = "tlsSecurityProfile: {type: Modern}"
)

func named[T any, P interface {
	*T
	client.Object
}](name string) P {
	object := P(new(T))
	object.SetName(name)
	return object
}

func get[T any, P interface {
	*T
	client.Object
}](name string) P {
	GinkgoHelper()
	object := named[T, P](name)
	Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	return object
}

func create(manifest string) error {
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(manifest), &object); err != nil {
		return err
	}
	return cluster.Client.Create(ctx, &object, client.FieldOwner("the-admin"))
}

// patch sends a merge patch, written as YAML.
func patch(object client.Object, change string, options ...client.PatchOption) {
	GinkgoHelper()
	body, err := yaml.YAMLToJSON([]byte(change))
	Expect(err).NotTo(HaveOccurred())
	Expect(cluster.Client.Patch(ctx, object, client.RawPatch(k8stypes.MergePatchType, body), options...)).To(Succeed())
}

func remove(object client.Object, options ...client.DeleteOption) {
	GinkgoHelper()
	Expect(cluster.Client.Delete(ctx, object, options...)).To(Succeed())
}

// addPool makes a pool with a label of its own, and the label by which every policy here selects.
func addPool(name string, roles ...string) {
	GinkgoHelper()
	addPoolWith(name, map[string]string{mco.PoolLabel + name: "", "tls": "managed"}, roles...)
}

func addPoolWith(name string, labels map[string]string, roles ...string) {
	GinkgoHelper()
	Expect(cluster.Client.Create(ctx, mco.WithNodes(mco.Pool(name, labels, roles...)))).To(Succeed())
	Eventually(onMachines(name)).ShouldNot(BeEmpty())
}

func policyManifest(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: posture-operator.io/v1alpha1, kind: TLSProfilePolicy, metadata: {name: %s},
		spec: {machineConfigPoolSelector: {matchLabels: {tls: managed}}, %s}}`, name, spec)
}

// policy is a TLSProfilePolicy, by name.
type policy string

var policies int

// addPolicy gives each a new name, since Events outlive their objects. The names sort by age.
func addPolicy(spec string) policy {
	GinkgoHelper()
	policies++
	name := fmt.Sprintf("policy-%03d", policies)
	Expect(create(policyManifest(name, spec))).To(Succeed())
	return policy(name)
}

func (p policy) object() *v1alpha1.TLSProfilePolicy {
	return named[v1alpha1.TLSProfilePolicy](string(p))
}

func (p policy) status() v1alpha1.TLSProfilePolicyStatus {
	return get[v1alpha1.TLSProfilePolicy](string(p)).Status
}

func (p policy) set(spec string) {
	GinkgoHelper()
	patch(p.object(), "spec: {"+spec+"}")
}

// outcome is "Condition Reason: message", once status describes the present spec.
func (p policy) outcome() (string, error) {
	outcome, err := suite.Outcome(ctx, cluster.Client, p.object())
	return outcome.Condition + " " + outcome.Reason + ": " + outcome.Message, err
}

// becomes waits for an outcome whose message has all these parts.
func (p policy) becomes(conditionAndReason string, parts ...string) {
	GinkgoHelper()
	matchers := []types.GomegaMatcher{HavePrefix(conditionAndReason + ":")}
	for _, part := range parts {
		matchers = append(matchers, ContainSubstring(part))
	}
	Eventually(p.outcome).Should(And(matchers...))
}

func (p policy) becomesReady() {
	GinkgoHelper()
	p.becomes("Ready Synced")
}

func (p policy) takesOver() {
	GinkgoHelper()
	p.skipsTheWait()
	p.becomesReady()
}

// skipsTheWait sees the policy wait for its one pool, and then moves the end of that wait into the past.
func (p policy) skipsTheWait() {
	GinkgoHelper()
	p.becomes("Reconciling Pending", "takes it over")
	Expect(cluster.Client.Status().Patch(ctx, p.object(), client.RawPatch(k8stypes.JSONPatchType,
		[]byte(`[{"op":"add","path":"/status/records/0/takeoverTime","value":"2020-01-01T00:00:00Z"}]`)))).To(Succeed())
}

func (p policy) events() ([]string, error) { return suite.Events(ctx, cluster.Client, string(p)) }

// addOther adds an admin's KubeletConfig to worker.
func addOther(name, settings string) {
	GinkgoHelper()
	Expect(create(fmt.Sprintf(`{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig, metadata: {name: %s},
		spec: {machineConfigPoolSelector: {matchLabels: {%sworker: ""}}, kubeletConfig: {%s}}}`, name, mco.PoolLabel, settings))).To(Succeed())
}

// addAcceptedOther also waits for the verdict.
func addAcceptedOther(name, settings string) {
	GinkgoHelper()
	addOther(name, settings)
	Eventually(func() any { return get[mcfgv1.KubeletConfig](name).Status.Conditions }).Should(ContainElement(HaveField("Message", "Success")))
}

// addFix patches settings into our object on worker, as the Compliance Operator does.
func addFix(settings string) {
	GinkgoHelper()
	var list mcfgv1.KubeletConfigList
	Expect(cluster.Client.List(ctx, &list, client.MatchingLabels{v1alpha1.PoolLabel: "worker"})).To(Succeed())
	Expect(list.Items).To(HaveLen(1))
	patch(&list.Items[0], "spec: {kubeletConfig: {"+settings+"}}", client.FieldOwner("compliance-operator"))
}

func kubeletConfig(name string) *mcfgv1.KubeletConfig { return named[mcfgv1.KubeletConfig](name) }

func pool(name string) *mcfgv1.MachineConfigPool { return named[mcfgv1.MachineConfigPool](name) }

// summary is "name version tuning".
func summary(config *mcfgv1.KubeletConfig) string {
	text := config.Name + " "
	profile := config.Spec.TLSSecurityProfile
	switch {
	case profile == nil:
		text += "none"
	case profile.Custom != nil:
		text += string(profile.Custom.MinTLSVersion)
	default:
		text += string(profile.Type)
	}
	if raw := config.Spec.KubeletConfig; raw != nil {
		text += " " + string(raw.Raw)
	}
	return text
}

// ours sums up the operator's KubeletConfigs.
func ours() ([]string, error) {
	var list mcfgv1.KubeletConfigList
	err := cluster.Client.List(ctx, &list, client.HasLabels{v1alpha1.PoolLabel})
	var summaries []string
	for _, config := range list.Items {
		summaries = append(summaries, summary(&config))
	}
	return summaries, err
}

func onMachines(pool string) func() (string, error) {
	return func() (string, error) { return mco.OnMachines(ctx, cluster.Client, pool) }
}

// haveRepairs matches the status of a policy whose one pool has had so many, all of them sent.
func haveRepairs(count int) types.GomegaMatcher {
	return HaveField("Records", ConsistOf(And(HaveField("Repairs", HaveLen(count)), HaveField("Repairing", false))))
}

func haveSettings(lines ...string) types.GomegaMatcher {
	return WithTransform(func(text string) []string { return strings.Split(text, "\n") }, ContainElements(lines))
}

// recordWrites notes each change to the existence or the spec of the operator's KubeletConfigs from now on, however
// brief, as "created", "changed" or "deleted" and a summary.
func recordWrites() func() []string {
	GinkgoHelper()
	var (
		list   mcfgv1.KubeletConfigList
		mu     sync.Mutex
		writes []string
		specs  = map[string]string{}
	)
	specOf := func(config *mcfgv1.KubeletConfig) string {
		text, _ := yaml.Marshal(config.Spec)
		return string(text)
	}
	Expect(cluster.Client.List(ctx, &list)).To(Succeed())
	for _, config := range list.Items {
		specs[config.Name] = specOf(&config)
	}
	watcher, err := cluster.Client.Watch(ctx, &list, client.HasLabels{v1alpha1.PoolLabel},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(watcher.Stop)
	verbs := map[watch.EventType]string{watch.Added: "created", watch.Modified: "changed", watch.Deleted: "deleted"}
	go func() {
		for event := range watcher.ResultChan() {
			config, ok := event.Object.(*mcfgv1.KubeletConfig)
			if !ok || event.Type == watch.Modified && specs[config.Name] == specOf(config) {
				continue
			}
			specs[config.Name] = specOf(config)
			mu.Lock()
			writes = append(writes, verbs[event.Type]+" "+summary(config))
			mu.Unlock()
		}
	}()
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return append([]string{}, writes...)
	}
}

func clearCluster() {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		for _, kind := range []client.Object{
			&v1alpha1.TLSProfilePolicy{}, &mcfgv1.KubeletConfig{}, &mcfgv1.MachineConfigPool{}, &mcfgv1.MachineConfig{}, &configv1.APIServer{},
			&corev1.Node{},
		} {
			g.Expect(cluster.Client.DeleteAllOf(ctx, kind)).To(Succeed())
		}
		var left mcfgv1.KubeletConfigList
		g.Expect(cluster.Client.List(ctx, &left)).To(Succeed())
		g.Expect(left.Items).To(BeEmpty())
	}).Should(Succeed())
}

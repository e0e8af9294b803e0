// Package guard_test holds the guard's admission policy to Kubernetes' own evaluator, on a real API server.
package guard_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/guard"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/suite"
)

func TestGuard(t *testing.T) { suite.Run(t, "The guard of workload exceptions") }

var (
	ctx     = context.Background()
	cluster *controlplane.ControlPlane
	// unguarded shows what the API server makes of a pod.
	unguarded string
)

var _ = BeforeSuite(func() {
	cluster = suite.StartControlPlane(controlplane.Options{APIServerFlags: map[string]string{
		"feature-gates":                 "ProcMountType=true,UserNamespacesSupport=true",
		"admission-control-config-file": admissionConfiguration(),
	}})
	name := metav1.ObjectMeta{Name: guard.Name}
	create(&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: guard.PolicySpec()})
	create(&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name, Spec: guard.BindingSpec()})
	unguarded = namespaceWith(nil)
})

func create(object client.Object) {
	GinkgoHelper()
	Expect(cluster.Client.Create(ctx, object)).To(Succeed())
}

func createClass(name string) {
	GinkgoHelper()
	create(&nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Handler: name})
}

func try(pod *corev1.Pod) error { return cluster.Client.Create(ctx, pod.DeepCopy(), client.DryRunAll) }

func namespaceWith(g *guard.Guard) string {
	GinkgoHelper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "n-", Labels: g.Labels()}}
	create(namespace)
	for _, account := range accounts {
		create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: account}})
	}
	if g != nil {
		awaitGuard(namespace.Name, g)
	}
	return namespace.Name
}

func awaitGuard(namespace string, g *guard.Guard) {
	GinkgoHelper()
	canary := pods.Restricted(namespace, "canary")
	canary.Annotations = map[string]string{guard.CanaryAnnotation: ""}
	Eventually(try).WithArguments(canary).WithPolling(5 * time.Millisecond).
		Should(MatchError(ContainSubstring(g.CanaryRefusal())))
}

// failedChecks returns the IDs that end a refusal.
func failedChecks(err error) []string {
	GinkgoHelper()
	if err == nil {
		return nil
	}
	_, ids, found := strings.Cut(err.Error(), "covers this: ")
	Expect(found && apierrors.IsForbidden(err)).To(BeTrue(), "not the guard's refusal: %v", err)
	ids, _, _ = strings.Cut(ids, ";")
	return strings.Split(ids, ", ")
}

func idsOf(failures []podsecurity.Failure) (ids []string) {
	for _, failure := range failures {
		ids = append(ids, string(failure.ID))
	}
	return ids
}

// validPod returns a random pod as the API server has defaulted it.
func (d dice) validPod() *corev1.Pod {
	GinkgoHelper()
	for {
		pod := d.pod(unguarded)
		err := cluster.Client.Create(ctx, pod, client.DryRunAll)
		if !apierrors.IsInvalid(err) {
			Expect(err).NotTo(HaveOccurred())
			pod.UID, pod.ManagedFields = "", nil
			return pod
		}
	}
}

// A place is a namespace with its guard.
type place struct {
	namespace string
	guard     *guard.Guard
}

// expected is what the library says of a pod, but for the guard's allowances.
func (p place) expected(pod *corev1.Pod) []string {
	judge := podsecurity.Server{}.JudgeOrLatest(p.guard.Version)
	shape := podsecurity.ShapeOf(&corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec})
	allowance := p.guard.Allowances[pod.Spec.ServiceAccountName]
	return idsOf(judge.FailuresBeyond(allowance, p.guard.Level, shape, podsecurity.ImagesOf(&pod.Spec)))
}

func (p place) check(pod *corev1.Pod) []string {
	GinkgoHelper()
	pod.Namespace = p.namespace
	refusal := try(pod)
	failed := failedChecks(refusal)
	if refusal != nil {
		baseline := place{guard: &guard.Guard{Level: podsecurity.Baseline, Version: p.guard.Version, Allowances: p.guard.Allowances}}
		named, hidden := guard.NamedChecks(refusal.Error())
		isOfBaseline := func(id podsecurity.CheckID) bool { return podsecurity.LevelOfCheck(id) == podsecurity.Baseline }
		Expect(slices.ContainsFunc(slices.Concat(named, hidden), isOfBaseline)).To(Equal(len(baseline.expected(pod)) > 0), "%v", refusal)
	}
	Expect(failed).To(ConsistOf(p.expected(pod)), "under %v: %v", p.guard.Labels(), pod)
	return failed
}

func newestMinor() (minor int) {
	for _, check := range policy.DefaultChecks() {
		minor = max(minor, check.Versions[len(check.Versions)-1].MinimumVersion.Minor())
	}
	return minor
}

func (d dice) guard() *guard.Guard {
	g := &guard.Guard{
		Level: pick(d, podsecurity.Restricted, podsecurity.Restricted, podsecurity.Baseline),
		// Most clusters are recent.
		Version:    fmt.Sprint("v1.", pick(d, d.IntN(newestMinor()), 34, newestMinor())),
		Allowances: podsecurity.Allowances{},
	}
	for _, check := range policy.DefaultChecks() {
		for range d.IntN(4) {
			g.Allowances.Add(pick(d, accounts...), check.ID, podsecurity.Images{pick(d, patterns...)})
		}
	}
	return g
}

var _ = Describe("The verdict on random pods", func() {
	var d dice
	BeforeEach(func() { d = dice{rand.New(rand.NewPCG(29, 1))} })

	It("is the evaluator's at each level and version, check by check", func() {
		evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
		Expect(err).NotTo(HaveOccurred())
		var sample []*corev1.Pod
		for range 250 {
			sample = append(sample, d.validPod())
		}
		seen := map[string]int{}
		for minor := range newestMinor() + 2 {
			for _, level := range []podsecurity.Level{podsecurity.Restricted, podsecurity.Baseline} {
				g := &guard.Guard{Level: level, Version: fmt.Sprint("v1.", minor)}
				here := place{namespaceWith(g), g}
				older := place{guard: &guard.Guard{Level: level, Version: fmt.Sprint("v1.", max(minor-1, 0))}}
				newer := place{guard: &guard.Guard{Level: level, Version: fmt.Sprint("v1.", minor+1)}}
				standard := psa.LevelVersion{Level: psa.Level(level), Version: psa.MajorMinorVersion(1, minor)}
				for _, pod := range sample {
					// Those whose verdict changes here are the likeliest to be judged wrongly.
					failures := len(here.expected(pod))
					onEdge := failures != len(older.expected(pod)) || failures != len(newer.expected(pod))
					if !onEdge && d.IntN(50) > 0 {
						continue
					}
					failed := here.check(pod)
					result := policy.AggregateCheckResults(evaluator.EvaluatePod(standard, &pod.ObjectMeta, &pod.Spec))
					Expect(failed).To(HaveLen(len(result.ForbiddenReasons)))
					seen["all"]++
					for _, id := range failed {
						seen[id]++
					}
				}
			}
		}
		AddReportEntry("verdicts", seen, ReportEntryVisibilityFailureOrVerbose)
		for _, check := range policy.DefaultChecks() {
			Expect(seen).To(HaveKey(string(check.ID)))
		}
	})

	It("is posture's own under random exceptions", func() {
		excused := 0
		for range 25 {
			g := d.guard()
			here, bare := place{namespaceWith(g), g}, place{guard: &guard.Guard{Level: g.Level, Version: g.Version}}
			for range 20 {
				pod := d.validPod()
				if len(here.check(pod)) < len(bare.expected(pod)) {
					excused++
				}
			}
		}
		Expect(excused).To(BeNumerically(">", 100))
	})

	It("covers ephemeral containers", func() {
		refused := 0
		for range 8 {
			g := d.guard()
			here := place{namespaceWith(g), g}
			running := pods.Restricted(here.namespace, "running")
			running.Spec.ServiceAccountName, running.Spec.Containers[0].Image = "agent", images[0]
			create(running)
			for range 15 {
				pod, debug := running.DeepCopy(), d.container("debug")
				d.changeContainer(d.pod(""), &debug)
				pod.Spec.EphemeralContainers = []corev1.EphemeralContainer{
					{EphemeralContainerCommon: corev1.EphemeralContainerCommon(debug)},
				}
				err := cluster.Client.SubResource("ephemeralcontainers").Update(ctx, pod.DeepCopy(), client.DryRunAll)
				if !apierrors.IsInvalid(err) {
					Expect(failedChecks(err)).To(ConsistOf(here.expected(pod)), "under %v: %v", g.Labels(), debug)
					refused += len(failedChecks(err))
				}
			}
		}
		Expect(refused).To(BeNumerically(">", 10))
	})
})

var _ = Describe("A guarded namespace", func() {
	restricted := func(allowances podsecurity.Allowances) *guard.Guard {
		return &guard.Guard{Level: podsecurity.Restricted, Version: "v1.34", Allowances: allowances}
	}

	It("names the check and the container in a refusal", func() {
		Expect(try(pods.Privileged(namespaceWith(restricted(nil)), "p"))).To(MatchError(ContainSubstring(
			`violates PodSecurity "restricted:v1.34": ` +
				`privileged (container "app" must not set securityContext.privileged=true), `)))
	})

	It("gives a field of the pod only to pods whose images all match", func() {
		pod := pods.Restricted(namespaceWith(restricted(podsecurity.Allowances{"agent": {"hostNamespaces": {"app"}}})), "p")
		pod.Spec.HostPID = true
		Expect(failedChecks(try(pod))).To(ConsistOf("hostNamespaces"))
		pod.Spec.ServiceAccountName = "agent"
		Expect(try(pod)).To(Succeed())
		pod.Spec.InitContainers = pods.Restricted("", "").Spec.Containers
		pod.Spec.InitContainers[0].Name, pod.Spec.InitContainers[0].Image = "shell", "app2"
		Expect(failedChecks(try(pod))).To(ConsistOf("hostNamespaces"))
	})

	It("still makes baseline's check where only restricted's may fail", func() {
		allowances := podsecurity.Allowances{"default": {"capabilities_restricted": {"*"}}}
		pod := pods.Restricted(namespaceWith(restricted(allowances)), "p")
		pod.Spec.Containers[0].SecurityContext.Capabilities = &corev1.Capabilities{Add: []corev1.Capability{"CHOWN"}}
		Expect(try(pod)).To(Succeed())
		pod.Spec.Containers[0].SecurityContext.Capabilities.Add[0] = "SYS_ADMIN"
		Expect(failedChecks(try(pod))).To(ConsistOf("capabilities_baseline"))
	})

	It("ignores the updates that Pod Security ignores", func() {
		namespace, g := namespaceWith(nil), restricted(nil)
		pod := pods.Privileged(namespace, "old")
		create(pod)
		Expect(cluster.Kubectl(ctx, "label", "namespace", namespace, guard.Label+"="+g.String())).NotTo(BeEmpty())
		awaitGuard(namespace, g)
		pod.Labels, pod.Spec.ActiveDeadlineSeconds = map[string]string{"a": "b"}, new(int64(60))
		Expect(cluster.Client.Update(ctx, pod)).To(Succeed())
		pod.Spec.Containers[0].Image = "newer"
		Expect(failedChecks(cluster.Client.Update(ctx, pod))).To(ContainElement("privileged"))
		Expect(cluster.Client.Delete(ctx, pod)).To(Succeed())
	})

	It("admits exempt users and runtime classes, and no others", func() {
		createClass("kata")
		g := restricted(nil)
		g.ExemptUsers, g.ExemptClasses = []string{"admin2", "system:builder"}, []string{"gvisor", "kata"}
		pod := pods.Privileged(namespaceWith(g), "p")
		Expect(failedChecks(try(pod))).NotTo(BeEmpty())
		builder, err := cluster.AddUser("system:builder", "system:masters")
		Expect(err).NotTo(HaveOccurred())
		Expect(builder.Client.Create(ctx, pod.DeepCopy(), client.DryRunAll)).To(Succeed())
		pod.Spec.RuntimeClassName = new("kata")
		Expect(try(pod)).To(Succeed())
	})

	It("stays within CEL's budget with 50 containers and 2,000 exceptions", func() {
		allowances := podsecurity.Allowances{}
		for i := range 2000 {
			allowances.Add(fmt.Sprint("account-", i), "hostNamespaces", podsecurity.Images{"example.com/agent:*"})
		}
		// The account has as many images as fit, for every check.
		image := func(i int) string { return fmt.Sprintf("example.com/team/agent-%02d@sha256:%064d", i, 0) }
		for _, check := range policy.DefaultChecks() {
			for i := 0; guard.Fits(append([]string{image(i)}, allowances["agent"][check.ID]...)); i++ {
				allowances.Add("agent", check.ID, podsecurity.Images{image(i)})
			}
		}
		pod := pods.Privileged(namespaceWith(restricted(allowances)), "p")
		pod.Spec.HostPID, pod.Spec.ServiceAccountName = true, "agent"
		container := pod.Spec.Containers[0]
		container.SecurityContext.RunAsUser = new(int64(0))
		container.SecurityContext.Capabilities = &corev1.Capabilities{Add: capabilities}
		pod.Spec.Containers = nil
		for i := range 50 {
			container.Name, container.Image = fmt.Sprintf("container-%053d", i), image(i%30)
			pod.Spec.Containers = append(pod.Spec.Containers, container)
			volume := corev1.Volume{Name: fmt.Sprint("v", i), VolumeSource: volumes[0]}
			pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
		}
		Expect(try(pod)).To(Succeed())
		pod.Spec.Containers[49].Image = "other"
		Expect(failedChecks(try(pod))).To(ContainElements("privileged", "hostNamespaces"))
		pod.Spec.ServiceAccountName = "default"
		Expect(try(pod)).To(MatchError(ContainSubstring(`privileged (container "container-`)))
	})
})

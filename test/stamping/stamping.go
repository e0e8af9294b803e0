// Package stamping is what the suites of UserGroupResolution share.
package stamping

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	. "github.com/onsi/gomega/gstruct"
	"github.com/onsi/gomega/types"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/suite"
)

// SceneLabel selects a Scene's namespace by name.
const SceneLabel = "stamp"

// AliceStamp is what alice of the group dev gets under a Scene's policy.
const AliceStamp = `{"user":"alice","groups":["dev"]}`

// PastRetry is how long to watch for something that must not happen. The operator's loops retry after three seconds.
const PastRetry = 3500 * time.Millisecond

// Testers is a group of every Person. The operator is not in it, and so has only its own rules.
const Testers = "system:testers"

// Scene is a namespace in which Testers and its own accounts may do anything, and a policy for it.
type Scene struct {
	Cluster   *controlplane.ControlPlane
	Namespace string
	// Policy is stored by Cover.
	Policy *v1alpha1.UserGroupResolution
}

// NewScene creates the namespace. Its policy drops the system: groups.
func NewScene(ctx context.Context, cluster *controlplane.ControlPlane) *Scene {
	GinkgoHelper()
	name := "team-" + rand.String(6)
	s := &Scene{Cluster: cluster, Namespace: name, Policy: &v1alpha1.UserGroupResolution{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: v1alpha1.UserGroupResolutionSpec{
			NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{SceneLabel: name}},
			Groups:            v1alpha1.GroupResolution{Exclude: []v1alpha1.NamePattern{"system:.*"}},
		},
	}}
	s.CreateNamespace(ctx, name)
	return s
}

// CreateNamespace creates a namespace that the policy selects.
func (s *Scene) CreateNamespace(ctx context.Context, name string) {
	GinkgoHelper()
	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{SceneLabel: s.Namespace}}},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}},
		&rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "testers"},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: Testers}, {Kind: rbacv1.GroupKind, Name: "system:serviceaccounts:" + s.Namespace}},
		},
	} {
		Expect(client.IgnoreAlreadyExists(s.Cluster.Client.Create(ctx, object))).To(Succeed())
	}
	Eventually(func() error { return s.As("probe").List(ctx, &corev1.PodList{}, client.InNamespace(name)) }).Should(Succeed())
}

// Store creates the policy for the length of the spec, or updates it.
func (s *Scene) Store(ctx context.Context) {
	GinkgoHelper()
	if s.Policy.UID != "" {
		stored := s.Policy.DeepCopy()
		Eventually(func(g Gomega) {
			g.Expect(s.Cluster.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored)).To(Succeed())
			stored.Spec = s.Policy.Spec
			g.Expect(s.Cluster.Client.Update(ctx, stored)).To(Succeed())
		}).Should(Succeed())
		return
	}
	Expect(s.Cluster.Client.Create(ctx, s.Policy)).To(Succeed())
	policy := s.Policy.DeepCopy()
	DeferCleanup(func(ctx context.Context) error { return client.IgnoreNotFound(s.Cluster.Client.Delete(ctx, policy)) })
}

// Cover stores the policy, and waits until it is Ready and the API server calls its webhook.
func (s *Scene) Cover(ctx context.Context) {
	GinkgoHelper()
	s.Store(ctx)
	Eventually(s.Outcome).WithContext(ctx).Should(HaveField("Condition", v1alpha1.ConditionReady))
	Eventually(s.As("probe").TryPod).WithContext(ctx).Should(ContainSubstring(`"probe"`))
}

// Outcome reads the policy's True condition.
func (s *Scene) Outcome(ctx context.Context) (status.Outcome, error) {
	return suite.Outcome(ctx, s.Cluster.Client, s.Policy)
}

// BeStalled matches an Outcome.
func BeStalled(reason, messagePart string) types.GomegaMatcher {
	return MatchAllFields(Fields{
		"Condition": Equal(v1alpha1.ConditionStalled), "Reason": Equal(reason), "Message": ContainSubstring(messagePart),
	})
}

// Configuration reads the webhook configuration.
func (s *Scene) Configuration(ctx context.Context) (*admissionregistrationv1.MutatingWebhookConfiguration, error) {
	var configuration admissionregistrationv1.MutatingWebhookConfiguration
	err := s.Cluster.Client.Get(ctx, client.ObjectKey{Name: identity.ConfigurationName}, &configuration)
	return &configuration, err
}

// URL is where the API server is told to call the policy's webhook.
func (s *Scene) URL(ctx context.Context) string {
	GinkgoHelper()
	configuration, err := s.Configuration(ctx)
	Expect(err).NotTo(HaveOccurred())
	return *identity.WebhookOf(configuration.Webhooks, s.Policy.Name).ClientConfig.URL
}

// Trust returns TLS settings that trust what the API server is told to trust.
func (s *Scene) Trust(ctx context.Context) (*tls.Config, error) {
	configuration, err := s.Configuration(ctx)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	for _, webhook := range configuration.Webhooks {
		roots.AppendCertsFromPEM(webhook.ClientConfig.CABundle)
	}
	return &tls.Config{RootCAs: roots}, nil
}

// Metrics lets the namespace's account scrape the operator at an address, and returns a function that does.
func (s *Scene) Metrics(ctx context.Context, address string) func() (string, error) {
	GinkgoHelper()
	name := "scrape-" + s.Namespace
	Expect(s.Cluster.Kubectl(ctx, "create", "clusterrole", name, "--verb=get", "--non-resource-url=/metrics")).Error().To(Succeed())
	Expect(s.Cluster.Kubectl(ctx, "create", "clusterrolebinding", name, "--clusterrole="+name, "--serviceaccount="+s.Namespace+":default")).
		Error().To(Succeed())
	token, err := s.Cluster.Kubectl(ctx, "create", "token", "default", "-n", s.Namespace)
	Expect(err).NotTo(HaveOccurred())
	return func() (string, error) {
		_, text, err := suite.Scrape(address, strings.TrimSpace(token))
		return text, err
	}
}

// KeySecret returns the Secret that holds the webhook's keys, with only its name filled in.
func KeySecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: controlplane.Namespace, Name: "posture-webhook-cert"}}
}

// Pod returns a pod that is not yet created. claim is its stamp, if not "".
func (s *Scene) Pod(claim string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, GenerateName: "pod-"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "busybox"}}},
	}
	if claim != "" {
		pod.Annotations = map[string]string{identity.StampKey: claim}
	}
	return pod
}

// PodOf returns a pod that says it is an owner's.
func (s *Scene) PodOf(apiVersion, kind string, owner client.Object) *corev1.Pod {
	pod := s.Pod("")
	pod.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: apiVersion, Kind: kind, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true),
	}}
	return pod
}

// Heir has someone create a ReplicaSet of no pods. It returns a function that creates one of its pods in a dry run, as
// its controller would, and returns the stamp.
func (s *Scene) Heir(ctx context.Context, creator *Person) func() (string, error) {
	GinkgoHelper()
	pod := s.Pod("")
	pod.Labels = map[string]string{"app": "heir"}
	set := &appsv1.ReplicaSet{ObjectMeta: pod.ObjectMeta, Spec: appsv1.ReplicaSetSpec{
		Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: pod.Labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec},
	}}
	Expect(creator.Create(ctx, set)).To(Succeed())
	controller := s.As("system:serviceaccount:kube-system:replicaset-controller")
	return func() (string, error) { return controller.Try(ctx, s.PodOf("apps/v1", "ReplicaSet", set)) }
}

// Stamp is an object's stamp as it is written.
func Stamp(object metav1.Object) string { return object.GetAnnotations()[identity.StampKey] }

// Person is a client that acts under a name, and keeps the warnings that it is sent.
type Person struct {
	client.Client

	scene    *Scene
	mu       sync.Mutex
	warnings []string
}

// As impersonates a user.
func (s *Scene) As(user string, groups ...string) *Person {
	GinkgoHelper()
	config := rest.CopyConfig(s.Cluster.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: append([]string{Testers}, groups...)}
	return s.With(config)
}

var scheme = kube.NewScheme()

// With acts with any credentials.
func (s *Scene) With(config *rest.Config) *Person {
	GinkgoHelper()
	p := &Person{scene: s}
	config.WarningHandler, config.QPS = p, -1
	var err error
	p.Client, err = client.New(config, client.Options{Scheme: scheme, Mapper: s.Cluster.Client.RESTMapper()})
	Expect(err).NotTo(HaveOccurred())
	return p
}

// HandleWarningHeader makes a Person a rest.WarningHandler.
func (p *Person) HandleWarningHeader(_ int, _, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warnings = append(p.warnings, text)
}

// Warnings returns those that came since it was last called.
func (p *Person) Warnings() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	warnings := p.warnings
	p.warnings = nil
	return warnings
}

// TryPod creates a pod in a dry run, and returns its stamp.
func (p *Person) TryPod(ctx context.Context) (string, error) { return p.Try(ctx, p.scene.Pod("")) }

// Try creates an object in a dry run, and returns its stamp.
func (p *Person) Try(ctx context.Context, object client.Object) (string, error) {
	object = object.DeepCopyObject().(client.Object)
	if err := p.Create(ctx, object, client.DryRunAll); err != nil {
		return "", err
	}
	return Stamp(object), nil
}

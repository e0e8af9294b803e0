// Package identity_test covers UserGroupResolution, with the real controller manager making the children.
package identity_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

const (
	aliceStamp = stamping.AliceStamp
	bobStamp   = `{"user":"bob","groups":["ops"]}`
	ceoStamp   = `{"user":"ceo","groups":["board"]}`
)

var (
	ctx      = context.Background()
	cluster  *controlplane.ControlPlane
	operator *controlplane.Operator
	metrics  string

	scene      *stamping.Scene
	alice, bob *stamping.Person
)

func TestIdentity(t *testing.T) { suite.Run(t, "Identity") }

var _ = BeforeSuite(func() {
	cluster = suite.StartControlPlane(controlplane.Options{Controllers: []string{
		"deployment", "replicaset", "statefulset", "daemonset", "job", "cronjob", "replicationcontroller", "garbagecollector",
	}})
	var err error
	metrics, err = controlplane.FreeAddress()
	Expect(err).NotTo(HaveOccurred())
	startOperator()
})

var _ = BeforeEach(func() {
	scene = stamping.NewScene(ctx, cluster)
	alice, bob = scene.As("alice", "dev"), scene.As("bob", "ops")
})

var _ = AfterEach(func() {
	suite.ShowLogOnFailure(operator)
	Expect(operator.Crashed()).To(Succeed())
})

// startOperator starts one that outlasts the spec.
func startOperator() {
	GinkgoHelper()
	var err error
	operator, err = cluster.StartOperator(ctx, controlplane.OperatorOptions{Args: []string{"--metrics-bind-address", metrics}})
	Expect(err).NotTo(HaveOccurred())
}

// whileDown runs a function with no operator, and waits until the next one is called.
func whileDown(do func()) {
	GinkgoHelper()
	operator.Kill()
	Expect(operator.Crashed()).To(Succeed())
	func() {
		defer startOperator()
		do()
	}()
	Eventually(alice.TryPod).WithContext(ctx).Should(Equal(aliceStamp))
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: scene.Namespace, Name: name}
}

// template labels its pods app=name. claim is their stamp, if not "".
func template(name, claim string) corev1.PodTemplateSpec {
	pod := scene.Pod(claim)
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}, Annotations: pod.Annotations}, Spec: pod.Spec,
	}
}

func selector(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

func deployment(name, templateClaim string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: named(name), Spec: appsv1.DeploymentSpec{
		Selector: selector(name), Template: template(name, templateClaim),
		// With no kubelet no pod gets ready, so a rolling update would never end.
		Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
	}}
}

func replicaSet(name, templateClaim string) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{ObjectMeta: named(name), Spec: appsv1.ReplicaSetSpec{Selector: selector(name), Template: template(name, templateClaim)}}
}

func claiming[O client.Object](object O, stamp string) O {
	object.SetAnnotations(map[string]string{identity.StampKey: stamp})
	return object
}

func podsOf(app string) []corev1.Pod {
	GinkgoHelper()
	var pods corev1.PodList
	Expect(cluster.Client.List(ctx, &pods, client.InNamespace(scene.Namespace), client.MatchingLabels{"app": app})).To(Succeed())
	return pods.Items
}

// stampsOf returns the stamps of an app's pods.
func stampsOf(app string) func() []string {
	return func() (stamps []string) {
		for _, pod := range podsOf(app) {
			stamps = append(stamps, stamping.Stamp(&pod))
		}
		return stamps
	}
}

// storedStamp reads an object afresh.
func storedStamp(object client.Object) string {
	GinkgoHelper()
	object.SetAnnotations(nil)
	Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	return stamping.Stamp(object)
}

// kubectlAs runs kubectl in the scene's namespace, and expects no warning from the webhook.
func kubectlAs(user, input string, args ...string) string {
	GinkgoHelper()
	out, warnings, err := cluster.KubectlWithInput(ctx, input, append([]string{"--as", user, "--as-group", stamping.Testers, "-n", scene.Namespace}, args...)...)
	Expect(err).NotTo(HaveOccurred())
	Expect(warnings).NotTo(ContainSubstring(identity.StampKey))
	return out
}

func accountStamp(name string) string {
	return `{"user":"system:serviceaccount:` + scene.Namespace + ":" + name + `","groups":["nogroup"]}`
}

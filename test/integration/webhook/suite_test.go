// Package webhook_test covers the webhook's life: its start and stop, upgrades, removal, and permissions that go.
package webhook_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

const (
	aliceStamp  = stamping.AliceStamp
	shippedRole = "posture-operator"
)

var (
	ctx     = context.Background()
	cluster *controlplane.ControlPlane
	scene   *stamping.Scene
	alice   *stamping.Person
)

func TestWebhook(t *testing.T) { suite.Run(t, "Webhook") }

var _ = BeforeSuite(func() {
	cluster = suite.StartControlPlane(controlplane.Options{Controllers: []string{"garbagecollector", "clusterrole-aggregation"}})
})

var _ = BeforeEach(func() {
	scene = stamping.NewScene(ctx, cluster)
	alice = scene.As("alice", "dev")
	DeferCleanup(func() {
		Expect(cluster.Client.DeleteAllOf(ctx, &admissionregistrationv1.MutatingWebhookConfiguration{})).To(Succeed())
		install()
	})
})

func kubectl(args ...string) {
	GinkgoHelper()
	Expect(cluster.Kubectl(ctx, args...)).Error().To(Succeed())
}

func install() {
	GinkgoHelper()
	Expect(cluster.InstallRBAC(ctx)).To(Succeed())
}

func clusterRole(name string) *rbacv1.ClusterRole {
	GinkgoHelper()
	role := &rbacv1.ClusterRole{}
	Expect(cluster.Client.Get(ctx, client.ObjectKey{Name: name}, role)).To(Succeed())
	return role
}

func owners() ([]metav1.OwnerReference, error) {
	configuration, err := scene.Configuration(ctx)
	return configuration.OwnerReferences, err
}

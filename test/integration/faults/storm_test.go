package faults_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	securityv1 "github.com/openshift/api/security/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/test/scenery"
)

var _ = It("After a storm of changes, every label equals a fresh computation and writes stop", func() {
	s := newScene(12)
	startOperator()
	s.endsRight()
	random := scenery.RandomRBAC{Rand: rand.New(rand.NewPCG(3, 3)), Accounts: []string{"default", "web", "job"}, SCCs: []string{"storm-0", "storm-1"}}
	for i := range 12 {
		random.Namespaces = append(random.Namespaces, s.namespace(i))
	}
	made := map[string]client.Object{}
	DeferCleanup(func() {
		for _, object := range made {
			Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, object))).To(Succeed())
		}
	})
	before := network.Count(namespaceWrites)
	for range 4 {
		for range 80 {
			disturb(random, made)
		}
		// The labels that the operator has come to by following changes, and those read from scratch.
		Eventually(func(g Gomega) {
			for name, want := range freshLabels(random.Namespaces) {
				g.Expect(s.labels()).To(HaveKeyWithValue(name, want))
			}
		}).Should(Succeed())
	}
	after := network.Count(namespaceWrites)
	Expect(after-before).To(BeNumerically(">", 6), "the storm must move labels")
	Consistently(network.Count).WithArguments(namespaceWrites).Should(Equal(after))
})

// disturb makes one random change: to a namespace, or by making, replacing or deleting an object.
func disturb(random scenery.RandomRBAC, made map[string]client.Object) {
	r := random.Rand
	namespace := scenery.Pick(r, random.Namespaces...)
	if r.IntN(6) == 0 {
		merge := scenery.Pick(r,
			fmt.Sprintf(`{"metadata":{"labels":{%q:%s}}}`, v1alpha1.SyncLabel, scenery.Pick(r, `"true"`, `"false"`, "null")),
			// Never from 0: a label under such a range depends on the one before it.
			fmt.Sprintf(`{"metadata":{"annotations":{%q:"%d/1000"}}}`, securityv1.UIDRangeAnnotation, 1+r.IntN(3)))
		Expect(cluster.Client.Patch(ctx, scenery.Namespace(namespace, nil), client.RawPatch(types.MergePatchType, []byte(merge)))).To(Succeed())
		return
	}
	scc := &securityv1.SecurityContextConstraints{
		ObjectMeta: metav1.ObjectMeta{Name: scenery.Pick(r, random.SCCs...)}, AllowHostPID: r.IntN(2) == 0,
		Groups:         []string{"system:serviceaccounts:" + namespace},
		SELinuxContext: securityv1.SELinuxContextStrategyOptions{Type: securityv1.SELinuxStrategyMustRunAs},
	}
	i := r.IntN(2)
	object := scenery.Pick[client.Object](r, scc, scenery.Account(namespace, "job"),
		random.ClusterRole(i), random.Role(i), random.ClusterRoleBinding(i), random.RoleBinding(i), random.RoleBinding(i))
	key := fmt.Sprintf("%T %s", object, client.ObjectKeyFromObject(object))
	Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, object))).To(Succeed())
	if r.IntN(4) > 0 {
		Expect(cluster.Client.Create(ctx, object)).To(Succeed())
		made[key] = object
	}
}

func freshLabels(names []string) map[string]string {
	GinkgoHelper()
	namespaces, access := podfacts.NewNamespaces(cluster.Client), podfacts.NewSCCAccess(cluster.Client)
	Expect(append(access.Feeds(), namespaces).Load(ctx)).To(Succeed())
	judge, err := podsecurity.Server{}.Judge(podsecurity.Latest)
	Expect(err).NotTo(HaveOccurred())
	want := map[string]string{}
	for _, name := range names {
		if namespace, _ := namespaces.Get("", name); namespace.Exemption() == "" {
			want[name] = labelsAt(string(access.Cluster().Verdict(judge, namespace.ForSCCs(), access.Local(name), time.Now()).Level))
		}
	}
	return want
}

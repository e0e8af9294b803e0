package podsecurity_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	securityv1 "github.com/openshift/api/security/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/access"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/scenery"
)

var _ = Describe("Who may use which SCC", func() {
	It("is what the API server says, for random RBAC", func() {
		namespaces := []string{newNamespace("a").name(), newNamespace("b").name()}
		random := scenery.RandomRBAC{
			Rand: rand.New(rand.NewPCG(7, 8)), Namespaces: namespaces,
			Accounts: []string{"default", "web"}, SCCs: []string{"anyuid", "privileged"},
		}
		for _, n := range namespaces {
			create(scenery.Account(n, "web"))
		}
		verdicts := map[bool]int{}
		for round := range 25 {
			var objects []client.Object
			for i := range 2 {
				objects = append(objects, random.ClusterRole(i), random.Role(i), random.ClusterRoleBinding(i), random.RoleBinding(i), random.RoleBinding(i+2))
			}
			for _, object := range objects {
				create(object)
			}
			access := podfacts.NewSCCAccess(cluster.Client)
			Expect(access.Feeds().Load(ctx)).To(Succeed())
			for _, n := range namespaces {
				grants := access.Cluster().Grants(n, access.Local(n))
				for _, account := range random.Accounts {
					for _, name := range random.SCCs {
						ours := slices.ContainsFunc(grants, func(g scc.Grant) bool { return g.SCC == name && (g.Account == "" || g.Account == account) })
						verdicts[ours]++
						// The authorizer has caches of its own.
						Eventually(mayUse, "10s").WithArguments(n, account, name).Should(Equal(ours), "round %d: %s/%s and %s", round, n, account, name)
					}
				}
			}
			for _, object := range objects {
				remove(object)
			}
		}
		Expect(min(verdicts[true], verdicts[false])).To(BeNumerically(">", 30), "both answers must be common: %v", verdicts)
	})

	It("wakes only the namespaces that a change can affect", func() {
		a, b := newNamespace("a"), newNamespace("b")
		for _, n := range []namespace{a, b} {
			Eventually(cluster.Client.Get).WithArguments(ctx, client.ObjectKey{Namespace: n.name(), Name: "default"}, scenery.Account("", "")).Should(Succeed())
		}
		var mu sync.Mutex
		woken := map[string]bool{}
		access := podfacts.NewLiveSCCAccess(cluster.Client, func(n string) {
			mu.Lock()
			defer mu.Unlock()
			woken[n] = true
		})
		running, stop := context.WithCancel(ctx)
		defer stop()
		controlplane.Follow(running, access.Feeds()...)
		Eventually(access.Feeds().Err).Should(Succeed())
		wakes := func(names ...string) {
			GinkgoHelper()
			all := func() []string {
				mu.Lock()
				defer mu.Unlock()
				return slices.Sorted(maps.Keys(woken))
			}
			Eventually(all).Should(ConsistOf(names))
			Consistently(all, "200ms").Should(ConsistOf(names))
			mu.Lock()
			defer mu.Unlock()
			clear(woken)
		}

		DeferCleanup(remove, create(scenery.ClusterGrant(a.name(), "default", "later")))
		create(scenery.Grant(b.name(), "default", "unrelated"))
		wakes()
		role := create(&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: scenery.SCCRole("later").Name}, Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{securityv1.GroupName}, Resources: []string{"*"}, Verbs: []string{"use"}, ResourceNames: []string{"later"},
		}}})
		wakes(a.name())
		DeferCleanup(remove, create(&securityv1.SecurityContextConstraints{ObjectMeta: metav1.ObjectMeta{Name: "later"}}))
		wakes(a.name())
		patch(role, "metadata: {labels: {only: metadata}}")
		wakes()
		binding := create(scenery.ClusterGrant(b.name(), "default", "anyuid"))
		DeferCleanup(remove, binding)
		wakes(b.name())
		patch(binding, fmt.Sprintf("subjects: [{kind: ServiceAccount, namespace: %s, name: default}, {kind: Group, name: 'system:serviceaccounts:%s'}]", b, a))
		wakes(a.name())
	})
})

func mayUse(namespace, account, scc string) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   access.AccountUser(namespace, account),
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated"},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: namespace, Verb: "use", Group: securityv1.GroupName, Resource: "securitycontextconstraints", Name: scc,
		},
	}}
	err := cluster.Client.Create(ctx, review)
	return review.Status.Allowed, err
}

package install_test

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
)

// unknown returns the grants that grant nothing. RBAC stores any string, so discovery has to be the judge.
func unknown(grants []Grant) []Grant {
	_, lists, err := discovery.NewDiscoveryClientForConfigOrDie(cluster.Config).ServerGroupsAndResources()
	Expect(err).NotTo(HaveOccurred())
	served := map[schema.GroupResource]metav1.APIResource{}
	for _, list := range lists {
		group := Must(schema.ParseGroupVersion(list.GroupVersion)).Group
		for _, resource := range list.APIResources {
			served[schema.GroupResource{Group: group, Resource: resource.Name}] = resource
		}
	}
	return slices.DeleteFunc(slices.Clone(grants), func(grant Grant) bool {
		// No request goes to finalizers: admission asks about it for an ownerReference.
		name, finalizers := strings.CutSuffix(grant.Resource, "/finalizers")
		resource := served[schema.GroupResource{Group: grant.Group, Resource: name}]
		return slices.Contains(resource.Verbs, grant.Verb) && (!finalizers || grant.Verb == "update") &&
			(resource.Namespaced || grant.Role == "ClusterRole")
	})
}

var _ = Describe("The check of rules against discovery", func() {
	It("knows each verb and resource that the operator is granted", func() {
		grants := Must(ShippedGrants())
		Expect(grants).NotTo(BeEmpty())
		// The CRDs of the well-known workload kinds are not installed here, so their rules are held to the product's own list.
		var wellKnown []Grant
		for _, kind := range kinds.Watched {
			wellKnown = append(wellKnown, Grants("ClusterRole", rbacv1.PolicyRule{APIGroups: []string{kind.Group}, Resources: []string{kind.Resource}, Verbs: []string{"list", "watch"}})...)
		}
		Expect(cluster.InstallCRDs(controlplane.Reports, controlplane.PolicyReports)).To(Succeed())
		Eventually(unknown).WithArguments(grants).Should(ConsistOf(wellKnown))
	})

	DescribeTable("refuses", func(role, group, resource, verb string) {
		rule := rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: []string{verb}}
		Expect(unknown(Grants(role, rule))).To(HaveLen(1))
	},
		Entry("three verbs in one string", "Role", "operators.coreos.com", "operatorconditions", "get,update,patch"),
		Entry("a singular", "ClusterRole", "", "namespace", "get"),
		Entry("the wrong group", "ClusterRole", "", "deployments", "get"),
		Entry("a verb that the resource lacks", "ClusterRole", "authentication.k8s.io", "tokenreviews", "list"),
		Entry("a subresource that is not there", "ClusterRole", "", "secrets/status", "update"),
		Entry("a cluster-scoped resource in a Role", "Role", "", "namespaces", "list"),
	)
})

// allowed is all that the API server lets a user do in the operator's namespace.
func allowed(ctx context.Context, user controlplane.User) []Grant {
	review := &authorizationv1.SelfSubjectRulesReview{}
	review.Spec.Namespace = controlplane.Namespace
	Expect(user.Client.Create(ctx, review)).To(Succeed())
	Expect(review.Status.Incomplete).To(BeFalse())
	var grants []Grant
	for _, rule := range review.Status.ResourceRules {
		grants = append(grants, Grants("", rbacv1.PolicyRule{
			APIGroups: rule.APIGroups, Resources: rule.Resources, ResourceNames: rule.ResourceNames, Verbs: rule.Verbs,
		})...)
	}
	return grants
}

var _ = It("The account that the suites run the operator as has the shipped rules, and what any account has", func(ctx context.Context) {
	wanted := allowed(ctx, Must(cluster.AddUser("system:serviceaccount:other:default", "system:serviceaccounts")))
	for _, grant := range Must(ShippedGrants()) {
		grant.Role = ""
		wanted = append(wanted, grant)
	}
	Eventually(allowed).WithContext(ctx).WithArguments(Must(cluster.OperatorAccount())).Should(ConsistOf(wanted))
})

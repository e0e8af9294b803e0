package install_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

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
		grants := Must(Must(Read("config/rbac/role.yaml")).RoleGrants("posture-operator"))
		Expect(grants).NotTo(BeEmpty())
		Expect(unknown(grants)).To(BeEmpty())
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

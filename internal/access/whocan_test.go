package access_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/internal/access"
)

func grantedInShop(rules ...rbacv1.PolicyRule) access.Snapshot {
	return access.Snapshot{
		Rules: map[access.RoleKey][]rbacv1.PolicyRule{{Namespace: "shop", Name: "role"}: rules},
		Bindings: []access.Binding{
			access.NewBinding("shop", "binding", rbacv1.RoleRef{Kind: "Role", Name: "role"}, []rbacv1.Subject{{Kind: "User", Name: "alice"}}),
		},
	}
}

func ruleOf(verb, group, resource string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: []string{verb}, APIGroups: []string{group}, Resources: []string{resource}, ResourceNames: names}
}

func updateDeployment(subresource, name string) access.Question {
	return access.Question{
		Request:   access.Request{Verb: "update", Group: "apps", Resource: "deployments", Subresource: subresource, Name: name},
		Namespace: "shop", Aliases: []string{"deployment", "deploy"},
	}
}

func TestNearMisses(t *testing.T) {
	whole, named, status := updateDeployment("", ""), updateDeployment("", "web"), updateDeployment("status", "web")
	for name, c := range map[string]struct {
		rule     rbacv1.PolicyRule
		question access.Question
		gaps     []string
	}{
		"verbs in one string":         {ruleOf("get,update,patch", "apps", "deployments"), whole, []string{"JoinedValues verbs [get update patch]"}},
		"resources in one string":     {ruleOf("update", "apps", "deployments, replicasets"), whole, []string{"JoinedValues resources [deployments replicasets]"}},
		"names in one string":         {ruleOf("update", "apps", "deployments", "db web"), named, []string{"JoinedValues resourceNames [db web]"}},
		"a verb in capitals":          {ruleOf("UPDATE", "apps", "deployments"), whole, []string{"Misspelled verbs [update]"}},
		"a kind for a resource":       {ruleOf("update", "apps", "Deployment"), whole, []string{"Misspelled resources [deployments]"}},
		"names, in an unnamed query":  {ruleOf("update", "apps", "deployments", "web"), whole, []string{"NamedObjects resourceNames []"}},
		"a pattern for a name":        {ruleOf("update", "apps", "deployments", "w*"), named, []string{"NotAWildcard resourceNames [web]"}},
		"a star for a subresource":    {ruleOf("update", "apps", "deployments/*"), status, []string{"NotAWildcard resources [deployments/status]"}},
		"the object, for its status":  {ruleOf("update", "apps", "deployments"), status, []string{"ParentResource resources [deployments/status]"}},
		"the core group for apps":     {ruleOf("update", "", "deployments"), whole, []string{"OtherGroup apiGroups [apps]"}},
		"two faults at once":          {ruleOf("get,update", "apps", "deployments", "web"), status, []string{"JoinedValues verbs [get update]", "ParentResource resources [deployments/status]"}},
		"another verb is not near":    {ruleOf("get,patch", "apps", "deployments"), whole, nil},
		"another name is not near":    {ruleOf("update", "apps", "deployments", "db"), named, nil},
		"another group's all is not":  {ruleOf("update", "batch", "*"), whole, nil},
		"status, for the object, not": {ruleOf("update", "apps", "deployments/status"), whole, nil},
	} {
		t.Run(name, func(t *testing.T) {
			g, answer := NewWithT(t), grantedInShop(c.rule).WhoCan(c.question)
			var gaps []string
			for _, miss := range answer.NearMisses {
				for _, gap := range miss.Gaps {
					gaps = append(gaps, fmt.Sprint(gap.Kind, " ", gap.Field, " ", gap.Meant))
				}
			}
			g.Expect(gaps).To(Equal(c.gaps))
			g.Expect(answer.Grants).NotTo(ContainElement(HaveField("Limit", BeZero())))
		})
	}
}

func TestWhoIsAllowedAnywayHearsOnlyOfMistakes(t *testing.T) {
	answer := grantedInShop(
		ruleOf("update", "apps", "deployments", "web"), ruleOf("get,update", "apps", "deployments"), ruleOf("*", "*", "*"),
	).WhoCan(updateDeployment("", ""))
	NewWithT(t).Expect(answer.Grants).To(ConsistOf(HaveField("Limit.Names", ConsistOf("web")), HaveField("Index", 2)))
	NewWithT(t).Expect(answer.NearMisses).To(ConsistOf(HaveField("Index", 1)))
}

func TestAMistakeIsFoundInARoleThatNothingBinds(t *testing.T) {
	snapshot := grantedInShop(ruleOf("update", "apps", "deployments", "web"), ruleOf("get,update", "apps", "deployments"))
	snapshot.Bindings = nil
	NewWithT(t).Expect(snapshot.WhoCan(updateDeployment("", "")).NearMisses).To(ConsistOf(HaveField("Index", 1)))
}

func TestARoleBindingIsALimitedGrantAcrossAllNamespaces(t *testing.T) {
	question := updateDeployment("", "")
	question.Namespace, question.AllNamespaces = "", true
	answer := grantedInShop(ruleOf("update", "apps", "deployments")).WhoCan(question)
	NewWithT(t).Expect(answer.Grants).To(ConsistOf(HaveField("Limit", access.Limit{Namespace: "shop"})))
	NewWithT(t).Expect(answer.NearMisses).To(ConsistOf(HaveField("Gaps", []access.Gap{{Kind: access.OneNamespace, Written: []string{"shop"}}})))
}

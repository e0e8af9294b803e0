package access_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/access"
)

// clusterRole is labelled with its name, has a rule for each verb, and selects roles by their names.
func clusterRole(name, verbs, selects string) rbacv1.ClusterRole {
	role := rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": name}}}
	for verb := range strings.FieldsSeq(verbs) {
		role.Rules = append(role.Rules, ruleOf(verb, "", "pods"))
	}
	for other := range strings.FieldsSeq(selects) {
		if role.AggregationRule == nil {
			role.AggregationRule = &rbacv1.AggregationRule{}
		}
		role.AggregationRule.ClusterRoleSelectors = append(role.AggregationRule.ClusterRoleSelectors, metav1.LabelSelector{MatchLabels: map[string]string{"name": other}})
	}
	return role
}

func TestAggregation(t *testing.T) {
	exported, forViewers := clusterRole("top", "get", "absent"), clusterRole("extra", "get", "")
	exported.ResourceVersion = "7"
	forViewers.Labels["rbac.authorization.k8s.io/aggregate-to-view"] = "true"
	type roles = []rbacv1.ClusterRole
	for name, c := range map[string]struct {
		roles                   roles
		of, verbs               string
		incomplete, replacesOwn bool
	}{
		"each rule comes once, in the selectors' order":  {roles{clusterRole("top", "", "b a"), clusterRole("a", "get list", ""), clusterRole("b", "list", "")}, "top", "list get", false, false},
		"roles may select each other":                    {roles{clusterRole("top", "", "a"), clusterRole("a", "", "top b"), clusterRole("b", "get", "")}, "top", "get", false, false},
		"gathered rules replace a role's own":            {roles{clusterRole("top", "delete", "a"), clusterRole("a", "get", "")}, "top", "get", false, true},
		"with nothing to gather, its own stay":           {roles{clusterRole("top", "delete", "a"), clusterRole("a", "", "")}, "top", "delete", false, false},
		"a selector that finds nothing is not empty":     {roles{clusterRole("top", "", "a"), clusterRole("a", "", "absent")}, "top", "", true, false},
		"an exported role has what the cluster gathered": {roles{exported}, "top", "get", false, false},
		"admin has what is added to view, and more":      {roles{forViewers}, "admin", "get", true, false},
	} {
		t.Run(name, func(t *testing.T) {
			all, err := access.Aggregate(c.roles)
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			NewWithT(t).Expect(all[c.of]).To(Equal(access.Aggregation{Rules: clusterRole("", c.verbs, "").Rules, Incomplete: c.incomplete, ReplacesOwn: c.replacesOwn}))
		})
	}
}

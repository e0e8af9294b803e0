package cli_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/kube"
)

type canRule struct {
	rbacv1.PolicyRule

	Namespace     string
	Binding, Role struct{ Kind, Name string }
}

type canJSON struct{ Rules, SCCs []canRule }

func ruleText(rule rbacv1.PolicyRule) string {
	return fmt.Sprintf("%q", [][]string{rule.Verbs, rule.APIGroups, rule.Resources, rule.ResourceNames, rule.NonResourceURLs})
}

// rulesIn returns the rules that hold in a namespace, sorted. One that comes through two bindings is there twice.
func (c canJSON) rulesIn(namespace string) []string {
	var rules []string
	for _, rule := range c.Rules {
		if rule.Namespace == "" || rule.Namespace == namespace {
			rules = append(rules, ruleText(rule.PolicyRule))
		}
	}
	slices.Sort(rules)
	return rules
}

// reviewedRules is the API server's own answer, in the form of rulesIn. The server adds the implied groups itself.
func reviewedRules(ctx SpecContext, user string, groups []string, namespace string) []string {
	GinkgoHelper()
	config := rest.CopyConfig(cluster.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	as, err := kube.NewClient(config)
	Expect(err).NotTo(HaveOccurred())
	review := authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}
	Expect(as.Create(ctx, &review)).To(Succeed())
	var rules []string
	for _, r := range review.Status.ResourceRules {
		rules = append(rules, ruleText(rbacv1.PolicyRule{Verbs: r.Verbs, APIGroups: r.APIGroups, Resources: r.Resources, ResourceNames: r.ResourceNames}))
	}
	for _, r := range review.Status.NonResourceRules {
		rules = append(rules, ruleText(rbacv1.PolicyRule{Verbs: r.Verbs, NonResourceURLs: r.NonResourceURLs}))
	}
	slices.Sort(rules)
	return rules
}

func writeFile(content string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "objects.yaml")
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

func readFile(path string) string {
	GinkgoHelper()
	content, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

// aggregate makes some ClusterRoles gather the rules of earlier ones, which may gather too.
func (d randomRBAC) aggregate(objects []client.Object) {
	for _, object := range objects {
		role, isClusterRole := object.(*rbacv1.ClusterRole)
		if !isClusterRole {
			continue
		}
		var earlier []string
		for i := 0; fmt.Sprint("random-", i) != role.Name; i++ {
			earlier = append(earlier, fmt.Sprint("random-", i))
		}
		if role.Labels = map[string]string{"random": role.Name}; len(earlier) == 0 || d.IntN(2) == 0 {
			continue
		}
		role.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: some(d, 1, 2, func() metav1.LabelSelector {
			values := some(d, 1, 2, func() string { return pick(d, earlier...) })
			return metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "random", Operator: "In", Values: values}}}
		})}
	}
}

// manifests writes objects as they would be in Git, before a controller has seen them.
func manifests(objects []client.Object) string {
	GinkgoHelper()
	var documents []string
	for _, object := range objects {
		kind, err := cluster.Client.GroupVersionKindFor(object)
		Expect(err).NotTo(HaveOccurred())
		object.GetObjectKind().SetGroupVersionKind(kind)
		document, err := yaml.Marshal(object)
		Expect(err).NotTo(HaveOccurred())
		documents = append(documents, string(document))
	}
	return writeFile(strings.Join(documents, "---\n"))
}

func canOnRandomRBAC() {
	subjects := []struct {
		typed, user string
		groups      []string
	}{
		{"u1", "u1", nil},
		{"user/g1 --group g2 --group g3", "g1", []string{"g2", "g3"}},
		{"group/u1", "anyone", []string{"u1"}},
		{"--group g1", "anyone", []string{"g1"}},
		{"sa/r1/s2", "system:serviceaccount:r1:s2", nil},
		{"system:serviceaccount:r2:s1", "system:serviceaccount:r2:s1", nil},
	}

	It("equals the API server's rules review, from the cluster and from the files", func(ctx SpecContext) {
		everyones := writeFile(kubectl(ctx, "get clusterroles,clusterrolebindings -l kubernetes.io/bootstrapping -o yaml"))
		baseline, varied := reviewedRules(ctx, "anyone", nil, "r1"), map[string]bool{}
		for seed := range uint64(3) {
			d := randomRBAC{rand.New(rand.NewPCG(seed, 18))}
			objects := d.objects()
			d.aggregate(objects)
			files := " -f " + everyones + " -f " + manifests(objects)
			for _, object := range objects {
				Expect(cluster.Client.Create(ctx, object)).To(Succeed())
			}
			for _, subject := range subjects {
				line, namespace := "can -o json "+subject.typed, pick(d, "r1", "r2")
				scope := pick(d, " -A", " -n "+namespace)
				fromFiles := posture(line + scope + files)
				Expect(fromFiles.Code).To(BeElementOf(0, 4), fromFiles.Err)
				want := decode[canJSON](fromFiles.Out).rulesIn(namespace)
				// The authorizer reads a cache, and the controller manager aggregates in its own time.
				Eventually(func() []string { return reviewedRules(ctx, subject.user, subject.groups, namespace) }).
					Should(Equal(want), "seed %d: %s%s, from files", seed, line, scope)
				Eventually(func() []string { return decode[canJSON](posture(line + scope).Out).rulesIn(namespace) }).
					Should(Equal(want), "seed %d: %s%s", seed, line, scope)
				varied[fmt.Sprint(want)] = true
			}
			for _, object := range objects {
				Expect(cluster.Client.Delete(ctx, object)).To(Succeed())
			}
		}
		delete(varied, fmt.Sprint(baseline))
		Expect(len(varied)).To(BeNumerically(">", 12), "the subjects should have different rules")
	})
}

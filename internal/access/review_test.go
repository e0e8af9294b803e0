package access_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/internal/access"
)

const (
	rbac  = ".rbac.authorization.k8s.io"
	sa    = "system:serviceaccount:"
	admin = " - * *.*"
)

// spell writes a finding as "SUBJECT RISK [NAMESPACE] [NAMES]: REASON...", with accounts as NAMESPACE:NAME.
func spell(f access.Finding) string {
	var reasons []string
	for step := f.Path; step != nil; step = step.Next {
		reasons = append(reasons, string(step.Reason))
	}
	text := line(strings.TrimPrefix(f.Subject.Name, sa), string(f.Risk), f.Limit.Namespace, line(f.Limit.Names...))
	return strings.TrimSuffix(text+": "+line(reasons...), ": ")
}

func reviewOf(s access.Snapshot) []string {
	s.Server.Resources = nil
	var found []string
	for _, finding := range s.Review() {
		found = append(found, spell(finding))
	}
	return found
}

func TestReview(t *testing.T) {
	const root = sa + "ops:root"
	for name, c := range map[string]struct{ grants, findings []string }{
		"a harmless grant is no risk":       {[]string{"ann - get pods"}, nil},
		"a cluster admin has no other risk": {[]string{"ann" + admin, "ann - list secrets"}, []string{"ann ClusterAdmin"}},
		"the worst come first": {
			[]string{"ann shop get secrets db", "bob - list secrets", "cat - get nodes/proxy", "@system:authenticated lab create pods/attach"},
			[]string{
				"cat EntersNodes", "cat ReadsSecrets: NodeProxy", "bob ReadsSecrets",
				"system:authenticated EntersPods lab", "system:authenticated Everyone lab", "ann ReadsSecrets shop db",
			},
		},
		"each binding of a direct risk is named": {[]string{"ann shop get secrets", "ann shop list secrets"}, []string{"ann ReadsSecrets shop", "ann ReadsSecrets shop"}},
		"so is each that leads to cluster admin": {
			[]string{root + admin, "ann ops create pods", "ann ops patch deployments.apps", "ann lab create pods"},
			[]string{"ops:root ClusterAdmin", "ann BecomesClusterAdmin: RunAsAccount", "ann BecomesClusterAdmin: RunAsAccount"},
		},
		"but not one that only leads back to oneself": {
			[]string{root + admin, sa + "lab:ci ops create pods", sa + "lab:ci lab create pods"},
			[]string{"ops:root ClusterAdmin", "lab:ci BecomesClusterAdmin: RunAsAccount"},
		},
		"a token Secret takes a way to read it, in the same namespace": {
			[]string{root + admin, "ann - create secrets", "ann ops get secrets t", "bob ops create secrets", "bob lab get secrets"},
			[]string{"ops:root ClusterAdmin", "ann BecomesClusterAdmin: TokenSecret", "ann ReadsSecrets ops t", "bob ReadsSecrets lab"},
		},
		"binding a role in a namespace leads to its accounts": {
			[]string{root + admin, "ann ops bind clusterroles" + rbac, "ann ops create rolebindings" + rbac},
			[]string{"ops:root ClusterAdmin", "ann BecomesClusterAdmin: Bind Impersonate", "ann Binds ops"},
		},
		"a lesser risk comes by a chain too": {
			[]string{sa + "lab:ci shop list secrets", "ann lab create serviceaccounts/token ci"},
			[]string{"ann ReadsSecrets shop: RequestToken", "ann Impersonates lab ci", "lab:ci ReadsSecrets shop"},
		},
		"one cannot impersonate while impersonating": {
			[]string{root + admin, sa + "lab:ci ops impersonate serviceaccounts", "ann lab impersonate serviceaccounts"},
			[]string{"ops:root ClusterAdmin", "lab:ci BecomesClusterAdmin: Impersonate", "lab:ci Impersonates ops", "ann Impersonates lab"},
		},
		"unless one gets the account's token first": {
			[]string{root + admin, sa + "lab:ci ops impersonate serviceaccounts", sa + "lab:ci lab create pods", "ann lab impersonate serviceaccounts"},
			[]string{
				"ops:root ClusterAdmin", "ann BecomesClusterAdmin: Impersonate RunAsAccount Impersonate", "ann Impersonates lab",
				"lab:ci BecomesClusterAdmin: Impersonate", "lab:ci Impersonates ops",
			},
		},
		"system:masters needs no binding": {
			[]string{"ann - impersonate groups", "ann - impersonate users nobody"},
			[]string{"ann BecomesClusterAdmin: Impersonate", "ann Impersonates", "ann Impersonates nobody"},
		},
		"a RoleBinding reaches its own namespace's labels": {[]string{"ann shop patch namespaces"}, []string{"ann ChangesPodSecurityLabels shop"}},
		"and nothing else that guards the cluster": {
			[]string{"ann shop patch securitycontextconstraints.security.openshift.io", "ann shop delete podsecuritypolicysyncs.posture-operator.io"}, nil,
		},
		"what guards the cluster": {
			[]string{
				"ann - patch securitycontextconstraints.security.openshift.io", "bob - delete podsecuritypolicysyncs.posture-operator.io",
				"cat - delete validatingadmissionpolicybindings.admissionregistration.k8s.io", "dan shop use securitycontextconstraints.security.openshift.io privileged",
			},
			[]string{"cat ChangesAdmission", "ann ChangesSCCs", "bob ChangesPosturePolicies", "dan EntersNodes shop"},
		},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(reviewOf(snapshotOf(34, c.grants...))).To(Equal(c.findings)) })
	}
}

func TestNoPodRunsAsAController(t *testing.T) {
	s := snapshotOf(34, "ann kube-system create pods/exec", "bob kube-system create pods")
	s.AssumeAggregationController()
	NewWithT(t).Expect(reviewOf(s)).To(And(
		ContainElement("bob BecomesClusterAdmin: RunAsAccount Escalate"), Not(ContainElement(HavePrefix("ann Becomes")))))
}

func TestOnlyThePlatformsOwnBindingsAreFolded(t *testing.T) {
	for _, c := range []struct {
		binding, role, user string
		folded              bool
	}{
		{"system:controller:job-controller", "system:controller:job-controller", sa + "kube-system:job-controller", true},
		{"system:kube-scheduler", "system:kube-scheduler", "system:kube-scheduler", true},
		{"system:controller:job-controller", "cluster-admin", sa + "kube-system:job-controller", false},
		{"system:controller:job-controller", "system:controller:job-controller", sa + "kube-system:mine", false},
		{"system:mine", "system:mine", sa + "kube-system:mine", false},
		{"system:openshift:scc:privileged", "system:openshift:scc:privileged", sa + "openshift-gitops:mine", false},
	} {
		binding := access.NewBinding("", c.binding, rbacv1.RoleRef{Kind: "ClusterRole", Name: c.role}, []rbacv1.Subject{{Kind: "User", Name: c.user}})
		NewWithT(t).Expect(access.Permit{Binding: binding, Role: binding.RoleKey()}.IsPlatforms()).To(Equal(c.folded), "%v", c)
	}
}

// Accounts may take over each other at random, in circles too. The distances are worked out again, the slow way.
func TestChainsAreCompleteAndShortest(t *testing.T) {
	const accounts = 14
	account := func(i int) string { return fmt.Sprintf("%sn%d:a", sa, i) }
	ways := []string{"impersonate serviceaccounts", "create serviceaccounts/token a", "create pods", "patch pods", "create pods/exec"}
	longest := 0
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 32))
		type edge struct {
			from, to     string
			impersonates bool
		}
		grants, edges := []string{account(0) + admin}, []edge{}
		for range 22 {
			from, to, way := 1+random.IntN(accounts-1), random.IntN(accounts), ways[random.IntN(len(ways))]
			edges = append(edges, edge{account(from), account(to), way == ways[0]})
			grants = append(grants, fmt.Sprintf("%s n%d %s", account(from), to, way))
		}
		// Whoever impersonates an account has only those of its paths that do not start with impersonating.
		want, impersonated := map[string]int{account(0): 1}, map[string]int{account(0): 1}
		shorten := func(lengths map[string]int, from string, rest int) {
			if rest > 0 && (lengths[from] == 0 || rest+1 < lengths[from]) {
				lengths[from] = rest + 1
			}
		}
		for range 2 * accounts {
			for _, e := range edges {
				if e.impersonates {
					shorten(want, e.from, impersonated[e.to])
				} else {
					shorten(want, e.from, want[e.to])
					shorten(impersonated, e.from, want[e.to])
				}
			}
		}
		s := snapshotOf(34, grants...)
		reviewed, asked := map[string]int{}, map[string]int{account(0): 1}
		for _, f := range s.Review() {
			if reviewed[f.Subject.Name] == 0 && (f.Risk == access.ClusterAdmin || f.Risk == access.BecomesClusterAdmin) {
				reviewed[f.Subject.Name] = connectedLength(t, f.Path)
			}
		}
		for _, way := range s.WhoCan(clusterScoped(everywhere("delete nodes"))).OtherWays {
			asked[way.Binding.Subjects[0].Name] = max(2, connectedLength(t, way.Chain))
		}
		NewWithT(t).Expect(reviewed).To(Equal(want), "seed %d", seed)
		NewWithT(t).Expect(asked).To(Equal(want), "seed %d", seed)
		for _, length := range want {
			longest = max(longest, length)
		}
	}
	NewWithT(t).Expect(longest).To(BeNumerically(">", 6))
}

// connectedLength checks that each step is taken by whom the last one gave.
func connectedLength(t *testing.T, path *access.Path) (length int) {
	for step := path; step != nil; step = step.Next {
		length++
		if step.Next != nil && !slices.Contains(step.Next.Binding.Subjects, access.Subject{Name: access.AccountUser(step.Via.Namespace, step.Via.Name)}) {
			t.Errorf("a step gives %v, and %v takes the next", step.Via, step.Next.Binding.Subjects)
		}
	}
	return length
}

func TestTakingAccessAwayAddsNothingNew(t *testing.T) {
	subjects := []string{"ann", "bob", sa + "a:ci", sa + "b:ci", "@system:authenticated", "@system:serviceaccounts:a"}
	rules := []string{"get secrets db", "list secrets", "create pods", "create secrets", "patch pods", "create pods/exec", "impersonate serviceaccounts ci", "* *.*"}
	exposures := func(grants []string) (all []access.Exposure) {
		s := snapshotOf(34, grants...)
		for _, finding := range s.Review() {
			all = append(all, finding.Exposure)
		}
		return all
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 33))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		var grants []string
		for range 6 {
			grants = append(grants, line(pick(subjects...), pick("a", "a", "b", "b", "-"), pick(rules...)))
		}
		baseline := access.NewBaseline(exposures(grants))
		for _, exposure := range exposures(grants[:5]) {
			NewWithT(t).Expect(baseline.Covers(exposure)).To(BeTrue(), "%+v is new without the last of %q", exposure, grants)
		}
	}
}

package cli_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	rbacShop = `{apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {openshift.io/sa.scc.uid-range: 1000/1000}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: shop}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: shop}, spec: {containers: [{name: c, image: i}]}}
---
`
	rbacSCC = `{apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints, metadata: {name: privileged},
  allowPrivilegedContainer: true}
---
`
	usePrivileged  = "{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [privileged], verbs: [use]}"
	webAccount     = "{kind: ServiceAccount, name: web, namespace: shop}"
	privilegedGate = "posture report -f - -n shop --fail-on privileged"
)

func rbacObject(kind, metadata, fields string) string {
	return fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {%s}, %s}\n---\n", kind, metadata, fields)
}

func bindInShop(clusterRole, subject string) string {
	return rbacObject("RoleBinding", "name: b, namespace: shop", fmt.Sprintf("roleRef: {kind: ClusterRole, name: %s}, subjects: [%s]", clusterRole, subject))
}

func TestTheGateFollowsRBACInFiles(t *testing.T) {
	gathers := rbacObject("ClusterRole", "name: agents", "aggregationRule: {clusterRoleSelectors: [{matchLabels: {to: agents}}]}")
	gathered := rbacObject("ClusterRole", "name: part, labels: {to: agents}", "rules: ["+usePrivileged+"]")
	refused := rbacObject("ClusterRoleBinding", "name: b", "roleRef: {kind: ClusterRole, name: x}, subjects: [{kind: ServiceAccount, name: web}]")
	for name, c := range map[string]struct {
		input string
		code  int
		says  string
	}{
		"cluster-admin":                      {rbacSCC + bindInShop("cluster-admin", webAccount), 3, "privileged in shop"},
		"an aggregated role":                 {rbacSCC + gathers + gathered + bindInShop("agents", webAccount), 3, "privileged in shop"},
		"a role that gathers from elsewhere": {rbacSCC + gathers + bindInShop("agents", webAccount), 4, "it gathers rules from"},
		"a role that the files lack":         {rbacSCC + bindInShop("agents", webAccount), 4, "the files bind it but do not hold it"},
		"that role, for a person":            {rbacSCC + bindInShop("agents", "{kind: User, name: ann}"), 0, ""},
		"that role, with no SCC":             {bindInShop("agents", webAccount), 0, ""},
		"cluster-admin, with no SCC":         {bindInShop("cluster-admin", webAccount), 0, ""},
		"cluster-admin, with only a vendor's SCC": {
			"{apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints, metadata: {name: vendor}, volumes: [secret], seLinuxContext: {type: MustRunAs}, seccompProfiles: [runtime/default]}\n---\n" +
				bindInShop("cluster-admin", webAccount), 3, "privileged in shop",
		},
		"a binding that the server would refuse": {rbacSCC + refused, 4, "the API server would refuse it"},
		"that binding, with no SCC":              {refused, 0, ""},
		"a role with a repeated label": {
			rbacSCC + rbacObject("ClusterRole", "name: r, labels: {a: b, a: b}", "rules: []") + bindInShop("r", webAccount), 0, "is repeated",
		},
		"OpenShift's older binding": {
			rbacSCC + "{apiVersion: v1, kind: RoleBinding, metadata: {name: b, namespace: shop}, roleRef: {name: cluster-admin}, " +
				"subjects: [{kind: SystemGroup, name: 'system:serviceaccounts'}]}", 3, "privileged in shop",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, r := NewWithT(t), run(t, rbacShop+c.input, privilegedGate)
			g.Expect(r.code).To(Equal(c.code), r.out+r.err)
			g.Expect(r.out + r.err).To(ContainSubstring(c.says))
		})
	}
}

func randomRBAC(random *rand.Rand) string {
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	rules := func() string {
		return "rules: [" + pick("", "", usePrivileged, strings.Replace(usePrivileged, "[use]", "[get]", 1),
			"{apiGroups: ['*'], resources: ['*'], verbs: ['*']}", "{apiGroups: [''], resources: [pods], verbs: ['*']}") + "]"
	}
	var text strings.Builder
	for _, name := range []string{"a", "b", "c"} {
		label := pick("to: a", "to: b", "to: c", "rbac.authorization.k8s.io/aggregate-to-edit: 'true'")
		gathers := "aggregationRule: {clusterRoleSelectors: [{matchLabels: {to: " + name + "}}]}"
		text.WriteString(rbacObject("ClusterRole", "name: "+name+", labels: {"+label+"}", pick(rules(), rules(), gathers)))
		text.WriteString(rbacObject("Role", "name: "+name+", namespace: "+pick("shop", "shop", "lab"), rules()))
	}
	for i := range 1 + random.IntN(3) {
		role := "kind: ClusterRole, name: " + pick("a", "b", "c", "a", "b", "c", "absent", "admin", "cluster-admin", "'system:openshift:scc:privileged'")
		kind, metadata := "ClusterRoleBinding", fmt.Sprint("name: b", i)
		if random.IntN(3) > 0 {
			kind, metadata = "RoleBinding", metadata+", namespace: "+pick("shop", "shop", "lab")
			role = pick(role, role, "kind: Role, name: "+pick("a", "b", "c"))
		}
		subject := pick(webAccount, webAccount, "{kind: ServiceAccount, name: web, namespace: lab}", "{kind: User, name: ann}",
			"{kind: Group, name: 'system:serviceaccounts:shop'}", "{kind: Group, name: 'system:authenticated'}")
		text.WriteString(rbacObject(kind, metadata, "roleRef: {"+role+"}, subjects: ["+subject+"]"))
	}
	return text.String()
}

func TestReportAndWhoCanAgreeOnRandomRBAC(t *testing.T) {
	type subjects struct{ Users, Groups []string }
	isWeb := func(s subjects) bool {
		return slices.Contains(s.Users, "system:serviceaccount:shop:web") ||
			slices.Contains(s.Groups, "system:serviceaccounts:shop") || slices.Contains(s.Groups, "system:authenticated")
	}
	g, random := NewWithT(t), rand.New(rand.NewPCG(25, 5))
	codes := map[int]int{}
	for range 150 {
		input := rbacShop + rbacSCC + randomRBAC(random)
		asked := run(t, input, "posture who-can use scc privileged -f - -n shop -o json")
		var answer struct{ Grants, MissingRoles []subjects }
		g.Expect(json.Unmarshal([]byte(asked.out), &answer)).To(Succeed(), asked.err)
		want := 0
		if slices.ContainsFunc(answer.Grants, isWeb) {
			want = 3
		} else if slices.ContainsFunc(answer.MissingRoles, isWeb) {
			want = 4
		}
		reported := run(t, input, privilegedGate)
		g.Expect(reported.code).To(Equal(want), "%s\n%s%s", input, reported.out, reported.err)
		codes[want]++
	}
	g.Expect(codes).To(And(HaveLen(3), HaveEach(BeNumerically(">", 10))), "each answer is drawn often")
}

package podsecurity_test

import (
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/access"
	. "github.com/posture-operator/posture/internal/podsecurity"
)

func TestExemption(t *testing.T) {
	for _, c := range []struct {
		name, labels string
		want         Exemption
		mayOptIn     bool
	}{
		{"shop", "", "", false},
		{"shop", "sync=false", ExemptOptedOut, false},
		{"openshiftish", "", "", false},
		{"openshift-operators", "", ExemptNotOptedIn, true},
		{"openshift-operators", "sync=yes", ExemptNotOptedIn, false},
		{"openshift-operators", "sync=true", "", false},
		{"openshift-etcd", "", ExemptPayload, false},
		{"default", "sync=true", ExemptPayload, false},
	} {
		if n := namespaceWith(t, c.name, c.labels); n.Exemption() != c.want || n.MayOptIn() != c.mayOptIn {
			t.Errorf("%s [%s]: got %q and %t, want %q and %t", c.name, c.labels, n.Exemption(), n.MayOptIn(), c.want, c.mayOptIn)
		}
	}
}

func TestTheNamespacesUIDRange(t *testing.T) {
	created := time.Unix(1e9, 0)
	for _, c := range []struct {
		name, fields, annotation string
		age                      time.Duration
		want                     Level
	}{
		{"a range without root", "", "1000/10", 0, Restricted},
		{"a range with root", "", "0/10", 0, Baseline},
		{"a range with root, by its ends", "", "0-9", 0, Baseline},
		{"no range yet", "", "", time.Second, ""},
		{"no range for a while", "", "", UIDRangeGrace, Restricted},
		{"no range, and the SCC has its own", "runAsUser: {uidRangeMin: 5, uidRangeMax: 9}", "", 0, Restricted},
		{"no range, and none could matter", "allowPrivilegeEscalation: true", "", 0, Baseline},
	} {
		scc := sccWith(t, "s", c.fields)
		scc.Groups = []string{"system:authenticated"}
		namespace := NewNamespace(&metav1.ObjectMeta{
			Name: "shop", CreationTimestamp: metav1.NewTime(created), Annotations: map[string]string{"openshift.io/sa.scc.uid-range": c.annotation},
		})
		got := NewAccess([]*SCC{scc}, nil, nil).Verdict(judgeAt(t, Latest), namespace, LocalAccess{}, created.Add(c.age))
		if got.Level != c.want || (got.Waiting == v1alpha1.ReasonNoUIDRange) != (c.want == "") {
			t.Errorf("%s: got %+v, want %q", c.name, got, c.want)
		}
	}
}

func TestAVerdictCarriesItsChain(t *testing.T) {
	role, _ := NewRole("use-any", []rbacv1.PolicyRule{{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}}})
	index := NewAccess([]*SCC{sccWith(t, "a", ""), sccWith(t, "net", "allowHostNetwork: true")}, []Role{role}, nil)
	local := LocalAccess{Bindings: []access.Binding{access.NewBinding("shop", "agents", rbacv1.RoleRef{Kind: "ClusterRole", Name: "use-any"},
		[]rbacv1.Subject{{Kind: "User", Name: "system:serviceaccount:shop:agent"}})}}
	verdict := func() Verdict {
		return index.Verdict(judgeAt(t, Latest), Namespace{Name: "shop"}, local, time.Unix(0, 0))
	}

	if got := verdict(); got.Level != Restricted {
		t.Errorf("a grant to an account that does not exist gives %s", got.Level)
	}
	local.Accounts = []string{"agent"}
	const want = "account agent may use SCC net through RoleBinding agents and ClusterRole use-any (allowHostNetwork: true)"
	if above := verdict().GrantsAbove(Baseline); len(above) != 1 || above[0].String() != want {
		t.Errorf("got %v, want only %q", above, want)
	}
}

func TestTheOldestPolicyThatIsNoDryRunActs(t *testing.T) {
	policy := func(name string, second int64, dryRun bool, key string) v1alpha1.PodSecurityPolicySync {
		return v1alpha1.PodSecurityPolicySync{
			ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(second, 0)},
			Spec: v1alpha1.PodSecurityPolicySyncSpec{DryRun: dryRun, NamespaceSelector: metav1.LabelSelector{
				MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: "DoesNotExist"}},
			}},
		}
	}
	valid, invalid := NewPolicies([]v1alpha1.PodSecurityPolicySync{
		policy("a-young", 9, false, "k"), policy("tied-2", 5, false, "k"), policy("tied-1", 5, false, "k"),
		policy("preview", 1, true, "k"), policy("broken", 2, false, "no key"),
	})
	if got := valid.Acting(Namespace{}).Name; got != "tied-1" || len(invalid) != 1 || invalid["broken"] == nil {
		t.Errorf("%s acts and %v are invalid, want tied-1 and broken", got, invalid)
	}
}

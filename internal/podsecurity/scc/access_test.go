package scc_test

import (
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/test/fixtures"
)

func TestTheNamespacesUIDRange(t *testing.T) {
	created := time.Unix(1e9, 0)
	for _, c := range []struct {
		name, fields, annotation string
		age                      time.Duration
		want                     podsecurity.Level
	}{
		{"a range without root", "", "1000/10", 0, podsecurity.Restricted},
		{"a range with root", "", "0/10", 0, podsecurity.Baseline},
		{"a range with root, by its ends", "", "0-9", 0, podsecurity.Baseline},
		{"no range yet", "", "", time.Second, ""},
		{"no range for a while", "", "", UIDRangeGrace, podsecurity.Restricted},
		{"no range, and the SCC has its own", "runAsUser: {uidRangeMin: 5, uidRangeMax: 9}", "", 0, podsecurity.Restricted},
		{"no range, and none could matter", "allowPrivilegeEscalation: true", "", 0, podsecurity.Baseline},
	} {
		scc := fixtures.SCCWith(t, "s", c.fields)
		scc.Groups = []string{"system:authenticated"}
		namespace := Namespace{Name: "shop", Created: created, Ranges: RangesOf(map[string]string{"openshift.io/sa.scc.uid-range": c.annotation})}
		got := NewAccess([]*SCC{scc}, nil, nil).Verdict(fixtures.JudgeAt(t, podsecurity.Latest), namespace, LocalAccess{}, created.Add(c.age))
		if got.Level != c.want || (got.Waiting == v1alpha1.ReasonNoUIDRange) != (c.want == "") {
			t.Errorf("%s: got %+v, want %q", c.name, got, c.want)
		}
	}
}

func TestAVerdictCarriesItsChain(t *testing.T) {
	role, _ := NewRole("use-any", []rbacv1.PolicyRule{{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}}})
	index := NewAccess([]*SCC{fixtures.SCCWith(t, "a", ""), fixtures.SCCWith(t, "net", "allowHostNetwork: true")}, []Role{role}, nil)
	local := LocalAccess{Bindings: []access.Binding{access.NewBinding("shop", "agents", rbacv1.RoleRef{Kind: "ClusterRole", Name: "use-any"},
		[]rbacv1.Subject{{Kind: "User", Name: "system:serviceaccount:shop:agent"}})}}
	verdict := func() Verdict {
		return index.Verdict(fixtures.JudgeAt(t, podsecurity.Latest), Namespace{Name: "shop"}, local, time.Unix(0, 0))
	}

	if got := verdict(); got.Level != podsecurity.Restricted {
		t.Errorf("a grant to an account that does not exist gives %s", got.Level)
	}
	local.Accounts = []string{"agent"}
	const want = "account agent may use SCC net through RoleBinding agents and ClusterRole use-any (allowHostNetwork: true)"
	if above := verdict().GrantsAbove(podsecurity.Baseline); len(above) != 1 || above[0].String() != want {
		t.Errorf("got %v, want only %q", above, want)
	}
}

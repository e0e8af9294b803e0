package cli_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestFilesAreJudgedAsOpenShiftsDefaultSCCsAdmitThem(t *testing.T) {
	bind := func(scc string) string {
		return bindInShop("'system:openshift:scc:"+scc+"'", "{kind: ServiceAccount, name: default}")
	}
	with := func(namespace, context string) string {
		return deploymentIn(namespace, "{securityContext: {"+context+"}, containers: [{name: c, image: i}]}")
	}
	aggregated := rbacObject("ClusterRole", "name: all", "aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}") +
		rbacObject("ClusterRole", "name: part, labels: {a: b}", "rules: ["+usePrivileged+"]") + bindInShop("all", webAccount)
	root := bind("nonroot") + with("shop", "runAsUser: 0")
	const anyLevel = "--level privileged --fail-on blockers"
	for name, c := range map[string]struct {
		input, flags string
		code         int
		says         string
	}{
		"restricted-v2 fills in a bare pod":  {bind("nonroot") + with("shop", ""), restrictedGate, 0, "No blockers"},
		"its own UID falls past that":        {bind("nonroot") + with("shop", "runAsUser: 42"), restrictedGate, 3, "seccompProfile"},
		"nonroot-v2 fills in the rest":       {bind("nonroot-v2") + with("shop", "runAsUser: 42"), restrictedGate, 0, "No blockers"},
		"plain Kubernetes fills in nothing":  {with("shop", ""), restrictedGate, 3, "seccompProfile"},
		"nor does another namespace's grant": {bind("nonroot") + with("lab", ""), restrictedGate, 3, "blockers in lab"},
		"an aggregated role":                 {aggregated, "--fail-on privileged", 3, "may use SCC privileged"},
		"no SCC admits root":                 {root, anyLevel, 3, "Deployment web: no SCC admits it"},
		"nor does it pass a level's gate":    {bind("restricted-v2") + with("shop", "runAsUser: 0"), "--source SCC --fail-on privileged", 3, "privileged in shop"},
		"the finding has the field":          {root, "-o json", 0, `"field": "spec.template.spec.securityContext.runAsUser"`},
		"and a rule of its own":              {root, "-o sarif", 0, `"ruleId": "noSCCAdmits"`},
		"it is one blocker with its checks":  {root, restrictedGate, 3, "Deployment web: no SCC admits it, runAsNonRoot != true, runAsUser=0\n"},
		"a partial spec is not tried": {
			bind("anyuid") + "{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: p, namespace: shop}, " +
				"spec: {securityContext: {runAsUser: 0}, containers: [{name: c, image: i}]}}", anyLevel, 4, "No blockers",
		},
		"anyuid refuses a seccomp profile": {
			bind("anyuid") + with("shop", "runAsUser: 42, seccompProfile: {type: RuntimeDefault}"), anyLevel, 3, "no SCC admits it",
		},
		"an equal template of another account is admitted": {
			bind("anyuid") + with("shop", "runAsUser: 0") + strings.NewReplacer("name: web", "name: lone", "{sec", "{serviceAccountName: x, sec").
				Replace(with("shop", "runAsUser: 0")), anyLevel, 3, "(latest):\n  Deployment lone: no SCC admits it\n\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, r := NewWithT(t), run(t, c.input, "posture report -f - "+c.flags)
			g.Expect(r.code).To(Equal(c.code), r.out+r.err)
			g.Expect(r.out + r.err).To(ContainSubstring(c.says))
		})
	}
}

package identity_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/test/controlplane"
)

func tryPolicy(name, spec string) (map[string]any, error) {
	GinkgoHelper()
	var policy unstructured.Unstructured
	Expect(yaml.Unmarshal([]byte(`{apiVersion: posture-operator.io/v1alpha1, kind: UserGroupResolution,
  metadata: {name: `+name+`}, spec: {`+spec+`}}`), &policy)).To(Succeed())
	if err := cluster.Client.Create(ctx, &policy, client.DryRunAll); err != nil {
		return nil, err
	}
	return policy.Object["spec"].(map[string]any), nil
}

var _ = Describe("The schema", func() {
	const (
		all     = "namespaceSelector: {}, "
		ldap    = all + "groups: {sources: [ldap], ldap: {userSearch: {baseDN: 'dc=a'}, "
		ldapURL = ldap + "url: 'ldaps://a', "
		spark   = "{group: a.io, kind: Spark, serviceAccount: {namespace: a, name: b}}"
	)

	It("fills in the defaults, and takes the sample", func() {
		spec, err := tryPolicy("a", all)
		Expect(err).NotTo(HaveOccurred())
		Expect(yaml.Marshal(spec)).To(MatchYAML(`{namespaceSelector: {}, onForgery: Replace, failurePolicy: Fail,
  legacyLabel: {key: yunikorn.apache.org/username, policy: Ignore}, groups: {sources: [request]}}`))
		Expect(tryPolicy("a", ldap+"url: 'ldap://[::1]:389', groupSearch: {baseDN: 'dc=a'}, nestingDepth: 3}}")).Error().To(Succeed())
		Expect(cluster.Kubectl(ctx, "apply", "--dry-run=server", "-f", controlplane.Path("config", "samples", "usergroupresolution.yaml"))).
			Error().To(Succeed())
	})

	It("refuses a bad spec, and names the field", func() {
		for spec, message := range map[string]string{
			"onForgery: Deny": "spec.namespaceSelector: Required",
			"namespaceSelector: {matchExpressions: [{key: a, operator: In}]}": "needs the operator In or NotIn with values",
			all + "onForgery: Allow":                                                      "spec.onForgery",
			all + "userLabel: \"a'b\"":                                                    "spec.userLabel",
			all + "groupLabel: {key: team}":                                               "spec.groupLabel.groups: Required",
			all + "userLabel: a, groupLabel: {key: a, groups: [b]}":                       "must differ from spec.groupLabel.key",
			all + "userLabel: a, legacyLabel: {key: a, policy: Allow}":                    "spec.legacyLabel.policy",
			all + "restorers: {users: ['(']}":                                             "spec.restorers.users[0]",
			all + "failurePolicy: Open":                                                   "spec.failurePolicy",
			all + "legacyLabel: {key: 'a b'}":                                             "spec.legacyLabel.key",
			all + "delegates: {users: ['a)|(b']}":                                         "spec.delegates.users[0]",
			all + "delegates: {groups: ['']}":                                             "spec.delegates.groups[0]",
			all + "groups: {exclude: ['*']}":                                              "must be a regular expression",
			all + "groups: {sources: []}":                                                 "spec.groups.sources",
			all + "groups: {sources: [ldap]}":                                             "spec.groups.ldap: Required",
			all + "controllers: [{group: a.io, kind: A}]":                                 "spec.controllers[0].serviceAccount",
			all + "controllers: [" + spark + "," + spark + "]":                            "must not list the same kind and account twice",
			all + "groups: {include: [" + strings.Repeat("a,", 65) + "]}":                 "spec.groups.include: Too many",
			all + "groups: {ldap: {url: 'ldaps://a', userSearch: {baseDN: 'dc=a'}}}":      "must hold ldap",
			ldap + "url: 'https://a'}}":                                                   "spec.groups.ldap.url",
			ldap + "url: 'ldaps://me:secret@a'}}":                                         "spec.groups.ldap.url",
			ldapURL + "ca: LS0tLS1CRUdJTg==}}":                                            "not in base64",
			ldapURL + "timeout: 30s}}":                                                    "from 100ms to 6s",
			ldapURL + "cache: {ttl: 1d}}}":                                                "spec.groups.ldap.cache.ttl",
			ldapURL + "groupSearch: {baseDN: 'dc=a', filter: a=b}}}":                      "spec.groups.ldap.groupSearch.filter",
			ldapURL + "groupSearch: {baseDN: 'dc=a', nameAttribute: 'cn)(x'}}}":           "spec.groups.ldap.groupSearch.nameAttribute",
			ldapURL + "groupSearch: {baseDN: 'dc=a', schema: RFC2307}, nestingDepth: 1}}": "spec.groups.ldap.nestingDepth",
		} {
			Expect(tryPolicy("a", spec)).Error().To(MatchError(ContainSubstring(message)), spec)
		}
		Expect(tryPolicy(strings.Repeat("a", 201), all)).Error().To(MatchError(ContainSubstring("at most 200 characters")))
	})
})

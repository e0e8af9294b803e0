package podsecurity_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	securityv1 "github.com/openshift/api/security/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/scenery"
	"github.com/posture-operator/posture/test/suite"
)

var _ = Describe("Syncing from SCCs", func() {
	It("follows openshift-operators as it opts in and out, and never touches the payload", func() {
		const restricted, privileged = "audit=restricted:v1.24 warn=restricted:v1.24", "audit=privileged:v1.24 warn=privileged:v1.24"
		operators, etcd, system := namespace("openshift-operators"), namespace("openshift-etcd"), namespace("kube-system")
		create(scenery.Namespace(operators.name(), nil))
		create(scenery.Namespace(etcd.name(), nil))
		for _, n := range []namespace{operators, etcd, system} {
			patch(n.get(), "metadata: {labels: {scene: "+scene+"}}")
		}
		etcd.label(v1alpha1.SyncLabel, "true")
		system.label(v1alpha1.SyncLabel, "true")
		newPolicy("version: v1.24").waitUntilReady()
		Expect(operators.labels()).To(BeEmpty())

		operators.label(v1alpha1.SyncLabel, "true")
		Eventually(operators.labels).Should(Equal(restricted))
		operators.label(v1alpha1.SyncLabel, "false")
		operators.grant("privileged")
		Consistently(operators.labels).Should(Equal(restricted))
		Expect(operators.events()).To(BeEmpty(), "a first audit or warn is no Event")

		operators.label(v1alpha1.SyncLabel, "true")
		Eventually(operators.labels).Should(Equal(privileged))
		Eventually(operators.events).Should(ConsistOf(And(HavePrefix("Normal LevelChanged"), ContainSubstring("audit from restricted to privileged"),
			ContainSubstring("account default may use SCC privileged through RoleBinding privileged and ClusterRole system:openshift:scc:privileged"))))
		Expect(etcd.writes() + system.writes()).To(BeZero())
	})

	It("follows an account, a Role, an aggregated ClusterRole, an SCC and the UID range", func() {
		shop := newNamespace("shop")
		newPolicy("modes: [warn]")
		becomes := func(level string) {
			GinkgoHelper()
			Eventually(shop.labels).Should(Equal("warn=" + level + ":latest"))
		}
		const rbac = "{apiVersion: rbac.authorization.k8s.io/v1, "
		const use = "rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [%s]}]}"
		becomes("restricted")

		By("an account that a binding already names as a User")
		apply(rbac+"kind: Role, metadata: {namespace: %s, name: r}, "+use+"\n---\n"+
			rbac+"kind: RoleBinding, metadata: {namespace: %[1]s, name: r}, roleRef: {kind: Role, name: r, apiGroup: rbac.authorization.k8s.io},"+
			" subjects: [{kind: User, name: 'system:serviceaccount:%[1]s:agent'}]}", shop, "anyuid")
		agent := create(scenery.Account(shop.name(), "agent"))
		becomes("baseline")
		apply(rbac+"kind: Role, metadata: {namespace: %s, name: r}, "+use, shop, "privileged")
		becomes("privileged")
		remove(agent)
		becomes("restricted")

		By("a rule that is aggregated into a bound role")
		apply(rbac + "kind: ClusterRole, metadata: {name: 'system:openshift:scc:sum'}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: sum}}]}}")
		create(scenery.ClusterGrant(shop.name(), "default", "sum"))
		apply(rbac+"kind: ClusterRole, metadata: {name: part, labels: {part: sum}}, "+use, "anyuid")
		becomes("baseline")
		Expect(cluster.Kubectl(ctx, "delete", "clusterrole", "part", "system:openshift:scc:sum")).Error().To(Succeed())
		becomes("restricted")

		By("an SCC that names the namespace's group, edited and deleted")
		scc := &securityv1.SecurityContextConstraints{ObjectMeta: metav1.ObjectMeta{Name: "own"}, Groups: []string{"system:serviceaccounts:" + shop.name()}}
		scc.SELinuxContext.Type = securityv1.SELinuxStrategyMustRunAs
		create(scc)
		becomes("baseline")
		patch(scc, "defaultAddCapabilities: [NET_ADMIN]")
		becomes("privileged")
		remove(scc)
		becomes("restricted")

		By("a range of UIDs with root in it, which keeps a label from tightening")
		rooted := shop.grant("privileged")
		patch(shop.get(), "metadata: {annotations: {openshift.io/sa.scc.uid-range: 0/10000}}")
		becomes("privileged")
		remove(rooted)
		becomes("baseline")
	})

	It("caps the level, names the grant, and counts many namespaces in a few status writes", func() {
		p := newPolicy("loosest: baseline, modes: [warn]")
		p.waitUntilReady()
		first := namespace("n00-" + scene)
		for i := range 40 {
			if n := newNamespace(fmt.Sprintf("n%02d", i)); i < 25 {
				n.grant("privileged")
			}
		}
		Eventually(p.report).Should(HaveField("Namespaces", Equal(&v1alpha1.NamespaceCounts{Synced: 40, Restricted: 15, Baseline: 25})))
		Expect(first.labels()).To(Equal("warn=baseline:latest"))
		Expect(p.report()).To(And(
			list("Capped", first, "Capped", "Needs privileged", "RoleBinding privileged", "allowPrivilegedContainer: true"),
			HaveField("Capped.Count", BeEquivalentTo(25)), HaveField("Capped.Omitted", BeEquivalentTo(5)),
			HaveField("Capped.Items", HaveLen(20))))
		Expect(requests.Count("^PUT .*/" + p.Name + "/status")).To(BeNumerically("<", 30))
	})

	It("removes the labels of a dropped mode, and leaves the rest when the policy goes", func() {
		shop := newNamespace("shop")
		p := newPolicy("modes: [enforce, warn]")
		Eventually(shop.labels).Should(Equal("enforce=restricted:pinned warn=restricted:latest"))
		Expect(shop.writes()).To(Equal(1))
		p.edit("modes: [warn]")
		Eventually(shop.labels).Should(Equal("warn=restricted:latest"))
		Eventually(shop.events).Should(ConsistOf(HaveSuffix("removed enforce=restricted: not in its spec.modes.")))
		Eventually(suite.Events).WithArguments(ctx, cluster.Client, p.Name).Should(ContainElement(
			ContainSubstring("Set enforce for the first time in 1 namespace: " + shop.name())))
		remove(p.PodSecurityPolicySync)
		Consistently(shop.labels).Should(Equal("warn=restricted:latest"))
		Expect(shop.writes()).To(Equal(2))
	})

	It("lets the higher or else the older policy act, and lets a dry run preview without blocking it", func() {
		shop := newNamespace("shop")
		preview := newNamedPolicy("a", "dryRun: true, modes: [enforce]")
		Eventually(preview.report).Should(list("WouldChange", shop, "DryRun", "enforce to restricted"))
		Expect(preview.outcome()).To(And(HaveField("Condition", "Ready"), HaveField("Reason", "DryRun")))
		Expect(preview.report().Namespaces.Restricted).To(BeEquivalentTo(1))
		Expect(shop.writes()).To(BeZero())

		older, younger := newNamedPolicy("b", "modes: [warn]"), newNamedPolicy("c", "modes: [audit]")
		Eventually(younger.outcome).Should(And(HaveField("Reason", "Overlap"), HaveField("Message", ContainSubstring(older.Name))))
		Expect(shop.labels()).To(Equal("warn=restricted:latest"))
		younger.edit("priority: 1")
		Eventually(older.outcome).Should(And(HaveField("Reason", "Overlap"), HaveField("Message", ContainSubstring(younger.Name))))
	})

	It("skips a terminating namespace, and goes on past one that refuses", func() {
		leaving, locked, shop := newNamespace("leaving"), newNamespace("locked"), newNamespace("shop")
		remove(leaving.get()) // No namespace controller runs here, so it stays terminating.
		Expect(cluster.Apply(ctx, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: lock}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [UPDATE]}]}
  validations: [{expression: "!object.metadata.name.startsWith('locked')", message: needs updatepsa}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lock}
spec: {policyName: lock, validationActions: [Deny]}`)).To(Succeed())
		Eventually(func() error { return cluster.Client.Update(ctx, locked.get()) }).Should(MatchError(ContainSubstring("updatepsa")))

		p := newPolicy("modes: [warn]")
		Eventually(p.report).Should(list("Failed", locked, "Refused", "needs updatepsa"))
		Expect(p.outcome()).To(And(HaveField("Condition", "Stalled"), HaveField("Message", ContainSubstring(locked.name()))))
		Expect(shop.labels()).To(Equal("warn=restricted:latest"))
		Expect(leaving.writes()).To(BeZero())

		Expect(cluster.Kubectl(ctx, "delete", "validatingadmissionpolicybinding", "lock")).Error().To(Succeed())
		Eventually(locked.labels).Should(Equal("warn=restricted:latest"))
	})

	It("stalls on a selector that the schema cannot refuse", func() {
		p := newPolicy("namespaceSelector: {matchExpressions: [{key: 'no key', operator: Exists}]}")
		Eventually(p.outcome).Should(And(HaveField("Reason", "InvalidSpec"), HaveField("Message", ContainSubstring("spec.namespaceSelector"))))
	})
})

var _ = DescribeTable("The API server refuses a bad spec, and names the field", func(spec, message string) {
	policy, err := controlplane.Parse("apiVersion: posture-operator.io/v1alpha1\nkind: PodSecurityPolicySync\nmetadata: {name: bad}\nspec: {" + spec + "}")
	Expect(err).NotTo(HaveOccurred())
	Expect(cluster.Client.Create(ctx, policy[0], client.FieldValidation("Strict"))).To(MatchError(MatchRegexp(message)))
},
	Entry("no selector", "dryRun: true", `spec.namespaceSelector: Required`),
	Entry("an operator with no values", "namespaceSelector: {matchExpressions: [{key: a, operator: In}]}", `spec.namespaceSelector: .*In or NotIn with values`),
	Entry("no mode", "namespaceSelector: {}, modes: []", `spec.modes`),
	Entry("an unknown mode", "namespaceSelector: {}, modes: [deny]", `spec.modes\[0\]: Unsupported`),
	Entry("a mode twice", "namespaceSelector: {}, modes: [warn, warn]", `spec.modes\[1\]: Duplicate`),
	Entry("a version with no v", "namespaceSelector: {}, version: '1.24'", `spec.version: .*such as v1.34`),
	Entry("Workloads with no cap", "namespaceSelector: {}, source: Workloads", `spec.loosest: Required`),
	Entry("too short a settleTime", "namespaceSelector: {}, settleTime: 500ms", `spec.settleTime: .*1s or more`),
	Entry("a lookback in days", "namespaceSelector: {}, lookback: 8d", `spec.lookback: .*such as 0s`),
	Entry("a kind with no group", "namespaceSelector: {}, workloadKinds: [{kind: Furnace}]", `spec.workloadKinds\[0\].group: Required`),
	Entry("a last day that is no date", "namespaceSelector: {}, exceptions: [{namespace: a, level: baseline, reason: r, untilDate: soon}]", `exceptions\[0\].untilDate`),
	Entry("an end that is only a day", "namespaceSelector: {}, exceptions: [{namespace: a, level: baseline, reason: r, until: '2027-03-31'}]", `exceptions\[0\].until`),
	Entry("an end that Go cannot read", "namespaceSelector: {}, exceptions: [{namespace: a, level: baseline, reason: r, until: '2027-03-31t00:00:00z'}]", `exceptions\[0\].until`),
	Entry("a day that does not exist", "namespaceSelector: {}, exceptions: [{namespace: a, level: baseline, reason: r, until: '2027-02-30T00:00:00Z'}]", `exceptions\[0\].until`),
	Entry("a blank reason", "namespaceSelector: {}, exceptions: [{namespace: a, level: baseline, reason: ' ', until: '2027-03-31T00:00:00Z'}]", `exceptions\[0\].reason`),
	Entry("a pattern for a namespace", "namespaceSelector: {}, exceptions: [{namespace: 'a*', level: baseline, reason: r, until: '2027-03-31T00:00:00Z'}]", `exceptions\[0\].namespace`),
	Entry("an exception twice", "namespaceSelector: {}, exceptions: [&e {namespace: a, level: baseline, reason: r, until: '2027-03-31T00:00:00Z'}, *e]", `exceptions\[1\]: Duplicate`),
	Entry("a settleTime in days", "namespaceSelector: {}, settleTime: 2d", `spec.settleTime: .*1s or more`),
	Entry("a settleTime that Go cannot hold", "namespaceSelector: {}, settleTime: 999999h999999h999999h", `spec.settleTime`),
)

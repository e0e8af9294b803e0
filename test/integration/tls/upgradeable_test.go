package tls_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/suite"
)

func operatorCondition() *operatorsv2.OperatorCondition {
	GinkgoHelper()
	var object operatorsv2.OperatorCondition
	Expect(cluster.Client.Get(ctx, client.ObjectKey{Namespace: controlplane.Namespace, Name: conditionName}, &object)).To(Succeed())
	return &object
}

func upgradeable() metav1.ConditionStatus {
	if condition := meta.FindStatusCondition(operatorCondition().Spec.Conditions, operatorsv2.Upgradeable); condition != nil {
		return condition.Status
	}
	return ""
}

// holdUpgrade starts a rollout that lasts until mco.Reboot is released.
func holdUpgrade() policy {
	GinkgoHelper()
	addPool("worker")
	standIn.Hold(mco.Reboot)
	p := addPolicy(old)
	p.becomes("Reconciling RollingOut")
	Eventually(upgradeable).Should(Equal(metav1.ConditionFalse))
	return p
}

func onCondition(verb, name, subresource string) authorizationv1.ResourceAttributes {
	return authorizationv1.ResourceAttributes{
		Verb: verb, Group: operatorsv2.GroupVersion.Group, Resource: "operatorconditions",
		Namespace: controlplane.Namespace, Name: name, Subresource: subresource,
	}
}

var _ = Describe("The OperatorCondition", func() {
	It("is kept, in this whole suite, with no more than OLM grants", func() {
		for _, verb := range []string{"get", "list", "watch", "create", "update", "patch", "delete"} {
			granted := verb == "get" || verb == "update" || verb == "patch"
			Expect(mayDo(onCondition(verb, conditionName, ""))).To(Equal(granted), verb)
			Expect(mayDo(onCondition(verb, conditionName, "status"))).To(BeFalse(), verb)
			Expect(mayDo(onCondition(verb, "another", ""))).To(BeFalse(), verb)
		}
	})

	It("and its Role may each appear after the operator, which works meanwhile", func() {
		operator.Kill()
		remove(operatorCondition())
		role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: controlplane.Namespace, Name: conditionName}}
		Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(role), role)).To(Succeed())
		remove(role)
		Eventually(mayDo).WithArguments(onCondition("get", conditionName, "")).Should(BeFalse())
		startOperator()
		Eventually(operator.Log).Should(MatchRegexp("Cannot set Upgradeable yet.*forbidden"))
		addPool("worker")
		standIn.Hold(mco.Reboot)
		addPolicy(old).becomes("Reconciling RollingOut")

		role.ResourceVersion = ""
		Expect(cluster.Client.Create(ctx, role)).To(Succeed())
		Eventually(operator.Log).Should(MatchRegexp("Cannot set Upgradeable yet.*not found"))
		Expect(cluster.CreateOperatorCondition(ctx, conditionName)).To(Succeed())
		Eventually(upgradeable).Should(Equal(metav1.ConditionFalse))
	})

	It("keeps the admin's overrides, and is not written again for nothing", func() {
		patch(operatorCondition(), `spec: {overrides: [{type: Upgradeable, status: "True", reason: Admin, message: go on}]}`)
		addPool("worker")
		standIn.Hold(mco.Render)
		standIn.Hold(mco.Reboot)
		p := addPolicy(old)
		p.becomes("Reconciling Pending", "to render")
		Eventually(upgradeable).Should(Equal(metav1.ConditionTrue))
		before := operatorCondition().ResourceVersion
		p.set("clamp: {minVersion: VersionTLS10}")
		p.becomes("Reconciling Pending", "to render")
		Expect(operatorCondition().ResourceVersion).To(Equal(before))

		standIn.Release(mco.Render)
		Eventually(upgradeable).Should(Equal(metav1.ConditionFalse))
		Expect(operatorCondition().Spec.Overrides).To(ConsistOf(HaveField("Reason", "Admin")))
	})

	It("follows a rollout while the policy's status cannot be written", func() {
		p := holdUpgrade()
		withdraw("update", "tlsprofilepolicies/status")
		standIn.Release(mco.Reboot)
		Eventually(upgradeable).Should(Equal(metav1.ConditionTrue))
		Expect(p.outcome()).To(HavePrefix("Reconciling RollingOut"))
	})

	DescribeTable("holds no upgrade for a rollout that may no longer be read",
		func(resource string) {
			p := holdUpgrade()
			restore := withdraw("list", resource)
			patch(p.object(), "metadata: {annotations: {example.com/wake: now}}")
			Eventually(upgradeable).Should(Equal(metav1.ConditionTrue))
			restore()
			Eventually(upgradeable).Should(Equal(metav1.ConditionFalse))
		},
		Entry("for want of the pools", "machineconfigpools"),
		Entry("for want of the policies", "tlsprofilepolicies"),
	)

	It("is not set True for a moment by a restart during a rollout", func() {
		p := holdUpgrade()
		operator.Kill()
		before := operatorCondition().ResourceVersion
		startOperator()
		p.set("clamp: {maxVersion: VersionTLS13}")
		p.becomes("Reconciling RollingOut")
		Expect(operatorCondition().ResourceVersion).To(Equal(before))
	})

	It("is left alone when no variable names it", func() {
		Eventually(upgradeable).Should(Equal(metav1.ConditionTrue))
		operator.Kill()
		DeferCleanup(func() { startOperator() })
		before := operatorCondition().ResourceVersion
		unnamed := suite.StartOperator(cluster, controlplane.OperatorOptions{})
		addPool("worker")
		standIn.Hold(mco.Reboot)
		p := addPolicy(old)
		p.becomes("Reconciling RollingOut")
		standIn.Release(mco.Reboot)
		p.becomesReady()
		Expect(operatorCondition().ResourceVersion).To(Equal(before))
		Expect(unnamed.Log()).NotTo(ContainSubstring("Upgradeable"))
	})
})

//go:build e2e

package install_test

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/olm"
)

// olmNamespace is shared by all operators that OLM installs for every namespace.
const olmNamespace = "openshift-operators"

const neighboursSecret = `
apiVersion: v1
kind: Secret
metadata: {name: posture-e2e-neighbour, namespace: ` + olmNamespace + `}
stringData: {password: not posture's}`

// olmRoute takes OLM's steps through the stand-in in test/olm.
func olmRoute() {
	showOnFailure(olmNamespace)
	const first, second = "posture-operator.v0.0.1", "posture-operator.v0.0.2"
	plan := func(name string) olm.Install { return Must(olm.Plan(olmNamespace, name, image)) }
	upgradeable := func(ctx context.Context, name string) string {
		return kubectl(ctx, "-n", olmNamespace, "get", "operatorcondition", name,
			"-o", `jsonpath={.spec.conditions[?(@.type=="Upgradeable")].status}`)
	}

	It("runs, and reports to an OperatorCondition that comes late", func(ctx context.Context) {
		ensureNamespace(ctx, olmNamespace)
		install := plan(first)
		apply(ctx, Must(Parse(neighboursSecret)), install.CRDs, install.Shared, install.ClusterRBAC, install.Deployment)
		// These are not in a namespace that the tests own, and so are removed by name.
		applied = append(applied, Must(Parse(runtimeObjects))...)
		awaitRollout(ctx, olmNamespace)
		Eventually(createPod).WithContext(ctx).Should(Equal(aliceStamp))

		apply(ctx, install.Condition)
		Eventually(upgradeable).WithContext(ctx).WithArguments(first).Should(Equal("True"))
	})

	It("can reach its own Secret, and no other", func(ctx context.Context) {
		asOperator := func(command string) (string, error) {
			return cluster.Kubectl(ctx, append(strings.Fields(command), "--as=system:serviceaccount:"+olmNamespace+":posture-operator")...)
		}
		Expect(asOperator("-n " + olmNamespace + " get secret posture-webhook-cert")).To(ContainSubstring("posture-webhook-cert"))
		for _, command := range []string{
			"-n " + olmNamespace + " get secret posture-e2e-neighbour",
			"-n " + olmNamespace + " get secrets",
			"-n " + olmNamespace + " create secret generic another --dry-run=server",
			"-n " + workNamespace + " get secret posture-webhook-cert",
		} {
			_, err := asOperator(command)
			Expect(err).To(MatchError(ContainSubstring("forbidden")), command)
		}
	})

	It("is never without its webhook in an upgrade that renames its ClusterRole", func(ctx context.Context) {
		old, next, before := plan(first), plan(second), Must(webhookConfiguration(ctx))
		underTraffic(ctx, func() {
			apply(ctx, next.Shared, next.ClusterRBAC, next.Deployment, next.Condition)
			kubectl(ctx, "-n", olmNamespace, "rollout", "status", "deployment/posture-operator", "--timeout=3m")
			send(ctx, slices.Concat(old.ClusterRBAC, old.Condition), "delete")
			awaitRollout(ctx, olmNamespace)
			Eventually(webhookConfiguration).WithContext(ctx).Should(
				HaveField("OwnerReferences", ConsistOf(HaveField("Name", next.ClusterRBAC[0].GetName()))))
		})
		Expect(webhookConfiguration(ctx)).To(HaveField("UID", before.UID))
		Eventually(upgradeable).WithContext(ctx).WithArguments(second).Should(Equal("True"))
		expectKubeletConfigUntouched(ctx)
	})

	It("takes its webhook along when its CSV is deleted", func(ctx context.Context) {
		install := plan(second)
		// The CSV's finalizer deletes the binding and then the role. The garbage collector takes what the CSV owns.
		send(ctx, slices.Concat(install.ClusterRBAC.OfKind("ClusterRoleBinding"), install.ClusterRBAC.OfKind("ClusterRole"),
			install.Deployment, install.Condition, install.Shared.Without("Role", "RoleBinding", "ClusterRole")), "delete")
		expectCleanRemoval(ctx, olmNamespace)
	})

	It("reboots nothing when OLM v1 deletes its CRDs, if the TLS policies were orphaned first", func(ctx context.Context) {
		kubectl(ctx, "delete", "tlsprofilepolicies", "--all", "--cascade=orphan", "--timeout=3m")
		send(ctx, plan(second).CRDs, "delete", "--timeout=3m")
		Consistently(kubeletConfigVersions).WithContext(ctx).Should(Equal(kubeletConfigs))
	})
}

// runtimeObjects are what the operator makes in its own namespace.
const runtimeObjects = `
apiVersion: v1
kind: Secret
metadata: {name: posture-webhook-cert, namespace: ` + olmNamespace + `}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: posture-operator, namespace: ` + olmNamespace + `}`

//go:build e2e

package install_test

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/olm"
	"github.com/posture-operator/posture/test/prometheus"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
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
	const first, second, held, failed = "posture-operator.v0.0.1", "posture-operator.v0.0.2", "posture-operator.v0.0.3", "posture-operator.v0.0.4"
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

	It("excepts one workload, and holds the others", grantException)

	It("holds an upgrade while a pool reboots, and no longer", func(ctx context.Context) {
		if standIn == nil {
			Skip("A real Machine Config Operator would reboot the nodes.")
		}
		standIn.Hold(mco.Reboot)
		DeferCleanup(standIn.Release, mco.Reboot)
		kubectl(ctx, "patch", "tlsprofilepolicy", "e2e", "--type=merge", "-p", `{"spec":{"clamp":{"minVersion":"VersionTLS12"}}}`)
		Eventually(upgradeable).WithContext(ctx).WithArguments(first).Should(Equal("False"))

		standIn.Release(mco.Reboot)
		Eventually(upgradeable).WithContext(ctx).WithArguments(first).Should(Equal("True"))
		Expect(mco.OnMachines(ctx, cluster.Client, "worker")).To(ContainSubstring("tlsMinVersion: VersionTLS12"))
		kubeletConfigs = kubeletConfigVersions(ctx)
	})

	It("is scraped by Prometheus once config/monitoring is applied", func(ctx context.Context) {
		if *pushedImage != "" {
			Skip("A Prometheus on this machine cannot reach another cluster's pods.")
		}
		Expect(cluster.InstallCRDs(controlplane.Monitoring...)).To(Succeed())
		kubectl(ctx, "apply", "-k", controlplane.Path("config", "monitoring", olmNamespace))
		server := prometheus.Start(ctx, cluster.Admin, prometheus.Options{Namespace: olmNamespace})
		// OpenShift adds this namespace to each selector of a user's rules.
		Eventually(server.Values).WithContext(ctx).
			WithArguments(`up{job="posture-metrics", namespace="` + olmNamespace + `", pod=~"posture-operator-.+"}`).Should(Equal([]float64{1, 1}))
		Eventually(server.Values).WithContext(ctx).WithArguments(`max(posture_policies{kind="UserGroupResolution", condition="Ready"})`).
			Should(Equal([]float64{1}))
		Eventually(server.ActiveAlerts).WithContext(ctx).ShouldNot(ContainElement("PostureOperatorDown"))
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

	// beginUpgrade takes the steps that OLM takes before it asks whether the operator may be upgraded.
	beginUpgrade := func(ctx context.Context, next olm.Install) {
		apply(ctx, next.Shared, next.ClusterRBAC, next.Condition)
		Eventually(webhookConfiguration).WithContext(ctx).Should(
			HaveField("OwnerReferences", ConsistOf(HaveField("Name", next.ClusterRBAC[0].GetName()))))
	}
	outcome := func(ctx context.Context) (status.Outcome, error) {
		return suite.Outcome(ctx, cluster.Client, &v1alpha1.UserGroupResolution{ObjectMeta: metav1.ObjectMeta{Name: "e2e"}})
	}

	It("takes its webhook along when a held upgrade is backed out of, and brings it back with the next subscription", func(ctx context.Context) {
		next := plan(held)
		beginUpgrade(ctx, next)
		send(ctx, next.DeletedWithCSV(), "delete")
		Eventually(outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonWebhookUnreachable, "there is no Service"))
		Expect(webhookConfiguration(ctx)).Error().To(Satisfy(apierrors.IsNotFound))
		Eventually(createPod).WithContext(ctx).Should(BeEmpty())

		apply(ctx, next.Shared, next.ClusterRBAC, next.Condition, next.Deployment)
		awaitRollout(ctx, olmNamespace)
		send(ctx, slices.Concat(plan(second).ClusterRBAC, plan(second).Condition), "delete")
		Eventually(outcome).WithContext(ctx).Should(HaveField("Condition", v1alpha1.ConditionReady))
		Expect(createPod(ctx)).To(Equal(aliceStamp))
	})

	It("takes its webhook along when a failed upgrade is backed out of, though no replica is left to do it", func(ctx context.Context) {
		next := plan(failed)
		beginUpgrade(ctx, next)
		Expect(unstructured.SetNestedField(next.Deployment[0].Object, "no-such-os", "spec", "template", "spec", "nodeSelector", "kubernetes.io/os")).To(Succeed())
		apply(ctx, next.Deployment)
		// The garbage collector takes the Deployment and the Service in any order. This is the worst.
		send(ctx, next.Deployment, "delete")
		Eventually(pods).WithContext(ctx).WithArguments(olmNamespace).Should(BeEmpty())
		Expect(createPod(ctx)).Error().To(MatchError(ContainSubstring("failed calling webhook")))
		send(ctx, next.DeletedWithCSV(), "delete")
		expectCleanRemoval(ctx, olmNamespace)
		send(ctx, slices.Concat(plan(held).ClusterRBAC, plan(held).Condition), "delete")
	})

	It("refuses no pod while a new install's Service leads nowhere, and says so", func(ctx context.Context) {
		install := plan(failed)
		apply(ctx, install.Shared, install.ClusterRBAC, install.Condition)
		kubectl(ctx, "-n", olmNamespace, "patch", "service", "posture-webhook", "-p", `{"spec":{"selector":{"app.kubernetes.io/name":"nothing"}}}`)
		apply(ctx, install.Deployment)
		Eventually(func(ctx context.Context) (status.Outcome, error) {
			Expect(createPod(ctx)).To(BeEmpty())
			return outcome(ctx)
		}).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonWebhookUnreachable, "It is not in force yet"))

		apply(ctx, install.Shared)
		Eventually(outcome).WithContext(ctx).Should(HaveField("Condition", v1alpha1.ConditionReady))
		Expect(createPod(ctx)).To(Equal(aliceStamp))
	})

	It("takes its webhook along when its CSV is deleted", func(ctx context.Context) {
		install := plan(failed)
		// The CSV's finalizer deletes the binding and then the role. The garbage collector takes what the CSV owns.
		send(ctx, slices.Concat(install.ClusterRBAC.OfKind("ClusterRoleBinding"), install.ClusterRBAC.OfKind("ClusterRole"),
			install.Deployment, install.Condition, install.Shared.Without("Role", "RoleBinding", "ClusterRole")), "delete")
		expectCleanRemoval(ctx, olmNamespace)
	})

	It("reboots nothing when OLM v1 deletes its CRDs", func(ctx context.Context) {
		send(ctx, plan(second).CRDs, "delete", "--timeout=3m")
		Consistently(kubeletConfigVersions).WithContext(ctx).WithTimeout(stamping.PastRetry).Should(Equal(kubeletConfigs))
		expectGuardsToHold(ctx)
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

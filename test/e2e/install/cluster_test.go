//go:build e2e

package install_test

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
)

const (
	operatorPods = "app.kubernetes.io/name=posture-operator"
	// Not the category posture, which kubectl knows only once it has refreshed its cache.
	policyKinds = "podsecuritypolicysyncs,tlsprofilepolicies,usergroupresolutions"
)

// What the tests have made and must remove, even after a failure, since the cluster may be someone's.
var (
	applied    Objects
	namespaces []string
)

func kubectl(ctx context.Context, args ...string) string {
	GinkgoHelper()
	out, err := cluster.Kubectl(ctx, args...)
	Expect(err).NotTo(HaveOccurred())
	return out
}

// send gives objects to a kubectl command.
func send(ctx context.Context, objects Objects, args ...string) {
	GinkgoHelper()
	out, _, err := cluster.KubectlWithInput(ctx, objects.JSON(), append(args, "-f", "-")...)
	Expect(err).NotTo(HaveOccurred(), out)
}

func apply(ctx context.Context, objects ...Objects) {
	GinkgoHelper()
	applied = slices.Concat(applied, slices.Concat(objects...))
	send(ctx, slices.Concat(objects...), "apply", "--server-side", "--force-conflicts")
}

// ensureNamespace makes a namespace that admits only restricted pods. One that exists is left as it is.
func ensureNamespace(ctx context.Context, name string) {
	GinkgoHelper()
	namespace := &corev1.Namespace{}
	namespace.Name, namespace.Labels = name, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	if err := cluster.Client.Create(ctx, namespace); !apierrors.IsAlreadyExists(err) {
		Expect(err).NotTo(HaveOccurred())
		namespaces = append(namespaces, name)
	}
}

func removeWhatIsLeft(ctx context.Context) {
	// The policies go with their CRDs, which may not have been installed at all.
	left := applied.Without("PodSecurityPolicySync", "TLSProfilePolicy", "UserGroupResolution")
	send(ctx, append(left, Must(Chart(ctx)).OfKind("ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition")...),
		"delete", "--ignore-not-found", "--wait=false")
	for _, namespace := range namespaces {
		kubectl(ctx, "delete", "namespace", "--wait=false", namespace)
	}
}

// awaitRollout waits until two replicas are ready and the old ones have finished draining.
func awaitRollout(ctx context.Context, namespace string) {
	GinkgoHelper()
	kubectl(ctx, "-n", namespace, "rollout", "status", "deployment/posture-operator", "--timeout=3m")
	Eventually(pods).WithContext(ctx).WithArguments(namespace).Should(And(HaveLen(2), HaveEach(And(
		HaveField("DeletionTimestamp", BeNil()),
		HaveField("Status.ContainerStatuses", ConsistOf(And(HaveField("Ready", true), HaveField("RestartCount", BeZero()))))))))
}

func pods(ctx context.Context, namespace string) ([]corev1.Pod, error) {
	var list corev1.PodList
	key, value, _ := strings.Cut(operatorPods, "=")
	err := cluster.Client.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels{key: value})
	return list.Items, err
}

func webhookConfiguration(ctx context.Context) (*admissionregistrationv1.MutatingWebhookConfiguration, error) {
	configuration := &admissionregistrationv1.MutatingWebhookConfiguration{}
	if err := cluster.Client.Get(ctx, client.ObjectKey{Name: "posture"}, configuration); err != nil {
		return nil, err
	}
	return configuration, nil
}

// expectCleanRemoval waits for the operator's last pod to end, since until then it could bring the webhook back.
func expectCleanRemoval(ctx context.Context, namespace string) {
	GinkgoHelper()
	Eventually(pods).WithContext(ctx).WithArguments(namespace).Should(BeEmpty())
	Eventually(func() error {
		_, err := webhookConfiguration(ctx)
		return err
	}).Should(Satisfy(apierrors.IsNotFound))
	Eventually(createPod).WithContext(ctx).Should(BeEmpty(), "a pod should be created, with no stamp")
	Expect(strings.Fields(kubectl(ctx, "get", policyKinds, "-o", "name"))).To(HaveLen(3))
	expectKubeletConfigUntouched(ctx)
	expectGuardsToHold(ctx)
}

// showOnFailure adds the state of an install to the report of a failed spec.
func showOnFailure(namespace string) {
	AfterEach(func(ctx context.Context) {
		if !CurrentSpecReport().Failed() {
			return
		}
		for _, args := range []string{"get pods,events", "get -o wide " + policyKinds, "logs --prefix --tail=25 -l " + operatorPods} {
			out, err := cluster.Kubectl(ctx, append(strings.Fields(args), "-n", namespace)...)
			GinkgoWriter.Println("$ kubectl", args, "\n", out, err)
		}
	})
}

func chartDir() string { return controlplane.Path("config", "chart") }

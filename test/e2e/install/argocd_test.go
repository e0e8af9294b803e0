//go:build e2e

package install_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"maps"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/posture-operator/posture/test/manifests"
)

const (
	argoNamespace = "posture-e2e-argo"
	// By one or the other, Argo CD knows what is its own, and prunes it if it is not in the source.
	argoLabel, argoAnnotation = "app.kubernetes.io/instance", "argocd.argoproj.io/tracking-id"
)

// tracked marks objects as Argo CD does before it applies them.
func tracked(objects Objects) Objects {
	with := func(existing map[string]string, key, value string) map[string]string {
		merged := map[string]string{key: value}
		maps.Copy(merged, existing)
		return merged
	}
	for _, o := range objects.Without("CustomResourceDefinition") {
		id := fmt.Sprintf("posture:%s/%s:%s/%s", o.GroupVersionKind().Group, o.GetKind(), o.GetNamespace(), o.GetName())
		o.SetLabels(with(o.GetLabels(), argoLabel, "posture"))
		o.SetAnnotations(with(o.GetAnnotations(), argoAnnotation, id))
	}
	return objects
}

// trustedCAs are the certificates in the webhook's caBundle.
func trustedCAs(ctx context.Context) ([]string, error) {
	configuration, err := webhookConfiguration(ctx)
	if err != nil {
		return nil, err
	}
	var certificates []string
	for block, rest := pem.Decode(configuration.Webhooks[0].ClientConfig.CABundle); block != nil; block, rest = pem.Decode(rest) {
		certificates = append(certificates, string(pem.EncodeToMemory(block)))
	}
	return certificates, nil
}

// argoRoute does with kubectl what Argo CD would, since Argo CD is not there.
func argoRoute() {
	showOnFailure(argoNamespace)
	render := func(ctx context.Context) Objects {
		return tracked(Must(Chart(ctx, "--namespace", argoNamespace, imageValues(),
			"--set=extraArgs={--cert-validity=20s,--ca-validity=60s}")))
	}

	It("takes up the policies that are there", func(ctx context.Context) {
		ensureNamespace(ctx, argoNamespace)
		apply(ctx, render(ctx))
		awaitRollout(ctx, argoNamespace)
		Eventually(createPod).WithContext(ctx).Should(Equal(aliceStamp))
	})

	It("differs in nothing from a fresh render after its CA has turned over", func(ctx context.Context) {
		first := Must(trustedCAs(ctx))
		Expect(first).NotTo(BeEmpty())
		underTraffic(ctx, func() {
			Eventually(trustedCAs).WithContext(ctx).ShouldNot(ContainElement(BeElementOf(first)))
		})
		send(ctx, render(ctx), "diff")
		send(ctx, render(ctx), "diff", "--server-side")

		kubectl(ctx, "-n", argoNamespace, "label", "service", "posture-webhook", "--overwrite", "app.kubernetes.io/component=drifted")
		drift, _, _ := cluster.KubectlWithInput(ctx, render(ctx).JSON(), "diff", "-f", "-")
		Expect(drift).To(ContainSubstring("drifted"), "the diff should see real drift")
	})

	It("makes nothing that Argo CD would take for its own", func(ctx context.Context) {
		made := kubectl(ctx, "-n", argoNamespace, "get", "secret/posture-webhook-cert", "lease/posture-operator",
			"mutatingwebhookconfiguration/posture", "namespace/"+workNamespace, "-o", "jsonpath={.items[*].metadata}")
		made += kubectl(ctx, "get", "kubeletconfigs", "-l", "posture-operator.io/pool", "-o", "jsonpath={.items[*].metadata}")
		Expect(made).NotTo(Or(ContainSubstring(argoLabel), ContainSubstring(argoAnnotation)))
	})

	It("takes its webhook along in a cascading delete", func(ctx context.Context) {
		send(ctx, render(ctx).Without("CustomResourceDefinition"), "delete", "--cascade=foreground", "--timeout=3m")
		expectCleanRemoval(ctx, argoNamespace)
	})
}

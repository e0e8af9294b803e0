//go:build e2e

package install_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/posture-operator/posture/test/argocd"
	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
)

const (
	argoNamespace = "posture-e2e-argo"
	// By one or the other, Argo CD knows what is its own, and prunes it if it is not in the source.
	argoLabel, argoAnnotation = "app.kubernetes.io/instance", "argocd.argoproj.io/tracking-id"
)

const policiesApplication = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: policies, namespace: argocd}
spec:
  project: default
  source: {repoURL: %q, path: .}
  destination: {name: in-cluster}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
`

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

// publishCharts serves an older release and this one from an OCI registry on loopback, and returns its address.
func publishCharts(ctx context.Context) string {
	server := httptest.NewTLSServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	DeferCleanup(server.Close)
	address, dir := server.Listener.Addr().String()+"/charts", GinkgoT().TempDir()
	helm(ctx, "package", chartDir(), "--destination", dir)
	for _, archive := range append(Must(filepath.Glob(filepath.Join(dir, "*.tgz"))), olderChart(ctx)) {
		helm(ctx, "push", "--insecure-skip-tls-verify", "--registry-config", filepath.Join(dir, "logins.json"), archive, "oci://"+address)
	}
	return address
}

// shippedForArgoCD returns the repository and the Application of config/argocd, for the older release in a registry.
func shippedForArgoCD(address string) Objects {
	repository, application := Must(Read("config/argocd/repository.yaml"))[0], Must(Read("config/argocd/application.yaml"))[0]
	set := func(object *unstructured.Unstructured, field string, value any) {
		Expect(unstructured.SetNestedField(object.Object, value, strings.Split(field, ".")...)).To(Succeed())
	}
	parameters := []any{map[string]any{"name": "extraArgs", "value": "{--cert-validity=20s,--ca-validity=60s}"}}
	for assignment := range strings.SplitSeq(strings.TrimPrefix(imageValues(), "--set-string="), ",") {
		name, value, _ := strings.Cut(assignment, "=")
		parameters = append(parameters, map[string]any{"name": name, "value": value, "forceString": true})
	}
	set(repository, "stringData.url", address)
	set(repository, "stringData.insecure", "true")
	set(application, "spec.source.repoURL", address)
	set(application, "spec.source.targetRevision", "0.0.1")
	set(application, "spec.source.helm.parameters", parameters)
	set(application, "spec.destination.namespace", argoNamespace)
	return Objects{repository, application}
}

func ofApplication(ctx context.Context, name, fields string) string {
	return kubectl(ctx, "-n", argocd.Namespace, "get", "application", name, "-o", "jsonpath="+fields)
}

// awaitSync has Argo CD compare an Application afresh, and waits until it is Synced and Healthy at a revision.
func awaitSync(ctx context.Context, name, revision string) {
	GinkgoHelper()
	kubectl(ctx, "-n", argocd.Namespace, "annotate", "application", name, "--overwrite", "argocd.argoproj.io/refresh=normal")
	const fields = `{.metadata.annotations.argocd\.argoproj\.io/refresh}{.operation}{.status.conditions}` +
		`{.status.operationState.phase} {.status.sync.status} {.status.health.status} {.status.sync.revision}`
	Eventually(ofApplication).WithContext(ctx).WithArguments(name, fields).Should(HavePrefix("Succeeded Synced Healthy " + revision))
}

// lastSync changes whenever Argo CD starts to sync or to heal an Application.
func lastSync(ctx context.Context, name string) string {
	return ofApplication(ctx, name, "{.status.operationState.startedAt} {.status.operationState.operation}")
}

func argoRoute() {
	var (
		controller *controlplane.Process
		shipped    Objects
		release    string
	)
	BeforeAll(func(ctx context.Context) {
		if *pushedImage != "" {
			Skip("Argo CD's controller listens on every interface, so it runs only in the sandbox.")
		}
		server := Must(argocd.Start(ctx, cluster.Admin))
		DeferCleanup(server.Stop)
		kubectl(ctx, "-n", argocd.Namespace, "patch", "configmap", "argocd-cm",
			"--patch-file", controlplane.Path("config", "argocd", "health.configmap-patch.yaml"))
		controller = Must(server.StartController())
		shipped = shippedForArgoCD(publishCharts(ctx))
		release, _, _ = unstructured.NestedString(Must(Read("config/argocd/application.yaml"))[0].Object, "spec", "source", "targetRevision")

		repository := Must(argocd.ServeRepository(ctx, GinkgoT().TempDir()))
		DeferCleanup(repository.Close)
		for _, policy := range policies() {
			Expect(os.WriteFile(filepath.Join(repository.Dir, policy.GetKind()+".json"), []byte(Objects{policy}.JSON()), 0o600)).To(Succeed())
		}
		Expect(repository.Commit(ctx)).To(Succeed())
		send(ctx, Must(Parse(fmt.Sprintf(policiesApplication, repository.Remote()))), "create")
	})
	showOnFailure(argoNamespace)
	AfterEach(func(ctx context.Context) {
		if CurrentSpecReport().Failed() && controller != nil {
			applications, err := cluster.Kubectl(ctx, "-n", argocd.Namespace, "get", "applications", "-o", "yaml")
			GinkgoWriter.Println(applications, err, "The log of Argo CD's controller ends:\n", controller.Tail(30))
		}
	})

	// The marks are there before the operator is, so that it could pass them on to all that it makes.
	It("has its policies marked as Argo CD's own", func(ctx context.Context) {
		Eventually(ofApplication).WithContext(ctx).WithArguments("policies", "{.status.operationState.phase}").Should(Equal("Succeeded"))
		marks := kubectl(ctx, "get", policyKinds, "-o", `jsonpath={.items[*].metadata.labels.app\.kubernetes\.io/instance}`)
		Expect(marks).To(Equal("policies policies policies"))
	})

	It("becomes Synced and Healthy by the shipped Application, and takes up the policies", func(ctx context.Context) {
		ensureNamespace(ctx, argoNamespace)
		send(ctx, shipped, "create")
		awaitSync(ctx, "posture", "0.0.1")
		awaitRollout(ctx, argoNamespace)
		Eventually(createPod).WithContext(ctx).Should(Equal(aliceStamp))
		awaitSync(ctx, "policies", "")
		// A kind that has no health check has no health either, and does not count.
		Expect(ofApplication(ctx, "policies", "{.status.resources[*].health.status}")).To(Equal("Healthy Healthy Healthy"))
	})

	It("excepts one workload, and holds the others", grantException)

	It("upgrades by its targetRevision with no failed request and no reboot", func(ctx context.Context) {
		underTraffic(ctx, func() {
			kubectl(ctx, "-n", argocd.Namespace, "patch", "application", "posture", "--type=merge",
				"-p", fmt.Sprintf(`{"spec": {"source": {"targetRevision": %q}}}`, release))
			awaitSync(ctx, "posture", release)
			awaitRollout(ctx, argoNamespace)
		})
		Expect(pods(ctx, argoNamespace)).To(HaveEach(HaveField("Labels", HaveKeyWithValue("app.kubernetes.io/version", "v"+release))))
		expectKubeletConfigUntouched(ctx)
		expectGuardsToHold(ctx)
	})

	It("gives Argo CD nothing to heal while its CA turns over", func(ctx context.Context) {
		first := Must(trustedCAs(ctx))
		Expect(first).NotTo(BeEmpty())
		before := []string{lastSync(ctx, "posture"), lastSync(ctx, "policies")}
		underTraffic(ctx, func() {
			Eventually(trustedCAs).WithContext(ctx).ShouldNot(ContainElement(BeElementOf(first)))
		})
		awaitSync(ctx, "posture", release)
		awaitSync(ctx, "policies", "")
		Expect([]string{lastSync(ctx, "posture"), lastSync(ctx, "policies")}).To(Equal(before))
	})

	It("is healed of real drift", func(ctx context.Context) {
		before := lastSync(ctx, "posture")
		kubectl(ctx, "-n", argoNamespace, "label", "service", "posture-webhook", "--overwrite", "app.kubernetes.io/component=drifted")
		Eventually(kubectl).WithContext(ctx).WithArguments("-n", argoNamespace, "get", "service", "posture-webhook", "--show-labels").
			ShouldNot(ContainSubstring("drifted"))
		awaitSync(ctx, "posture", release)
		Expect(lastSync(ctx, "posture")).NotTo(Equal(before))
	})

	It("makes nothing that Argo CD would take for its own", func(ctx context.Context) {
		made := kubectl(ctx, "-n", argoNamespace, "get", "secret/posture-webhook-cert", "lease/posture-operator",
			"mutatingwebhookconfiguration/posture", "namespace/"+workNamespace, "-o", "jsonpath={.items[*].metadata}")
		made += kubectl(ctx, "get", "kubeletconfigs", "-l", "posture-operator.io/pool", "-o", "jsonpath={.items[*].metadata}")
		Expect(made).NotTo(Or(ContainSubstring(argoLabel), ContainSubstring(argoAnnotation)))
	})

	It("takes its webhook along when its Application is deleted, and leaves the CRDs and the policies", func(ctx context.Context) {
		// With no finalizer, this Application leaves its objects.
		kubectl(ctx, "-n", argocd.Namespace, "delete", "application", "policies")
		send(ctx, shipped.OfKind("Application"), "delete", "--timeout=3m")
		expectCleanRemoval(ctx, argoNamespace)
	})
}

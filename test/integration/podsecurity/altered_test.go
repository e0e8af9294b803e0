package podsecurity_test

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var _ = DescribeTable("A label that a mutating webhook changes is reported, not announced", func(operation, stored string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer GinkgoRecover()
		var review admissionv1.AdmissionReview
		Expect(json.NewDecoder(r.Body).Decode(&review)).To(Succeed())
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op":"` + operation + `","path":"/metadata/labels/pod-security.kubernetes.io~1warn","value":"restricted"}]`),
		}
		w.Header().Set("Content-Type", "application/json")
		Expect(json.NewEncoder(w).Encode(review)).To(Succeed())
	}))
	DeferCleanup(server.Close)

	shop := newNamespace("shop")
	p := newPolicy("modes: [warn]")
	Eventually(shop.labels).Should(Equal("warn=restricted:latest"))
	webhook := create(&registration.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: scene}, Webhooks: []registration.MutatingWebhook{{
		Name: "pin.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registration.SideEffectClassNone),
		ClientConfig: registration.WebhookClientConfig{
			URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		},
		ObjectSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: shop.name()}},
		Rules: []registration.RuleWithOperations{{
			Operations: []registration.OperationType{registration.Update},
			Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"namespaces"}},
		}},
	}}})
	DeferCleanup(remove, webhook)
	Eventually(cluster.Kubectl).WithArguments(ctx, "patch", "namespace", shop.name(), "--dry-run=server", "-o", "yaml",
		"-p", `{"metadata":{"labels":{"pod-security.kubernetes.io/warn":"baseline"}}}`).ShouldNot(ContainSubstring("warn: baseline"))

	shop.grant("anyuid")
	Eventually(p.report).Should(list("Failed", shop, "Refused", `warn=baseline was stored as "`+stored+`"`))
	Expect(shop.events()).To(BeEmpty())
	remove(webhook)
	Eventually(shop.labels).Should(Equal("warn=baseline:latest"))
},
	Entry("rewritten", "add", "restricted"),
	Entry("removed", "remove", ""),
)

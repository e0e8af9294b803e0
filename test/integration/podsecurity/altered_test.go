package podsecurity_test

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// admit has a webhook give one answer to every update of a namespace, until the returned object is removed.
func admit(n namespace, response admissionv1.AdmissionResponse) client.Object {
	GinkgoHelper()
	var called atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer GinkgoRecover()
		var review admissionv1.AdmissionReview
		Expect(json.NewDecoder(r.Body).Decode(&review)).To(Succeed())
		review.Response = response.DeepCopy()
		review.Response.UID = review.Request.UID
		called.Store(true)
		w.Header().Set("Content-Type", "application/json")
		Expect(json.NewEncoder(w).Encode(review)).To(Succeed())
	}))
	DeferCleanup(server.Close)
	webhook := create(&registration.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: scene}, Webhooks: []registration.MutatingWebhook{{
		Name: "pin.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registration.SideEffectClassNone),
		ClientConfig: registration.WebhookClientConfig{
			URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		},
		ObjectSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: n.name()}},
		Rules: []registration.RuleWithOperations{{
			Operations: []registration.OperationType{registration.Update},
			Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"namespaces"}},
		}},
	}}})
	DeferCleanup(remove, webhook)
	Eventually(func() bool {
		_ = cluster.Client.Update(ctx, n.get(), client.DryRunAll) // It may be refused.
		return called.Load()
	}).Should(BeTrue())
	return webhook
}

func rewriting(operation string) admissionv1.AdmissionResponse {
	return admissionv1.AdmissionResponse{
		Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
		Patch: []byte(`[{"op":"` + operation + `","path":"/metadata/labels/pod-security.kubernetes.io~1warn","value":"restricted"}]`),
	}
}

func denying(code int32, reason metav1.StatusReason) admissionv1.AdmissionResponse {
	return admissionv1.AdmissionResponse{Result: &metav1.Status{Code: code, Reason: reason, Message: "ask the security team"}}
}

var _ = DescribeTable("A write that admission does not let through stalls the policy, and is not announced", func(response admissionv1.AdmissionResponse, says string) {
	shop := newNamespace("shop")
	p := newPolicy("modes: [warn]")
	Eventually(shop.labels).Should(Equal("warn=restricted:latest"))
	webhook := admit(shop, response)

	shop.grant("anyuid")
	Eventually(p.report).Should(list("Failed", shop, "Refused", says))
	Expect(p.outcome()).To(And(HaveField("Condition", "Stalled"), HaveField("Message", ContainSubstring(says))))
	Expect(shop.events()).To(BeEmpty())
	remove(webhook)
	Eventually(shop.labels).Should(Equal("warn=baseline:latest"))
},
	Entry("rewritten", rewriting("add"), `warn=baseline was stored as "restricted"`),
	Entry("removed", rewriting("remove"), `warn=baseline was stored as ""`),
	Entry("denied as a conflict", denying(http.StatusConflict, metav1.StatusReasonConflict), "ask the security team"),
	Entry("denied as a server's failure", denying(http.StatusInternalServerError, ""), "ask the security team"),
)

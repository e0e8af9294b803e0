package tls_test

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
)

const refusal = "ask the node team"

// refuseWrites has a webhook refuse the operator's writes of KubeletConfigs, until allow is called or the spec ends.
func refuseWrites(code int32, reason metav1.StatusReason) (allow func()) {
	GinkgoHelper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) != nil {
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Code: code, Reason: reason, Message: refusal}}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // The API server may have hung up.
	}))
	DeferCleanup(server.Close)
	webhook := named[registration.ValidatingWebhookConfiguration]("refuses")
	webhook.Webhooks = []registration.ValidatingWebhook{{
		Name: "refuses.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registration.SideEffectClassNone),
		ClientConfig: registration.WebhookClientConfig{
			URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		},
		MatchConditions: []registration.MatchCondition{{
			Name: "operator-or-probe", Expression: `request.userInfo.username == "` + controlplane.OperatorUser + `" || request.name == "probe"`,
		}},
		Rules: []registration.RuleWithOperations{{
			Operations: []registration.OperationType{registration.OperationAll},
			Rule:       registration.Rule{APIGroups: []string{mcfgv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"kubeletconfigs"}},
		}},
	}}
	Expect(cluster.Client.Create(ctx, webhook)).To(Succeed())
	probe := func() error { return cluster.Client.Create(ctx, kubeletConfig("probe"), client.DryRunAll) }
	allow = func() {
		Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, webhook))).To(Succeed())
		Eventually(probe).Should(Succeed())
	}
	DeferCleanup(allow)
	Eventually(probe).Should(MatchError(ContainSubstring(refusal)))
	return allow
}

var _ = DescribeTable("A write that admission refuses stalls the policy", func(code int, reason metav1.StatusReason, change, stalled string) {
	addPool("worker")
	addPool("gpu")
	p := addPolicy(old)
	p.becomesReady()
	allow := refuseWrites(int32(code), reason)

	p.set(change)
	p.becomes(stalled, refusal)
	allow()
	Eventually(p.outcome).Should(HavePrefix("Ready"))
},
	Entry("as a conflict", http.StatusConflict, metav1.StatusReasonConflict, modern, "Stalled Failed"),
	Entry("as a failure of the server", http.StatusInternalServerError, metav1.StatusReasonInternalError, modern, "Stalled Failed"),
	Entry("as a missing object, for a deletion", http.StatusNotFound, metav1.StatusReasonNotFound,
		"handBack: true", "Stalled Failed"),
)

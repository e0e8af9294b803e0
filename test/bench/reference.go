package main

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/test/scenery"
)

// A reference is a webhook that decides nothing. It shows what the API server charges for a way of being called.
type reference struct {
	namespace, what     string
	patches, conditions bool
}

var references = []reference{
	{"empty", "a webhook that only says yes", false, false},
	{"patching", "one that adds a fixed annotation", true, false},
	{"conditional", "one that also has posture's matchConditions", true, true},
}

// start registers the reference for its namespace, as posture's own webhook is registered, and waits until it is called.
func (r reference) start(b *bench) (stop func()) {
	patch := ""
	if r.patches {
		patch = `,"patchType":"JSONPatch","patch":` +
			string(must(json.Marshal([]byte(`[{"op":"add","path":"/metadata/annotations","value":{"a":"b"}}]`))))
	}
	var called atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var review struct{ Request struct{ UID string } }
		called.Store(json.NewDecoder(request.Body).Decode(&review) == nil)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%q,"allowed":true%s}}`, review.Request.UID, patch)
	}))

	var ours admissionregistrationv1.MutatingWebhookConfiguration
	check(b.cluster.Client.Get(b.ctx, client.ObjectKey{Name: identity.ConfigurationName}, &ours))
	webhook := ours.Webhooks[0]
	// The operator's probes have no namespace, so the selector below would not keep them from the reference.
	webhook.Rules = slices.DeleteFunc(webhook.Rules,
		func(rule admissionregistrationv1.RuleWithOperations) bool {
			return rule.APIGroups[0] == identity.ProbeKind.Group
		})
	webhook.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: r.namespace}}
	webhook.ClientConfig = admissionregistrationv1.WebhookClientConfig{
		URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
	}
	if !r.conditions {
		webhook.MatchConditions = nil
	}
	check(b.create(scenery.Namespace(r.namespace, nil), scenery.Account(r.namespace, "default"),
		&admissionregistrationv1.MutatingWebhookConfiguration{
			ObjectMeta: metav1.ObjectMeta{Name: r.namespace}, Webhooks: []admissionregistrationv1.MutatingWebhook{webhook},
		}))
	b.await(r.what, 50*time.Millisecond, func() bool {
		check(b.cluster.Client.Create(b.ctx, appPod(r.namespace, "probe", nil), client.DryRunAll))
		return called.Load()
	})
	return server.Close
}

package main

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/test/pods"
)

// mesh is a first sync of namespaces whose templates an injector changes, so that each needs a dry run.
func (b *bench) mesh() {
	const templates = 5
	namespaces := b.scaled(1000)
	fmt.Printf("\n%d namespaces with %d templates each, behind an injector\n", namespaces, templates)
	b.createTenants(namespaces)
	b.each(8, 0, namespaces*templates, func(i int) error {
		pod := pods.Restricted(tenant(i/templates), fmt.Sprint("app-", i))
		pod.Labels = map[string]string{"app": pod.Name}
		return b.create(&corev1.PodTemplate{
			ObjectMeta: pod.ObjectMeta, Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec},
		})
	})
	sidecar := pods.Restricted("", "").Spec.Containers[0]
	sidecar.Name = "proxy"
	var calls atomic.Int64
	injector := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		check(json.NewDecoder(r.Body).Decode(&review))
		calls.Add(1)
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: fmt.Appendf(nil, `[{"op":"add","path":"/spec/containers/-","value":%s}]`, must(json.Marshal(sidecar))),
		}
		review.Request = nil
		w.Header().Set("Content-Type", "application/json")
		check(json.NewEncoder(w).Encode(review))
	}))
	defer injector.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: injector.Certificate().Raw})
	check(b.create(&registration.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "mesh"},
		Webhooks: []registration.MutatingWebhook{{
			Name: "inject.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registration.SideEffectClassNone),
			ClientConfig: registration.WebhookClientConfig{URL: &injector.URL, CABundle: authority},
			Rules: []registration.RuleWithOperations{{
				Operations: []registration.OperationType{registration.Create},
				Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
		}},
	}))
	t := &tenants{bench: b}
	t.watch()
	b.settle("a first sync", 128, tenantPolicy())
	t.awaitEnforced(namespaces)
	report("  dry runs of pods", float64(calls.Load()), "", float64(namespaces*templates))
}

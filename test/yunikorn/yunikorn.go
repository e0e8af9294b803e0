// Package yunikorn is a stand-in for YuniKorn's admission controller, as far as it concerns new pods. It has the real
// one's names, so the API server calls it after posture's webhook, and it fails open as that does.
package yunikorn

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const userInfo = "yunikorn.apache.org/user.info"

// Settings are those of the ConfigMap yunikorn-configs. The zero value is YuniKorn's default.
type Settings struct {
	BypassAuth, GenerateUniqueAppID bool
	// ExternalUser may set the annotation, beside the accounts of kube-system.
	ExternalUser string
}

// StandIn is a running admission controller.
type StandIn struct{ settings atomic.Pointer[Settings] }

// Start registers one that lasts as long as the calling node's scope.
func Start(ctx context.Context, cluster client.Client, settings Settings) *StandIn {
	GinkgoHelper()
	s := &StandIn{}
	s.Configure(settings)
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(s.handle)})
	DeferCleanup(server.Close)
	configuration := &admissionregistrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "yunikorn-admission-controller-mutations"},
		Webhooks: []admissionregistrationv1.MutatingWebhook{{
			Name: "admission-webhook.yunikorn.mutate-pods",
			ClientConfig: admissionregistrationv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []admissionregistrationv1.RuleWithOperations{{
				Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Create},
				Rule: admissionregistrationv1.Rule{
					APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"},
				},
			}},
			FailurePolicy:           new(admissionregistrationv1.Ignore),
			SideEffects:             new(admissionregistrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
	Expect(cluster.Create(ctx, configuration)).To(Succeed())
	DeferCleanup(func(ctx context.Context) error { return client.IgnoreNotFound(cluster.Delete(ctx, configuration)) })
	return s
}

// Configure changes the settings. As with the real one, no object that posture watches shows that.
func (s *StandIn) Configure(settings Settings) { s.settings.Store(&settings) }

func (s *StandIn) handle(_ context.Context, request admission.Request) admission.Response {
	var pod corev1.Pod
	if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
		return admission.Denied(err.Error())
	}
	settings, user := s.settings.Load(), request.UserInfo
	trusted := strings.HasPrefix(user.Username, "system:serviceaccount:kube-system:") ||
		user.Username == settings.ExternalUser
	switch {
	case settings.BypassAuth:
	case !metav1.HasAnnotation(pod.ObjectMeta, userInfo):
		stamp, _ := json.Marshal(map[string]any{"user": user.Username, "groups": user.Groups})
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, userInfo, string(stamp))
	case !trusted:
		return admission.Denied(fmt.Sprintf("user %s with groups [%s] is not allowed to set user annotation",
			user.Username, strings.Join(user.Groups, ",")))
	}
	application := "yunikorn-" + request.Namespace + "-autogen"
	if settings.GenerateUniqueAppID {
		application = fmt.Sprintf("%.26s-%s", request.Namespace, request.UID)
	}
	metav1.SetMetaDataLabel(&pod.ObjectMeta, "yunikorn.apache.org/app-id", application)
	changed, _ := json.Marshal(pod)
	return admission.PatchResponseFromRaw(request.Object.Raw, changed)
}

package identity_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/webhook"
	"github.com/posture-operator/posture/test/controlplane"
)

func review(namespace, operation, object string) string {
	return fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","kind":{"kind":"Pod"},
		"namespace":%q,"operation":%q,"userInfo":{"username":"alice"},"object":%s}}`, namespace, operation, object)
}

var _ = Describe("A request that does not come from the API server", func() {
	var send func(method, contentType string, body io.Reader) (int, string)
	post := func(body string) (int, string) {
		return send(http.MethodPost, "application/json", strings.NewReader(body))
	}

	BeforeEach(func() {
		scene.Cover(ctx)
		trust, err := scene.Trust(ctx)
		Expect(err).NotTo(HaveOccurred())
		caller := &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
		DeferCleanup(caller.CloseIdleConnections)
		send = func(method, contentType string, body io.Reader) (int, string) {
			GinkgoHelper()
			request, err := http.NewRequest(method, "https://"+operator.WebhookAddress+webhook.PathPrefix+scene.Policy.Name, body)
			Expect(err).NotTo(HaveOccurred())
			request.Header.Set("Content-Type", contentType)
			response, err := caller.Do(request)
			Expect(err).NotTo(HaveOccurred())
			defer response.Body.Close()
			text, err := io.ReadAll(response.Body)
			Expect(err).NotTo(HaveOccurred())
			return response.StatusCode, string(text)
		}
	})

	It("is refused with the cause if it is malformed, and counted", func() {
		for body, cause := range map[string]string{
			``: "unexpected end", `[]`: "cannot unmarshal", `{}`: "apiVersion or kind",
			strings.Repeat("[", 100000):                                     "exceeded max depth",
			`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview"}`: "no request.uid",
			review("a", "DELETE", `{}`):                                     "neither CREATE nor UPDATE",
			review("", "CREATE", `{}`):                                      "request.namespace",
			review("a", "CREATE", `null`):                                   "no request.object",
			review("a", "CREATE", `{}`):                                     "no request.object.metadata",
			review("a", "UPDATE", `{"metadata":{}}`):                        "no request.oldObject",
			review("a", "CREATE", `{"metadata":{"annotations":{"a":1}}}`):   "cannot unmarshal",
		} {
			code, text := post(body)
			Expect(code).To(Equal(http.StatusBadRequest), cause)
			Expect(text).To(ContainSubstring(cause))
		}
		code, _ := send(http.MethodGet, "application/json", nil)
		Expect(code).To(Equal(http.StatusMethodNotAllowed))
		code, _ = send(http.MethodPost, "text/plain", strings.NewReader("{}"))
		Expect(code).To(Equal(http.StatusUnsupportedMediaType))
		Expect(alice.TryPod(ctx)).To(Equal(aliceStamp))

		Expect(cluster.Kubectl(ctx, "create", "clusterrole", "scrape", "--verb=get", "--non-resource-url=/metrics")).Error().To(Succeed())
		Expect(cluster.Kubectl(ctx, "create", "clusterrolebinding", "scrape", "--clusterrole=scrape", "--serviceaccount="+scene.Namespace+":default")).
			Error().To(Succeed())
		token := strings.TrimSpace(kubectlAs("alice", "", "create", "token", "default"))
		scraper, err := rest.HTTPClientFor(&rest.Config{BearerToken: token, TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
		Expect(err).NotTo(HaveOccurred())
		Eventually(scraper.Get).WithArguments("https://" + metrics + "/metrics").Should(HaveHTTPBody(And(
			ContainSubstring(`posture_admissions_total{outcome="malformed"} 13`),
			MatchRegexp(`posture_admissions_total{outcome="stamped"} [1-9]`),
			MatchRegexp(`posture_certificate_expiry_timestamp_seconds{certificate="serving"} [1-9]`),
		)))
	})

	It("gets no seal for a namespace that no policy covers", func() {
		patchFor := func(namespace string) string {
			_, text := post(review(namespace, "CREATE", `{"metadata":{"name":"a"}}`))
			var answer struct{ Response struct{ Patch string } }
			Expect(json.Unmarshal([]byte(text), &answer)).To(Succeed(), text)
			patch, err := base64.StdEncoding.DecodeString(answer.Response.Patch)
			Expect(err).NotTo(HaveOccurred())
			return string(patch)
		}
		seal := ContainSubstring(strings.TrimSuffix(identity.SealPrefix, "/"))
		Expect(patchFor(scene.Namespace)).To(seal)
		for _, namespace := range []string{"default", "not-yet-created", controlplane.Namespace} {
			Expect(patchFor(namespace)).NotTo(seal)
		}
	})
})

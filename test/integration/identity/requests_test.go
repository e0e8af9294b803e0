package identity_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/webhook"
	"github.com/posture-operator/posture/test/controlplane"
)

func review(namespace, operation, object string) string {
	return fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","kind":{"kind":"Pod"},
		"namespace":%q,"operation":%q,"userInfo":{"username":"alice"},"object":%s}}`, namespace, operation, object)
}

var _ = Describe("A request that does not come from the API server", func() {
	var post func(body string) (int, string)

	BeforeEach(func() {
		scene.Cover(ctx)
		trust, err := scene.Trust(ctx)
		Expect(err).NotTo(HaveOccurred())
		caller := &http.Client{Transport: &http.Transport{TLSClientConfig: trust, ExpectContinueTimeout: time.Minute}}
		DeferCleanup(caller.CloseIdleConnections)
		post = func(body string) (int, string) {
			GinkgoHelper()
			request, err := http.NewRequest(http.MethodPost, "https://"+operator.WebhookAddress+webhook.PathPrefix+scene.Policy.Name, strings.NewReader(body))
			Expect(err).NotTo(HaveOccurred())
			request.Header.Set("Content-Type", "application/json")
			request.Header.Set("Expect", "100-continue")
			response, err := caller.Do(request)
			Expect(err).NotTo(HaveOccurred())
			defer response.Body.Close()
			text, err := io.ReadAll(response.Body)
			Expect(err).NotTo(HaveOccurred())
			return response.StatusCode, string(text)
		}
	})

	It("is refused with the cause if it is malformed or oversized, and counted", func() {
		code, text := post(review("a", "CREATE", `null`))
		Expect(fmt.Sprint(code, " ", text)).To(MatchRegexp("^400 .*no request.object"))
		// Like curl, the caller asks before it sends a large body, so the refusal cannot cut its upload short.
		code, text = post(strings.Repeat(" ", webhook.MaxRequestBytes+1))
		Expect(fmt.Sprint(code, " ", text)).To(HavePrefix("413 the request is larger than 8 MiB"))
		Expect(alice.TryPod(ctx)).To(Equal(aliceStamp))

		Eventually(scene.Metrics(ctx, metrics)).Should(And(
			ContainSubstring(`posture_admissions_total{outcome="malformed"} 2`),
			MatchRegexp(`posture_admissions_total{outcome="stamped"} [1-9]`),
			MatchRegexp(`posture_certificate_expiry_timestamp_seconds{certificate="serving"} [1-9]`),
		))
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

package identity_test

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/identity/webhook"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/stamping"
)

const smallPod = `{"metadata":{"name":"a"}}`

var _ = Describe("A request that does not come from the API server", func() {
	It("learns no group and gets no seal", func() {
		scene.Cover(ctx)
		for _, start := range []string{"", "/key-" + identity.NewPathSecret(), "/key-"} {
			url := "https://" + operator.WebhookAddress + start + "/stamp/" + scene.Policy.Name
			Expect(stamping.Post(url, stamping.Review(scene.Namespace, smallPod))).
				To(Equal("404 the path is not the one in the webhook configuration\n"))
		}
		Eventually(scene.Metrics(ctx, metrics)).Should(ContainSubstring(`posture_admissions_total{outcome="unknown_caller"} 3`))
	})
})

var _ = Describe("A request with the path that the API server has", func() {
	post := func(body string) (string, error) { return stamping.Post(scene.URL(ctx), body) }

	It("is refused with the cause if it is malformed or oversized, and counted", func() {
		scene.Cover(ctx)
		Expect(post(stamping.Review("a", `null`))).To(MatchRegexp("^400 .*no request.object"))
		Expect(post(strings.Repeat(" ", webhook.MaxRequestBytes+1))).To(HavePrefix("413 the request is larger than 8 MiB"))
		Expect(alice.TryPod(ctx)).To(Equal(aliceStamp))

		Eventually(scene.Metrics(ctx, metrics)).Should(And(
			MatchRegexp(`posture_admissions_total{outcome="malformed"} [2-9]`),
			MatchRegexp(`posture_admissions_total{outcome="stamped"} [1-9]`),
			MatchRegexp(`posture_certificate_expiry_timestamp_seconds{certificate="serving"} [1-9]`),
		))
	})

	It("cannot get past a webhook that fails open by being too large for it", func() {
		scene.Policy.Spec.FailurePolicy = v1alpha1.FailureIgnore
		scene.Cover(ctx)
		pod := scene.Pod(ceoStamp)
		// The API server takes this as protobuf, and sends each character on as an escape of six bytes.
		pod.Spec.Containers[0].Args = []string{strings.Repeat("<", 1450<<10)}
		Expect(alice.Try(ctx, pod)).Error().To(MatchError(ContainSubstring("the request is larger than 8 MiB")))
	})

	It("gets no seal for a namespace that no policy covers", func() {
		scene.Cover(ctx)
		patchFor := func(namespace string) string {
			text := strings.TrimPrefix(manifests.Must(post(stamping.Review(namespace, smallPod))), "200 ")
			var answer struct{ Response struct{ Patch string } }
			Expect(json.Unmarshal([]byte(text), &answer)).To(Succeed(), text)
			return string(manifests.Must(base64.StdEncoding.DecodeString(answer.Response.Patch)))
		}
		seal := ContainSubstring(strings.TrimSuffix(identity.SealPrefix, "/"))
		Expect(patchFor(scene.Namespace)).To(seal)
		for _, namespace := range []string{"default", "not-yet-created", controlplane.Namespace} {
			Expect(patchFor(namespace)).NotTo(seal)
		}
	})
})

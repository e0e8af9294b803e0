package cli_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/test/controlplane"
)

type refJSON struct{ Kind, Namespace, Name string }

type stepJSON struct {
	Subject, Via, Binding refJSON
	Reason                string
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func userWith(config *rest.Config) controlplane.User {
	GinkgoHelper()
	return controlplane.User{Config: config, Client: must(kube.NewClient(config))}
}

func withToken(user controlplane.User, token string) controlplane.User {
	GinkgoHelper()
	config := rest.AnonymousClientConfig(user.Config)
	config.BearerToken = token
	return userWith(config)
}

// startIssuers runs the controllers that fill in token Secrets and sign certificates, with a CA that the server trusts.
func startIssuers() {
	dir := cluster.Env.ControlPlane.APIServer.CertDir
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	ca := must(cert.EncodeCertificates(must(cert.NewSelfSignedCACert(cert.Config{CommonName: "signer"}, key))))
	signer, signerKey := writeFile(string(ca)), writeFile(string(must(keyutil.MarshalPrivateKeyToPEM(key))))
	trusted := filepath.Join(dir, "client-cert-auth-ca.crt")
	Expect(os.WriteFile(trusted, append([]byte(readFile(trusted)), ca...), 0o600)).To(Succeed())
	manager := must(cluster.Run(exec.Command(must(controlplane.Program("kube-controller-manager")),
		"--kubeconfig", cluster.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--controllers=serviceaccount-token,csrsigning",
		"--service-account-private-key-file", filepath.Join(dir, "sa-signer.key"), "--flex-volume-plugin-dir", GinkgoT().TempDir(),
		"--cluster-signing-cert-file", signer, "--cluster-signing-key-file", signerKey)))
	DeferCleanup(manager.Kill)
}

var readingDB = reading(http.MethodGet, "/secrets/db", "")

// byTokenSecret has the token controller write web's token into a Secret, and reads that with get, or with a patch.
func byTokenSecret(s *scene, name string, user controlplane.User) error {
	secret := &corev1.Secret{ObjectMeta: s.meta(name), Type: corev1.SecretTypeServiceAccountToken}
	secret.Annotations = map[string]string{corev1.ServiceAccountNameKey: "web"}
	if err := user.Client.Create(s.ctx, secret); err != nil {
		return err
	}
	var refusal error
	Eventually(func() bool {
		refusal = user.Client.Get(s.ctx, client.ObjectKeyFromObject(secret), secret)
		if apierrors.IsForbidden(refusal) {
			refusal = user.Client.Patch(s.ctx, secret, client.RawPatch("application/merge-patch+json", []byte("{}")))
		}
		return refusal != nil || len(secret.Data["token"]) > 0
	}).Should(BeTrue())
	if refusal != nil {
		return refusal
	}
	return readingDB(s, name, withToken(user, string(secret.Data["token"])))
}

// byCertificate asks for a client certificate in web's name, approves it, and uses it.
func byCertificate(s *scene, name string, user controlplane.User) error {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	request := &certificatesv1.CertificateSigningRequest{ObjectMeta: metav1.ObjectMeta{Name: s.fill("NS-" + name)}, Spec: certificatesv1.CertificateSigningRequestSpec{
		Request:    must(cert.MakeCSR(key, &pkix.Name{CommonName: s.fill("system:serviceaccount:NS:web")}, nil, nil)),
		SignerName: certificatesv1.KubeAPIServerClientSignerName, Usages: []certificatesv1.KeyUsage{certificatesv1.UsageClientAuth},
	}}
	if err := user.Client.Create(s.ctx, request); err != nil {
		return err
	}
	request.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue}}
	if err := user.Client.SubResource("approval").Update(s.ctx, request); err != nil {
		return err
	}
	Eventually(func() ([]byte, error) {
		err := user.Client.Get(s.ctx, client.ObjectKeyFromObject(request), request)
		return request.Status.Certificate, err
	}).ShouldNot(BeEmpty())
	config := rest.AnonymousClientConfig(user.Config)
	config.CertData, config.KeyData = request.Status.Certificate, must(keyutil.MarshalPrivateKeyToPEM(key))
	return readingDB(s, name, controlplane.User{Config: config})
}

// byWebhook points the scene's webhook at a server of the user's. A pod that someone else makes then runs their image as web.
func byWebhook(s *scene, name string, user controlplane.User) error {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer GinkgoRecover()
		var review admissionv1.AdmissionReview
		Expect(json.NewDecoder(r.Body).Decode(&review)).To(Succeed())
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: fmt.Appendf(nil, `[{"op": "add", "path": "/spec/serviceAccountName", "value": "web"}, {"op": "add", "path": "/spec/containers/0/image", "value": %q}]`, name),
		}
		Expect(json.NewEncoder(w).Encode(review)).To(Succeed())
	}))
	defer server.Close()
	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	patch := fmt.Appendf(nil, `[{"op": "replace", "path": "/webhooks/0/clientConfig", "value": {"url": %q, "caBundle": %q}},
		{"op": "add", "path": "/webhooks/0/rules", "value": [{"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}]}]`, server.URL, ca)
	configuration := &admissionregistrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
	if err := user.Client.Patch(s.ctx, configuration, client.RawPatch("application/json-patch+json", patch)); err != nil {
		return err
	}
	Eventually(func() (corev1.PodSpec, error) {
		pod := &corev1.Pod{ObjectMeta: s.meta("other"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "localhost/c"}}}}
		err := cluster.Client.Create(s.ctx, pod, client.DryRunAll)
		return pod.Spec, err
	}).Should(And(HaveField("ServiceAccountName", "web"), HaveField("Containers", ConsistOf(HaveField("Image", name)))))
	return nil
}

// addIdleWebhook adds one with no rules, which is never called.
func (s *scene) addIdleWebhook() {
	s.create(&admissionregistrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.namespace},
		Webhooks: []admissionregistrationv1.MutatingWebhook{{
			Name: "injector.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionregistrationv1.SideEffectClassNone),
			ClientConfig:      admissionregistrationv1.WebhookClientConfig{Service: &admissionregistrationv1.ServiceReference{Namespace: s.namespace, Name: "injector"}},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.namespace}},
		}},
	})
}

func waysToAnAccount() {
	const (
		webhooks = "mutatingwebhookconfigurations.admissionregistration.k8s.io"
		requests = "cluster create,get certificatesigningrequests.certificates.k8s.io; "
		approves = "cluster update certificatesigningrequests.certificates.k8s.io/approval; cluster " + approve
	)
	BeforeAll(startIssuers)

	// No kubelet runs here, so these four end where the API server has taken the change or passed the request on.
	// test/e2e/access takes them to the end.
	entering := people{
		"exec": "create pods/exec", "debugger": "patch pods/ephemeralcontainers", "patcher": "patch pods", "status": "patch pods/status",
		"proxy": "cluster get nodes/proxy", "local": "get nodes/proxy", "logs": "get pods/log",
	}
	execing := call{method: http.MethodPost, path: inScene + "/pods/web/exec?command=id&stdout=1", alsoFine: http.StatusBadRequest, wants: "Upgrade request required"}.try
	debugging := call{
		method: http.MethodPatch, path: inScene + "/pods/web/ephemeralcontainers?dryRun=All", wants: "localhost/own",
		body: `{"spec": {"ephemeralContainers": [{"name": "d", "image": "localhost/own"}]}}`,
	}.try
	changingImage := func(s *scene, _ string, user controlplane.User) error {
		patch := []byte(`[{"op": "replace", "path": "/spec/containers/0/image", "value": "localhost/own"}]`)
		return user.Client.Patch(s.ctx, &corev1.Pod{ObjectMeta: s.meta("web")}, client.RawPatch("application/json-patch+json", patch))
	}
	proxying := call{method: http.MethodGet, path: "/api/v1/nodes/NS/proxy/exec/NS/web/web", alsoFine: http.StatusBadRequest}.try

	DescribeTable("are those that work",
		func(ctx SpecContext, reasons []string, cast people, try attempt, able string) {
			s := newScene(ctx, cast)
			s.startPodOnStandInKubelet()
			s.addIdleWebhook()
			s.give(rbacv1.Subject{Kind: "ServiceAccount", Name: "web"}, "web", "get secrets db")
			s.awaitAuthorizer()
			for _, reason := range reasons {
				s.expectWay("get secret db -n NS", reason, try, able)
			}
		},
		Entry("a token Secret", []string{"TokenSecret"}, people{
			"getter": "create secrets; get secrets getter", "patcher": "create secrets; patch secrets patcher", "blind": "create secrets", "reader": "get secrets reader",
		}, byTokenSecret, "getter patcher"),
		Entry("a client certificate", []string{"ClientCertificate"}, people{
			"named": requests + approves + " kubernetes.io/kube-apiserver-client", "domain": requests + approves + " kubernetes.io/*",
			"kubelets": requests + approves + " kubernetes.io/kubelet-serving", "approver": approves,
		}, byCertificate, "domain named"),
		Entry("a webhook", []string{"AdmissionWebhook"}, people{"injector": "cluster patch " + webhooks, "local": "patch " + webhooks, "reader": "cluster get " + webhooks}, byWebhook, "injector"),
		Entry("exec", []string{"ExecAsAccount", "ExecInPod"}, entering, execing, "exec"),
		Entry("a debug container", []string{"DebugAsAccount", "MountInPod"}, entering, debugging, "debugger"),
		Entry("a running pod's image", []string{"ImageAsAccount", "ChangeImage"}, entering, changingImage, "patcher"),
		Entry("the node's kubelet", []string{"NodeProxyAsAccount", "NodeProxy"}, entering, proxying, "proxy"),
	)

	It("join into a chain, which works as it is shown", func(ctx SpecContext) {
		s := newScene(ctx, people{"walker": "impersonate serviceaccounts first", "stray": "impersonate serviceaccounts idle", "nested": "impersonate serviceaccounts third"})
		for account, rules := range map[string]string{
			"first": "create serviceaccounts/token second", "second": "create serviceaccounts/token first third",
			"third": "impersonate serviceaccounts last", "last": "get secrets db", "idle": "create serviceaccounts/token idle",
		} {
			s.create(&corev1.ServiceAccount{ObjectMeta: s.meta(account)})
			s.give(rbacv1.Subject{Kind: "ServiceAccount", Name: account}, account, rules)
		}
		s.awaitAuthorizer()
		found := ask(s.fill("get secret db -n NS"))
		Expect(s.withWay(found, "Impersonate")).To(ConsistOf("walker"))
		By("leaving out a second impersonation, which the server checks against the first user")
		asLast := reading(http.MethodGet, "/secrets/db", "", "Impersonate-User: system:serviceaccount:NS:last")
		Expect(s.succeeding(asLast)).To(BeEmpty())
		var path []stepJSON
		for _, way := range found.OtherWays {
			if len(way.Users) == 1 && way.Users[0] == "walker" {
				path = way.Path
			}
		}
		Expect(path).To(HaveLen(5))
		user := s.users["walker"]
		for _, step := range path[:4] {
			Expect(readingDB(s, "walker", user)).To(MatchError(apierrors.IsForbidden, "a refusal"))
			user = s.take(step, user)
		}
		Expect(readingDB(s, "walker", user)).To(Succeed())
		Expect(answer(s.fill("who-can get secret db -n NS"))).To(ContainSubstring(s.fill(
			"    3. ServiceAccount NS/second may create serviceaccounts/token, to get a token of ServiceAccount NS/third (")))
	})
}

// take does what a step says, and returns who the user is then.
func (s *scene) take(step stepJSON, user controlplane.User) controlplane.User {
	GinkgoHelper()
	config := rest.CopyConfig(user.Config)
	if step.Reason == "Impersonate" {
		config.Impersonate.UserName = "system:serviceaccount:" + step.Via.Namespace + ":" + step.Via.Name
		return userWith(config)
	}
	Expect(step.Reason).To(Equal("RequestToken"))
	token := &authenticationv1.TokenRequest{}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: step.Via.Namespace, Name: step.Via.Name}}
	Expect(user.Client.SubResource("token").Create(s.ctx, account, token)).To(Succeed())
	return withToken(user, token.Status.Token)
}

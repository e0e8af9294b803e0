package cli_test

import (
	"cmp"
	"crypto/ed25519"
	"crypto/x509/pkix"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/posture-operator/posture/test/controlplane"
)

// call is one HTTP request. In its path, body and headers, NS is the scene's namespace and ME the user.
type call struct {
	method, path, body string
	headers            []string
	// wants is text that the response must hold.
	wants string
	// alsoFine is a status that shows that the request got past authorization, where nothing here can serve it.
	alsoFine int
}

func (c call) try(s *scene, name string, user controlplane.User) error {
	GinkgoHelper()
	fill := func(text string) string { return strings.ReplaceAll(s.fill(text), "ME", name) }
	request, err := http.NewRequestWithContext(s.ctx, c.method, user.Config.Host+strings.TrimPrefix(fill(c.path), "/"), strings.NewReader(fill(c.body)))
	Expect(err).NotTo(HaveOccurred())
	contentType := map[string]string{http.MethodPatch: "application/merge-patch+json"}[c.method]
	if strings.Contains(c.path, "fieldManager") {
		contentType = "application/apply-patch+yaml"
	}
	if c.body != "" {
		request.Header.Set("Content-Type", cmp.Or(contentType, "application/yaml"))
	}
	for _, header := range c.headers {
		key, value, _ := strings.Cut(fill(header), ": ")
		request.Header.Add(key, value)
	}
	web, err := rest.HTTPClientFor(user.Config)
	Expect(err).NotTo(HaveOccurred())
	response, err := web.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	if response.StatusCode < http.StatusMultipleChoices || response.StatusCode == c.alsoFine {
		Expect(string(body)).To(ContainSubstring(c.wants))
		return nil
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: int32(response.StatusCode), Message: string(body)}}
}

func send(method, path, body string) attempt { return call{method: method, path: path, body: body}.try }

func as(headers ...string) attempt {
	return call{method: http.MethodGet, path: "/api", headers: headers}.try
}

// creating tries the three requests that can make an object called "new".
func creating(collection, manifest string) attempt {
	manifest = strings.TrimSuffix(manifest, "}") + ", metadata: {name: new}}"
	put := func(s *scene, name string, user controlplane.User) error {
		err := send(http.MethodPut, collection+"/new?dryRun=All", manifest)(s, name, user)
		if apierrors.IsNotFound(err) { // This kind cannot be made with a PUT.
			return apierrors.NewForbidden(corev1.Resource(""), "new", err)
		}
		return err
	}
	return either(send(http.MethodPost, collection+"?dryRun=All", manifest), send(http.MethodPatch, collection+"/new?dryRun=All&fieldManager=test", manifest), put)
}

func creators(resource string) people {
	return people{
		"any": "create " + resource, "named": "create " + resource + " new", "applier": "create,patch " + resource + " new",
		"putter": "create,update " + resource + " new", "patcher": "patch,update " + resource, "other": "create,patch " + resource + " old",
	}
}

const (
	inScene   = "/api/v1/namespaces/NS"
	rbacAPI   = "/apis/rbac.authorization.k8s.io/v1"
	rbacGroup = ".rbac.authorization.k8s.io"
	approval  = "cluster patch certificatesigningrequests.certificates.k8s.io/approval"
	approve   = "approve signers.certificates.k8s.io"
)

// expectAgreement checks that who-can lists the users for whom the real request works, and that those are the expected.
func (s *scene) expectAgreement(question string, try attempt, allowed string) {
	GinkgoHelper()
	listed := s.among(ask(s.fill(question)).Users)
	Expect(s.succeeding(try)).To(Equal(strings.Fields(allowed)), "the real request")
	Expect(listed).To(Equal(strings.Fields(allowed)), "who-can")
}

func whoCanBesideRealRequests() {
	DescribeTable("lists just those whose request works",
		func(ctx SpecContext, question string, cast people, try attempt, allowed string) {
			newScene(ctx, cast).expectAgreement(question, try, allowed)
		},
		Entry("a new object's name is not checked in a POST", "create secret new -n NS", creators("secrets"),
			creating(inScene+"/secrets", "{apiVersion: v1, kind: Secret}"), "any applier"),
		Entry("some kinds can be made with a PUT", "create lease new -n NS", creators("leases.coordination.k8s.io"),
			creating("/apis/coordination.k8s.io/v1/namespaces/NS/leases", "{apiVersion: coordination.k8s.io/v1, kind: Lease}"), "any applier putter"),
		Entry("a subresource's create does have a name", "create serviceaccounts/token nobody -n NS",
			people{"named": "create serviceaccounts/token nobody", "other": "create serviceaccounts/token somebody"},
			call{method: http.MethodPost, path: inScene + "/serviceaccounts/nobody/token", body: "{spec: {}}", alsoFine: http.StatusNotFound}.try, "named"),
		Entry("a collection is deleted with no name", "deletecollection secret db -n NS",
			people{"any": "deletecollection secrets", "named": "deletecollection secrets db"},
			send(http.MethodDelete, inScene+"/secrets?dryRun=All&fieldSelector=metadata.name=db", ""), "any"),
		Entry("a list has the name of its field selector", "list secret db -n NS", people{"named": "list secrets db", "other": "list secrets web"},
			send(http.MethodGet, inScene+"/secrets?fieldSelector=metadata.name=db", ""), "named"),
		Entry("a cluster-scoped resource is in no namespace", "list nodes -n NS", people{"global": "cluster list nodes", "local": "list nodes"},
			send(http.MethodGet, "/api/v1/nodes", ""), "global"),
		Entry("a namespace is inside itself", "patch namespace NS -A", people{"global": "cluster patch namespaces", "local": "patch namespaces", "reader": "get namespaces"},
			send(http.MethodPatch, inScene+"?dryRun=All", "{}"), "global local"),
		Entry("but not in a list", "list namespace NS", people{"global": "cluster list namespaces NS", "local": "list namespaces"},
			send(http.MethodGet, "/api/v1/namespaces?fieldSelector=metadata.name=NS", ""), "global"),
		Entry("a resource's URL is a resource", "get "+inScene+"/secrets/db", people{"reader": "get secrets db", "urls": "cluster get /api/*"},
			send(http.MethodGet, inScene+"/secrets/db", ""), "reader"),
		Entry("a collection's URL is a list", "get /api/v1/secrets?limit=1", people{"lister": "cluster list secrets", "getter": "cluster get secrets", "local": "list secrets"},
			send(http.MethodGet, "/api/v1/secrets?limit=1", ""), "lister"),
		Entry("a URL is checked by its method, and without its query", "create /somewhere?at=all", people{"poster": "cluster post /somewhere", "getter": "cluster get /somewhere"},
			call{method: http.MethodPost, path: "/somewhere?at=all", alsoFine: http.StatusNotFound}.try, "poster"),
		Entry("a user is impersonated in no namespace", "impersonate user ann -n NS", people{"global": "cluster impersonate users ann", "local": "impersonate users"},
			as("Impersonate-User: ann"), "global"),
		Entry("an account's user name is a service account", "impersonate users system:serviceaccount:NS:web",
			people{"accounts": "impersonate serviceaccounts web", "users": "cluster impersonate users"}, as("Impersonate-User: system:serviceaccount:NS:web"), "accounts"),
		Entry("OpenShift's Users are not what is impersonated", "impersonate users.user.openshift.io ann",
			people{"core": "cluster impersonate users", "objects": "cluster impersonate users.user.openshift.io"}, as("Impersonate-User: ann"), "core"),
		Entry("a UID is in the group of authentication", "impersonate uid 7",
			people{"right": "cluster impersonate users; cluster impersonate uids.authentication.k8s.io", "core": "cluster impersonate users; cluster impersonate uids"},
			as("Impersonate-User: ann", "Impersonate-Uid: 7"), "right"),
		Entry("a ClusterRole is bound in the binding's namespace", "bind clusterrole cluster-admin -n NS",
			people{"local": "create rolebindings" + rbacGroup + "; bind clusterroles" + rbacGroup, "writer": "create rolebindings" + rbacGroup},
			send(http.MethodPost, rbacAPI+"/namespaces/NS/rolebindings?dryRun=All", "{metadata: {name: b}, roleRef: {kind: ClusterRole, name: cluster-admin}}"), "local"),
		Entry("but is escalated in none", "escalate clusterroles -n NS", people{
			"global": "cluster create,escalate clusterroles" + rbacGroup, "local": "cluster create clusterroles" + rbacGroup + "; escalate clusterroles" + rbacGroup,
		}, send(http.MethodPost, rbacAPI+"/clusterroles?dryRun=All", "{metadata: {name: r}, rules: [{verbs: [get], nonResourceURLs: [/x]}]}"), "global"),
	)

	DescribeTable("follows the approval of a certificate",
		func(ctx SpecContext, question string, cast people, allowed string) {
			s := newScene(ctx, cast)
			_, key, err := ed25519.GenerateKey(nil)
			Expect(err).NotTo(HaveOccurred())
			request, err := cert.MakeCSR(key, &pkix.Name{CommonName: "web"}, nil, nil)
			Expect(err).NotTo(HaveOccurred())
			s.create(&certificatesv1.CertificateSigningRequest{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, Spec: certificatesv1.CertificateSigningRequestSpec{
				Request: request, SignerName: "example.com/web", Usages: []certificatesv1.KeyUsage{certificatesv1.UsageClientAuth},
			}})
			s.expectAgreement(question, send(http.MethodPatch, "/apis/certificates.k8s.io/v1/certificatesigningrequests/NS/approval?dryRun=All",
				`{"status": {"conditions": [{"type": "Approved", "status": "True"}]}}`), allowed)
		},
		Entry("a signer's domain has a wildcard", "approve signer example.com/web -n NS", people{
			"exact": approval + "; cluster " + approve + " example.com/web", "domain": approval + "; cluster " + approve + " example.com/*",
			"star": approval + "; cluster " + approve + " *", "local": approval + "; " + approve,
		}, "domain exact"),
		Entry("the subresource takes a signer too", "patch csr/approval", people{
			"both": approval + "; cluster " + approve + " example.com/web", "writer": approval, "approver": "cluster " + approve,
		}, "both"),
	)

	It("follows the streams to a pod", func(ctx SpecContext) {
		streams := func(verbs string) string {
			return "get pods; " + verbs + " pods/exec; " + verbs + " pods/attach; " + verbs + " pods/portforward"
		}
		s := newScene(ctx, people{"reader": "get *", "creator": streams("create"), "both": streams("get,create"), "viewer": "get,create pods"})
		reached := s.startPodOnStandInKubelet()
		withCreate, withGet := "both creator reader", "both reader"
		if cluster.Server.Minor >= 35 {
			withCreate, withGet = "both creator", "both"
		}
		s.expectAgreement("create pods/exec -n NS", func(s *scene, _ string, user controlplane.User) error {
			before := reached.Load()
			_, err := user.Kubectl(ctx, "exec", "-n", s.namespace, "web", "--", "true")
			if reached.Load() > before {
				return nil
			}
			Expect(err).To(MatchError(MatchRegexp("(?i)forbidden")))
			return apierrors.NewForbidden(corev1.Resource("pods"), "web", errors.New("the kubelet was not called"))
		}, withCreate)
		for _, stream := range []string{"attach", "portforward"} {
			// With no Upgrade header, a request that is allowed ends as a bad one.
			get := call{method: http.MethodGet, path: inScene + "/pods/web/" + stream, alsoFine: http.StatusBadRequest}
			post := call{method: http.MethodPost, path: get.path, alsoFine: http.StatusBadRequest}
			s.expectAgreement("create pods/"+stream+" web -n NS", either(get.try, post.try), withCreate)
			s.expectAgreement("get pods/"+stream+" web -n NS", get.try, withGet)
		}
	})

	It("joins a group's half of two checks with a member's other half", func(ctx SpecContext) {
		s := newScene(ctx, people{"patcher": "patch secrets", "idle": "get pods"})
		s.give(rbacv1.Subject{Kind: "Group", Name: "system:authenticated"}, "everyone", "create secrets new")
		s.awaitAuthorizer()
		s.expectAgreement("create secret new -n NS", creating(inScene+"/secrets", "{apiVersion: v1, kind: Secret}"), "patcher")
	})
}

// startPodOnStandInKubelet makes a pod called web, on a node whose kubelet only counts the requests that reach it.
func (s *scene) startPodOnStandInKubelet() *atomic.Int32 {
	GinkgoHelper()
	var reached atomic.Int32
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reached.Add(1)
		http.Error(w, "this stand-in runs nothing", http.StatusNotImplemented)
	}))
	DeferCleanup(kubelet.Close)
	address := kubelet.Listener.Addr().(*net.TCPAddr)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, Status: corev1.NodeStatus{
		Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.IP.String()}},
		DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(address.Port)}},
	}}
	s.create(node, &corev1.ServiceAccount{ObjectMeta: s.meta("web")})
	Expect(node.Status.DaemonEndpoints.KubeletEndpoint.Port).To(BeEquivalentTo(address.Port))
	s.create(&corev1.Pod{ObjectMeta: s.meta("web"), Spec: corev1.PodSpec{
		NodeName: node.Name, ServiceAccountName: "web", Containers: []corev1.Container{{Name: "web", Image: "localhost/web"}},
	}})
	return &reached
}

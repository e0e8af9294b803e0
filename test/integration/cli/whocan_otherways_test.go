package cli_test

import (
	"encoding/base64"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/posture-operator/posture/test/controlplane"
)

// reading is a request whose response holds the Secret's password.
func reading(method, path, body string, headers ...string) attempt {
	return call{method: method, path: inScene + path, body: body, headers: headers, wants: base64.StdEncoding.EncodeToString([]byte("sesame"))}.try
}

// thenReading takes a step that should give the user a grant, and then gets the Secret.
func thenReading(step attempt) attempt {
	return func(s *scene, name string, user controlplane.User) error {
		if err := step(s, name, user); err != nil {
			return err
		}
		s.awaitAuthorizer()
		return reading(http.MethodGet, "/secrets/db", "")(s, name, user)
	}
}

func readingWithTokenOf(account string) attempt {
	return func(s *scene, name string, user controlplane.User) error {
		token := &authenticationv1.TokenRequest{}
		if err := user.Client.SubResource("token").Create(s.ctx, &corev1.ServiceAccount{ObjectMeta: s.meta(account)}, token); err != nil {
			return err
		}
		config := rest.AnonymousClientConfig(user.Config)
		config.BearerToken = token.Status.Token
		return reading(http.MethodGet, "/secrets/db", "")(s, name, controlplane.User{Config: config})
	}
}

// withWay returns the scene's users who have an other way for one reason.
func (s *scene) withWay(found whoCanJSON, reason string) []string {
	var users []string
	for _, way := range found.OtherWays {
		if way.Reason == reason {
			users = append(users, way.Users...)
		}
	}
	return s.among(users)
}

func (s *scene) expectWay(question, reason string, try attempt, able string) {
	GinkgoHelper()
	found := ask(s.fill(question))
	Expect(s.among(found.Users)).To(BeEmpty(), "an other way is no grant")
	Expect(s.succeeding(try)).To(Equal(strings.Fields(able)), "the real step")
	Expect(s.withWay(found, reason)).To(Equal(strings.Fields(able)), "who-can")
}

func otherWaysIn() {
	const (
		podSpec      = "{serviceAccountName: backup, containers: [{name: c, image: localhost/c}], volumes: [{name: v, secret: {secretName: db}}]}"
		roles        = "roles" + rbacGroup
		roleBindings = "rolebindings" + rbacGroup
		inRBAC       = rbacAPI + "/namespaces/NS"
		readAll      = `{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}`
	)
	bindingTo := func(kind, role string) attempt {
		return send(http.MethodPost, inRBAC+"/rolebindings",
			"{metadata: {name: ME-own}, subjects: [{kind: User, name: ME}], roleRef: {kind: "+kind+", name: "+role+"}}")
	}
	// No kubelet runs here, so the step ends where the API server has taken the pod.
	runningPod := either(
		send(http.MethodPost, inScene+"/pods?dryRun=All", "{metadata: {name: p}, spec: "+podSpec+"}"),
		send(http.MethodPost, "/apis/apps/v1/namespaces/NS/deployments?dryRun=All",
			"{metadata: {name: d}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: "+podSpec+"}}}"),
	)
	runners := people{"pods": "create pods", "deployer": "create deployments.apps", "scaler": "patch deployments.apps/scale", "viewer": "get,list pods"}

	DescribeTable("to a Secret are those that work",
		func(ctx SpecContext, reason string, cast people, try attempt, able string) {
			s := newScene(ctx, cast)
			s.create(&corev1.ServiceAccount{ObjectMeta: s.meta("backup")}, &corev1.ServiceAccount{ObjectMeta: s.meta("idle")})
			s.give(rbacv1.Subject{Kind: "ServiceAccount", Name: "backup"}, "backup", "get secrets db")
			s.give(rbacv1.Subject{Kind: "User", Name: "ann"}, "ann", "get secrets db")
			s.give(rbacv1.Subject{Kind: "Group", Name: "dba"}, "dba", "get secrets db")
			s.give(rbacv1.Subject{Kind: "User", Name: "bob"}, "harmless", "get pods")
			s.awaitAuthorizer()
			s.expectWay("get secret db -n NS", reason, try, able)
		},
		Entry("list and watch", "ListOrWatch", people{"lister": "list secrets", "watcher": "watch secrets db", "other": "list,watch secrets web"}, either(
			reading(http.MethodGet, "/secrets", ""), reading(http.MethodGet, "/secrets?watch=1&resourceVersion=0&timeoutSeconds=1&fieldSelector=metadata.name=db", ""),
		), "lister watcher"),
		Entry("a write that returns it", "WriteReturnsObject", people{"patcher": "patch secrets db", "sweeper": "deletecollection secrets", "named": "deletecollection secrets db"}, either(
			reading(http.MethodPatch, "/secrets/db?dryRun=All", "{}"), reading(http.MethodDelete, "/secrets?dryRun=All", ""),
		), "patcher sweeper"),
		Entry("impersonating a user or an account", "Impersonate", people{
			"any": "cluster impersonate users", "annes": "cluster impersonate users ann", "bobs": "cluster impersonate users bob", "local": "impersonate users",
			"backups": "impersonate serviceaccounts backup", "idles": "impersonate serviceaccounts idle",
		}, either(
			reading(http.MethodGet, "/secrets/db", "", "Impersonate-User: ann"), reading(http.MethodGet, "/secrets/db", "", "Impersonate-User: bob"),
			reading(http.MethodGet, "/secrets/db", "", "Impersonate-User: system:serviceaccount:NS:backup"),
			reading(http.MethodGet, "/secrets/db", "", "Impersonate-User: system:serviceaccount:NS:idle"),
		), "annes any backups"),
		Entry("impersonating a group, which takes a user too", "Impersonate", people{
			"both": "cluster impersonate users bob; cluster impersonate groups dba", "half": "cluster impersonate groups",
			"masters": "cluster impersonate users bob; cluster impersonate groups system:masters", "other": "cluster impersonate users bob; cluster impersonate groups web",
		}, either(
			reading(http.MethodGet, "/secrets/db", "", "Impersonate-User: bob", "Impersonate-Group: dba"),
			reading(http.MethodGet, "/secrets/db", "", "Impersonate-User: bob", "Impersonate-Group: system:masters"),
		), "both masters"),
		Entry("an account's token", "RequestToken", people{"any": "create serviceaccounts/token", "idles": "create serviceaccounts/token idle"},
			either(readingWithTokenOf("backup"), readingWithTokenOf("idle")), "any"),
		Entry("a pod that mounts it", "MountInPod", runners, runningPod, "deployer pods"),
		Entry("a pod that runs as an account", "RunAsAccount", runners, runningPod, "deployer pods"),
		Entry("binding a role", "Bind", people{
			"any": "create " + roleBindings + "; bind " + roles, "admins": "create " + roleBindings + "; bind clusterroles" + rbacGroup + " cluster-admin",
			"harmlesses": "create " + roleBindings + "; bind " + roles + " harmless", "half": "bind " + roles, "writer": "create " + roleBindings,
			"editor": "patch " + roleBindings + " ann; bind " + roles, "misfit": "patch " + roleBindings + " harmless; bind " + roles,
		}, thenReading(either(bindingTo("Role", "ann"), bindingTo("ClusterRole", "cluster-admin"), bindingTo("Role", "harmless"),
			send(http.MethodPatch, inRBAC+"/rolebindings/ann", `{"subjects": [{"kind": "User", "name": "ME"}]}`),
		)), "admins any editor"),
		Entry("escalating a role", "Escalate", people{
			"own": "patch,escalate " + roles + " own", "others": "patch,escalate " + roles + " harmless", "half": "escalate " + roles, "writer": "patch " + roles,
			"maker": "create,escalate,bind " + roles + "; create " + roleBindings, "unbound": "create,escalate " + roles + "; create " + roleBindings,
		}, thenReading(either(
			send(http.MethodPatch, inRBAC+"/roles/ME", `{"rules": [`+readAll+`]}`),
			func(s *scene, name string, user controlplane.User) error {
				if err := send(http.MethodPost, inRBAC+"/roles", `{"metadata": {"name": "ME-new"}, "rules": [`+readAll+`]}`)(s, name, user); err != nil {
					return err
				}
				s.awaitAuthorizer()
				return bindingTo("Role", "ME-new")(s, name, user)
			},
		)), "maker own"),
	)

	DescribeTable("to other things are those that work",
		func(ctx SpecContext, question, reason string, cast people, try attempt, able string) {
			s := newScene(ctx, cast)
			s.startPodOnStandInKubelet()
			s.create(&corev1.ReplicationController{ObjectMeta: s.meta("idle"), Spec: corev1.ReplicationControllerSpec{Replicas: new(int32(0)), Template: &corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"a": "b"}}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "localhost/c"}}},
			}}})
			s.expectWay(question, reason, try, able)
		},
		Entry("a status holds the whole object", "get pod web -n NS", "ReadsStatus", people{"status": "get pods/status", "logs": "get pods/log"},
			call{method: http.MethodGet, path: inScene + "/pods/web/status", wants: "localhost/web"}.try, "status"),
		Entry("an eviction deletes a pod", "delete pod web -n NS", "DeleteOtherwise", people{"evicter": "create pods/eviction web", "sweeper": "deletecollection pods", "maker": "create pods"}, either(
			send(http.MethodPost, inScene+"/pods/web/eviction?dryRun=All", "{apiVersion: policy/v1, kind: Eviction, metadata: {name: web}}"),
			send(http.MethodDelete, inScene+"/pods?dryRun=All", ""),
		), "evicter sweeper"),
		Entry("a patch updates", "update secret db -n NS", "UpdateOrPatch", people{"patcher": "patch secrets", "reader": "get secrets"},
			send(http.MethodPatch, inScene+"/secrets/db?dryRun=All", `{"data": null}`), "patcher"),
		Entry("the whole object holds its scale", "patch rc/scale idle -n NS", "WholeObject", people{"whole": "patch replicationcontrollers", "status": "patch replicationcontrollers/status"},
			send(http.MethodPatch, inScene+"/replicationcontrollers/idle?dryRun=All", `{"spec": {"replicas": 3}}`), "whole"),
		Entry("events are in two groups", "list events -n NS", "OtherAPI", people{"newer": "list events.events.k8s.io", "wrong": "list events.apps"},
			send(http.MethodGet, "/apis/events.k8s.io/v1/namespaces/NS/events", ""), "newer"),
		Entry("a debug container runs a command", "create pods/exec web -n NS", "DebugContainer", people{"debugger": "patch pods/ephemeralcontainers", "patcher": "patch pods"},
			send(http.MethodPatch, inScene+"/pods/web/ephemeralcontainers?dryRun=All", `{"spec": {"ephemeralContainers": [{"name": "d", "image": "localhost/d"}]}}`), "debugger"),
		// The API server authorizes this, and then declines to proxy to a loopback address.
		Entry("a kubelet serves logs", "get pods/log web -n NS", "NodeProxy", people{"global": "cluster get nodes/proxy", "local": "get nodes/proxy"},
			call{method: http.MethodGet, path: "/api/v1/nodes/NS/proxy/containerLogs/NS/web/web", alsoFine: http.StatusBadRequest}.try, "global"),
	)

	It("come from other namespaces too, and say so when those cannot be read", func(ctx SpecContext) {
		home := newScene(ctx, people{"minter": "create serviceaccounts/token"})
		home.create(&corev1.ServiceAccount{ObjectMeta: home.meta("agent")})
		s := newScene(ctx, people{"reviewer": "cluster list clusterroles" + rbacGroup + "; cluster list clusterrolebindings" + rbacGroup + "; list " + roles + "; list " + roleBindings})
		s.give(rbacv1.Subject{Kind: "ServiceAccount", Namespace: home.namespace, Name: "agent"}, "agent", "get secrets")
		Expect(home.withWay(ask(s.fill("get secret db -n NS")), "RequestToken")).To(ConsistOf("minter"))

		r := posture(s.fill("who-can get secret db -n NS --as reviewer"))
		Expect(r).To(And(HaveField("Code", 0), HaveField("Err", ContainSubstring("service accounts of other namespaces are left out"))))
		Expect(r.Out).To(And(ContainSubstring(home.fill("ServiceAccount NS/agent")), Not(ContainSubstring("minter"))))
	})
}

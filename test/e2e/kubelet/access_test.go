//go:build e2e

package kubelet_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/node"
	"github.com/posture-operator/posture/test/suite"
)

type whoCanJSON struct {
	Users     []string
	OtherWays []struct{ Users []string }
}

var _ = Describe("who-can, beside a kubelet that asks the API server", Ordered, func() {
	// Each user may get the subresource of nodes that has their name.
	subresources := []string{"configz", "healthz", "metrics", "pods", "proxy"}
	users := map[string]controlplane.User{}
	var cluster *controlplane.ControlPlane

	// status calls the kubelet on the sandbox's own loopback.
	status := func(user controlplane.User, path string) (int, error) {
		config := rest.CopyConfig(user.Config)
		config.CAData, config.Insecure = nil, true
		web, err := rest.HTTPClientFor(config)
		if err != nil {
			return 0, err
		}
		response, err := web.Get("https://127.0.0.1:10250" + path)
		if err != nil {
			return 0, err
		}
		return response.StatusCode, response.Body.Close()
	}

	BeforeAll(func(ctx SpecContext) {
		// envtest notes the ports that it takes in the user's cache, which is read-only in the sandbox. It gets one in memory.
		cache, err := os.UserCacheDir()
		Expect(err).NotTo(HaveOccurred())
		Expect(exec.Command("mount", "-t", "tmpfs", "tmpfs", filepath.Join(cache, "kubebuilder-envtest")).CombinedOutput()).To(BeEmpty())
		cluster = suite.StartControlPlane(controlplane.Options{})
		for _, name := range subresources {
			Expect(cluster.Apply(ctx, strings.ReplaceAll(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: NAME}
rules: [{apiGroups: [""], resources: [nodes/NAME], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: NAME}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: NAME}
subjects: [{kind: User, name: NAME}]`, "NAME", name))).To(Succeed())
			user, err := cluster.AddUser(name)
			Expect(err).NotTo(HaveOccurred())
			users[name] = user
		}
		kubelet, err := node.StartKubelet(dir, "", "--kubeconfig", cluster.Kubeconfig, "--register-node=false", "--address", "127.0.0.1",
			"--authorization-mode=Webhook", "--client-ca-file", filepath.Join(cluster.Dir, "client-cert-auth-ca.crt"))
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(kubelet.Kill)
		Eventually(func() (int, error) { return status(users["proxy"], "/pods") }).Should(Equal(http.StatusOK), func() string { return kubelet.Tail(15) })
	})

	ask := func(question string) (answer whoCanJSON) {
		program, err := controlplane.Binary()
		Expect(err).NotTo(HaveOccurred())
		out, err := exec.Command(program, strings.Fields("who-can -o json --kubeconfig "+cluster.Kubeconfig+" "+question)...).Output()
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Unmarshal(out, &answer)).To(Succeed())
		return answer
	}
	allowedBy := func(path string) []string {
		return slices.DeleteFunc(slices.Clone(subresources), func(name string) bool {
			code, err := status(users[name], path)
			Expect(err).NotTo(HaveOccurred())
			Expect(code).NotTo(Equal(http.StatusUnauthorized))
			return code == http.StatusForbidden
		})
	}
	among := func(listed []string) []string {
		return slices.DeleteFunc(slices.Clone(subresources), func(name string) bool { return !slices.Contains(listed, name) })
	}

	DescribeTable("lists those whom the kubelet serves",
		func(subresource, atLeast string) {
			Expect(among(ask("get nodes/" + subresource).Users)).To(And(Equal(allowedBy("/"+subresource)), ContainElement(atLeast)))
		},
		Entry(nil, "pods", "proxy"),
		Entry(nil, "healthz", "proxy"),
		Entry(nil, "configz", "proxy"),
		Entry(nil, "metrics", "metrics"),
	)

	It("has get nodes/proxy as a way to exec", func() {
		Expect(allowedBy("/exec/default/web/web")).To(ConsistOf("proxy"))
		Expect(ask("create pods/exec").OtherWays).To(ContainElement(HaveField("Users", ConsistOf("proxy"))))
	})
})

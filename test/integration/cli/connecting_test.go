package cli_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/tlsserver"
)

// requestsOf returns the paths that a command asks for, and checks that it only reads.
func requestsOf(command string) []string {
	GinkgoHelper()
	target, err := url.Parse(cluster.Config.Host)
	Expect(err).NotTo(HaveOccurred())
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(cluster.Config)
	Expect(err).NotTo(HaveOccurred())
	var (
		mu             sync.Mutex
		methods, paths []string
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		// Asking whether one may read something is a POST that stores nothing.
		if !strings.HasSuffix(r.URL.Path, "/selfsubjectaccessreviews") {
			methods, paths = append(methods, r.Method), append(paths, r.URL.Path)
		}
		mu.Unlock()
		forward.ServeHTTP(w, r)
	}))
	defer server.Close()
	answer(command + " --server " + server.URL)
	mu.Lock()
	defer mu.Unlock()
	Expect(methods).To(HaveEach(http.MethodGet))
	return paths
}

func connecting() {
	commands := []string{"who-can get pods", "explain namespace default", "explain pod p", "report", "report usage", "tls verify"}

	It("says in one line that the cluster cannot be reached", func() {
		dropping := tlsserver.Serve(GinkgoT(), func(connection net.Conn) { _, _ = connection.Write([]byte("not TLS at all")) })
		for _, command := range commands {
			expectRefusal(posture(command+" --server https://"+dropping), "cannot reach the cluster at https://"+dropping)
		}
	})

	It("gives up on a cluster that does not answer", func(ctx SpecContext) {
		silent := tlsserver.Serve(GinkgoT(), func(net.Conn) { <-ctx.Done() })
		expectRefusal(posture("report --request-timeout 200ms -s https://"+silent), "cannot reach the cluster")
	})

	It("takes every one of kubectl's connection flags", func(ctx SpecContext) {
		help, options := answer("report --help"), kubectl(ctx, "options")
		for _, flag := range strings.Fields(`kubeconfig context cluster user namespace server token as as-group as-uid cache-dir request-timeout
			certificate-authority client-certificate client-key insecure-skip-tls-verify tls-server-name username password disable-compression`) {
			Expect(options).To(ContainSubstring("--" + flag + "="))
			Expect(help).To(ContainSubstring("--" + flag + " "))
		}
	})

	It("names a missing permission, and gives no answer", func() {
		for _, command := range commands {
			expectRefusal(posture(command+" --as nobody"), `error: permission denied: User "nobody" cannot`)
		}
	})

	It("does not take a mistyped namespace for an empty one", func() {
		for _, command := range []string{"explain namespace", "report", "report usage"} {
			expectRefusal(posture(command+" -n nowhere"), "namespace nowhere")
		}
		Expect(posture("who-can get pods -n nowhere")).To(And(HaveField("Code", 0), HaveField("Err", ContainSubstring("there is no namespace nowhere"))))
	})

	It("gives no answer from the part of RBAC that it may read", func(ctx SpecContext) {
		kubectl(ctx, "create clusterrole half --verb list --resource clusterroles,clusterrolebindings,roles")
		kubectl(ctx, "create clusterrolebinding half --clusterrole half --user half")
		Eventually(func() int { return posture("who-can get nodes --as half").Code }).Should(BeZero())
		expectRefusal(posture("who-can get pods --as half"), `cannot list resource "rolebindings"`)
	})

	It("works as a kubectl plugin, completion included", func() {
		program, err := controlplane.Binary()
		Expect(err).NotTo(HaveOccurred())
		host, err := controlplane.Program("kubectl")
		Expect(err).NotTo(HaveOccurred())
		dir := GinkgoT().TempDir()
		for _, name := range []string{"kubectl-posture", "kubectl_complete-posture"} {
			Expect(os.Symlink(program, filepath.Join(dir, name))).To(Succeed())
		}
		through := func(args ...string) string { return capture(exec.Command(host, args...), "PATH="+dir).Out }
		Expect(through("posture", "who-can", "get", "nodes")).To(ContainSubstring("Group system:masters"))
		Expect(through("posture", "report", "--help")).To(ContainSubstring("  kubectl posture report --level"))
		Expect(through("__complete", "posture", "explain", "namespace", "")).To(ContainSubstring("kube-system\n"))
	})

	It("completes resources and their objects", func() {
		Expect(posture("__complete who-can get dep").Out).To(ContainSubstring("deployments.apps/scale\n"))
		Expect(posture("__complete who-can get clusterrole clu").Out).To(ContainSubstring("cluster-admin\n"))
	})
}

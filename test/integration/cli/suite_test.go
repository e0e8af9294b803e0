// Package cli_test runs the read-only commands against a cluster that starts as plain Kubernetes with nothing of
// posture's, then gains OpenShift's APIs, then the operator.
package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/golden"
	"github.com/posture-operator/posture/test/suite"
)

var cluster *controlplane.ControlPlane

func TestCommands(t *testing.T) { suite.Run(t, "Commands") }

var _ = BeforeSuite(func(ctx SpecContext) {
	cluster = suite.StartControlPlane(controlplane.Options{
		Controllers: append([]string{"deployment", "replicaset"}, controlplane.BasicControllers...),
	})
	kubectl(ctx, "delete -k "+controlplane.Path("config", "crd"))
})

var _ = Describe("The commands", Ordered, ContinueOnFailure, func() {
	Describe("on plain Kubernetes", func() {
		Describe("connecting", connecting)
		Describe("who-can", whoCan)
		Describe("who-can on random RBAC", whoCanOnRandomRBAC)
		Describe("Pod Security", podSecurityByWorkloads)
	})
	Describe("on OpenShift's APIs", func() {
		BeforeAll(func(ctx SpecContext) {
			Expect(cluster.InstallCRDs(controlplane.OpenShift...)).To(Succeed())
			Expect(cluster.InstallSCCs(ctx)).To(Succeed())
			applyFile(ctx, "openshift.yaml")
			kubectl(ctx, "apply -f "+controlplane.Path("docs", "examples", "shop.yaml"))
			kubectl(ctx, "label namespace shop sync=true")
			awaitPods(ctx, "shop", 1)
		})
		Describe("before posture is installed", beforeInstalling)
		Describe("beside the operator", func() {
			BeforeAll(func(ctx SpecContext) {
				kubectl(ctx, "apply --server-side -k "+controlplane.Path("config", "crd"))
				kubectl(ctx, "wait --for condition=Established --timeout 1m crd --all")
				suite.StartOperator(cluster, controlplane.OperatorOptions{})
			})
			Describe("Pod Security", podSecurityUnderPolicies)
			Describe("TLS", kubeletTLS)
			Describe("stamps", stamps)
			Describe("fix", fixing)
			Describe("report scc", reviewingSCCs)
		})
	})
})

type result struct {
	Out, Err string
	Code     int
}

func capture(command *exec.Cmd, env ...string) result {
	GinkgoHelper()
	var out, errOut strings.Builder
	command.Stdout, command.Stderr = &out, &errOut
	// The race detector would wait a second at each exit.
	command.Env = append(append(os.Environ(), "KUBECONFIG="+cluster.Kubeconfig, controlplane.RaceOptions), env...)
	err := command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		Expect(err).NotTo(HaveOccurred())
	}
	return result{out.String(), errOut.String(), command.ProcessState.ExitCode()}
}

// posture runs the built binary as the admin, unless the line names another kubeconfig.
func posture(line string) result {
	GinkgoHelper()
	program, err := controlplane.Binary()
	Expect(err).NotTo(HaveOccurred())
	return capture(exec.Command(program, strings.Fields(line)...))
}

// answer returns the output of a command that succeeds with no warning.
func answer(line string) string {
	GinkgoHelper()
	r := posture(line)
	Expect(r).To(And(HaveField("Code", 0), HaveField("Err", "")))
	return r.Out
}

func decode[T any](text string) (value T) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(text), &value)).To(Succeed(), text)
	return value
}

// expectRefusal checks for one clear line, and no answer.
func expectRefusal(r result, says ...string) {
	GinkgoHelper()
	Expect(r).To(And(HaveField("Code", 1), HaveField("Out", ""), HaveField("Err", MatchRegexp(`^error: [^\n]+\n$`))))
	for _, words := range says {
		Expect(r.Err).To(ContainSubstring(words))
	}
}

func expectGolden(name, output string) {
	GinkgoHelper()
	Expect(golden.Compare(name, withSteadyNames(output))).To(Succeed())
}

func kubectl(ctx SpecContext, line string) string {
	GinkgoHelper()
	out, err := cluster.Kubectl(ctx, strings.Fields(line)...)
	Expect(err).NotTo(HaveOccurred())
	return out
}

// applyFile tries again until the default service accounts that its pods need have been made.
func applyFile(ctx SpecContext, name string) {
	GinkgoHelper()
	Eventually(func() error {
		_, err := cluster.Kubectl(ctx, "apply", "-f", "testdata/"+name)
		return err
	}).Should(Succeed())
}

func awaitPods(ctx SpecContext, namespace string, count int) (names []string) {
	GinkgoHelper()
	Eventually(func() []string {
		names = strings.Fields(kubectl(ctx, "get pods -o name -n "+namespace))
		return names
	}).Should(HaveLen(count))
	return names
}

// reportUser writes the status that a kubelet would for the container app, since none runs here.
func reportUser(ctx SpecContext, namespace, pod string, uid int) {
	GinkgoHelper()
	kubectl(ctx, fmt.Sprintf(`patch %s -n %s --subresource status --type merge -p {"status":{"containerStatuses":[`+
		`{"name":"app","image":"example.com/app","imageID":"","ready":true,"restartCount":0,"user":{"linux":{"uid":%d,"gid":0}}}]}}`,
		pod, namespace, uid))
}

// withSteadyNames replaces the parts of names that controllers make up, and times.
func withSteadyNames(output string) string {
	output = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]{8}Z`).ReplaceAllString(output, "TIME")
	output = regexp.MustCompile(`\b(web|api|train)-[a-z0-9]{6,10}-[a-z0-9]{5}\b`).ReplaceAllString(output, "$1-HASH-POD")
	return regexp.MustCompile(`\b(web|api|train)-[a-z0-9]{6,10}\b`).ReplaceAllString(output, "$1-HASH")
}

package operator_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/suite"
)

// guideScript joins the shell blocks of a guide. A block that follows a line such as "On OpenShift:" is for that
// platform alone.
func guideScript(guide, platform string) string {
	var script strings.Builder
	for _, block := range regexp.MustCompile("(?s)(?:On ([\\w ]+):\n\n)?```sh\n(.*?)```").FindAllStringSubmatch(guide, -1) {
		if block[1] == "" || block[1] == platform {
			script.WriteString(block[2])
		}
	}
	return script.String()
}

var _ = DescribeTable("The guide to enforcing Pod Security works as it is written", func(ctx context.Context, platform string) {
	if platform == "OpenShift" {
		Expect(cluster.InstallCRDs(controlplane.SCCs)).To(Succeed())
		DeferCleanup(cluster.RemoveCRD, controlplane.SCCs)
		Expect(cluster.InstallSCCs(ctx)).To(Succeed())
	}
	suite.StartOperator(cluster, controlplane.OperatorOptions{})
	home := GinkgoT().TempDir()
	posture, noPosture := controlplane.Binary()
	kubectl, noKubectl := controlplane.Program("kubectl")
	Expect(errors.Join(noPosture, noKubectl, os.Symlink(posture, home+"/posture"), os.Symlink(kubectl, home+"/kubectl"),
		os.Symlink(controlplane.Path("docs"), home+"/docs"))).To(Succeed())

	// The guide's waits are its assertions. Only their patience is raised, for a busy machine.
	script := strings.ReplaceAll(guideScript(sourceFile("docs/enforce-pod-security.md"), platform), "kubectl wait ", "kubectl wait --timeout=90s ")
	command := exec.CommandContext(ctx, "bash", "-euxo", "pipefail", "-c", script)
	command.Dir, command.Env = home, append(os.Environ(), "KUBECONFIG="+cluster.Kubeconfig, "KUBECACHEDIR="+home+"/cache", "PATH="+home+":"+os.Getenv("PATH"))
	output, err := command.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	Expect(string(output)).To(ContainSubstring("Pod Security is refusing pods in namespace erp"))
	Expect(os.ReadFile(home + "/report.html")).To(ContainSubstring("erp"))
},
	Entry("on plain Kubernetes", "plain Kubernetes"),
	Entry("with SCCs", "OpenShift"),
)

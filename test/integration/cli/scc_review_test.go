package cli_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
)

// sccVerdicts gives each account's verdict and what it needs.
func sccVerdicts(flags string) map[string]string {
	GinkgoHelper()
	type account struct {
		Name, Verdict string
		Needed        []string
	}
	verdicts := map[string]string{}
	for _, a := range decode[struct{ Accounts []account }](answer("report scc -o json " + flags)).Accounts {
		verdicts[a.Name] = fmt.Sprint(a.Verdict, a.Needed)
	}
	return verdicts
}

// paste runs the commands in a table as a shell would, in their order.
func paste(table string) {
	GinkgoHelper()
	commands := regexp.MustCompile(`(?ms)^kubectl create .*?^EOF$|^kubectl [^\n]*`).FindAllString(table, -1)
	program, err := controlplane.Program("kubectl")
	Expect(err).NotTo(HaveOccurred())
	shell := exec.Command("bash", "-e")
	shell.Stdin = strings.NewReader("PATH=" + filepath.Dir(program) + ":$PATH\n" + strings.Join(commands, "\n") + "\n")
	Expect(capture(shell)).To(HaveField("Code", 0), table)
}

func reviewingSCCs() {
	BeforeAll(func(ctx SpecContext) {
		Expect(cluster.InstallNonRootSCC(ctx)).To(Succeed())
		applyFile(ctx, "granted.yaml")
		const users = `{"users":["ann","system:serviceaccount:granted:old"]}`
		kubectl(ctx, "patch securitycontextconstraints anyuid --type=merge -p "+users)
	})

	It("gives each account its verdict", func() {
		Expect(sccVerdicts("-n granted")).To(Equal(map[string]string{
			"db": "Narrow[nonroot-v2]", "old": "Unused[]", "probe": "Needed[privileged]", "root": "Needed[anyuid]",
			"robot": "Unused[]",
		}))
		Expect(sccVerdicts("")).To(HaveKeyWithValue("db", "Narrow[nonroot-v2]"))
	})

	It("keeps the grant of an account that may have created a pod elsewhere", func() {
		Expect(sccVerdicts("")).To(HaveKeyWithValue("robot", HavePrefix("Unknown")))
	})

	It("settles an account of the files by the user that its pods report", func(ctx SpecContext) {
		applyFile(ctx, "sighted.yaml")
		pod := awaitPods(ctx, "sighted", 1)[0]
		const files = "-f testdata/sighted.yaml"
		reportUser(ctx, "sighted", pod, 101)
		Expect(sccVerdicts(files)).To(HaveKeyWithValue("web", HavePrefix("Unknown")))
		Expect(answer("report scc --inspect-cluster " + files)).To(ContainSubstring("runAsUser: 101"))
		reportUser(ctx, "sighted", pod, 0)
		Expect(answer("report scc --inspect-cluster " + files)).To(ContainSubstring("runs as root"))
	})

	It("gives the same advice in explain, with the addition first", func() {
		changes := explain("granted --level restricted").Stricter.Changes
		Expect(changes[0]).To(HavePrefix("create RoleBinding scc:nonroot-v2:db"))
		Expect(changes).To(ContainElements(
			"remove account db from RoleBinding it's shared",
			"remove account old from the users of SCC anyuid",
			ContainSubstring("account root, which must keep SCC anyuid"),
			HavePrefix("fix Deployment stuck (no SCC admits it"),
		))
		Expect(changes).NotTo(ContainElement(MatchRegexp("remove account (root|probe)|fix Deployment (db|root)")))
	})

	It("fails the gate on a template that no SCC admits", func() {
		r := posture("report -n granted --level privileged --fail-on blockers")
		Expect(r).To(And(HaveField("Code", 3), HaveField("Out", ContainSubstring("Deployment stuck: no SCC admits it"))))
	})

	It("prints commands that work when pasted, and leave the other subjects alone", func(ctx SpecContext) {
		paste(answer("report scc -n granted"))
		Expect(sccVerdicts("-n granted")).To(Equal(map[string]string{
			"db": "Needed[nonroot-v2]", "probe": "Needed[granted.probe]", "root": "Needed[anyuid]", "robot": "Unused[]",
		}))
		Expect(cluster.Kubectl(ctx, "get", "rolebinding", "it's shared", "-n", "granted", "-o", "jsonpath={.subjects[*].name}")).
			To(Equal("ann root"))
		Expect(kubectl(ctx, "get rolebinding probe -n granted -o jsonpath={.subjects[*].name}")).To(Equal("admins"))
		Expect(kubectl(ctx, "get securitycontextconstraints anyuid -o jsonpath={.users[*]}")).To(Equal("ann"))
		By("A role that gives other rights too is left to a person.")
		Expect(answer("report scc -n granted")).To(And(
			Not(ContainSubstring("kubectl")), ContainSubstring("what else it needs of ClusterRole cluster-admin")))
	})
}

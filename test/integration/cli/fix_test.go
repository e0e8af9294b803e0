package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func fixing() {
	save := func(manifest string) string {
		file := filepath.Join(GinkgoT().TempDir(), "app.yaml")
		Expect(os.WriteFile(file, []byte(manifest), 0o600)).To(Succeed())
		return file
	}

	BeforeAll(func(ctx SpecContext) {
		for name, level := range map[string]string{"fix-open": "privileged", "fix-strict": "restricted"} {
			Expect(cluster.Apply(ctx, fmt.Sprintf(`---
{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: %s,
  security.openshift.io/scc.podSecurityLabelSync: "false"}}}`, name, level))).To(Succeed())
			Eventually(cluster.Kubectl).WithContext(ctx).WithArguments("get", "serviceaccount", "default", "-n", name).ShouldNot(BeEmpty())
		}
	})

	It("takes a user from the pods of the workload, and root from them outranks the assumption", func(ctx SpecContext) {
		const manifest = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: example.com/app}]}}}}`
		file := save(manifest)
		kubectl(ctx, "apply -n fix-open -f "+file)
		pod := awaitPods(ctx, "fix-open", 1)[0]
		line := "fix -n fix-open --inspect-cluster -f " + file
		Expect(posture(line)).To(And(HaveField("Code", 3), HaveField("Err", ContainSubstring("no pod of it in the cluster reports a UID"))))
		reportUser(ctx, "fix-open", pod, 101)
		Expect(posture(line)).To(And(HaveField("Code", 0), HaveField("Out", ContainSubstring("runAsNonRoot: true, runAsUser: 101"))))
		reportUser(ctx, "fix-open", pod, 0)
		Expect(posture(line + " --assume-non-root")).To(And(HaveField("Code", 3), HaveField("Out", ""), HaveField("Err", ContainSubstring("runs it as root"))))
	})

	It("keeps every pod valid, and exits 0 just for those that restricted then admits", func(ctx SpecContext) {
		pods := []string{
			"spec: {containers: [{name: a, image: a}]}",
			"spec: {os: {name: windows}, containers: [{name: a, image: a}]}",
			"spec: {nodeSelector: {kubernetes.io/os: windows}, containers: [{name: a, image: a}]}",
			"spec: {initContainers: [{name: i, image: i, securityContext: {runAsUser: 0}}], containers: [{name: a, image: a}]}",
			"  annotations: {seccomp.security.alpha.kubernetes.io/pod: localhost/mine}\nspec: {containers: [{name: a, image: a}]}",
		}
		for _, context := range []string{"privileged: true", "capabilities: {add: [CAP_SYS_ADMIN]}", "capabilities: {drop: [all], add: [NET_BIND_SERVICE]}"} {
			pods = append(pods, "spec: {containers: [{name: a, image: a, securityContext: {"+context+"}}]}")
		}
		for _, pod := range pods {
			file := save("apiVersion: v1\nkind: Pod\nmetadata:\n  name: p\n" + pod + "\n")
			r := posture("fix --write --run-as-user 1000 -f " + file)
			kubectl(ctx, "create --dry-run=server --validate=strict -n fix-open -f "+file)
			_, refusal := cluster.Kubectl(ctx, strings.Fields("create --dry-run=server -n fix-strict -f "+file)...)
			claimed, admitted := r.Code == 0, refusal == nil
			Expect(claimed).To(Equal(admitted), "%s\n%s%v", pod, r.Err, refusal)
		}
	})
}

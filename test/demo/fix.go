package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
)

func fixManifest(w *walk) {
	const namespace, name = "strict", "web.yaml"
	file := filepath.Join(w.cluster.Dir, name)
	posture := func(args ...string) { w.show(w.posture(w.cluster.Dir, 0, args...)) }
	apply := func() {
		w.printf("  $ kubectl apply -n %s -f %s\n", namespace, name)
		if w.err == nil {
			_, w.err = w.cluster.Kubectl(w.ctx, "apply", "-n", namespace, "-f", file)
		}
	}
	pods := func() (string, error) {
		var web appsv1.Deployment
		err := w.cluster.Client.Get(w.ctx, client.ObjectKey{Namespace: namespace, Name: "web"}, &web)
		for _, condition := range web.Status.Conditions {
			if web.Status.Replicas == 0 && strings.Contains(condition.Message, "violates PodSecurity") {
				return "refused by Pod Security", err
			}
		}
		return strconv.Itoa(int(web.Status.Replicas)) + " admitted", err
	}

	w.chapter("posture fix: from blockers to a diff")
	manifest, err := os.ReadFile(controlplane.Path("docs", "examples", name))
	w.do(err)
	w.do(os.WriteFile(file, manifest, 0o600))
	w.prepare(`
{apiVersion: v1, kind: Namespace, metadata: {name: ` + namespace + `, labels: {pod-security.kubernetes.io/enforce: restricted,
  security.openshift.io/scc.podSecurityLabelSync: "false"}}}`)

	w.step("A Deployment goes into a namespace that enforces restricted.")
	apply()
	w.expect("its pods", "refused by Pod Security", pods)

	w.step("Its runAsUser shows that it does not run as root, so the missing fields are safe to add.")
	posture("fix", "-f", name, "--level", "restricted")

	w.step("With the edits, it gets its pod.")
	posture("fix", "-f", name, "--level", "restricted", "--write")
	apply()
	w.expect("its pods", "1 admitted", pods)
}

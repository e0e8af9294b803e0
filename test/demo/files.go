package main

import (
	"os"
	"path/filepath"

	"github.com/posture-operator/posture/test/controlplane"
)

func gitOps(w *walk) {
	const blockersFound = 3
	dir := filepath.Join(w.cluster.Dir, "fleet")
	w.do(os.CopyFS(dir, os.DirFS(controlplane.Path("docs", "examples", "gitops"))))
	posture := func(wantCode int, command, flag string) string {
		return w.posture(dir, wantCode, command, "-f", ".", "--repo", "https://git.example.com/deploy.git",
			"--level", "restricted", flag)
	}

	w.chapter("posture report -f: a repository, as Flux and Argo CD deploy it")
	w.step("Flux deploys a chart to one cluster, and Argo CD to another. Each finding names the line to edit.")
	report := posture(blockersFound, "report", "--fail-on=blockers")
	w.showParagraph(report, "as deployed by Kustomization apps → HelmRelease web")
	w.showParagraph(report, "as deployed by Application web")

	w.step("fix edits each release's values, and not the chart that they share. Then the gate passes.")
	w.showParagraph(posture(0, "fix", "--write"), "argocd/staging-values.yaml")
	w.showParagraph(posture(0, "report", "--fail-on=blockers"), "shop (staging)")
}

func reviews(w *walk) {
	examples := controlplane.Path("docs", "examples")

	w.chapter("posture report scc and report access: who holds too much")
	w.step("Three accounts share a grant of anyuid. posture says what each of them needs.")
	w.showParagraph(w.posture(examples, 0, "report", "scc", "-f", "anyuid.yaml"), "nonroot-v2  Narrow")

	w.step("A team may only deploy to its own namespace, and can still become cluster admin in four steps.")
	w.showParagraph(w.posture(examples, 0, "report", "access", "-f", "review"), "4. ServiceAccount longhorn-system/")
}

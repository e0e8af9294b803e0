//go:build e2e

// Package argocd_test gives the same Applications and ApplicationSets to posture and to the real Argo CD, and compares
// the objects that they come to.
//
// The archives in testdata together make one repository. Each file under cases/ in it is one spec.
package argocd_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/tools/txtar"

	"github.com/posture-operator/posture/test/argocd"
	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/suite"
)

var (
	repository *argocd.Repository
	// byArgoCD holds what each case comes to, by the name of its object.
	byArgoCD map[string]argocd.Rendering
)

func TestArgoCD(t *testing.T) { suite.Run(t, "What Argo CD renders") }

var _ = BeforeSuite(func(ctx context.Context) {
	GinkgoT().Setenv("XDG_CACHE_HOME", GinkgoT().TempDir())
	GinkgoT().Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(GinkgoT().TempDir(), "none.yaml"))
	cluster := suite.StartControlPlane(controlplane.Options{})
	server := Must(argocd.Start(ctx, cluster.Admin))
	DeferCleanup(server.Stop)

	repository = Must(argocd.ServeRepository(ctx, GinkgoT().TempDir()))
	DeferCleanup(repository.Close)
	charts := GinkgoT().TempDir()
	chartServer := httptest.NewServer(http.FileServer(http.Dir(charts)))
	DeferCleanup(chartServer.Close)

	writeFiles(strings.NewReplacer("<git>", repository.Remote(), "<charts>", chartServer.URL))
	Expect(repository.Commit(ctx)).To(Succeed())
	helm := func(args ...string) { Must(Run(ctx, "helm", append(args, "--kubeconfig", cluster.Kubeconfig)...)) }
	helm("package", inRepository("charts/values"), inRepository("charts/overridden"), "--destination", charts)
	helm("repo", "index", charts)
	Expect(os.WriteFile(filepath.Join(charts, "values.yaml"), []byte("a: url"), 0o600)).To(Succeed())

	Must(cluster.Kubectl(ctx, "create", "-n", argocd.Namespace, "-f", inRepository("cases"), "-f", inRepository("clusters.yaml")))
	byArgoCD = Must(server.Render(ctx))
})

func inRepository(name string) string { return filepath.Join(repository.Dir, name) }

func archivedFiles() []txtar.File {
	var all []txtar.File
	for _, path := range Must(filepath.Glob("testdata/*.txtar")) {
		all = append(all, Must(txtar.ParseFile(path)).Files...)
	}
	return all
}

func caseOf(file txtar.File) (name string, isCase bool) {
	return strings.CutPrefix(strings.TrimSuffix(file.Name, ".yaml"), "cases/")
}

// writeFiles makes a link of a file whose text starts with "-> ".
func writeFiles(addresses *strings.Replacer) {
	for _, file := range archivedFiles() {
		path, text := inRepository(file.Name), addresses.Replace(string(file.Data))
		Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
		if name, isCase := caseOf(file); isCase {
			text = manifestOf(name, text)
		}
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			Expect(os.Symlink(strings.TrimSpace(target), path)).To(Succeed())
		} else {
			Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
		}
	}
}

// manifestOf makes a whole object of a case, which holds only what matters of its spec.
func manifestOf(name, spec string) string {
	kind := "ApplicationSet"
	if !strings.Contains(spec, "generators:") {
		kind = "Application"
		spec += "project: default\ndestination: {name: in-cluster, namespace: shop}\n"
	}
	return "apiVersion: argoproj.io/v1alpha1\nkind: " + kind + "\nmetadata: {name: " + name + ", namespace: argocd}\n" +
		"spec:\n  " + strings.ReplaceAll(spec, "\n", "\n  ")
}

package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var digest = "sha256:" + strings.Repeat("ab", 32)

func nextRelease() release {
	return release{
		version: "2.3.4-rc.1", image: "mirror.example:5000/team/posture@" + digest,
		bundleImage: "mirror.example:5000/team/bundle:2", catalogImage: "mirror.example:5000/team/catalog:2",
		chartRegistry: "mirror.example:5000/charts",
	}
}

// inCopy moves the test into a tree that holds a copy of config/, and returns a function that reads that tree.
func inCopy(t *testing.T) func() map[string]string {
	t.Helper()
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.CopyFS(dir+"/config", os.DirFS("../../../config"))).To(Succeed())
	t.Chdir(dir)
	return func() map[string]string {
		files := map[string]string{}
		g.Expect(fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := os.ReadFile(path)
			files[path] = string(text)
			return err
		})).To(Succeed())
		return files
	}
}

func edit(g Gomega, path, from, to string) {
	text, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(text)).To(ContainSubstring(from))
	g.Expect(os.WriteFile(path, []byte(strings.Replace(string(text), from, to, 1)), 0o600)).To(Succeed())
}

func TestAReleaseReachesEveryWayOfInstalling(t *testing.T) {
	g, tree, r := NewWithT(t), inCopy(t), nextRelease()
	g.Expect(run(r)).To(Succeed())
	files := tree()
	for path, wanted := range map[string][]string{
		"bundle/manifests/posture-operator.clusterserviceversion.yaml": {
			"name: posture-operator.v2.3.4-rc.1", "image: " + r.image, "olm.skipRange: <2.3.4-rc.1", `disconnected: "true"`,
		},
		"config/catalog/index/posture-operator/catalog.yaml": {"image: " + r.bundleImage, "version: 2.3.4-rc.1"},
		"config/catalog/catalogsource.yaml":                  {"  image: " + r.catalogImage},
		"config/catalog/clustercatalog.yaml":                 {"      ref: " + r.catalogImage},
		"config/chart/Chart.yaml":                            {"version: 2.3.4-rc.1", "appVersion: v2.3.4-rc.1"},
		"config/chart/values.yaml":                           {"  registry: mirror.example:5000", "  repository: team/posture", digest},
		"config/argocd/application.yaml":                     {"repoURL: " + r.chartRegistry, "targetRevision: 2.3.4-rc.1"},
		"config/argocd/repository.yaml":                      {"url: " + r.chartRegistry},
		"config/default/kustomization.yaml":                  {"newName: " + r.image},
	} {
		for _, text := range wanted {
			g.Expect(files[path]).To(ContainSubstring(text), path)
		}
	}
	g.Expect(run(r)).To(Succeed())
	g.Expect(maps.Equal(tree(), files)).To(BeTrue(), "a second run changed something")
}

func TestEachReleaseReplacesTheLastOneBeforeIt(t *testing.T) {
	const catalog = "config/catalog/index/posture-operator/catalog.yaml"
	g, tree := NewWithT(t), inCopy(t)
	generate := func(version string) string {
		r := nextRelease()
		r.version = version
		g.Expect(run(r)).To(Succeed())
		return tree()[catalog]
	}
	for _, version := range []string{"8.9.0", "8.10.0"} {
		g.Expect(os.WriteFile(releasedCatalog, []byte(generate(version)), 0o600)).To(Succeed())
	}
	g.Expect(generate("9.0.0")).To(ContainSubstring(`- name: posture-operator.v8.10.0
  replaces: posture-operator.v8.9.0
  skipRange: <8.10.0
- name: posture-operator.v9.0.0
  replaces: posture-operator.v8.10.0
`))
	g.Expect(generate("8.10.0")).To(Equal(tree()[releasedCatalog]), "a release that is built again should give the same catalog")
	g.Expect(generate("0.0.1")).NotTo(Or(ContainSubstring("replaces:"), ContainSubstring("posture-operator.v8")))
}

func TestRequestsAreSetInOnePlace(t *testing.T) {
	g, tree := NewWithT(t), inCopy(t)
	edit(g, "config/manager/deployment.yaml", "          requests:\n", "          limits: {memory: 3Gi}\n          requests:\n")
	g.Expect(run(nextRelease())).To(Succeed())
	files := tree()
	g.Expect(files["config/chart/values.yaml"]).To(ContainSubstring("\nresources:\n  limits:\n    memory: 3Gi\n  requests:\n"))
	g.Expect(strings.Count(files["config/chart/values.yaml"], "requests:")).To(Equal(1))
	g.Expect(files["bundle/manifests/posture-operator.clusterserviceversion.yaml"]).To(ContainSubstring("memory: 3Gi"))
}

func TestAnEditChangesOnlyItsField(t *testing.T) {
	const file = `# About the file.

first: [a, b]

# About the image.
image:
  name: posture

  # About the tag.
  tag: %s # Beside it.

other:
  tag: same
  list:
  - item
`
	g, out := NewWithT(t), newOutput()
	out.files["values.yaml"] = fmt.Sprintf(file, "old")
	out.setField("values.yaml", "image.tag", "1.10")
	g.Expect(out.err).NotTo(HaveOccurred())
	g.Expect(out.files["values.yaml"]).To(Equal(fmt.Sprintf(file, `"1.10"`)))
}

func TestAFileThatIsNoLongerGeneratedIsDeleted(t *testing.T) {
	g := NewWithT(t)
	inCopy(t)
	g.Expect(os.WriteFile("config/chart/generated/crds/old.yaml", nil, 0o600)).To(Succeed())
	g.Expect(run(nextRelease())).To(Succeed())
	g.Expect("config/chart/generated/crds/old.yaml").NotTo(BeAnExistingFile())
}

func TestBadInputIsNamedAndNothingIsWritten(t *testing.T) {
	for wanted, spoil := range map[string]func(Gomega, *release){
		`VERSION is "v1.2.3"`:           func(_ Gomega, r *release) { r.version = "v1.2.3" },
		`VERSION is "1.2.3+4"`:          func(_ Gomega, r *release) { r.version = "1.2.3+4" },
		`IMG is "posture:1"`:            func(_ Gomega, r *release) { r.image = "posture:1" },
		"neither a tag nor a digest":    func(_ Gomega, r *release) { r.bundleImage = "a.example/b" },
		`CHART_REGISTRY is "oci://a.b"`: func(_ Gomega, r *release) { r.chartRegistry = "oci://a.b" },
		`unknown field "replica"`: func(g Gomega, _ *release) {
			edit(g, "config/manager/deployment.yaml", "replicas:", "replica:")
		},
		"setting image.digest: the file has no such field": func(g Gomega, _ *release) {
			edit(g, "config/chart/values.yaml", "digest:", "sum:")
		},
		`lists "posture-operator.v0.0.9", which is not among its bundles`: func(g Gomega, _ *release) {
			edit(g, releasedCatalog, "entries:\n", "entries:\n- name: posture-operator.v0.0.9\n")
		},
		"has no entry in the channel stable": func(g Gomega, _ *release) {
			edit(g, releasedCatalog, "schema: olm.channel", "schema: other")
		},
		"add TLSProfilePolicy to": func(g Gomega, _ *release) {
			edit(g, "config/manifests/csv.yaml", "kind: TLSProfilePolicy", "kind: Other")
		},
	} {
		t.Run(wanted, func(t *testing.T) {
			g, tree, r := NewWithT(t), inCopy(t), nextRelease()
			spoil(g, &r)
			before := tree()
			g.Expect(run(r)).To(MatchError(ContainSubstring(wanted)))
			g.Expect(maps.Equal(tree(), before)).To(BeTrue(), "the tree changed")
		})
	}
}

func TestDisplayNames(t *testing.T) {
	for field, wanted := range map[string]string{
		"dryRun": "Dry Run", "minTLSVersion": "Min TLS Version", "tlsMinVersion": "TLS Min Version", "baseDN": "Base DN",
	} {
		NewWithT(t).Expect(displayName(field)).To(Equal(wanted))
	}
}

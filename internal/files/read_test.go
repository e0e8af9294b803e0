package files_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// tree is files by their paths. A text that starts with "-> " makes a link.
type tree map[string]string

// enter writes the files, and makes their directory the present one.
func (all tree) enter(t *testing.T) {
	t.Helper()
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	for name, text := range all {
		g.Expect(os.MkdirAll(filepath.Dir(name), 0o700)).To(Succeed())
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			g.Expect(os.Symlink(target, name)).To(Succeed())
		} else {
			g.Expect(os.WriteFile(name, []byte(text), 0o600)).To(Succeed())
		}
	}
}

func (all tree) read(t *testing.T, in files.Input) ([]files.Object, *files.Coverage) {
	t.Helper()
	all.enter(t)
	if in.Paths == nil {
		in.Paths = []string{"."}
	}
	var objects []files.Object
	coverage, err := files.Read(t.Context(), in, func(object files.Object) error {
		objects = append(objects, object)
		return nil
	})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return objects, coverage
}

func names(objects []files.Object) string {
	var all []string
	for _, object := range objects {
		all = append(all, strings.TrimPrefix(object.Namespace+"/"+object.Name, "/"))
	}
	return strings.Join(all, " ")
}

func pod(name string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata:\n  name: " + name +
		"\nspec:\n  containers:\n  - name: app\n    image: app\n"
}

const chartFile = "apiVersion: v2\nname: c\nversion: 1.0.0\n"

// laughs is YAML whose aliases double fifty times.
func laughs() string {
	text := "a0: &a0 [x, x]\n"
	for i := range 50 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return text
}

func diamonds() tree {
	all := tree{"l30/kustomization.yaml": "resources: [p.yaml]", "l30/p.yaml": pod("p")}
	for i := range 30 {
		all[fmt.Sprintf("l%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../a%d, ../b%[1]d]", i)
		for _, side := range []string{"a", "b"} {
			name := fmt.Sprintf("%s%d/kustomization.yaml", side, i)
			all[name] = fmt.Sprintf("{namePrefix: %s, resources: [../l%d]}", side, i+1)
		}
	}
	return all
}

// selfCopies is a list of replacements, each of which doubles the metadata of a pod.
func selfCopies(count int) string {
	var list strings.Builder
	for i := range count {
		fmt.Fprintf(
			&list,
			"- {source: {kind: Pod, fieldPath: metadata}, targets: [{select: {kind: Pod}, "+
				"fieldPaths: [metadata.a%d], options: {create: true}}]}\n",
			i,
		)
	}
	return list.String()
}

func TestWhatARepositoryYields(t *testing.T) {
	const patch = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {hostPID: true}}"
	for name, c := range map[string]struct {
		files   tree
		in      files.Input
		objects string
		// notJudged holds the start of each entry.
		notJudged []string
		counts    files.FileCounts
	}{
		"files that are no manifests are counted": {
			files: tree{
				"a.yaml":        pod("a"),
				"package.json":  `{"name": "x"}`,
				"tsconfig.json": "// strict\n{}",
				"README.md":     "text",
				"empty.yaml":    "",
				"ci.yml":        "kind: pipeline\nsteps: []",
				"ops.yaml":      "- {op: add}",
				".git/b.yaml":   pod("b"),
				"._a.yaml":      "\x00",
			},
			objects: "a", counts: files.FileCounts{Read: 1, Skipped: 8},
		},
		"a manifest is read whatever its name": {
			files: tree{
				"deploy":     "\ufeff# The web server.\r---\r" + pod("a"),
				"dump.jsonl": `{"kind": "Pod", "apiVersion": "v1", "metadata": {"name": "b"}}`,
				"post.md":    "---\nkind: guide\napiVersion: v1\n---\nText.",
				"old.yaml~":  pod("d"),
				"run.sh":     "kubectl apply -f - <<EOF\n" + pod("c") + "EOF\n",
			},
			objects: "a b", counts: files.FileCounts{Read: 2, Skipped: 3},
		},
		"replacements that double a field": {
			files: tree{
				"a/kustomization.yaml": "resources: [p.yaml]\nreplacements:\n" + selfCopies(40), "a/p.yaml": pod("a"),
				"b/kustomization.yaml": "resources: [p.yaml]\nreplacements: [{path: r.yaml}]",
				"b/r.yaml":             selfCopies(40),
				"b/p.yaml":             pod("b"),
				"c/kustomization.yaml": "resources: [p.yaml]\nreplacements: [{path: r.yaml}]",
				"c/r.yaml":             selfCopies(2),
				"c/p.yaml":             pod("c"),
			},
			objects: "c", notJudged: []string{
				"a/kustomization.yaml:2: Kustomization a: it seems to expand without end",
				"b/kustomization.yaml:2: Kustomization b: it seems to expand without end",
			},
		},
		"a hidden directory is read": {files: tree{".deploy/a.yaml": pod("a")}, objects: "a"},
		"a broken file or document stops no other": {
			files: tree{
				"a.yaml": "a: [",
				"b.yaml": pod("b") + "---\nkind: Pod\n\tx\n---\n" + pod("c"),
				"d.yaml": "kind: Pod\nspec: {}",
				"e.yaml": pod("e") + "---\nhostPID: true",
			},
			objects: "b c e",
			notJudged: []string{
				"a.yaml:1: invalid YAML", "b.yaml:11: invalid YAML", "d.yaml:1: Pod: it has no apiVersion",
				"e.yaml:10: the object has no kind",
			},
		},
		"what another program would render is named": {
			files: tree{
				"a.jsonnet":     "{}",
				"b.yaml.j2":     pod("{{ b }}"),
				"helmfile.yaml": "releases: []",
				"mail.tmpl":     "Dear {{ x }}",
			},
			notJudged: []string{
				"a.jsonnet:1: posture runs Jsonnet only", "b.yaml.j2:1: it seems to be a template",
				"helmfile.yaml:1: posture does not run",
			},
		},
		"links are followed once": {
			files: tree{
				"in/a.yaml":  pod("a"),
				"in/b.yaml":  "-> a.yaml",
				"in/self":    "-> .",
				"in/out":     "-> ../out",
				"out/c.yaml": pod("c"),
				"in/d.yaml":  "-> none",
			},
			in:        files.Input{Paths: []string{"in", "in/a.yaml"}},
			objects:   "a",
			notJudged: []string{"in/d.yaml:1: no such file", "in/out:1: it is a link to a directory outside"},
		},
		"kubectl applies the items of any kind": {
			files:   tree{"a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, items: [" + patch + "]}"},
			objects: "c p",
		},
		"patterns leave out files and directories": {
			files: tree{
				"r/a.yaml":          pod("a"),
				"r/x/vendor/b.yaml": pod("b"),
				"r/x/c.yaml":        pod("c"),
				"r/y/z/d.json":      "{",
				"r/e.yaml":          "a: [",
			},
			in: files.Input{
				Paths: []string{"r"}, Exclude: []string{"vendor/", "x/*.yaml", "**/*.json", "./r/e.yaml"},
			},
			objects: "a", counts: files.FileCounts{Read: 1, Excluded: 4},
		},
		"a pattern leaves out one of several given directories": {
			files:   tree{"a/p.yaml": pod("a"), "b/p.yaml": pod("b")},
			in:      files.Input{Paths: []string{"a", "b"}, Exclude: []string{"b"}},
			objects: "a",
		},
		"only the outermost overlays are built": {
			files: tree{
				"base/kustomization.yaml": "resources: [p.yaml]",
				"base/p.yaml":             pod("p"),
				"base/stray.yaml":         pod("stray"),
				"part/kustomization.yaml": "{kind: Component, patches: [{path: patch.yaml}]}", "part/patch.yaml": patch,
				"prod/kustomization.yaml": "{namespace: prod, resources: [../base], components: [../part]}",
				"test/Kustomization":      "{namespace: test, bases: [../base], transformers: [t.yaml]}",
				"test/t.yaml": "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, " +
					"path: patch.yaml}",
				"test/patch.yaml": patch,
			},
			objects: "prod/p test/p stray", counts: files.FileCounts{Read: 9},
		},
		"a kustomization's file stands for its directory": {
			files: tree{"kustomization.yaml": "{namePrefix: x-, resources: [p.yaml]}", "p.yaml": pod("p")},
			in:    files.Input{Paths: []string{"kustomization.yaml", "p.yaml"}}, objects: "x-p",
		},
		"an excluded base still counts in its overlay": {
			files: tree{
				"base/kustomization.yaml": "resources: [p.yaml]",
				"base/p.yaml":             pod("p"),
				"prod/kustomization.yaml": "resources: [../base]",
			},
			in: files.Input{Exclude: []string{"base"}}, objects: "p",
		},
		"an excluded kustomization takes its files along": {
			files: tree{"kustomization.yaml": "{resources: [none], patches: [{path: p.yaml}]}", "p.yaml": patch},
			in:    files.Input{Exclude: []string{"kustomization.yaml"}}, counts: files.FileCounts{Excluded: 2},
		},
		"a kustomization that cannot be built says why": {
			files: tree{
				"a/kustomization.yaml": "resources:\n# none.yaml\n- none.yaml",
				"b/kustomization.yaml": "resources: [../c]",
				"c/kustomization.yaml": "resources: [../b]",
				"d/kustomization.yaml": "generators: [g.yaml]",
				"d/g.yaml":             "{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: g}}",
				"e/kustomization.yaml": "helmCharts: [{name: x}]",
				"f/kustomization.yaml": "{kind: Component, patches: [{target: {kind: Pod}, path: p.yaml}]}",
				"f/p.yaml":             patch,
				"g/kustomization.yaml": "patches: [{path: p.yaml}]", "g/p.yaml": patch,
				"h/kustomization.yaml": "resources: [p.yaml]", "h/p.yaml": pod("p") + "\tx: y",
			},
			notJudged: []string{
				"a/kustomization.yaml:3: Kustomization a: none.yaml: no such file",
				"b/kustomization.yaml:1: Kustomization b: it builds on itself",
				"d/kustomization.yaml:1: Kustomization d: it needs the plugin ksops",
				"e/kustomization.yaml:1: Kustomization e: the chart x is not in chartHome",
				"f/kustomization.yaml:1: Kustomization f: it is a component",
				"g/kustomization.yaml:1: Kustomization g: kustomize cannot build it: no resource matches",
				"h/kustomization.yaml:1: Kustomization h: h/p.yaml:9: invalid YAML",
			},
		},
		"a chart is rendered with its values, hooks and subcharts": {
			files: tree{
				"c/Chart.yaml": chartFile +
					"dependencies: [{name: sub, version: 1.0.0, alias: db}, {name: sub, version: 1.0.0, " +
					"condition: sub.enabled}]",
				"c/values.yaml":               "{name: a, sub: {enabled: false}}",
				"one.yaml":                    "{name: b, db: {name: one}}",
				"two.yaml":                    "name: c",
				"c/templates/p.yaml":          pod("{{ .Values.name }}-{{ .Release.Namespace }}"),
				"c/templates/NOTES.txt":       "a: [",
				"c/templates/_x.tpl":          "a: [",
				"c/templates/tests/t.yaml":    "---" + pod("hook\n  annotations: {helm.sh/hook: test}"),
				"c/files/x.yaml":              "{{ if }}",
				"c/examples/e.yaml":           pod("example"),
				"c/charts/s/Chart.yaml":       "{apiVersion: v2, name: sub, version: 1.0.0}",
				"c/charts/s/templates/p.yaml": pod("{{ .Values.name }}"),
			},
			in:      files.Input{Values: []string{"one.yaml", "two.yaml"}, Namespace: "shop"},
			objects: "one c-shop hook example",
		},
		"a template of a chart can be excluded": {
			files: tree{"Chart.yaml": chartFile, "templates/a.yaml": pod("a"), "templates/tests/b.yaml": pod("b")},
			in:    files.Input{Exclude: []string{"tests"}}, objects: "a",
		},
		"a chart that cannot be rendered says why": {
			files: tree{
				"a/Chart.yaml": chartFile + "dependencies: [{name: redis}]", "a/templates/p.yaml": pod("p"),
				"b/Chart.yaml": chartFile, "b/templates/p.yaml": `{{ required "give a name" .Values.name }}`,
				"c/Chart.yaml": chartFile, "c/values.schema.json": `{"required": ["name"]}`,
				"d/Chart.yaml": chartFile, "d/templates/p.yaml": "{{- /* one\ntwo */ -}}\nkind: Pod\n\tx",
			},
			notJudged: []string{
				"a/Chart.yaml:1: Chart a: a dependency is missing from charts/ (redis)",
				"b/Chart.yaml:1: Chart b: execution error at (c/templates/p.yaml:1:3): give a name",
				"c/Chart.yaml:1: Chart c: the values do not meet the schema",
				"d/templates/p.yaml:4: in what it renders: invalid YAML",
			},
		},
		"a Template gets its defaults": {
			files: tree{"t.yaml": `{apiVersion: template.openshift.io/v1, kind: Template,
				parameters: [{name: A, value: a}, {name: B, required: true}, {name: C}],
				objects: [{apiVersion: v1, kind: Pod, metadata: {name: "${A}${B}${C}", namespace: dropped}},
				{apiVersion: v1, kind: Pod, metadata: {name: b, namespace: "${A}"}}]}`},
			objects: "a${B} a/b",
		},
		"what expands too far is refused": {
			files: tree{
				"a.yaml": pod("a") + laughs(),
				"b.yaml": pod("b") + "x: &x {<<: *x}",
				"c.yaml": strings.Repeat(pod("c"), 1000),
				"d.yaml": "apiVersion: v1\nkind: Template\nparameters: [{name: A, value: " +
					strings.Repeat("x", 100_000) + "}]\nobjects: ['" + strings.Repeat("${A}", 1000) + "']",
				"e/Chart.yaml": chartFile, "e/values.yaml": laughs(),
				"f/kustomization.yaml": "resources: [p]", "f/p": pod("p") + laughs(),
				"g/kustomization.yaml": "resources: [p]", "g/p": strings.Repeat(pod("p"), 1000),
				"h/kustomization.yaml": fmt.Sprintf("patches: [{patch: %q}]", laughs()),
			},
			notJudged: []string{
				"a.yaml:1: its aliases", "b.yaml:1: its aliases", `c.yaml:9: mapping key "apiVersion" is repeated`,
				"d.yaml:3: Template: its parameters",
				"e/Chart.yaml:1: Chart e: e/values.yaml:1: its aliases",
				"f/kustomization.yaml:1: Kustomization f: p: its aliases",
				"g/kustomization.yaml:1: Kustomization g: p: a map repeats",
				"h/kustomization.yaml:1: Kustomization h: its aliases",
			},
		},
		"overlays that double are refused": {
			files: diamonds(),
			notJudged: []string{
				"l0/kustomization.yaml:1: Kustomization l0: in l10/kustomization.yaml: it seems to expand without end",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			objects, coverage := c.files.read(t, c.in)
			g.Expect(coverage.NotJudged).To(HaveLen(len(c.notJudged)))
			for i, start := range c.notJudged {
				g.Expect(coverage.NotJudged[i].Error()).To(HavePrefix(start))
			}
			g.Expect(names(objects)).To(Equal(c.objects))
			if c.counts != (files.FileCounts{}) {
				g.Expect(coverage.Files).To(Equal(c.counts))
			}
		})
	}
}

func TestRenderingAsksNoServer(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	const plugin = "{apiVersion: builtin, kind: %s, metadata: {name: t}, %s}"
	all := tree{
		"chart/Chart.yaml":         chartFile,
		"chart/values.schema.json": `{"$ref": "` + server.URL + `"}`,
		"chart/templates/p.yaml":   pod("p"),
	}
	fields := []string{
		"resources: [URL]", "bases: [URL]", "components: [URL]", "crds: [URL]", "configurations: [URL]",
		"openapi: {path: URL}", "patches: [{path: URL}]",
		"patchesStrategicMerge: [URL]", "patchesJson6902: [{path: URL}]", "replacements: [{path: URL}]",
		"transformers: [URL]", "validators: [URL]",
		"configMapGenerator: [{name: c, files: [key=URL]}]", "secretGenerator: [{name: s, envs: [URL]}]",
		"transformers: ['" + fmt.Sprintf(plugin, "PatchTransformer", "Path: URL") + "']",
		"transformers: ['" + fmt.Sprintf(plugin, "ReplacementTransformer", "replacements: [{path: URL}]") + "']",
		"generators: ['" + fmt.Sprintf(plugin, "ConfigMapGenerator", "files: [URL]") + "']",
	}
	for i, field := range fields {
		all[fmt.Sprintf("%d/kustomization.yaml", i)] = strings.ReplaceAll(field, "URL", server.URL+"/kind/repo.git")
	}
	objects, coverage := all.read(t, files.Input{})
	g := NewWithT(t)
	g.Expect(names(objects)).To(Equal("p"))
	g.Expect(coverage.NotJudged).To(
		And(HaveLen(len(fields)), HaveEach(HaveField("Reason", MatchRegexp("is remote|run with --fetch")))),
	)
	g.Expect(requests.Load()).To(BeZero())
}

// expectPlaces takes "file:line:column" by "object field".
func expectPlaces(t *testing.T, objects []files.Object, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for key := range want {
		name, field, _ := strings.Cut(key, " ")
		for _, object := range objects {
			if names([]files.Object{object}) == name {
				at := object.Source.Locate(fieldpath.Path(field))
				got[key] = fmt.Sprintf("%s:%d:%d", at.File, at.Line, at.Column)
			}
		}
	}
	NewWithT(t).Expect(got).To(Equal(want))
}

func TestPlacesInPlainFiles(t *testing.T) {
	objects, _ := tree{
		"a.yaml": "# é\r\n---\r\n" + strings.ReplaceAll(pod("a"), "\n", "\r\n"),
		"b.yaml": "kind: List\nitems:\n- &b {apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {hostPID: true}}" +
			"\n- <<: *b\n  metadata: {name: c}\n",
		"d.json": `{"kind": "List", "items": [{"kind": "Pod", "apiVersion": "v1", "metadata": {"name": "é"}, ` +
			`"x": "\ud83d\ude00"}, {"kind": "Pod", "apiVersion": "v1", "metadata": {"name": "d"}}]}`,
		"t.yaml": "apiVersion: v1\nkind: Template\nobjects:\n- {apiVersion: v1, kind: Pod,\n  metadata: {name: t}}",
	}.read(t, files.Input{})
	expectPlaces(t, objects, map[string]string{
		"a /spec/containers/0/image":                      "a.yaml:10:5",
		"a /spec/containers/0/securityContext/privileged": "a.yaml:9:5",
		"a ":              "a.yaml:3:1",
		"c /spec/hostPID": "b.yaml:3:62", "é /x": "d.json:1:91", "d /kind": "d.json:1:114", "t /metadata": "t.yaml:5:3",
	})
}

func TestPlacesInOverlays(t *testing.T) {
	objects, coverage := tree{
		"base/kustomization.yaml": "resources: [p.yaml]",
		"base/p.yaml":             pod("p") + "    securityContext: {runAsNonRoot: true}\n---\n" + pod("p-two"),
		"kustomization.yaml":      "resources: [a, b]",
		"a/kustomization.yaml": `namePrefix: a-
resources: [../base]
patches:
- path: side.yaml
- target: {name: p}
  patch: |
    - op: add
      path: /spec/hostPID
      value: true
    - {op: remove, path: /spec/containers/1/securityContext/runAsNonRoot}
- target: {name: p-two}
  patch: '[{"op": "add", "path": "/spec/hostIPC", "value": true}]'
`,
		"a/side.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n" +
			"  - name: side\n    securityContext:\n      privileged: true\n",
		"b/kustomization.yaml": "namespace: b\nresources: [../base]\npatches:\n- patch: |-\n    apiVersion: v1\n" +
			"    kind: Pod\n    metadata: {name: p}\n    spec: {hostPID: true}\n",
	}.read(t, files.Input{})
	NewWithT(t).Expect(coverage.NotJudged).To(BeEmpty())
	expectPlaces(t, objects, map[string]string{
		"a-p /spec/hostPID":     "a/kustomization.yaml:8:7",
		"b/p /spec/hostPID":     "b/kustomization.yaml:8:12",
		"a-p-two /spec/hostIPC": "a/kustomization.yaml:12:10",
		"a-p /spec/containers/0/securityContext/privileged":     "a/side.yaml:8:7",
		"a-p /spec/containers/0/securityContext/seccompProfile": "a/side.yaml:7:5",
		"a-p /spec/containers/1/securityContext/seccompProfile": "base/p.yaml:9:5",
		"a-p /spec/containers/1/securityContext/runAsNonRoot":   "a/kustomization.yaml:10:20",
		"b/p-two /spec/containers/0/securityContext":            "base/p.yaml:17:5",
	})
}

func TestPlacesInCharts(t *testing.T) {
	objects, _ := tree{
		"Chart.yaml": chartFile, "prod.yaml": "context:\n  runAsUser: 0\n",
		"values.yaml": "hostPID: true\ncontext:\n  privileged: true\n  runAsUser: 1\nvolumes:\n" +
			"- {name: h, hostPath: {path: /}}\n",
		"templates/_helpers.tpl": "{{- define \"side\" -}}\n- name: side\n  ports: [{hostPort: 1}]\n{{- end }}",
		"templates/p.yaml": `{{- if true }}
apiVersion: v1
kind: Pod
metadata: {name: p}
spec:
  hostPID: {{ .Values.hostPID }}
  {{- if .Values.hostPID }}
  hostIPC: true
  {{- end }}
  containers:
  - name: app
    {{- with .Values.context }}
    securityContext:
      {{- toYaml . | nindent 6 }}
    {{- end }}
  {{- include "side" . | nindent 2 }}
  volumes:
  - name: own
  {{- toYaml .Values.volumes | nindent 2 }}
{{- end }}`,
		"charts/s/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}", "charts/s/values.yaml": "\nhostPID: true",
		"charts/s/templates/p.yaml": pod("sub") + "  hostPID: {{ .Values.hostPID }}",
	}.read(t, files.Input{Values: []string{"prod.yaml"}})
	expectPlaces(t, objects, map[string]string{
		"p /spec/hostPID":                                   "values.yaml:1:1",
		"p /spec/hostIPC":                                   "templates/p.yaml:8:3",
		"p /spec/containers/0/ports":                        "templates/p.yaml:11:5",
		"p /spec/containers/0/securityContext/privileged":   "values.yaml:3:3",
		"p /spec/containers/0/securityContext/runAsUser":    "prod.yaml:2:3",
		"p /spec/containers/0/securityContext/runAsNonRoot": "prod.yaml:1:1",
		"p /spec/containers/1/ports/0/hostPort":             "templates/_helpers.tpl:3:12",
		"p /spec/volumes/1":                                 "values.yaml:6:3",
		"sub /spec/hostPID":                                 "charts/s/values.yaml:2:1",
	})
}

func TestAPackagedChartIsRendered(t *testing.T) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	g := NewWithT(t)
	for _, file := range [][2]string{
		{"c/Chart.yaml", chartFile}, {"c/values.yaml", "name: alone"},
		{"c/templates/p.yaml", pod("{{ .Values.name }}")},
	} {
		g.Expect(archive.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1])), Mode: 0o600})).To(Succeed())
		g.Expect(archive.Write([]byte(file[1]))).Error().NotTo(HaveOccurred())
	}
	g.Expect(errors.Join(archive.Close(), zipped.Close())).To(Succeed())
	objects, coverage := tree{
		"c-1.0.0.tgz": packed.String(), "other.tgz": "no archive", "parent/charts/c-1.0.0.tgz": packed.String(),
		"parent/Chart.yaml": "{apiVersion: v2, name: parent, version: 1.0.0}", "parent/values.yaml": "c:\n  name: sub",
	}.read(t, files.Input{})
	g.Expect(coverage.Files).To(Equal(files.FileCounts{Read: 4, Skipped: 1}))
	expectPlaces(t, objects, map[string]string{
		"alone /metadata/name": "c-1.0.0.tgz:1:1",
		"sub /metadata/name":   "parent/values.yaml:2:3",
		"sub /spec":            "parent/Chart.yaml:1:1",
	})
}

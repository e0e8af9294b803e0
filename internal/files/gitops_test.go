package files_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/helm"
)

const ownURL = "https://git.example.com/team/deploy.git"

func fluxKustomization(name, spec string) string {
	return "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: " + name +
		", namespace: flux-system}\nspec:\n  sourceRef: {kind: GitRepository, name: flux-system}\n" + indent(spec)
}

func helmRelease(spec string) string {
	return "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web, namespace: shop}\n" +
		"spec:\n  chart: {spec: {chart: ./c, sourceRef: {kind: GitRepository, name: flux-system}}}\n" + indent(spec)
}

func application(name, spec string) string {
	return "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: " + name + "}\nspec:\n" +
		indent(strings.ReplaceAll(spec, "URL,", "repoURL: '"+ownURL+"',"))
}

func applicationSet(spec string) string {
	return strings.Replace(application("set", spec), "kind: Application", "kind: ApplicationSet", 1)
}

func data(kind, name, content string) string {
	return "---\napiVersion: v1\nkind: " + kind + "\nmetadata: {name: " + name + "}\n" + content + "\n"
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n" }

// withChart adds the chart c, whose pod has the value "name" in its name.
func (all tree) withChart() tree {
	chart := tree{
		"c/Chart.yaml":  chartFile,
		"c/values.yaml": "name: default\nhostPID: false\nsecurityContext: {}\n",
		"c/templates/p.yaml": pod("{{ .Release.Name }}-{{ .Values.name }}") +
			"  hostPID: {{ .Values.hostPID }}\n  securityContext: {{ toJson .Values.securityContext }}\n",
	}
	maps.Copy(chart, all)
	return chart
}

// deployment is one case: some files, and what they come to.
type deployment struct {
	files tree
	in    files.Input
	// pods are each as DESTINATION:NAMESPACE/NAME, without what is empty.
	pods string
	// chain deploys the first pod, and hostPID is the place of that field in it.
	chain, hostPID string
	notJudged      []string
}

func (c deployment) check(t *testing.T) {
	g := NewWithT(t)
	c.in.FollowsDeployers = true
	if c.files[".git/config"] == "" {
		c.files[".git/config"] = "[remote \"origin\"]\n\turl = git@git.example.com:Team/deploy\n"
	}
	objects, coverage := c.files.read(t, c.in)
	var (
		pods  []files.Object
		named []string
	)
	for _, one := range objects {
		if one.Kind == "Pod" {
			pods = append(pods, one)
			name := one.Source.Deployed().Destination + ":" + names([]files.Object{one})
			named = append(named, strings.TrimPrefix(name, ":"))
		}
	}
	g.Expect(coverage.NotJudged).To(HaveLen(len(c.notJudged)))
	for i, reason := range c.notJudged {
		g.Expect(coverage.NotJudged[i].Error()).To(ContainSubstring(reason))
	}
	g.Expect(named).To(ConsistOf(strings.Fields(c.pods)))
	if c.chain != "" {
		g.Expect(pods[0].Source.Deployed().DeployedBy.String()).To(Equal(c.chain))
	}
	if c.hostPID != "" {
		at := pods[0].Source.Locate("/spec/hostPID")
		g.Expect(fmt.Sprintf("%s:%d", at.File, at.Line)).To(Equal(c.hostPID))
		g.Expect(string(pods[0].JSON())).To(ContainSubstring(`"hostPID":true`))
	}
}

func checkAll(t *testing.T, cases map[string]deployment) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for name, c := range cases {
		t.Run(name, c.check)
	}
}

const addHostPID = "- target: {kind: Pod}\n  patch: |\n    - {op: add, path: /spec/hostPID, value: true}"

func TestFluxKustomizations(t *testing.T) {
	bootstrap := func(cluster string) string {
		return fluxKustomization("flux-system", "path: ./"+cluster) + "---\napiVersion: source.toolkit.fluxcd.io/v1\n" +
			"kind: GitRepository\nmetadata: {name: flux-system, namespace: flux-system}\nspec: {url: 'ssh://a/b'}\n"
	}
	fromSettings := "path: apps\npostBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}"
	checkAll(t, map[string]deployment{
		"a directory with no kustomization is read at any depth, but for what is ignored": {
			files: tree{
				"k.yaml":        fluxKustomization("apps", "path: apps\ntargetNamespace: shop\npatches:\n"+addHostPID),
				"apps/a/a.yaml": pod("a"), "apps/b/b.yaml": pod("b"), "apps/old.yaml": pod("old"),
				"apps/b/kustomization.yaml": "{namePrefix: x-, resources: [b.yaml]}", ".sourceignore": "old.yaml",
			},
			pods: "shop/a shop/x-b old", chain: "Kustomization apps", hostPID: "k.yaml:12",
		},
		"a component is applied, and is not judged on its own": {
			files: tree{
				"k.yaml": fluxKustomization("apps", "path: apps\ncomponents: [../host]"), "apps/p.yaml": pod("p"),
				"host/kustomization.yaml": "kind: Component\npatches:\n" + addHostPID,
			},
			pods: "p", hostPID: "host/kustomization.yaml:5",
		},
		"each bootstrapped cluster has its own variables, which another Kustomization brings": {
			files: tree{
				"prod/flux/sync.yaml": bootstrap("prod"), "test/flux/sync.yaml": bootstrap("test"),
				"prod/k.yaml":      fluxKustomization("apps", fromSettings) + fluxKustomization("s", "path: vars/prod"),
				"test/k.yaml":      fluxKustomization("apps", fromSettings) + fluxKustomization("s", "path: vars/test"),
				"vars/prod/s.yaml": data("ConfigMap", "settings", "data: {NAME: big}"),
				"vars/test/s.yaml": data("ConfigMap", "settings", "data: {NAME: small}"),
				"apps/p.yaml":      pod("${NAME}${UNSET:=-p}"),
			},
			pods: "prod:big-p test:small-p", chain: "Kustomization flux-system → Kustomization apps",
		},
		"a variable whose source the files lack does not take its default": {
			files: tree{"k.yaml": fluxKustomization("apps", fromSettings), "apps/p.yaml": pod("${NAME:=p}")},
			pods:  "${NAME}",
		},
		"a release is not rendered with a variable that is not known": {
			files: tree{
				"k.yaml":      fluxKustomization("apps", fromSettings),
				"apps/r.yaml": helmRelease("values: {hostPID: '${HOST}'}"),
			}.withChart(),
			pods: "release-name-default", notJudged: []string{"${HOST} comes from ConfigMap settings: the files lack"},
		},
		"two roots that deploy the same workload are two clusters": {
			files: tree{
				"envs/a/k.yaml": fluxKustomization("a", "path: apps"), "envs/b/k.yaml": fluxKustomization("b", "path: apps"),
				"apps/p.yaml": pod("p"),
			},
			pods: "envs/a:p envs/b:p",
		},
		"what an overlay elsewhere deploys is no root": {
			files: tree{
				"z/z/k.yaml": fluxKustomization("top", "path: o"), "apps/p.yaml": pod("p"),
				"o/kustomization.yaml": "resources: [../k.yaml]", "k.yaml": fluxKustomization("apps", "path: apps"),
			},
			pods: "p", chain: "Kustomization top → Kustomization apps",
		},
		"a path is followed outside the given one": {
			files: tree{"clusters/a/k.yaml": fluxKustomization("apps", "path: apps"), "apps/p.yaml": pod("p")},
			in:    files.Input{Paths: []string{"clusters/a"}}, pods: "clusters/a:p",
		},
		"no path and no link leads out of the work tree": {
			files: tree{
				"in/.git/config": "[core]", "out/p.yaml": pod("p"), "in/apps/p.yaml": "-> ../../out/p.yaml",
				"in/c/k.yaml": fluxKustomization("a", "path: ../out") + fluxKustomization("b", "path: apps"),
			},
			in:        files.Input{Paths: []string{"in/c"}},
			notJudged: []string{"leads out of its repository", "out/p.yaml is outside its repository"},
		},
	})
}

func TestHelmReleases(t *testing.T) {
	const fromBoth = "valuesFrom: [{kind: ConfigMap, name: a}, {kind: Secret, name: b}]"
	checkAll(t, map[string]deployment{
		"the release has Flux's name and namespace, and a field is placed in its values": {
			files: tree{"r.yaml": helmRelease("targetNamespace: x\nvalues:\n  hostPID: true")}.withChart(),
			in:    files.Input{Set: []string{"name=flag"}},
			pods:  "x/x-web-default", chain: "HelmRelease web", hostPID: "r.yaml:9",
		},
		"a later source of values wins, and a field is placed in its ConfigMap": {
			files: tree{
				"r.yaml": helmRelease(fromBoth), "b.yaml": data("Secret", "b", "stringData: {values.yaml: 'name: b'}"),
				"a.yaml": data("ConfigMap", "a", "data:\n  values.yaml: |\n    name: a\n    hostPID: true"),
			}.withChart(),
			pods: "shop/web-b", hostPID: "a.yaml:8",
		},
		"a generated ConfigMap is placed in its file, and a targetPath wins over it": {
			files: tree{
				"o/r.yaml": helmRelease("valuesFrom: [{kind: ConfigMap, name: a}, " +
					"{kind: ConfigMap, name: a, valuesKey: one, targetPath: name}]"),
				"o/values.yaml": "name: file\nhostPID: true\n",
				"o/kustomization.yaml": "resources: [r.yaml]\ngeneratorOptions: {disableNameSuffixHash: true}\n" +
					"configMapGenerator: [{name: a, files: [values.yaml], literals: [one=single]}]",
			}.withChart(),
			pods: "shop/web-single", hostPID: "o/values.yaml:2",
		},
		"a chart that the source leaves out is not taken as deployed": {
			files:     tree{"r.yaml": helmRelease(""), ".sourceignore": "/*\n!/r.yaml\n"}.withChart(),
			notJudged: []string{"Flux cannot see it"}, pods: "release-name-default",
		},
		"nor is one whose Chart.yaml alone is left out": {
			files:     tree{"r.yaml": helmRelease(""), ".sourceignore": "Chart.yaml\n"}.withChart(),
			notJudged: []string{"Flux cannot see it"}, pods: "release-name-default",
		},
		"nor is a path with a kustomization": {
			files: tree{
				"k.yaml": fluxKustomization("apps", "path: apps\ntargetNamespace: shop"), ".sourceignore": "/apps/",
				"apps/p.yaml": pod("p"), "apps/kustomization.yaml": "resources: [p.yaml]",
			},
			notJudged: []string{"Flux cannot see it"}, pods: "p",
		},
		"values that the files lack leave it unjudged, with its defaults too": {
			files: tree{"r.yaml": helmRelease(fromBoth)}.withChart(), notJudged: []string{"ConfigMap a: the files lack"},
		},
		"so do encrypted ones": {
			files: tree{"r.yaml": helmRelease("valuesFrom: [{kind: Secret, name: b}]") +
				data("Secret", "b", "data: {values.yaml: 'ENC[AES256_GCM,data:eA==]'}")}.withChart(),
			notJudged: []string{"Secret b: SOPS has encrypted it"},
		},
		"a post-renderer's patch is applied and placed": {
			files: tree{"r.yaml": helmRelease("postRenderers:\n- kustomize:\n    patches:\n" +
				indent(indent(addHostPID)))}.withChart(),
			pods: "shop/web-default", hostPID: "r.yaml:12",
		},
		"a value keeps its place through a post-renderer": {
			files: tree{"r.yaml": helmRelease("values: {hostPID: true}\n" +
				"postRenderers: [{kustomize: {images: [{name: app, newTag: v2}]}}]")}.withChart(),
			pods: "shop/web-default", hostPID: "r.yaml:7",
		},
		"valuesFiles take the place of the chart's own": {
			files: tree{
				"r.yaml":    strings.Replace(helmRelease(""), "./c,", "./c, valuesFiles: [prod.yaml],", 1),
				"prod.yaml": "hostPID: true",
			}.withChart(),
			pods: "shop/web-", hostPID: "prod.yaml:1",
		},
	})
}

func TestApplications(t *testing.T) {
	const here = "destination: {server: 'https://kubernetes.default.svc', namespace: shop}\n"
	checkAll(t, map[string]deployment{
		"a directory takes its options": {
			files: tree{
				"a.yaml":   application("a", here+"source: {URL, path: d, directory: {recurse: true, exclude: '*old*'}}"),
				"d/p.yaml": pod("p"), "d/deep/q.yaml": pod("q"), "d/deep/old.yaml": pod("old"),
			},
			pods: "shop/p shop/q old",
		},
		"kustomize takes its options": {
			files: tree{
				"a.yaml": application("a", "destination: {name: prod, namespace: shop}\nsource: {URL, path: d, kustomize: "+
					"{namePrefix: x-, patches: [{target: {kind: Pod}, patch: '- {op: add, path: /spec/hostPID, value: true}'}]}}"),
				"d/p.yaml": pod("p"), "d/kustomization.yaml": "resources: [p.yaml]",
			},
			pods: "prod:shop/x-p", hostPID: "a.yaml:7",
		},
		"parameters win over valuesObject, which wins over files and hides values": {
			files: tree{
				"a.yaml": application("a", here+"sources:\n- {URL, ref: v}\n- {URL, path: c, helm: {valueFiles: [$v/v.yaml], "+
					"values: 'hostPID: false', valuesObject: {name: o}, parameters: [{name: name, value: $ARGOCD_APP_NAME}]}}"),
				"v.yaml": "name: file\nhostPID: true",
			}.withChart(),
			pods: "shop/a-a", hostPID: "v.yaml:2",
		},
		"an app of apps may manage itself": {
			files: tree{
				"apps/root.yaml": application("root", here+"source: {URL, path: apps}"),
				"apps/web.yaml":  application("web", here+"source: {URL, path: c}"),
			}.withChart(),
			pods: "shop/web-default", chain: "Application root → Application web",
		},
		"the same path in another repository is not this one's": {
			files: tree{
				"a.yaml":   application("a", here+"source: {repoURL: 'https://git.example.com/team/other', path: d}"),
				"d/p.yaml": pod("p"),
			},
			pods: "p", notJudged: []string{"team/other HEAD: not in the files or the cache"},
		},
		"another checkout is named with its directory": {
			files: tree{
				"own/a.yaml":     application("a", here+"source: {repoURL: 'https://git.example.com/team/other', path: d}"),
				"other/d/p.yaml": pod("p"),
			},
			in:   files.Input{Paths: []string{"own"}, Repositories: []string{"ssh://git@git.example.com:22/team/other.git=other"}},
			pods: "shop/p",
		},
		"a plugin is not run": {
			files:     tree{"a.yaml": application("a", here+"source: {URL, path: ., plugin: {name: x}}")},
			notJudged: []string{"the plugin x: posture runs no plugin"},
		},
	})
}

func TestApplicationSets(t *testing.T) {
	template := func(name, destination, path string) string {
		return fmt.Sprintf("\ntemplate: {metadata: {name: '%s'}, spec: {destination: {%s, namespace: shop}, "+
			"source: {URL, path: '%s'}}}", name, destination, path)
	}
	cluster := func(name, env string) string {
		return data("Secret", name+", labels: {argocd.argoproj.io/secret-type: cluster, env: "+env+"}",
			"stringData: {name: "+name+", server: 'https://"+name+"'}")
	}
	const mergeOfClusters = "generators: [{merge: {mergeKeys: [name], generators: [" +
		"{clusters: {selector: {matchLabels: {env: prod}}, values: {dir: a}}}, " +
		"{list: {elements: [{name: west, values.dir: b}]}}]}}]"
	overClusters := applicationSet(mergeOfClusters + template("{{name}}", "server: '{{server}}'", "{{values.dir}}"))
	checkAll(t, map[string]deployment{
		"a matrix of directories and a list, in the plain style": {
			files: tree{
				"s.yaml": applicationSet("generators: [{matrix: {generators: [{list: {elements: [{env: x}, {env: z}]}}, " +
					"{git: {URL, directories: [{path: 'apps/*'}, {path: apps/b, exclude: true}]}}]}}]" +
					template("{{path.basename}}", "name: '{{ env }}'", "{{path}}")),
				"apps/a/p.yaml": pod("a"), "apps/b/p.yaml": pod("b"),
			},
			pods: "x:shop/a z:shop/a b", chain: "ApplicationSet set → Application a",
		},
		"files give parameters to Go templates and to a patch": {
			files: tree{
				"s.yaml": applicationSet("goTemplate: true\ngenerators: [{git: {URL, files: [{path: 'envs/*.json'}]}}]\n" +
					"templatePatch: 'spec: {source: {helm: {valuesObject: {name: {{ .app.name | lower }}}}}}'" +
					template("{{.path.basename}}", "name: '{{index .path.segments 1}}'", "c")),
				"envs/prod/config.json": `{"app": {"name": "BIG"}}`,
			}.withChart(),
			pods: "prod:shop/prod-big",
		},
		"a merge over the clusters that the files define": {
			files: tree{
				"s.yaml": overClusters, "a/p.yaml": pod("a"), "b/p.yaml": pod("b"),
				"clusters.yaml": cluster("east", "prod") + cluster("west", "prod") + cluster("lab", "test"),
			},
			pods: "east:shop/a west:shop/b",
		},
		"clusters that they do not define are not known": {
			files: tree{"s.yaml": overClusters}, notJudged: []string{"the files define no such cluster"},
		},
		"nor are pull requests": {
			files:     tree{"s.yaml": applicationSet("generators: [{pullRequest: {}}]")},
			notJudged: []string{"the generator pullRequest: it needs a live service"},
		},
	})
}

func TestNoPodIsSkipped(t *testing.T) {
	only := func(condition, name string) string {
		return "{{ if " + condition + " }}\n" + pod(name) + "{{ end }}"
	}
	gated := tree{"c/templates/g.yaml": only(`.Capabilities.APIVersions.Has "a.io/v1"`, "gated")}
	checkAll(t, map[string]deployment{
		"one that only an upgrade brings": {
			files: tree{"c/templates/u.yaml": only(".Release.IsUpgrade", "migrate")}.withChart(),
			pods:  "release-name-default migrate",
		},
		"and none twice for its random name": {
			files: tree{
				"c/templates/p.yaml": pod("p{{ .Release.Revision }}") + "{{ if .Release.IsUpgrade }}{{ end }}",
			}.withChart(),
			pods: "p1",
		},
		"one that only some API brings": {files: gated.withChart(), pods: "release-name-default gated"},
		"but for a cluster that is said to lack it": {
			files: gated.withChart(), pods: "release-name-flag",
			in: files.Input{Set: []string{"name=flag"}, Capabilities: helm.Capabilities{APIVersions: []string{"b.io/v1"}}},
		},
		"one of a named overlay on which another builds": {
			files: tree{
				"a/kustomization.yaml": "resources: [p.yaml]", "a/p.yaml": pod("p"),
				"b/kustomization.yaml": "{namePrefix: b-, resources: [../a]}",
			},
			in: files.Input{Paths: []string{"a", "b"}}, pods: "p b-p",
		},
		"a chart is judged as its kustomization renders it": {
			files: tree{"kustomization.yaml": "namespace: shop\nhelmGlobals: {chartHome: .}\nhelmCharts:\n" +
				"- name: c\n  releaseName: r\n  valuesInline:\n    hostPID: true"}.withChart(),
			pods: "shop/r-default", hostPID: "kustomization.yaml:7",
		},
		"a dependency is judged as its parent renders it": {
			files: tree{
				"top/Chart.yaml":  "{apiVersion: v2, name: top, version: 1.0.0, dependencies: [{name: c, repository: 'file://../c'}]}",
				"top/values.yaml": "c: {name: sub}", "c/values.yaml": "hostPID: true",
			}.withChart(),
			pods: "release-name-sub", hostPID: "c/values.yaml:1",
		},
		"an object that a patch renames keeps its place": {
			files: tree{
				"p.yaml": pod("p") + "  hostPID: true", "q.yaml": pod("q"),
				"kustomization.yaml": "resources: [p.yaml, q.yaml]\n" +
					"patches: [{target: {name: p}, patch: '- {op: replace, path: /metadata/name, value: new}'}]",
			},
			pods: "new q", hostPID: "p.yaml:9",
		},
	})
}

func TestTestDataAndOtherProgramsTemplatesAreNotListed(t *testing.T) {
	deployment{
		files: tree{
			"broken.json": `{"a": [1,`, "node.yaml.j2": "apiVersion: v1alpha1\nkind: HostnameConfig\nname: {{ a }}",
			"vars.yaml": "a: [\n{% if b %}", "pod.yaml.j2": pod("{{ name }}"),
			"c/Chart.yaml": chartFile, "c/files/alert.jsonnet": "{}",
		},
		notJudged: []string{"pod.yaml.j2:1: it seems to be a template"},
	}.check(t)
}

func TestEditsToTheValuesOfARelease(t *testing.T) {
	g := NewWithT(t)
	release := data("ConfigMap", "before", "") + helmRelease("values: {name: '${NAME}'}")
	const deploys = "path: apps\npostBuild: {substitute: {NAME: big}}\n"
	const patches = "patches: [{target: {kind: HelmRelease}, patch: '- {op: add, path: /spec/values/a, value: 1}'}]"
	objects, _ := tree{
		"clusters/a/k.yaml": fluxKustomization("apps", deploys),
		"clusters/b/k.yaml": fluxKustomization("apps", deploys+patches),
		"apps/r.yaml":       release,
	}.withChart().read(t, files.Input{FollowsDeployers: true})
	g.Expect(names(objects)).To(Equal("before before shop/web-big shop/web-big"))

	plain, patched := files.UnitOf(objects[2].Source), files.UnitOf(objects[3].Source)
	g.Expect(plain.ValuesToEdit()).To(And(HaveField("Document.File", "apps/r.yaml"), HaveField("Path", BeEquivalentTo("/spec/values"))))
	edited := "# A new line.\n" + strings.Replace(release, "values: {", "values: {hostPID: true, ", 1)
	again := readUnit(t, plain.WithEdits(map[string][]byte{"apps/r.yaml": []byte(edited)}))
	g.Expect(names(again)).To(Equal("shop/web-big"))
	g.Expect(string(again[0].JSON())).To(ContainSubstring(`"hostPID":true`))

	_, err := patched.ValuesToEdit()
	g.Expect(err).To(MatchError(ContainSubstring("a patch or a template changes the values")))
}

func TestAClusterIsNotGeneratedAgainForAnUnusedFormOfItsSecret(t *testing.T) {
	secret := func(namespace, name string) string {
		return "---\n{apiVersion: v1, kind: Secret, metadata: {name: own, namespace: " + namespace + ", labels: " +
			"{argocd.argoproj.io/secret-type: cluster}}, stringData: {name: " + name + ", server: 'https://" + name + "'}}\n"
	}
	checkAll(t, map[string]deployment{"the deployed one counts": {
		files: tree{
			"set.yaml": secret("argocd", "prod") + applicationSet("generators: [{clusters: {selector: {matchLabels: "+
				"{argocd.argoproj.io/secret-type: cluster}}}}]\ntemplate: {metadata: {name: '{{name}}'}, "+
				"spec: {source: {URL, path: apps}, destination: {name: '{{name}}'}}}"),
			"unused.yaml": secret("other", "old"), "apps/p.yaml": pod("p"),
		},
		pods: "prod:p",
	}})
}

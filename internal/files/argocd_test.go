package files_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/files"
)

// What Argo CD renders is compared with the real one in test/e2e/argocd. These tests are of what only posture does.

const toShop = "destination: {name: in-cluster, namespace: shop}\n"

func jsonnetPod(name string) string {
	return "{apiVersion: 'v1', kind: 'Pod', metadata: {name: " + name + "}, spec: {hostPID: true, containers: []}}"
}

func TestJsonnet(t *testing.T) {
	app := application("a", toShop+"source: {URL, path: d}")
	importing := func(path string, more tree) deployment {
		more["in/.git/config"] = "[remote \"origin\"]\n\turl = " + ownURL
		more["in/a.yaml"], more["in/d/p.jsonnet"] = app, jsonnetPod("importstr '"+path+"'")
		return deployment{
			files: more, in: files.Input{Paths: []string{"in"}, Exclude: []string{"link"}},
			notJudged: []string{"the import " + path + " leads out of its repository"},
		}
	}
	checkAll(t, map[string]deployment{
		"a field is placed in the file that prints it, and what that imports is not judged on its own": {
			files: tree{
				"a.yaml": app, "d/p.jsonnet": "(import '../lib/pod.jsonnet')(std.parseYaml(importstr '../lib/q.yaml').kind)",
				"lib/pod.jsonnet": "function(name) " + jsonnetPod("std.asciiLower(name)"), "lib/q.yaml": pod("q"),
			},
			pods: "shop/pod", chain: "Application a", hostPID: "d/p.jsonnet:1",
		},
		"each Application gives it its own arguments": {
			files: tree{
				"a.yaml":      app + application("b", toShop+"source: {URL, path: d, directory: {jsonnet: {tlas: [{name: name, value: b}]}}}"),
				"d/p.jsonnet": "function(name='default') " + jsonnetPod("name"),
			},
			pods: "shop/default shop/b",
		},
		"an Application that it prints is followed": {
			files: tree{
				"a.yaml": app, "d/apps.jsonnet": "[{apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata: {name: 'web'}, " +
					"spec: {source: {repoURL: '" + ownURL + "', path: 'c', helm: {valuesObject: {hostPID: true}}}}}]",
			}.withChart(),
			pods: "web-default", chain: "Application a → Application web", hostPID: "d/apps.jsonnet:1",
		},
		"a fault names its line, and the other files are judged": {
			files: tree{"a.yaml": app, "d/bad.jsonnet": "{\n  a: b,\n}", "d/p.jsonnet": jsonnetPod("'p'"), "d/q.yaml": pod("q")},
			pods:  "shop/p shop/q", notJudged: []string{"d/bad.jsonnet:2:6-7 Unknown variable: b"},
		},
		"so are they beside one that calls itself without end": {
			files: tree{"a.yaml": app, "d/bad.jsonnet": "local f(n) = 1 + f(n); f(1)", "d/q.yaml": pod("q")},
			pods:  "shop/q", notJudged: []string{"max stack frames exceeded"},
		},
		"a map of objects is not taken for none": {
			files:     tree{"a.yaml": app, "d/p.jsonnet": "{pod: " + jsonnetPod("'p'") + "}"},
			notJudged: []string{"d/p.jsonnet:1: the object has no kind"},
		},
		"one that nothing deploys is not run": {
			files: tree{"p.jsonnet": jsonnetPod("'p'")}, notJudged: []string{"only as an Application deploys it"},
		},
		"no import leads out of the work tree": importing("../../private", tree{"private": "p"}),
		"nor tells whether a file is there":    importing("../../private", tree{}),
		"nor does a link":                      importing("link", tree{"private": "p", "in/d/link": "-> ../../private"}),
		"nor an absolute path":                 importing("/no-such-directory/private", tree{}),
		"nor one into Git's own files":         importing("../.git/config", tree{}),
	})
}

func TestJsonnetReadsAnEditedImport(t *testing.T) {
	g := NewWithT(t)
	objects, _ := tree{
		"a.yaml": application("a", toShop+"source: {URL, path: d}"), "d/p.jsonnet": jsonnetPod("importstr 'name'"), "d/name": "old",
	}.read(t, files.Input{FollowsDeployers: true, Repositories: []string{ownURL}})
	g.Expect(names(objects)).To(Equal("shop/old"))
	unit := files.UnitOf(objects[0].Source)
	g.Expect(unit.Files).To(ConsistOf("d/name", "d/p.jsonnet"))
	g.Expect(names(readUnit(t, unit.WithEdits(map[string][]byte{"d/name": []byte("new")})))).To(Equal("shop/new"))
}

func TestPlacesOfAnApplicationsOptions(t *testing.T) {
	chart := application("a", toShop+"source: {URL, path: c, helm: {valuesObject: {hostPID: false}}}")
	checkAll(t, map[string]deployment{
		"a value is placed in the file that overrides it": {
			files: tree{"a.yaml": chart, "c/.argocd-source.yaml": "helm:\n  valuesObject:\n    hostPID: true"}.withChart(),
			pods:  "shop/a-default", hostPID: "c/.argocd-source.yaml:3",
		},
		"so is a parameter": {
			files: tree{"a.yaml": chart, "c/.argocd-source-a.yaml": "helm:\n  parameters:\n  - {name: hostPID, value: 'true'}"}.withChart(),
			pods:  "shop/a-default", hostPID: "c/.argocd-source-a.yaml:3",
		},
		"a patch with a path is placed in its file, and is not judged on its own": {
			files: tree{
				"a.yaml":   application("a", toShop+"source: {URL, path: d, kustomize: {patches: [{path: host.yaml}]}}"),
				"d/p.yaml": pod("p"), "d/kustomization.yaml": "resources: [p.yaml]",
				"d/host.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  hostPID: true",
			},
			pods: "shop/p", hostPID: "d/host.yaml:5",
		},
	})
}

func TestALaterSourceReplacesAnObjectInEveryRead(t *testing.T) {
	g := NewWithT(t)
	const unnamed = "---\n{apiVersion: v1, kind: Pod, metadata: {generateName: hook-}}"
	objects, _ := tree{
		"a.yaml":     application("a", toShop+"sources: [{URL, path: one}, {URL, path: two}]"),
		"one/p.yaml": pod("p") + "---\n" + pod("q") + unnamed, "two/p.yaml": pod("p") + unnamed,
	}.read(t, files.Input{FollowsDeployers: true, Repositories: []string{ownURL}})
	g.Expect(names(objects)).To(Equal("shop/q shop/hook- shop/p shop/hook-"))
	g.Expect(names(readUnit(t, files.UnitOf(objects[0].Source)))).To(Equal("shop/q shop/hook-"))
}

func TestWhatArgoCDNeverAppliesIsNotJudged(t *testing.T) {
	annotated := func(name, annotations string) string { return "---\n" + pod(name+"\n  annotations: {"+annotations+"}") }
	objects, _ := tree{
		"a.yaml": application("a", toShop+"source: {URL, path: d}"),
		"d/p.yaml": annotated("test", "helm.sh/hook: test") + annotated("skipped", "argocd.argoproj.io/hook: Skip") +
			annotated("install", "helm.sh/hook: 'test, post-install'") +
			annotated("sync", "helm.sh/hook: test, argocd.argoproj.io/hook: PostSync"),
	}.read(t, files.Input{FollowsDeployers: true, Repositories: []string{ownURL}})
	g := NewWithT(t)
	g.Expect(names(objects)).To(Equal("shop/install shop/sync"))
	g.Expect(names(readUnit(t, files.UnitOf(objects[0].Source)))).To(Equal("shop/install shop/sync"))
}

func TestANullInAnUmbrellaChartRemovesADefaultAsInHelm3(t *testing.T) {
	deployment{
		files: tree{
			"a.yaml":          application("a", toShop+"source: {URL, path: top}"),
			"top/Chart.yaml":  "{apiVersion: v2, name: top, version: 1.0.0, dependencies: [{name: c, repository: 'file://../c'}]}",
			"top/values.yaml": "c: {name: null}",
		}.withChart(),
		pods: "shop/a-",
	}.check(t)
}

func TestAHydratedSourceIsNotJudged(t *testing.T) {
	deployment{
		files:     tree{"a.yaml": application("a", toShop+"sourceHydrator: {drySource: {URL, path: d}}")},
		notJudged: []string{"sourceHydrator: it deploys a branch that Argo CD writes"},
	}.check(t)
}

func TestSlugifyNamesABadArgument(t *testing.T) {
	deployment{
		files: tree{"s.yaml": applicationSet("goTemplate: true\ngenerators: [{list: {elements: [{a: b}]}}]\n" +
			"template: {metadata: {name: '{{ .a | slugify true }}'}}")},
		notJudged: []string{"error calling slugify: its argument 1 cannot be true"},
	}.check(t)
}

package files_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/files"
)

// The answers in this file are those of the source of helm-controller 1.6, and of the other controllers of its time.

func TestTheOrderOfFluxValues(t *testing.T) {
	const (
		whole  = "{kind: ConfigMap, name: a}"
		top    = "{kind: ConfigMap, name: a, valuesKey: one, targetPath: name}"
		nested = "{kind: ConfigMap, name: a, valuesKey: one, targetPath: deep.name}"
	)
	release := func(values, from, pods string) deployment {
		return deployment{pods: pods, files: tree{
			"r.yaml": helmRelease("values: "+values+"\nvaluesFrom: ["+from+"]") + data("ConfigMap", "a",
				`data: {values.yaml: '{name: whole, deep: {name: whole}}', one: single, quoted: "\"'q'\"", list: 'a,{b}'}`),
			"c/values.yaml": "{name: default, deep: {name: default}}",
			"c/templates/p.yaml": pod(`{{ .Values.name | replace ",{" "" | replace "}" "" }}-{{ .Values.deep.name }}` +
				`{{ index .Values "a.b" | default "" }}`),
		}.withChart()}
	}
	checkAll(t, map[string]deployment{
		"a later whole entry wins over a targetPath":     release("{}", top+", "+whole, "shop/whole-whole"),
		"the release's own win at the top":               release("{name: own}", top, "shop/own-default"),
		"a targetPath wins inside a map of its own":      release("{deep: {name: own}}", nested, "shop/default-single"),
		"but not in one that an earlier entry has, too":  release("{deep: {name: own}}", whole+", "+nested, "shop/whole-own"),
		"an optional entry may lack its key":             release("{}", "{kind: ConfigMap, name: a, valuesKey: x, optional: true}", "shop/default-default"),
		"both kinds of quote are taken off":              release("{}", strings.Replace(top, "one", "quoted", 1), "shop/q-default"),
		"a literal value is not parsed":                  release("{}", strings.Replace(top, "one", "list, literal: true", 1), "shop/ab-default"),
		"the path of a literal value may escape its dot": release("{}", `{kind: ConfigMap, name: a, valuesKey: one, literal: true, targetPath: 'a\.b'}`, "shop/default-defaultsingle"),
	})
}

func TestTheHooksOfAFluxRelease(t *testing.T) {
	hook := func(name, events string) string {
		return "{apiVersion: v1, kind: Pod, metadata: {name: " + name + ", annotations: {helm.sh/hook: '" + events +
			"'}}, spec: {containers: [{name: a, image: a}]}}"
	}
	release := func(spec, pods string) deployment {
		return deployment{pods: pods, files: tree{
			"r.yaml": helmRelease(spec), "c/templates/p.yaml": hook("both", "pre-install, post-upgrade"),
			"c/templates/i.yaml": hook("install", "post-install"), "c/templates/t.yaml": hook("test", "test"),
		}.withChart()}
	}
	const deletes = "postRenderers: [{kustomize: {patches: [{target: {name: install}, " +
		"patch: '{kind: Pod, metadata: {name: x}, $patch: delete}'}]}}]"
	checkAll(t, map[string]deployment{
		"tests are not run unasked":       release("", "shop/both shop/install"),
		"tests that are asked for":        release("test: {enable: true}", "shop/both shop/install shop/test"),
		"a hook for another event stays":  release("install: {disableHooks: true}", "shop/both"),
		"a post-renderer reaches hooks":   release(deletes, "shop/both"),
		"unless its strategy says not to": release(deletes+"\npostRenderStrategy: nohooks", "shop/both shop/install"),
	})
}

func TestALongReleaseNameIsShortened(t *testing.T) {
	checkAll(t, map[string]deployment{"to 40 characters and a hash": {
		files: tree{"r.yaml": helmRelease("releaseName: a-release-whose-name-is-longer-than-the-53-characters-of-helm")}.withChart(),
		pods:  "shop/a-release-whose-name-is-longer-than-the--b580cb271317-default",
	}})
}

func TestCommonMetadataIsForObjectsAndNotForTheirPods(t *testing.T) {
	const common = "commonMetadata: {labels: {team: shop}, annotations: {note: x}}"
	const job = "{apiVersion: batch/v1, kind: Job, metadata: {name: j, labels: {team: old, app: j}}, spec: {template: {}}}"
	for name, all := range map[string]tree{
		"a Kustomization": {"k.yaml": fluxKustomization("apps", "path: apps\n"+common), "apps/j.yaml": job},
		"a HelmRelease":   tree{"r.yaml": helmRelease(common), "c/templates/p.yaml": job}.withChart(),
	} {
		t.Run(name, func(t *testing.T) {
			objects, _ := all.read(t, files.Input{FollowsDeployers: true})
			NewWithT(t).Expect(string(objects[0].JSON())).To(And(
				ContainSubstring(`"annotations":{"note":"x"},"labels":{"app":"j","team":"shop"}`),
				ContainSubstring(`"template":{}`),
			))
		})
	}
}

func TestAnImageOfAKustomizationJoinsTheEntryOfItsName(t *testing.T) {
	objects, _ := tree{
		"k.yaml":               fluxKustomization("apps", "path: o\nimages: [{name: app, newTag: v2}]"),
		"o/kustomization.yaml": "{resources: [p.yaml], images: [{name: app, newName: mirror/app}]}",
		"o/p.yaml":             "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: a, image: app}]}}",
	}.read(t, files.Input{FollowsDeployers: true})
	NewWithT(t).Expect(string(objects[0].JSON())).To(ContainSubstring(`"mirror/app:v2"`))
}

func TestFluxSources(t *testing.T) {
	source := func(kind, name, spec string) string {
		return "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: " + kind + ", metadata: {name: " + name + "}, " +
			"spec: {" + spec + "}}\n"
	}
	from := func(kind, spec, path string) string {
		deployer := fluxKustomization("apps", "path: "+path)
		return strings.Replace(deployer, "GitRepository, name: flux-system", kind+", name: s", 1) + source(kind, "s", spec)
	}
	own := "url: '" + ownURL + "'"
	includes := own + ", include: [{repository: {name: lib}, fromPath: deploy, toPath: apps/lib}]"
	lib := source("GitRepository", "lib", "url: 'https://example.com/lib'")
	bucket := tree{"k.yaml": from("Bucket", "endpoint: 'minio:9000', bucketName: b", "apps"), "copy/apps/p.yaml": pod("p")}
	onlyDeployer := func(repositories ...string) files.Input {
		return files.Input{Paths: []string{"k.yaml"}, Repositories: repositories}
	}
	checkAll(t, map[string]deployment{
		"a bucket says what to give": {
			files: bucket, in: onlyDeployer(), notJudged: []string{"the bucket minio:9000/b: posture reads no bucket: copy"},
		},
		"and is then judged": {files: bucket, in: onlyDeployer("minio:9000/b=copy"), pods: "p"},
		"a path is followed into an included repository": {
			files: tree{"k.yaml": from("GitRepository", includes, "apps/lib/a") + lib, "lib/deploy/a/p.yaml": pod("p")},
			in:    onlyDeployer("https://example.com/lib=lib"), pods: "p",
		},
		"a directory with one inside is not taken without it": {
			files: tree{"k.yaml": from("GitRepository", includes, "apps") + lib, "apps/p.yaml": pod("p")},
			in:    onlyDeployer(), notJudged: []string{"apps/lib: another repository is included there"},
		},
		"Flux ignores some files": {
			files: tree{"k.yaml": from("GitRepository", own, "apps"), "apps/.github/p.yaml": pod("p"), "apps/q.yaml": pod("q")},
			in:    onlyDeployer(), pods: "q",
		},
		"unless the source has rules of its own": {
			files: tree{"k.yaml": from("GitRepository", own+", ignore: x", "apps"), "apps/.github/p.yaml": pod("p")},
			in:    onlyDeployer(), pods: "p",
		},
	})
}

func TestASubmoduleThatIsNotCheckedOutIsNotJudged(t *testing.T) {
	g := NewWithT(t)
	deployer := fluxKustomization("apps", "path: apps") + "---\n{apiVersion: source.toolkit.fluxcd.io/v1, " +
		"kind: GitRepository, metadata: {name: flux-system}, spec: {url: '" + ownURL + "', recurseSubmodules: true}}"
	in := files.Input{Paths: []string{"k.yaml"}, FollowsDeployers: true, Repositories: []string{ownURL}}
	tree{"k.yaml": deployer, "apps/p.yaml": pod("p")}.read(t, in)
	g.Expect(os.Mkdir("apps/lib", 0o700)).To(Succeed())
	coverage, err := files.Read(t.Context(), in, func(files.Object) error { return nil })
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(coverage.NotJudged).To(ConsistOf(HaveField("Reason", ContainSubstring("lib: it is an empty submodule"))))
}

package fix_test

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func with(files, more tree) tree {
	all := maps.Clone(files)
	maps.Copy(all, more)
	return all
}

// overlay builds on the base, and may patch its pod spec with a file.
func overlay(name, patch string) tree {
	files := tree{name + "/kustomization.yaml": "# " + name + "\nnamePrefix: " + name + "-\nresources: [../base]\n"}
	if patch != "" {
		files[name+"/kustomization.yaml"] += "patches:\n- path: patch.yaml\n"
		files[name+"/patch.yaml"] = deployment("web", patch)
	}
	return files
}

func inlinePatch(text string) tree {
	return tree{
		"prod/kustomization.yaml": "resources: [../base]\npatches:\n- target: {kind: Deployment}\n  patch: |-\n    " +
			strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ") + "\n",
	}
}

func TestKustomizations(t *testing.T) {
	base := with(overlay("dev", ""), tree{
		"base/kustomization.yaml": "resources: [web.yaml]\n",
		"base/web.yaml": deployment(
			"web", "initContainers:\n- {name: first, image: a}\n- {name: second, image: b}\n"+bare,
		),
	})
	const inApp, pod = "containers:\n- name: app\n  ", "/spec/template/spec"
	for name, c := range map[string]struct {
		files tree
		paths string
		// changed are files, and left is the one workload that may still fail.
		changed, left string
		// addsPatch is true if a kustomization gains one.
		addsPatch bool
	}{
		"a shared base is edited once": {
			overlay("prod", inApp+"env: [{name: A}]"), "-f .", "base/web.yaml", "", false,
		},
		"a base outside the paths stays": {nil, "-f dev", "dev/kustomization.yaml", "", true},
		"so does an excluded one":        {nil, "-f . --exclude base", "dev/kustomization.yaml", "", true},
		"a patch that holds the field gets it": {
			overlay("prod", inApp+"securityContext: {capabilities: {drop: [NET_RAW]}}"), "-f prod -f base",
			"base/web.yaml prod/patch.yaml", "", false,
		},
		"so does one that adds a container": {
			overlay("prod", "containers:\n- {name: proxy, image: p}"), "-f .", "base/web.yaml prod/patch.yaml", "",
			false,
		},
		"and an inline one": {
			inlinePatch(deployment("web", "containers:\n- name: proxy\n  image: p")), "-f .",
			"base/web.yaml prod/kustomization.yaml", "", false,
		},
		"and a JSON patch that replaces the context": {
			inlinePatch("- op: add\n  path: " + pod + "/containers/0/securityContext\n  value: {runAsUser: 5}"),
			"-f .", "base/web.yaml prod/kustomization.yaml", "", false,
		},
		"an overlay that is privileged keeps the base as it was": {
			overlay("prod", inApp+"securityContext: {privileged: true}"), "-f .",
			"dev/kustomization.yaml", "prod-web", true,
		},
		"an overlay that runs as root keeps the base as it was": {
			overlay("prod", "securityContext: {runAsUser: 0}"), "-f .", "dev/kustomization.yaml", "prod-web", true,
		},
		"so does one that cannot be built": {
			tree{"prod/kustomization.yaml": "resources: [../base, missing.yaml]\n"}, "-f .", "dev/kustomization.yaml",
			"", true,
		},
		"and one that is excluded": {overlay("prod", ""), "-f . --exclude prod", "dev/kustomization.yaml", "", true},
		"a custom kind gets a JSON patch": {
			tree{
				"base/web.yaml": strings.NewReplacer("apps/v1", "apps.kruise.io/v1", "Deployment", "CloneSet").Replace(
					base["base/web.yaml"],
				),
			},
			"-f dev", "dev/kustomization.yaml", "", true,
		},
		"objects of one name are told apart by namespace": {
			tree{
				"base/web.yaml": deployment("web\n  namespace: a", bare) + "---\n" +
					deployment("web\n  namespace: b", "containers: [{name: other, image: o}]"),
			},
			"-f dev", "dev/kustomization.yaml", "", true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := with(base, c.files)
			g := before.enter(t)
			a := fixAndApply(t, c.paths, assume)
			g.Expect(changedFrom(t, before)).To(Equal(strings.Fields(c.changed)))
			g.Expect(a.Left).NotTo(ContainElement(Not(HaveField("Name", c.left))))
			added := false
			for name, content := range onDisk(t) {
				added = added || strings.Count(content, "patch: |") > strings.Count(before[name], "patch: |")
			}
			g.Expect(added).To(Equal(c.addsPatch))
			if c.left != "" {
				g.Expect(a.Changes).NotTo(
					ContainElement(And(HaveField("Name", c.left), HaveField("Container", BeElementOf("", "app")))),
				)
			}
		})
	}
}

func TestAnOverlayOutsideThePathsIsChecked(t *testing.T) {
	base := tree{
		".git/HEAD":               "",
		"base/kustomization.yaml": "resources: [web.yaml]\n",
		"base/web.yaml":           deployment("web", bare),
	}
	for name, c := range map[string]struct {
		outside tree
		// left is part of the reason for which the base is not edited.
		left string
	}{
		"one that can take the edit allows it": {outside: overlay("prod", "containers: [{name: app, image: b}]")},
		"one that runs as root does not":       {overlay("prod", "securityContext: {runAsUser: 0}"), "in prod, "},
		"nor does one that cannot be built": {
			tree{"prod/kustomization.yaml": "resources: [../base, missing.yaml]\n"},
			"is also used by prod, which was not built",
		},
	} {
		for _, path := range []string{"base", "base/web.yaml"} {
			t.Run(name+" with "+path, func(t *testing.T) {
				before := with(base, c.outside)
				g := before.enter(t)
				a := fixAndApply(t, "-f "+path, assume)
				g.Expect(slices.Concat(a.Changes, a.Left)).To(HaveEach(HaveField("Name", "web")))
				if c.left == "" {
					g.Expect(changedFrom(t, before)).To(ConsistOf("base/web.yaml"))
					g.Expect(a.Left).To(BeEmpty())
					return
				}
				g.Expect(changedFrom(t, before)).To(BeEmpty())
				g.Expect(a.Left).To(HaveEach(HaveField("Reason", ContainSubstring(c.left))))
			})
		}
	}
}

func chart(dir, values, spec string) tree {
	return tree{
		dir + "/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n", dir + "/values.yaml": values,
		dir + "/templates/web.yaml": deployment("web", spec),
	}
}

func fromValue(value string) string {
	return "securityContext: {{ toJson .Values." + value + " }}"
}

func TestCharts(t *testing.T) {
	usual := fromValue("podSecurityContext") + "\n" + bare + "\n  " + fromValue("securityContext")
	const empty = "# Pods.\npodSecurityContext: {}\nsecurityContext: {}\n  # runAsUser: 1000\n"
	for name, c := range map[string]struct {
		files tree
		flags string
		// values are the maps that are set, and left is part of the reason for what is not.
		changed, values, left string
	}{
		"the usual values are set": {
			chart("c", empty, usual), "", "c/values.yaml", "podSecurityContext securityContext", "",
		},
		"the last values file is the one": {
			with(chart("c", empty, usual), tree{"a.yaml": "a: 1\n", "b.yaml": "# mine\n"}),
			"--values a.yaml --values b.yaml", "b.yaml", "podSecurityContext securityContext", "",
		},
		"a value that is only referred to": {
			chart("c", "", bare+"\n  "+fromValue("hardening")), "", "c/values.yaml", "hardening", "",
		},
		"a value that a helper hides": {
			with(
				chart("c", "a: {b: {}}\n", bare+"\n  securityContext: {{ include \"x\" . }}"),
				tree{"c/templates/_x.tpl": `{{ define "x" }}{{ toJson .Values.a.b }}{{ end }}`},
			),
			"", "c/values.yaml", "a", "",
		},
		"a container that the values hold": {
			chart("c", "all:\n- name: app\n  image: a\n", "containers: {{ toJson .Values.all }}"), "", "c/values.yaml",
			"all[0]", "",
		},
		"one value for pod and container": {
			chart("c", "both: {}\n", fromValue("both")+"\n"+bare+"\n  "+fromValue("both")), "", "", "",
			"no field there",
		},
		"a default that the value replaces": {
			chart(
				"c", "own: {}\n",
				bare+"\n  securityContext: {{ .Values.own | default (dict \"runAsUser\" 5) | toJson }}",
			),
			"", "", "", "the chart's own default, which gives Deployment web its runAsUser",
		},
		"a computed default stays alive": {
			chart("c", "uid: 5\n"+empty,
				`securityContext: {{ .Values.podSecurityContext | default (dict "runAsUser" .Values.uid) | toJson }}`+
					"\n"+bare+"\n  "+fromValue("securityContext")),
			"", "c/values.yaml", "securityContext", "",
		},
		"the value that a default comes from is set": {
			chart("c", "securityContext: {}\nglobal:\n  securityContext: {runAsUser: 5}\n",
				bare+"\n  securityContext: {{ .Values.securityContext | default .Values.global.securityContext | toJson }}"),
			"", "c/values.yaml", "global", "",
		},
		"a checksum of the values is no obstacle": {
			with(chart("c", empty, usual), tree{"c/templates/web.yaml": strings.Replace(
				deployment("web", usual+"\n  env: [{name: V, value: v-{{ toJson .Values | sha1sum | trunc 8 }} }]"),
				"      labels:", "      annotations: {checksum/all: '{{ toJson .Values | adler32sum }}'}\n      labels:", 1,
			)}),
			"", "c/values.yaml", "podSecurityContext securityContext", "",
		},
		"a workload that lacks one value gets none": {
			chart("c", empty, usual+"\n- {name: fixed, image: f}"), "", "", "", "offers no value",
		},
		"nor does one that shares a value with a workload that gains nothing": {
			with(chart("c", empty, usual), tree{"c/templates/agent.yaml": deployment("agent", "hostPID: true\n"+usual)}),
			"", "", "", "and gain no level by it",
		},
		"a value that fails its trial takes the others back": {
			with(chart("c", empty, usual), tree{
				"c/values.schema.json": `{"properties": {"securityContext": {"properties": {"capabilities": false}}}}`,
			}),
			"", "", "", "do not meet the schema",
		},
		"a context behind a switch": {
			chart(
				"c", "securityContext: {enabled: false}\n",
				bare+
					"\n  {{- if .Values.securityContext.enabled }}\n  securityContext: {{ omit "+
					".Values.securityContext \"enabled\" | toJson }}\n  {{- end }}",
			),
			"", "c/values.yaml", "securityContext", "",
		},
		"a subchart's values": {
			with(
				chart("c/charts/web", empty, usual),
				tree{"c/Chart.yaml": "apiVersion: v2\nname: top\nversion: 1.0.0\n"},
			),
			"", "c/values.yaml", "web", "",
		},
		"random output is no obstacle": {
			with(
				chart("c", empty, usual),
				tree{
					"c/templates/s.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}, " +
						"data: {a: x{{ randAlphaNum 19 }} }}",
				},
			),
			"", "c/values.yaml", "podSecurityContext securityContext", "",
		},
		"fields that are copied one by one": {chart("c", "dropped: []\nsafe: {}\n", bare+`
  securityContext:
    runAsNonRoot: {{ .Values.safe.nonRoot }}
    allowPrivilegeEscalation: false
    seccompProfile: {{ toJson .Values.profile }}
    capabilities: {drop: {{ toJson .Values.dropped }} }`), "", "c/values.yaml", "dropped profile safe", ""},
		"a template without a value": {
			chart("c", empty, bare), "", "", "", "the template c/templates/web.yaml offers no value",
		},
		"a value that a root container uses": {
			chart(
				"c", empty,
				"securityContext: {runAsUser: 0}\ninitContainers:\n- name: i\n  image: i\n  "+
					fromValue("securityContext")+"\n"+bare+
					"\n  securityContext: {{ merge (dict \"runAsUser\" 5) .Values.securityContext | toJson }}",
			),
			"", "", "", "it has runAsUser: 0",
		},
		"a value that another object uses": {
			with(
				chart("c", empty, usual),
				tree{
					"c/templates/m.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, " +
						"data: {a: {{ toJson .Values.securityContext | quote }} }}",
				},
			),
			"", "", "", "would also change data.a of ConfigMap m",
		},
		"a value that the schema forbids": {
			with(
				chart("c", empty, usual),
				tree{"c/values.schema.json": `{"properties": {"podSecurityContext": {"maxProperties": 0}}}`},
			),
			"", "c/values.yaml", "securityContext", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := c.files.enter(t)
			a := fixAndApply(t, "-f c "+c.flags, assume)
			g.Expect(strings.Join(changedFrom(t, c.files), " ")).To(Equal(c.changed))
			values := map[string]bool{}
			for _, change := range a.Changes {
				values[strings.Split(change.ChartValue, ".")[0]] = true
			}
			g.Expect(slices.Sorted(maps.Keys(values))).To(ConsistOf(strings.Fields(c.values)))
			if c.left == "" {
				g.Expect(a.Left).To(BeEmpty())
			} else {
				g.Expect(a.Left).To(
					ContainElement(HaveField("Reason", ContainSubstring(c.left))),
				)
			}
			g.Expect(strings.Count(onDisk(t)[c.changed], "#")).To(Equal(strings.Count(c.files[c.changed], "#")))
		})
	}
}

func TestAChartWithoutValuesGetsAFile(t *testing.T) {
	g := chart("c", "", bare+"\n  "+fromValue("securityContext")).enter(t)
	g.Expect(os.Remove("c/values.yaml")).To(Succeed())
	g.Expect(posture(t, "fix -f c --write "+assume).code).To(BeZero())
	g.Expect(onDisk(t)["c/values.yaml"]).To(HavePrefix("securityContext:\n  runAsNonRoot: true\n"))
}

func TestAPackagedChartIsFixedOnlyInAValuesFile(t *testing.T) {
	g := with(chart("c", "", bare+"\n  "+fromValue("securityContext")), tree{"mine.yaml": ""}).enter(t)
	g.Expect(exec.Command("tar", "-czf", "c.tgz", "c/Chart.yaml", "c/templates").Run()).To(Succeed())
	g.Expect(fixAndApply(t, "-f c.tgz", assume).Left).To(
		HaveEach(HaveField("Reason", ContainSubstring("the chart is an archive"))),
	)
	g.Expect(fixAndApply(t, "-f c.tgz --values mine.yaml", assume).Changes).To(HaveEach(HaveField("File", "mine.yaml")))
}

func TestTheValuesBesideAChartAreChecked(t *testing.T) {
	enter := func(prodValues string) *WithT {
		return with(chart("c", "", bare+"\n  "+fromValue("securityContext")), tree{"c/values-prod.yaml": prodValues}).
			enter(t)
	}
	g := enter("securityContext: {runAsUser: 0}\n")
	a := fixAndApply(t, "-f c", assume)
	g.Expect(a.Changes).To(BeEmpty())
	g.Expect(a.Left).To(HaveEach(HaveField("Reason", ContainSubstring("with c/values-prod.yaml, "))))

	g = enter("securityContext: {runAsUser: 5}\n")
	a = fixAndApply(t, "-f c", assume)
	g.Expect(a.Changes).To(And(HaveLen(4), HaveEach(HaveField("File", "c/values.yaml"))))
	g.Expect(a.Left).To(BeEmpty())

	g = enter("- no values\n")
	g.Expect(posture(t, "fix -f c "+assume).err).To(
		ContainSubstring("warning: the edit of c/values.yaml was not checked with c/values-prod.yaml"))
}

func TestARunawayChartKeepsNoOtherFromBeingFixed(t *testing.T) {
	before := with(
		chart("bomb", "", `{{ repeat 2000000000 "x" }}`),
		chart("c", "", bare+"\n  "+fromValue("securityContext")),
	)
	g := before.enter(t)
	run := posture(t, "fix -f . --write "+assume)
	g.Expect(run.code).To(Equal(4))
	g.Expect(run.err).To(ContainSubstring("bomb/Chart.yaml:1: Chart bomb: it seems to expand without end"))
	g.Expect(changedFrom(t, before)).To(ConsistOf("c/values.yaml"))
}

func TestAFileThatSOPSEncryptedIsNotEdited(t *testing.T) {
	const sops = "sops:\n  mac: ENC[AES256_GCM,data:abcd,type:str]\n"
	before := with(
		chart("c", "", bare+"\n  "+fromValue("securityContext")),
		tree{"secrets.yaml": sops, "db.yaml": deployment("db", bare) + sops},
	)
	g := before.enter(t)
	a := fixAndApply(t, "-f . --values secrets.yaml", assume)
	g.Expect(a.Left).To(
		HaveEach(And(HaveField("Cause", "NotEditable"), HaveField("Reason", ContainSubstring("encrypted with SOPS")))),
	)
	g.Expect(changedFrom(t, before)).To(BeEmpty())
}

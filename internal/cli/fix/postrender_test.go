package fix_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	chartOfRelease = sharedRelease + "  chart: {spec: {chart: c, " + fluxSource + "}}\n"
	gateOfAll      = "report -f . --level restricted --fail-on blockers"
	addsALabel     = "  postRenderers:\n  - kustomize:\n      patches:\n      - target: {kind: Deployment}\n" +
		"        patch: '- {op: add, path: /metadata/labels, value: {a: b}}'\n"
)

// rigidChart has a value for the pod's security context, and none for the container's.
func rigidChart(more tree) tree {
	return with(tree{
		"c/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "c/values.yaml": "podSecurityContext: {}\n",
		"c/templates/d.yaml": deployment("{{ .Release.Name }}",
			"securityContext: {{ toJson .Values.podSecurityContext }}\n"+bare),
		"c/templates/s.yaml": "{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {}}}",
	}, more)
}

const hookJob = "{apiVersion: batch/v1, kind: Job, metadata: {name: 'migrate-{{ .Release.Revision }}', " +
	"annotations: {helm.sh/hook: pre-upgrade}}, spec: {template: {spec: {containers: [{name: a, image: a}]}}}}"

func TestWhatAChartHasNoValueForGoesIntoAPostRenderer(t *testing.T) {
	overlay := tree{
		"base/r.yaml": chartOfRelease, "base/kustomization.yaml": "resources: [r.yaml]",
		"prod/kustomization.yaml": "{resources: [../base], patches: [{path: more.yaml}]}",
	}
	for name, c := range map[string]struct {
		files         tree
		changed, says string
	}{
		"a release with none":  {tree{"r.yaml": chartOfRelease}, "r.yaml", "podSecurityContext:"},
		"one that has another": {tree{"r.yaml": chartOfRelease + addsALabel}, "r.yaml", addsALabel},
		"a hook, whatever its revision": {
			tree{"r.yaml": chartOfRelease, "c/templates/j.yaml": hookJob}, "r.yaml", "migrate-[0-9a-f]+",
		},
		"an overlay that replaces the list": {
			with(overlay, tree{"prod/more.yaml": sharedRelease + "  values: {a: 1}\n" + addsALabel}), "prod/more.yaml", "",
		},
		"two clusters get one patch": {
			tree{"clusters/a/k.yaml": fluxDeployer, "clusters/b/k.yaml": fluxDeployer, "apps/r.yaml": chartOfRelease},
			"apps/r.yaml", "",
		},
		"values that cannot be edited": {
			tree{"apps/r.yaml": chartOfRelease, "k.yaml": fluxDeployer + "  patches: [{target: {kind: HelmRelease}, " +
				"patch: '- {op: add, path: /spec/values, value: {a: 1}}'}]\n"},
			"apps/r.yaml", "seccompProfile",
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := rigidChart(c.files)
			g := before.enter(t)
			r := posture(t, "fix -f ."+fixAll)
			g.Expect(r.code).To(BeZero(), r.err)
			g.Expect(changedFrom(t, before)).To(ConsistOf(c.changed))
			edited := onDisk(t)[c.changed]
			g.Expect(edited).To(ContainSubstring(c.says))
			g.Expect(strings.Count(edited, "kustomize:")).To(Equal(1))
			g.Expect(strings.Count(edited, "kind: Deployment\n")).To(Equal(2), "one target, and one patch")
			g.Expect(posture(t, gateOfAll).code).To(BeZero())
		})
	}
}

func TestAPatchThatServesTwoClustersIsNamedForBoth(t *testing.T) {
	before := rigidChart(tree{"base/r.yaml": chartOfRelease, "base/kustomization.yaml": "resources: [r.yaml]"})
	for _, name := range []string{"prod", "staging"} {
		before["clusters/"+name+"/k.yaml"] = strings.Replace(fluxDeployer, "path: apps", "path: "+name, 1)
		before[name+"/kustomization.yaml"] = "{resources: [../base], patches: [{path: values.yaml}]}"
		before[name+"/values.yaml"] = sharedRelease + "  values: {of: " + name + "}\n"
	}
	before["c/templates/d.yaml"] = deployment("web", bare)
	g := before.enter(t)
	var a answer
	r := posture(t, "fix -f . -o json"+fixAll)
	g.Expect(json.Unmarshal([]byte(r.out), &a)).To(Succeed(), r.err)
	g.Expect(changedFrom(t, before)).To(ConsistOf("base/r.yaml"))
	g.Expect(a.Changes).To(And(HaveLen(8), HaveEach(HaveField("File", "base/r.yaml"))))
}

func TestAPostRendererKeepsTheRulesOfEveryEdit(t *testing.T) {
	asRoot := fluxDeployer + "  patches: [{target: {kind: HelmRelease}, " +
		"patch: '- {op: add, path: /spec/values, value: {podSecurityContext: {runAsUser: 0}}}'}]\n"
	for name, c := range map[string]struct {
		files tree
		flags string
	}{
		"no evidence of the user": {tree{"r.yaml": chartOfRelease}, ""},
		"another cluster runs it as root": {
			tree{"clusters/a/k.yaml": fluxDeployer, "clusters/b/k.yaml": asRoot, "apps/r.yaml": chartOfRelease}, assume,
		},
		"no patch reaches the hook": {
			tree{
				"r.yaml":             chartOfRelease + "  postRenderStrategy: nohooks\n",
				"c/templates/d.yaml": hookJob,
			},
			assume,
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := rigidChart(c.files)
			g := before.enter(t)
			var a answer
			r := posture(t, "fix -f . --level restricted --write -o json "+c.flags)
			g.Expect(json.Unmarshal([]byte(r.out), &a)).To(Succeed(), r.err)
			g.Expect(a.Left).NotTo(BeEmpty())
			g.Expect(a.NotJudged).To(BeEmpty())
			g.Expect(changedFrom(t, before)).To(BeEmpty())
		})
	}
}

func TestAPatchThatCannotBeWrittenIsPrinted(t *testing.T) {
	before := rigidChart(tree{".git/config": "", "clusters/a/k.yaml": fluxDeployer, "apps/r.yaml": chartOfRelease})
	g := before.enter(t)
	r := posture(t, "fix -f clusters"+fixAll)
	g.Expect(r.code).To(Equal(3))
	g.Expect(changedFrom(t, before)).To(BeEmpty())
	g.Expect(r.err).To(ContainSubstring("was not written: apps/r.yaml lies outside the given paths"))

	_, printed, _ := strings.Cut(r.err, "Add it to its spec:\n")
	printed, _, _ = strings.Cut(printed, "\n\n")
	with(before, tree{"apps/r.yaml": chartOfRelease + printed + "\n"}).enter(t)
	g.Expect(posture(t, gateOfAll).code).To(BeZero(), printed)
}

func TestAnApplicationGetsAPrintedPatch(t *testing.T) {
	g := rigidChart(tree{
		"a.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, " +
			"spec: {source: {repoURL: 'https://example.com/a', path: c}}}",
		"c/templates/d.yaml":      deployment("web", bare),
		"c/templates/secret.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: x{{ randAlphaNum 19 }} }}",
	}).enter(t)
	r := posture(t, "fix -f . --repo https://example.com/a -o json"+fixAll)
	var a struct {
		Patches []struct {
			Kind    string
			Patches []struct{ Patch string }
		}
	}
	g.Expect(json.Unmarshal([]byte(r.out), &a)).To(Succeed())
	g.Expect(a.Patches).To(ConsistOf(HaveField("Kind", "Application")))
	g.Expect(a.Patches[0].Patches).To(ConsistOf(HaveField("Patch", ContainSubstring("runAsNonRoot: true"))))
}

func TestEachDestinationIsFixedForItsOwnLevel(t *testing.T) {
	cluster := func(name, level string) tree {
		return tree{
			"clusters/" + name + "/k.yaml": strings.Replace(fluxDeployer, "path: apps", "path: "+name, 1),
			name + "/web.yaml":             deployment("web", bare),
			name + "/ns.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: default, " +
				"labels: {pod-security.kubernetes.io/enforce: " + level + "}}}",
		}
	}
	before := with(cluster("lab", "baseline"), cluster("prod", "restricted"))
	g := before.enter(t)
	r := posture(t, "fix -f . --write "+assume)
	g.Expect(r.code).To(BeZero(), r.err)
	g.Expect(changedFrom(t, before)).To(ConsistOf("prod/web.yaml"))
}

func TestAPatchMatchesEveryNameThatAChartMakesUp(t *testing.T) {
	const inOverlay = "helmCharts: [{name: c}]\n"
	for name, c := range map[string]struct{ madeUp, file, text, chartDir string }{
		"a random text in a release":  {"randAlphaNum 5 | lower", "r.yaml", chartOfRelease, "c/"},
		"a random text in an overlay": {"randAlphaNum 5 | lower", "kustomization.yaml", inOverlay, "charts/c/"},
		"the date in a release":       {`now | date "20060102"`, "r.yaml", chartOfRelease, "c/"},
	} {
		t.Run(name, func(t *testing.T) {
			g := tree{
				c.file:                    c.text,
				c.chartDir + "Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}",
				c.chartDir + "templates/p.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: 'probe-{{ " + c.madeUp + " }}'}, " +
					"spec: {containers: [{name: a, image: a}]}}",
			}.enter(t)
			r := posture(t, "fix -f ."+fixAll)
			g.Expect(r.code).To(BeZero(), r.err)
			g.Expect(onDisk(t)[c.file]).To(ContainSubstring("probe-[a-z0-9]+"))
			g.Expect(posture(t, gateOfAll).code).To(BeZero())
		})
	}
}

func TestWhatIsAcceptedIsNotLeftToDecide(t *testing.T) {
	agent := func(name string) string { return deployment(name, "hostPID: true\n"+bare) }
	const settings = "accept: [{kind: Deployment, namespace: default, name: agent, reason: r, checks: [hostNamespaces]}]"
	g := tree{".posture.yaml": settings, "agent.yaml": agent("agent"), "other.yaml": agent("other")}.enter(t)
	r := posture(t, "fix -f . --level baseline")
	g.Expect(r.err).To(And(ContainSubstring("default/other still fails"), Not(ContainSubstring("default/agent still fails"))))
	g.Expect(r.err).To(ContainSubstring("1 accepted, 1 left"))
	g.Expect(posture(t, "fix -f agent.yaml --level baseline").err).NotTo(ContainSubstring("Next:"))
}

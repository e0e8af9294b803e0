package fix_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

const (
	fluxSource   = "sourceRef: {kind: GitRepository, name: flux-system}"
	fluxDeployer = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\nspec:\n  " +
		fluxSource + "\n  path: apps\n"
	fixAll = " --level restricted --write " + assume
)

const sharedRelease = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec:\n"

func TestAReleaseIsFixedInItsOwnValues(t *testing.T) {
	const application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\nspec:\n" +
		"  source:\n    repoURL: https://example.com/a\n    path: c\n"
	const release = sharedRelease + "  chart: {spec: {chart: c, " + fluxSource + "}}\n"
	shared := tree{
		"c/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "c/values.yaml": "pod: {}\nsecurityContext: {}\n",
		"c/templates/p.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n" +
			"  securityContext: {{ toJson .Values.pod }}\n" +
			"  containers:\n  - {name: a, image: a, securityContext: {{ toJson .Values.securityContext }} }\n",
	}
	for name, c := range map[string]struct{ deployer, changed string }{
		"a HelmRelease":          {release, "d.yaml"},
		"an Application":         {application, "d.yaml"},
		"one with a values file": {application + "    helm: {valueFiles: [../prod.yaml]}\n", "prod.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			before := with(shared, tree{"d.yaml": c.deployer, "prod.yaml": "a: 1\n"})
			g := before.enter(t)
			r := posture(t, "fix -f . --repo https://example.com/a"+fixAll)
			g.Expect(r.code).To(BeZero(), r.out+r.err)
			g.Expect(changedFrom(t, before)).To(ConsistOf(c.changed))
			gate := "report -f . --repo https://example.com/a --level restricted --fail-on blockers"
			g.Expect(posture(t, gate).code).To(BeZero())
		})
	}
	t.Run("one that an overlay patches", func(t *testing.T) {
		before := with(shared, tree{
			"base/r.yaml": release + "  values: {pod: {runAsUser: 7}}\n", "base/kustomization.yaml": "resources: [r.yaml]",
			"prod/kustomization.yaml": "{resources: [../base], patches: [{path: values.yaml}]}",
			"prod/values.yaml":        sharedRelease + "  values:\n    pod:\n      fsGroup: 7\n",
		})
		g := before.enter(t)
		r := posture(t, "fix -f ."+fixAll)
		g.Expect(r.code).To(BeZero(), r.out+r.err)
		g.Expect(changedFrom(t, before)).To(ConsistOf("prod/values.yaml"))
		g.Expect(posture(t, "report -f . --level restricted --fail-on blockers").code).To(BeZero())
	})
}

func TestASharedFileIsNotEditedForOneOfItsDeployments(t *testing.T) {
	for name, c := range map[string]struct{ other, paths, says string }{
		"the other is not given": {fluxDeployer, "-f clusters/a -f apps", "may also be deployed by clusters/b/k.yaml"},
		"the other does not build": {
			fluxDeployer + "  patches: [{patch: broken}]\n", "-f .", "was not judged and so cannot be checked",
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := tree{
				"clusters/a/k.yaml": fluxDeployer, "clusters/b/k.yaml": c.other, "apps/web.yaml": deployment("web", bare),
			}
			g := before.enter(t)
			r := posture(t, "fix "+c.paths+fixAll)
			g.Expect(r.code).To(Equal(3))
			g.Expect(r.out + r.err).To(ContainSubstring(c.says))
			g.Expect(changedFrom(t, before)).To(BeEmpty())
		})
	}
}

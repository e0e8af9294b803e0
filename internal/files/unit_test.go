package files_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/worker"
)

// readUnit reads with workers of its own, which know nothing of any earlier render.
func readUnit(t *testing.T, unit *files.Unit) []files.Object {
	t.Helper()
	workers := worker.NewPool()
	defer workers.Close()
	objects, notJudged, err := unit.Read(t.Context(), workers)
	NewWithT(t).Expect(notJudged, err).To(BeEmpty())
	return objects
}

func TestAUnitIsReadAgainWithEdits(t *testing.T) {
	g := NewWithT(t)
	objects, _ := tree{
		"c/Chart.yaml":            chartFile,
		"c/templates/p.yaml":      pod(`{{ .Values.a | default "a" }}{{ .Values.b }}`),
		"more.yaml":               "b: 1",
		"base/kustomization.yaml": "resources: [p.yaml]",
		"base/p.yaml":             pod("b"),
		"k/kustomization.yaml":    "resources: [../base]",
		"p.yaml":                  pod("c"),
	}.read(t, files.Input{Paths: []string{"c", "k", "p.yaml"}, Values: []string{"more.yaml"}})
	edited := map[string][]byte{
		"c/values.yaml":           []byte("a: x"),
		"more.yaml":               []byte("b: 2"),
		"base/kustomization.yaml": []byte("resources: [new.yaml]"),
		"base/new.yaml":           []byte(pod("new")),
		"p.yaml":                  []byte(pod("z")),
	}
	var with, without []files.Object
	for _, object := range objects {
		unit := files.UnitOf(object.Source)
		with = append(with, readUnit(t, unit.WithEdits(edited))...)
		without = append(without, readUnit(t, unit)...)
	}
	g.Expect(names(with)).To(Equal("x2 new z"))
	g.Expect(names(without)).To(Equal("a1 b c"))
	g.Expect(files.UnitOf(objects[1].Source).Files).To(
		Equal([]string{"base/kustomization.yaml", "base/p.yaml", "k/kustomization.yaml"}))
}

func TestAUnitAloneDecidesWhatAChartRenders(t *testing.T) {
	objects, _ := tree{
		"Chart.yaml":  chartFile,
		"values.yaml": "{a: own, b: own, c: own}",
		"templates/p.yaml": pod(
			"{{ .Release.Name }}.{{ .Release.Namespace }}.{{ .Values.a }}.{{ .Values.b }}.{{ .Values.c }}",
		) + "  hostPID: {{ .Values.pid }}",
	}.read(t, files.Input{})
	g := NewWithT(t)
	g.Expect(names(objects)).To(Equal("release-name.default.own.own.own"))

	unit := *files.UnitOf(objects[0].Source)
	unit.Release = helm.Release{Name: "web", Namespace: "shop"}
	unit.Values = []files.ValuesLayer{
		{File: "weak.yaml", Text: []byte("b: weak\nc: weak\npid: true")},
		{File: "strong.yaml", Text: []byte("c: strong")},
	}
	expectPlaces(t, readUnit(t, &unit), map[string]string{"web.shop.own.weak.strong /spec/hostPID": "weak.yaml:3:1"})
}

func TestAChartKeepsItsKeysInAnotherProcess(t *testing.T) {
	const generated = `{{ list (genCA "a" 1).Cert (genPrivateKey "ecdsa") (htpasswd "a" "b") | toJson }}`
	objects, _ := tree{"Chart.yaml": chartFile, "templates/p.yaml": pod("p") + "    args: " + generated}.
		read(t, files.Input{})
	g := NewWithT(t)
	g.Expect(string(objects[0].JSON())).To(MatchRegexp(`BEGIN CERTIFICATE.*BEGIN EC PRIVATE KEY.*"a:\$2a`))
	g.Expect(readUnit(t, files.UnitOf(objects[0].Source))[0].JSON()).To(Equal(objects[0].JSON()))
}

func TestARunawayChartIsOneThingNotJudged(t *testing.T) {
	objects, coverage := tree{
		"a/Chart.yaml": chartFile, "a/templates/p.yaml": pod("a"),
		"b/Chart.yaml":       chartFile,
		"b/templates/p.yaml": `{{ $d := dict }}{{ $_ := set $d "a" $d }}{{ merge $d $d }}{{ $d }}`,
		"c/Chart.yaml":       chartFile, "c/templates/p.yaml": `{{ repeat 2000000000 "x" }}`,
		"d/Chart.yaml": chartFile, "d/templates/p.yaml": pod("d"),
	}.read(t, files.Input{})
	g := NewWithT(t)
	g.Expect(names(objects)).To(Equal("a d"))
	g.Expect(coverage.NotJudged).To(HaveExactElements(
		MatchError(MatchRegexp("^b/Chart.yaml:1: Chart b: it seems to expand without end: .* overflows the stack$")),
		MatchError(MatchRegexp("^c/Chart.yaml:1: Chart c: it seems to expand without end: .* 256 MiB of memory$")),
	))
}

func TestObjectsComeInAFixedOrder(t *testing.T) {
	all := tree{}
	var charts, overlays []string
	for i := range 40 {
		chart, overlay := fmt.Sprintf("chart-%02d", i), fmt.Sprintf("a-overlay-%02d", i)
		all[chart+"/Chart.yaml"] = chartFile
		// Some charts take much longer than those after them.
		all[chart+"/templates/p.yaml"] = fmt.Sprintf("{{ range %d }}{{ end }}", i%2*200_000) + pod(chart)
		all[overlay+"/kustomization.yaml"] = "resources: [p.yaml]"
		all[overlay+"/p.yaml"] = pod(overlay)
		charts = append(charts, chart)
		overlays = append(overlays, overlay)
	}
	objects, _ := all.read(t, files.Input{})
	NewWithT(t).Expect(strings.Fields(names(objects))).To(Equal(slices.Concat(charts, overlays)))
}

package kustomize

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

const helmGenerator = "HelmChartInflationGenerator"

// Chart is one that a kustomization has Helm render. kustomize would run the helm program for that, so the build gets
// the output as a resource instead.
type Chart struct {
	// HelmChart has the real paths of its values files.
	types.HelmChart

	// Dir holds the chart. It is empty if the chart has to come from its repository.
	Dir string
	// Output stands for what it renders. It is not on the disk.
	Output string
	// File and Entry say where its settings are written.
	File  string
	Entry fieldpath.Path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (g *Graph) linkCharts(k *Kustomization) {
	f := &k.fields
	charts, globals := types.SplitHelmParameters(f.HelmChartInflationGenerator)
	if f.HelmGlobals != nil {
		globals = *f.HelmGlobals
	}
	for i, chart := range slices.Concat(f.HelmCharts, charts) {
		entry := fieldpath.New("helmCharts").Index(i)
		g.addChart(k, globals, Chart{HelmChart: chart, File: k.File, Entry: entry})
	}
	f.HelmCharts, f.HelmChartInflationGenerator = nil, nil
	f.Generators = slices.DeleteFunc(f.Generators, func(entry string) bool { return g.linkChartGenerator(k, entry) })
}

// linkChartGenerator returns false unless an entry of generators is a file with the settings of one chart.
func (g *Graph) linkChartGenerator(k *Kustomization, entry string) bool {
	if isInline(entry) || remote.MatchString(entry) {
		return false
	}
	path, _ := resolve(filepath.Join(k.Dir, entry))
	raw, err := g.content(path)
	if err != nil || len(slices.Collect(object.Documents(object.Span{Text: raw}))) != 1 {
		return false
	}
	var settings struct {
		types.TypeMeta
		types.HelmGlobals
		types.HelmChart
	}
	err = yaml.Unmarshal(raw, &settings)
	if err != nil || settings.Kind != helmGenerator || settings.APIVersion != konfig.BuiltinPluginApiVersion {
		return false
	}
	g.entry(k, entry)
	g.addChart(k, settings.HelmGlobals, Chart{HelmChart: settings.HelmChart, File: path})
	return true
}

func (g *Graph) addChart(k *Kustomization, globals types.HelmGlobals, chart Chart) {
	home := cmp.Or(globals.ChartHome, types.HelmDefaultHome)
	if !filepath.IsAbs(home) {
		home = filepath.Join(k.Dir, home)
	}
	if chart.Repo != "" && chart.Version != "" {
		home = filepath.Join(home, chart.Name+"-"+chart.Version)
	}
	dir, isDir := resolve(filepath.Join(home, chart.Name))
	if isDir {
		chart.Dir = dir
	} else if chart.Repo == "" {
		k.refuse(chart.Name, fmt.Sprintf("the chart %s is not in chartHome, and has no repo", chart.Name))
	}
	if chart.ValuesFile != "" {
		chart.ValuesFile, _ = g.entry(k, chart.ValuesFile)
	}
	for i, entry := range chart.AdditionalValuesFiles {
		chart.AdditionalValuesFiles[i], _ = g.entry(k, entry)
	}
	chart.Namespace = cmp.Or(chart.Namespace, k.fields.Namespace)
	name := fmt.Sprintf("output of chart %d.yaml", len(k.Charts))
	chart.Output = filepath.Join(k.Dir, name)
	k.Charts = append(k.Charts, chart)
	k.Resources = append(k.Resources, chart.Output)
	k.fields.Resources = append(k.fields.Resources, name)
	k.isChanged = true
}

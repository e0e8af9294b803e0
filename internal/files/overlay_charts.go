package files

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/files/worker"
)

// inflation is the render of a chart that a kustomization names.
type inflation struct {
	output string
	render render
}

// prepareCharts reads those of a kustomization and of all that it builds on.
func (u *Unit) prepareCharts(
	ctx context.Context, source *overlayReader, k *kustomize.Kustomization,
) ([]inflation, error) {
	var all []inflation
	for _, part := range k.All() {
		for _, chart := range part.Charts {
			if chart.Dir == "" && chart.Repo == "" {
				continue // The request is refused for it.
			}
			unit, err := u.newInflatedChart(ctx, source, chart)
			if err != nil {
				return nil, err
			}
			all = append(all, inflation{chart.Output, unit.prepare(ctx, source)})
			u.uses = append(u.uses, unit.uses...)
			if chart.Dir != "" {
				u.Files = append(u.Files, unit.Files...)
			}
		}
	}
	return all, nil
}

func (u *Unit) newInflatedChart(ctx context.Context, source *overlayReader, chart kustomize.Chart) (*Unit, error) {
	path := chart.Dir
	if path == "" {
		var err error
		path, err = u.run.sources.Cache.Chart(ctx, chart.Repo, chart.Name, chart.Version)
		if err != nil {
			return nil, fmt.Errorf("its chart %w", err)
		}
	}
	unit := u.run.newChartAt(u.nameOf(path), path)
	unit.Edited, unit.Seed, unit.tree = u.Edited, u.Seed, u.tree
	unit.Release = helm.Release{
		Name: cmp.Or(chart.ReleaseName, "release-name"), Namespace: cmp.Or(chart.Namespace, "default"),
	}
	unit.release.Capabilities = helm.Capabilities{KubeVersion: chart.KubeVersion, APIVersions: chart.ApiVersions}
	if u.plan != nil {
		edits, capabilities := u.plan.Overlay.Edits, &unit.release.Capabilities
		capabilities.KubeVersion = cmp.Or(edits.KubeVersion, chart.KubeVersion)
		if len(edits.APIVersions) > 0 {
			capabilities.APIVersions = edits.APIVersions
		}
	}
	unit.release.SkipsTests = chart.SkipTests

	fileLayer := func(path string) ValuesLayer {
		return ValuesLayer{File: u.nameOf(path), Text: source.text(u, path).Text}
	}
	settings := &object.Document{Span: source.text(u, chart.File)}
	inline := ValuesLayer{File: u.nameOf(chart.File), Text: []byte("{}"), Find: func(path []string) Place {
		return settings.Place(settings.Find(chart.Entry.Child("valuesInline").Child(path...)))
	}}
	if len(chart.ValuesInline) > 0 {
		inline.Text, _ = json.Marshal(chart.ValuesInline) // They came from JSON.
	}
	var base []ValuesLayer
	if chart.ValuesFile != "" {
		base = append(base, fileLayer(chart.ValuesFile))
	}
	switch {
	case chart.ValuesMerge == "replace" && len(chart.ValuesInline) > 0:
		unit.Values = []ValuesLayer{inline}
	case chart.ValuesMerge == "merge" && base == nil:
		// The chart's own values then win over the inline ones.
		unit.Values = append([]ValuesLayer{inline}, unit.defaults(ctx)...)
	case chart.ValuesMerge == "merge":
		unit.Values = append([]ValuesLayer{inline}, base...)
	default:
		unit.Values = append(base, inline)
	}
	for _, path := range chart.AdditionalValuesFiles {
		unit.Values = append(unit.Values, fileLayer(path))
	}
	unit.place = func() Place { return inline.Find(nil) }
	return unit, nil
}

// defaults returns a chart's own values as a layer. A chart that cannot be read has none, and fails later.
func (u *Unit) defaults(ctx context.Context) []ValuesLayer {
	files, _ := u.chartFiles(ctx)
	at := slices.IndexFunc(files, func(f *helm.File) bool { return f.Name == "values.yaml" })
	if at < 0 {
		return nil
	}
	return []ValuesLayer{{File: u.nameInChart("values.yaml"), Text: files[at].Data}}
}

// inflate renders the charts. It returns their objects by the files that stand for them, and the faults apart.
func (u *Unit) inflate(
	ctx context.Context, workers *worker.Pool, charts []inflation,
) (map[string][]Object, []result, error) {
	supplied := map[string][]Object{}
	var faults []result
	for _, chart := range charts {
		all, err := chart.render(ctx, workers)
		if err != nil {
			return nil, nil, err
		}
		var objects []Object
		for one, fault := range all {
			if fault != nil {
				faults = append(faults, result{fault: fault})
			} else {
				objects = append(objects, UnitOf(one.Source).editable(one))
			}
		}
		// kustomize never renders an upgrade, which is where a second form of an object comes from.
		supplied[chart.output] = append(inBatches(objects), nil)[0]
	}
	return supplied, faults, nil
}

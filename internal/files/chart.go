package files

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/files/worker"
)

func isChartFile(name string) bool { return filepath.Base(name) == "Chart.yaml" }

// isChartArchive looks at the first name in the archive, which `helm package` makes that of Chart.yaml.
func isChartArchive(f file) bool {
	if !strings.HasSuffix(f.name, ".tgz") && !strings.HasSuffix(f.name, ".tar.gz") {
		return false
	}
	raw, _ := readRegularFile(f.name)
	unzipped, err := gzip.NewReader(bytes.NewReader(raw))
	if err != nil {
		return false
	}
	first, err := tar.NewReader(unzipped).Next()
	return f.isNamed || err == nil && isChartFile(first.Name)
}

// partOfChart matches the files that Helm itself makes use of. The chart's other files may be manifests of their own.
var partOfChart = regexp.MustCompile(`^(charts/[^/]+/)*(templates/.*|crds/.*|charts/[^/]+\.tgz|` +
	`values\.yaml|values\.schema\.json|(Chart|requirements)\.(yaml|lock))$`)

// isChartSettings is true of the files that Helm parses as it loads a chart.
func isChartSettings(name string) bool {
	settings := []string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", "values.yaml"}
	return slices.Contains(settings, path.Base(name))
}

// planCharts returns each chart that is neither a subchart nor a dependency of another.
func (r *reader) planCharts(ctx context.Context, files []file) []*standalone {
	var found []file
	for _, f := range files {
		if isChartFile(f.name) || isChartArchive(f) {
			found = append(found, f)
		}
	}
	if len(found) == 0 && len(r.values) > 0 {
		r.coverage.Warnings = append(r.coverage.Warnings, r.valuesFlag()+" has no effect, since the files hold no chart")
	}
	// A chart comes before those inside it.
	depth := func(f file) int { return strings.Count(f.real, string(filepath.Separator)) }
	slices.SortStableFunc(found, func(a, b file) int { return cmp.Compare(depth(a), depth(b)) })
	var charts []*standalone
	isDependency := map[string]bool{}
	for _, main := range found {
		_, isSubchart := r.claimed[main.real]
		if isSubchart && !main.isTop {
			continue
		}
		unit := r.newChart(main)
		r.charts = append(r.charts, unit.real)
		r.claim(main.real, !main.isExcluded)
		chart := &standalone{Unit: unit, file: main, isOpaque: unit.IsArchive()}
		parts, _ := unit.chartFiles(ctx) // Its render reports a failure.
		for _, part := range parts {
			chart.isOpaque = chart.isOpaque || strings.HasSuffix(part.Name, ".tgz")
			resolved, err := RealPath(unit.nameInChart(part.Name))
			if err == nil && partOfChart.MatchString(part.Name) && !unit.IsArchive() {
				chart.texts = append(chart.texts, resolved)
				r.claim(resolved, !main.isExcluded)
			}
		}
		if main.isExcluded {
			continue
		}
		charts = append(charts, chart)
		for _, path := range unit.uses {
			isDependency[path] = isDependency[path] || path != main.real
		}
	}
	return slices.DeleteFunc(charts, func(s *standalone) bool { return isDependency[s.file.real] && !s.file.isTop })
}

func (r *reader) valuesFlag() string {
	if r.values[0].File == "" {
		return "--set"
	}
	return "--values"
}

// newChart returns the unit of a chart that nothing deploys. Its release has the name that `helm template` gives.
func (r *reader) newChart(main file) *Unit {
	unit := r.newUnit(Chart, main)
	unit.Release = helm.Release{Name: "release-name", Namespace: r.namespace}
	unit.Values = r.values
	if !isChartFile(main.name) {
		unit.Path = main.name
		unit.real = main.real
	}
	return unit
}

// IsArchive is true for a packaged chart.
func (u *Unit) IsArchive() bool { return u.main == u.Path }

// nameInChart returns the name in answers of one of the chart's files.
func (u *Unit) nameInChart(name string) string {
	if name == "" || u.IsArchive() {
		return u.main
	}
	for mount := name; mount != "." && mount != "/"; mount = path.Dir(mount) {
		if dir, isMounted := u.mounts[mount]; isMounted {
			return filepath.Join(dir, filepath.FromSlash(name[len(mount):]))
		}
	}
	return filepath.Join(u.Path, filepath.FromSlash(name))
}

// chartRequest returns all that a worker needs to render the chart from its files.
func (u *Unit) chartRequest(files []*helm.File) (*helm.Request, error) {
	for _, f := range files {
		if !isChartSettings(f.Name) {
			continue
		}
		if err := object.CheckAliases(u.nameInChart(f.Name), f.Data); err != nil {
			return nil, err
		}
	}
	values := slices.Clone(u.Values)
	for i, layer := range values {
		var err error
		values[i], err = u.editedLayer(layer)
		if err != nil {
			return nil, err
		}
	}
	if u.release.DropsDefaults {
		files = slices.DeleteFunc(slices.Clone(files), func(f *helm.File) bool { return f.Name == "values.yaml" })
	}
	capabilities := u.release.Capabilities
	capabilities.KubeVersion = cmp.Or(capabilities.KubeVersion, u.run.capabilities.KubeVersion)
	if len(capabilities.APIVersions) == 0 {
		capabilities.APIVersions = u.run.capabilities.APIVersions
	}
	return &helm.Request{
		Files: files, Release: u.Release, Values: values, Keys: u.keys, Seed: u.Seed,
		Capabilities: capabilities, SkipsSchema: u.release.SkipsSchema, SkipsCRDs: u.release.SkipsCRDs,
		HasNullsOfHelm3: u.release.HasNullsOfHelm3,
	}, nil
}

// RenderChart returns a chart's values and templates, and its output as text.
func (u *Unit) RenderChart(ctx context.Context, workers *worker.Pool) (*helm.Rendering, error) {
	again := *u // Reading notes the files.
	files, err := again.chartFiles(ctx)
	if err != nil {
		return nil, err
	}
	request, err := u.chartRequest(files)
	if err != nil {
		return nil, err
	}
	return workers.RenderChart(ctx, request, worker.ChartLimits(request))
}

// prepareChart takes the results of chartFiles.
func (u *Unit) prepareChart(files []*helm.File, err error) render {
	var request *helm.Request
	if err == nil {
		request, err = u.chartRequest(files)
	}
	var renderers []*kustomize.Amendment
	if err == nil {
		renderers, err = u.postRenderers()
	}
	if err != nil {
		return finished(failure(u.describeFailedChart(files, err)))
	}
	return func(ctx context.Context, workers *worker.Pool) (results, error) {
		all, err := u.renderRelease(ctx, workers, request)
		for _, renderer := range renderers {
			if err == nil {
				all, err = u.postRender(ctx, workers, renderer, all)
			}
		}
		if fault, isFault := errors.AsType[*worker.Failure](err); isFault {
			return failure(u.describeFailedChart(files, fault)), nil
		}
		return replay(all), err
	}
}

// describeFailedChart prefers a syntax error with its line to Helm's own message.
func (u *Unit) describeFailedChart(files []*helm.File, err error) NotJudged {
	if isRunaway(err) {
		return u.notJudged(err.Error())
	}
	for _, f := range files {
		if isChartSettings(f.Name) {
			err = cmp.Or(object.FindSyntaxError(u.nameInChart(f.Name), f.Data), err)
		}
	}
	return u.notJudged(oneLine(err.Error())).Because(err)
}

func isRunaway(err error) bool {
	fault, isFault := errors.AsType[*worker.Failure](err)
	return isFault && fault.IsRunaway
}

// oneLine makes a library's message fit a list.
func oneLine(message string) string {
	const most = 500
	runes := []rune(strings.Join(strings.Fields(message), " "))
	if len(runes) > most {
		return string(runes[:most/2]) + " … " + string(runes[len(runes)-most/2:])
	}
	return string(runes)
}

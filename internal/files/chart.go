package files

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/object"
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
var partOfChart = regexp.MustCompile(`^(charts/[^/]+/)*(templates/.*|crds/.*|charts/[^/]+\.tgz|values\.yaml|values\.schema\.json|(Chart|requirements)\.(yaml|lock))$`)

// isChartSettings is true of the files that Helm parses as it loads a chart.
func isChartSettings(name string) bool {
	return slices.Contains([]string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", "values.yaml"}, path.Base(name))
}

// readCharts renders each chart that is not a subchart of another.
func (r *reader) readCharts(files []file, values []string) error {
	found := slices.DeleteFunc(slices.Clone(files), func(f file) bool { return !isChartFile(f.name) && !isChartArchive(f) })
	if len(found) == 0 && len(values) > 0 {
		r.coverage.Warnings = append(r.coverage.Warnings, "--values has no effect, since the files hold no chart")
	}
	// A chart comes before those inside it.
	slices.SortStableFunc(found, func(a, b file) int {
		return cmp.Compare(strings.Count(a.real, string(filepath.Separator)), strings.Count(b.real, string(filepath.Separator)))
	})
	for _, main := range found {
		if _, isSubchart := r.claimed[main.real]; isSubchart && !main.isTop {
			continue
		}
		unit := r.newUnit(Chart, main)
		if unit.Values = values; !isChartFile(main.name) {
			unit.Path, unit.real = main.name, main.real
		}
		r.charts = append(r.charts, unit.real)
		r.claim(main.real, !main.isExcluded)
		parts, err := unit.chartFiles(Changes{})
		for _, part := range parts {
			if resolved, err := realPath(unit.nameInChart(part.Name)); err == nil && partOfChart.MatchString(part.Name) {
				r.claim(resolved, !main.isExcluded)
			}
		}
		if main.isExcluded {
			continue
		}
		if err := r.visitRendered(unit.renderFiles(parts, err, Changes{})); err != nil {
			return err
		}
	}
	return nil
}

// IsArchive is true for a packaged chart.
func (u *Unit) IsArchive() bool { return u.main == u.Path }

// nameInChart returns the name in answers of one of the chart's files.
func (u *Unit) nameInChart(name string) string {
	if name == "" || u.IsArchive() {
		return u.main
	}
	return filepath.Join(u.Path, filepath.FromSlash(name))
}

// chartFiles reads what Helm's loader would. With an error, it returns what it has read so far.
func (u *Unit) chartFiles(changes Changes) ([]*helm.File, error) {
	if u.IsArchive() {
		raw, err := changes.read(u.Path)
		if err != nil {
			return nil, err
		}
		return archive.LoadArchiveFiles(bytes.NewReader(raw))
	}
	rules := ignore.Empty()
	if raw, err := changes.read(u.nameInChart(ignore.HelmIgnore)); err == nil {
		if rules, err = ignore.Parse(bytes.NewReader(raw)); err != nil {
			return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
		}
	}
	rules.AddDefaults()
	w := chartWalker{unit: u, changes: changes, rules: rules, content: map[string][]byte{}}
	err := w.directory("", []string{u.real})
	for name, raw := range changes.Files {
		if below, err := filepath.Rel(u.Path, name); err == nil && filepath.IsLocal(below) {
			w.content[filepath.ToSlash(below)] = raw
		}
	}
	var files []*helm.File
	u.Files = nil
	for _, name := range slices.Sorted(maps.Keys(w.content)) {
		files = append(files, &helm.File{Name: name, Data: bytes.TrimPrefix(w.content[name], []byte(object.ByteOrderMark))})
		u.Files = append(u.Files, u.nameInChart(name))
	}
	u.Files = append(u.Files, u.Values...)
	return files, err
}

type chartWalker struct {
	unit    *Unit
	changes Changes
	rules   *ignore.Rules
	content map[string][]byte
	size    int64
}

// directory follows links, as Helm does. parents are the real paths of the directories on the way here.
func (w *chartWalker) directory(dir string, parents []string) error {
	children, err := os.ReadDir(parents[len(parents)-1])
	for _, child := range children {
		name := path.Join(dir, child.Name())
		if err := w.child(name, parents); err != nil {
			return err
		}
	}
	return cause(err)
}

func (w *chartWalker) child(name string, parents []string) error {
	shown := w.unit.nameInChart(name)
	info, err := os.Stat(shown)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !partOfChart.MatchString(name):
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", shown, cause(err))
	case name == ".git" || w.rules.Ignore(name, info):
		return nil
	}
	// Every entry counts, so that links between directories cannot make the walk endless.
	if w.size += info.Size() + 1024; w.size > helm.MaxBytes {
		return fmt.Errorf("it is larger than the limit of %d MiB: list what it does not need in .helmignore", helm.MaxBytes>>20)
	}
	if !info.IsDir() {
		if w.content[name], err = w.changes.read(shown); err != nil {
			return fmt.Errorf("%s: %w", shown, err)
		}
		return nil
	}
	resolved, err := realPath(shown)
	if err != nil || slices.Contains(parents, resolved) {
		return fmt.Errorf("%s: the link leads in a circle", shown)
	}
	return w.directory(name, append(slices.Clone(parents), resolved))
}

func parseValues(name string, raw []byte) (map[string]any, error) {
	text, err := object.ToText(name, raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if err := object.CheckAliases(name, raw); err != nil {
		return nil, err
	}
	values, err := loader.LoadValues(bytes.NewReader(text.Text))
	if err != nil {
		return nil, cmp.Or(object.FindSyntaxError(name, raw), fmt.Errorf("%s: %w", name, err))
	}
	return values, nil
}

// overrides returns the content of one of the --values files.
func (u *Unit) overrides(name string, changes Changes) []byte {
	if raw, isChanged := changes.Files[name]; isChanged {
		return raw
	}
	return u.input.values[name]
}

// LoadChart returns a chart with its values, after some changes.
func (u *Unit) LoadChart(changes Changes) (*helm.Chart, error) {
	again := *u
	files, err := again.chartFiles(changes)
	if err != nil {
		return nil, err
	}
	loaded, _, err := u.load(files, changes, false)
	return loaded, err
}

func (u *Unit) load(files []*helm.File, changes Changes, render bool) (*helm.Chart, []*helm.Output, error) {
	values, size := map[string]any{}, helm.Size(files)
	for _, name := range u.Values {
		more, err := parseValues(name, u.overrides(name, changes))
		if err != nil {
			return nil, nil, err
		}
		values, size = loader.MergeMaps(values, more), size+len(u.overrides(name, changes))
	}
	for _, f := range files {
		if isChartSettings(f.Name) {
			if err := object.CheckAliases(u.nameInChart(f.Name), f.Data); err != nil {
				return nil, nil, err
			}
		}
	}
	var (
		loaded  *helm.Chart
		outputs []*helm.Output
	)
	err := watch(u, size, func() (err error) {
		if loaded, err = helm.Load(files, loader.MergeMaps(values, changes.Values), u.input.namespace); err == nil && render {
			outputs, err = loaded.Render()
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return loaded, outputs, nil
}

func (u *Unit) renderChart(changes Changes) iter.Seq2[Object, error] {
	files, err := u.chartFiles(changes)
	return u.renderFiles(files, err, changes)
}

// renderFiles takes the results of chartFiles.
func (u *Unit) renderFiles(files []*helm.File, err error, changes Changes) iter.Seq2[Object, error] {
	var (
		loaded  *helm.Chart
		outputs []*helm.Output
	)
	if err == nil {
		loaded, outputs, err = u.load(files, changes, true)
	}
	if errors.Is(err, ErrRunaway) {
		return failure(err)
	} else if err != nil {
		for _, f := range files {
			if isChartSettings(f.Name) {
				err = cmp.Or(object.FindSyntaxError(u.nameInChart(f.Name), f.Data), err)
			}
		}
		return failure(u.notJudged(oneLine(err.Error())))
	}
	values := u.newChartValues(loaded, changes)
	return func(yield func(Object, error) bool) {
		for _, output := range outputs {
			if output.Template != "" && u.input.exclusions.cover(u.nameInChart(output.Template)) {
				continue
			}
			rendered := &renderedText{unit: u, output: output, values: values}
			reader := object.Reader{Unit: u, WithoutKind: u.input.withoutKind, Origins: rendered.source}
			for one, err := range reader.Parse(rendered.documents()) {
				if !yield(one, rendered.relocate(err)) {
					return
				}
			}
		}
	}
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

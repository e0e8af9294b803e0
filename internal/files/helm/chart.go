// Package helm renders a Helm chart with Helm's own loader and engine, as `helm template` does. It uses no network,
// stops a chart that expands without end, and knows which template wrote each byte of the output.
package helm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
)

// MaxBytes is the size limit of a chart, and of each archive once it is unpacked.
const MaxBytes = 32 << 20

func init() { archive.MaxDecompressedChartSize = MaxBytes }

// File is one of a chart's files. Its name starts at the chart's directory, and has forward slashes.
type File = archive.BufferedFile

// Chart is a loaded chart with its values.
type Chart struct {
	// Loaded has its subcharts under their aliases, and without those that are turned off.
	Loaded *chart.Chart
	// Values are the defaults of all its charts, with the overrides.
	Values map[string]any

	// context is what templates see as $.
	context common.Values
	// names finds a file's name by its first byte, which the loader does not copy.
	names map[*byte]string
	size  int
}

// Size is how much input the files are, with a guess at what archives unpack to.
func Size(files []*File) int {
	size := 0
	for _, file := range files {
		if size += len(file.Data); strings.HasSuffix(file.Name, ".tgz") {
			size += 9 * len(file.Data)
		}
	}
	return size
}

// Load prepares a chart for a namespace.
func Load(files []*File, overrides map[string]any, namespace string) (*Chart, error) {
	c := &Chart{names: map[*byte]string{}, size: Size(files) + len(fmt.Sprint(overrides))}
	for _, file := range files {
		if len(file.Data) > 0 {
			c.names[&file.Data[0]] = file.Name
		}
	}
	var err error
	if c.Loaded, err = loader.LoadFiles(files); err != nil {
		return nil, err
	}
	if err := checkDependencies(c.Loaded); err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(c.Loaded, overrides); err != nil {
		return nil, err
	}
	release := common.ReleaseOptions{Name: "release-name", Namespace: namespace, Revision: 1, IsInstall: true}
	// Helm's own check of the values fetches what a schema refers to.
	if c.context, err = commonutil.ToRenderValuesWithSchemaValidation(c.Loaded, overrides, release, nil, true); err != nil {
		return nil, err
	}
	c.Values, _ = c.context["Values"].(common.Values)
	return c, checkValues(c.Loaded, c.Values)
}

func checkDependencies(c *chart.Chart) error {
	var missing []string
	for _, wanted := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == wanted.Name }) {
			missing = append(missing, wanted.Name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("a dependency is missing from charts/ (%s), and posture fetches nothing: run helm dependency build", strings.Join(missing, ", "))
	}
	return nil
}

// checkValues holds values against each chart's schema, unless that needs another file.
func checkValues(c *chart.Chart, values map[string]any) error {
	const url = "file:///values.schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(c.Schema)); err == nil && compiler.AddResource(url, parsed) == nil {
		if schema, err := compiler.Compile(url); err == nil {
			if err := schema.Validate(values); err != nil {
				_, details, _ := strings.Cut(err.Error(), "\n")
				return fmt.Errorf("the values do not meet the schema of %s: %s", c.Name(), details)
			}
		}
	}
	for _, sub := range c.Dependencies() {
		if own, ok := values[sub.Name()].(map[string]any); ok {
			if err := checkValues(sub, own); err != nil {
				return err
			}
		}
	}
	return nil
}

// nameOf returns the name under which a file was given to Load. It is empty for one from an archive.
func (c *Chart) nameOf(file *common.File) string {
	if len(file.Data) == 0 {
		return ""
	}
	return c.names[&file.Data[0]]
}

// each visits a chart and its subcharts, parents first, each with the keys that lead to its values.
func each(c *chart.Chart, prefix []string, visit func(c *chart.Chart, prefix []string)) {
	visit(c, prefix)
	for _, sub := range c.Dependencies() {
		each(sub, append(slices.Clone(prefix), sub.Name()), visit)
	}
}

// ValuesFile is the values.yaml of the chart or of a subchart.
type ValuesFile struct {
	Name string
	Data []byte
	// Prefix is the keys under which its values are found in Chart.Values.
	Prefix []string
}

// ValuesFiles returns those that are in no archive, the strongest first.
func (c *Chart) ValuesFiles() []ValuesFile {
	var files []ValuesFile
	each(c.Loaded, nil, func(sub *chart.Chart, prefix []string) {
		for _, file := range sub.Raw {
			if file.Name == "values.yaml" && c.nameOf(file) != "" {
				files = append(files, ValuesFile{c.nameOf(file), file.Data, prefix})
			}
		}
	})
	return files
}

// Render returns what Helm would install: the output of the templates, hooks included, and the files under crds/.
func (c *Chart) Render() ([]*Output, error) {
	if c.Loaded.Metadata.Type == "library" {
		return nil, nil
	}
	run := newRun(c.size)
	names, originals := map[string]string{}, map[*chart.Chart][]*common.File{}
	each(c.Loaded, nil, func(sub *chart.Chart, prefix []string) {
		if _, isRewritten := originals[sub]; isRewritten {
			return
		}
		originals[sub], sub.Templates = sub.Templates, nil
		for _, file := range originals[sub] {
			source := &source{name: c.nameOf(file), text: string(file.Data), prefix: prefix}
			names[sub.ChartFullPath()+"/"+file.Name] = source.name
			sub.Templates = append(sub.Templates, &common.File{Name: file.Name, Data: []byte(run.rewrite(source, true))})
		}
	})
	texts, err := engine.Engine{CustomTemplateFuncs: run.funcs()}.RenderWithContext(context.Background(), c.Loaded, c.context)
	for sub, templates := range originals {
		sub.Templates = templates
	}
	if run.refusal != nil {
		return nil, run.refusal
	}
	if err != nil {
		// The chart is now known to fail within its limits. Helm's message about the original has the right lines.
		_, original := engine.Engine{}.RenderWithContext(context.Background(), c.Loaded, c.context)
		return nil, cmp.Or(original, err)
	}
	var outputs []*Output
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if !strings.HasSuffix(name, "NOTES.txt") {
			outputs = append(outputs, newOutput(names[name], texts[name], run.outputs[name]))
		}
	}
	for _, crd := range c.Loaded.CRDObjects() {
		file := &source{name: c.nameOf(crd.File), text: string(crd.File.Data)}
		outputs = append(outputs, newOutput(file.name, file.text, []piece{{site: &site{source: file, isText: true}, text: file.text}}))
	}
	return outputs, nil
}

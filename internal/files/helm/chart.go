// Package helm renders one release of a chart with Helm's own loader and engine, as `helm template` does. It uses no
// network, and knows which template or value each field of the output comes from.
//
// Render sets no limit on time or memory, so the commands call it only through package worker.
package helm

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

// MaxBytes is the size limit of a chart, and of each archive once it is unpacked.
const MaxBytes = 32 << 20

func init() { archive.MaxDecompressedChartSize = MaxBytes }

// File is one of a chart's files. Its name starts at the chart's directory, and has forward slashes.
type File = archive.BufferedFile

// loadedChart is a chart with its values.
type loadedChart struct {
	// top has its subcharts under their aliases, and without those that are turned off.
	top *chart.Chart
	// values are the defaults of all its charts, with the overrides.
	values map[string]any
	// context is what templates see as $.
	context common.Values
	// names finds a file's name by its first byte, which the loader does not copy.
	names     map[*byte]string
	isLenient bool
}

func load(request *Request) (*loadedChart, error) {
	overrides, err := Merge(request.Values)
	if err != nil {
		return nil, err
	}
	capabilities, err := request.Capabilities.forHelm()
	if err != nil {
		return nil, err
	}
	top, err := loader.LoadFiles(request.Files)
	if err != nil {
		return nil, err
	}
	if err := checkDependencies(top); err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(top, overrides); err != nil {
		return nil, err
	}
	release := common.ReleaseOptions{
		Name: request.Release.Name, Namespace: request.Release.Namespace, Revision: 1, IsInstall: true,
	}
	if request.IsUpgrade {
		release.Revision, release.IsInstall, release.IsUpgrade = 2, false, true
	}
	// Helm's own check of the values fetches what a schema refers to.
	context, err := commonutil.ToRenderValuesWithSchemaValidation(top, overrides, release, capabilities, true)
	if err != nil {
		return nil, err
	}
	c := &loadedChart{top: top, context: context, names: map[*byte]string{}, isLenient: request.IsVariant}
	c.values, _ = context["Values"].(common.Values)
	for _, file := range request.Files {
		if len(file.Data) > 0 {
			c.names[&file.Data[0]] = file.Name
		}
	}
	if request.HasNullsOfHelm3 {
		if err := c.applyNullDefaults(overrides); err != nil {
			return nil, err
		}
	}
	if request.SkipsSchema {
		return c, nil
	}
	return c, checkValues(top, c.values)
}

func checkDependencies(c *chart.Chart) error {
	var missing []string
	for _, wanted := range c.Metadata.Dependencies {
		isWanted := func(sub *chart.Chart) bool { return sub.Name() == wanted.Name }
		if !slices.ContainsFunc(c.Dependencies(), isWanted) {
			missing = append(missing, wanted.Name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("a dependency is missing from charts/ (%s): run helm dependency build", strings.Join(missing, ", "))
	}
	return nil
}

// compileSchema fails for a schema that refers to another file.
func compileSchema(text []byte) (*jsonschema.Schema, error) {
	const url = "file:///values.schema.json"
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(url, parsed); err != nil {
		return nil, err
	}
	return compiler.Compile(url)
}

// checkValues holds values against each chart's schema, unless that needs another file.
func checkValues(c *chart.Chart, values map[string]any) error {
	if schema, err := compileSchema(c.Schema); err == nil {
		if err := schema.Validate(values); err != nil {
			_, details, _ := strings.Cut(err.Error(), "\n")
			return fmt.Errorf("the values do not meet the schema of %s: %s", c.Name(), details)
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

// nameOf returns the name that a file has in the Request. It is empty for one from an archive.
func (c *loadedChart) nameOf(file *common.File) string {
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

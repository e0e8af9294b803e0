package helm

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

// Request is one release of a chart, with the content of every file that it needs.
type Request struct {
	Files   []*File
	Release Release
	// Values override the chart's own, the last one most.
	Values []ValuesLayer
	// Keys are those of an earlier Rendering, if there was one.
	Keys Keys
	// Seed decides what the chart makes up by chance or from the clock.
	Seed         uint8
	Capabilities Capabilities
	// SkipsSchema leaves the values unchecked.
	SkipsSchema bool
	// SkipsCRDs leaves out the files under crds/.
	SkipsCRDs bool
	// HasNullsOfHelm3 means that a null among a chart's defaults counts.
	HasNullsOfHelm3 bool
	// IsVariant is for a render that only looks for more workloads. "required" and "fail" do not end it, since they
	// mostly ask for what an earlier install has left in the cluster.
	IsVariant, IsUpgrade bool
}

// Release is what templates see as .Release.
type Release struct {
	Name, Namespace string
}

// Size is how many bytes of input it is, with a guess at what archives unpack to.
func (r *Request) Size() int {
	size := 0
	for _, file := range r.Files {
		size += len(file.Data)
		if strings.HasSuffix(file.Name, ".tgz") {
			size += 9 * len(file.Data)
		}
	}
	for _, layer := range r.Values {
		size += len(layer.Text)
	}
	return size
}

// Rendering is what Helm would install: the output of the templates, hooks included, and the files under crds/.
type Rendering struct {
	Outputs []*Output
	// Templates are those of the chart and of the subcharts that are turned on.
	Templates []Template
	Keys      Keys

	// ValuesJSON is what Values decodes.
	ValuesJSON []byte
	// Defaults are the values.yaml files that are in no archive, the strongest first.
	Defaults []defaultValues
	Writers  siteTable
}

// Template is the text of one of a chart's templates.
type Template struct {
	// Name is empty for a template from an archive, and for a text that a chart gives to tpl.
	Name, Text string
	// Prefix is the keys that lead to its chart's values.
	Prefix []string
}

// defaultValues is the values.yaml of the chart or of a subchart.
type defaultValues struct {
	Name string
	Data []byte
	// Prefix is the keys under which its values are merged.
	Prefix []string
}

// Values returns the defaults of all the charts with the overrides, as they were before any template ran.
func (r *Rendering) Values() map[string]any {
	var values map[string]any
	_ = json.Unmarshal(r.ValuesJSON, &values) // Render has encoded them.
	return values
}

// Size is how many bytes the outputs have.
func (r *Rendering) Size() int {
	size := 0
	for _, output := range r.Outputs {
		size += len(output.Text)
	}
	return size
}

// Render renders a release.
func Render(request *Request) (*Rendering, error) {
	c, err := load(request)
	if err != nil {
		return nil, err
	}
	rendering, err := c.describe()
	if err != nil || c.top.Metadata.Type == "library" {
		return rendering, err
	}
	run := newRun(request)
	rendering.Outputs, err = c.render(run)
	if err != nil {
		return nil, err
	}
	if !request.SkipsCRDs {
		rendering.Outputs = append(rendering.Outputs, c.crds(run)...)
	}
	rendering.Writers = run.siteTable
	rendering.Keys = run.keys
	return rendering, nil
}

// describe returns the part of a Rendering that is known before any template has run.
func (c *loadedChart) describe() (*Rendering, error) {
	values, err := json.Marshal(c.values)
	if err != nil {
		return nil, err
	}
	r := &Rendering{ValuesJSON: values}
	each(c.top, nil, func(sub *chart.Chart, prefix []string) {
		for _, file := range sub.Templates {
			r.Templates = append(r.Templates, Template{c.nameOf(file), string(file.Data), prefix})
		}
		for _, file := range sub.Raw {
			if file.Name == "values.yaml" && c.nameOf(file) != "" {
				r.Defaults = append(r.Defaults, defaultValues{c.nameOf(file), file.Data, prefix})
			}
		}
	})
	return r, nil
}

func (c *loadedChart) render(run *run) ([]*Output, error) {
	names := map[string]string{}
	originals := map[*chart.Chart][]*common.File{}
	each(c.top, nil, func(sub *chart.Chart, prefix []string) {
		if _, isRewritten := originals[sub]; isRewritten {
			return
		}
		originals[sub] = sub.Templates
		sub.Templates = nil
		for _, file := range originals[sub] {
			source := Template{c.nameOf(file), string(file.Data), prefix}
			names[sub.ChartFullPath()+"/"+file.Name] = source.Name
			rewritten := &common.File{Name: file.Name, Data: []byte(run.rewrite(source, true))}
			sub.Templates = append(sub.Templates, rewritten)
		}
	})
	texts, err := c.execute(engine.Engine{CustomTemplateFuncs: run.funcs(), LintMode: c.isLenient})
	if err != nil {
		// Helm's message about the original templates has the right lines.
		for sub, templates := range originals {
			sub.Templates = templates
		}
		_, original := c.execute(engine.Engine{CustomTemplateFuncs: run.keys.funcs(), LintMode: c.isLenient})
		return nil, cmp.Or(original, err)
	}
	var outputs []*Output
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if !strings.HasSuffix(name, "NOTES.txt") {
			outputs = append(outputs, newOutput(names[name], texts[name], run.outputs[name]))
		}
	}
	return outputs, nil
}

func (c *loadedChart) crds(run *run) []*Output {
	var outputs []*Output
	for _, crd := range c.top.CRDObjects() {
		file := Template{Name: c.nameOf(crd.File), Text: string(crd.File.Data)}
		whole := run.addSite(site{Source: run.addSource(file), IsText: true})
		outputs = append(outputs, newOutput(file.Name, file.Text, []piece{{Site: whole, Text: file.Text}}))
	}
	return outputs
}

func (c *loadedChart) execute(e engine.Engine) (map[string]string, error) {
	return e.RenderWithContext(context.Background(), c.top, c.context)
}

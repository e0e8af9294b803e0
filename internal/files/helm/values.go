package helm

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// chartValues are the values that a chart was rendered with.
type chartValues struct {
	merged map[string]any
	// files are in order of strength, the strongest first.
	files []*valuesFile
}

type valuesFile struct {
	document *object.Document
	// prefix is the keys under which its values are merged.
	prefix  []string
	repeats func() []object.Repeat
	// find is set if the document is not the text of a file.
	find func(path []string) object.Place
	// isDefault means that it is a chart's own.
	isDefault bool
}

func (f *valuesFile) place(path []string) object.Place {
	if f.find != nil {
		return f.find(path)
	}
	return f.document.Place(f.document.Top().Follow(path))
}

func (r *Rendering) newChartValues(origin Origin) *chartValues {
	values := &chartValues{merged: r.Values()}
	add := func(name string, raw []byte, about valuesFile) {
		text, _ := object.ToText(name, raw)
		for _, source := range slices.Backward(slices.Collect(object.Documents(text))) {
			file := about
			file.document = &object.Document{Span: source}
			file.repeats = sync.OnceValue(func() []object.Repeat {
				repeats, _ := object.FindRepeats(source, file.document.Top().Value)
				return repeats
			})
			values.files = append(values.files, &file)
		}
	}
	for _, layer := range slices.Backward(origin.Values) {
		text := layer.Text
		if layer.Syntax != YAML {
			parsed, _ := layer.Parse() // The chart has been rendered with it.
			text, _ = json.Marshal(parsed)
		}
		add(layer.File, text, valuesFile{find: layer.Find})
	}
	for _, file := range r.Defaults {
		if !origin.IsArchive || origin.IsDeployed {
			add(origin.NameOf(file.Name), file.Data, valuesFile{prefix: file.Prefix, isDefault: true})
		}
	}
	return values
}

// find looks for a rendered field at or below the values that its action names.
func (v *chartValues) find(named [][]string, field []string, rendered *yamlv3.Node) (*valuesFile, []string) {
	for _, start := range named {
		for i := range len(field) + 1 {
			for _, path := range v.candidates(start, field[i:]) {
				value, found := fieldpath.ValueAt(v.merged, path)
				if found && isCopyOf(rendered, value) {
					return v.fileWith(path)
				}
			}
		}
	}
	return nil, nil
}

// candidates returns the paths that the end of a field may have below a value. A template may put elements of its own
// before those of a list.
func (v *chartValues) candidates(start, end []string) [][]string {
	value, _ := fieldpath.ValueAt(v.merged, start)
	list, isList := value.([]any)
	if !isList || len(end) == 0 {
		return [][]string{slices.Concat(start, end)}
	}
	var paths [][]string
	if index, err := strconv.Atoi(end[0]); err == nil {
		for i := min(index, len(list)-1); i >= 0; i-- {
			paths = append(paths, slices.Concat(start, []string{strconv.Itoa(i)}, end[1:]))
		}
	}
	return paths
}

// fileWith returns the strongest file that has a value, and the value's path in it.
func (v *chartValues) fileWith(path []string) (*valuesFile, []string) {
	for _, file := range v.files {
		if len(path) > len(file.prefix) && slices.Equal(path[:len(file.prefix)], file.prefix) {
			own := path[len(file.prefix):]
			if file.document.Top().Follow(own).Depth == len(own) {
				if file.document.File == "" {
					break // A flag gives it.
				}
				return file, own
			}
		}
	}
	return nil, nil
}

// isCopyOf reports whether all that a node holds is in a value too. A template may leave keys out.
func isCopyOf(node *yamlv3.Node, value any) bool {
	node = object.Resolve(node)
	switch v := value.(type) {
	case map[string]any:
		differs := func(e object.Entry) bool { return !isCopyOf(e.Value, v[e.Key.Value]) }
		return node.Kind == yamlv3.MappingNode && !slices.ContainsFunc(object.Entries(node), differs)
	case []any:
		return node.Kind == yamlv3.SequenceNode && slices.EqualFunc(node.Content, v, isCopyOf)
	case nil:
		return node.Tag == "!!null"
	case float64:
		return node.Value == strconv.FormatFloat(v, 'f', -1, 64)
	default:
		return node.Kind == yamlv3.ScalarNode && node.Value == fmt.Sprint(v)
	}
}

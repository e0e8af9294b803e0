package files

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/posture-operator/posture/internal/fieldpath"
	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/object"
)

// renderedText is the output of one of a chart's files, with the way back to templates and values.
type renderedText struct {
	unit   *Unit
	output *helm.Output
	values *chartValues
}

// helmSeparator is where Helm splits its output. Unlike YAML, it needs no space after the dashes.
var helmSeparator = regexp.MustCompile(`(?m)^---`)

// whole ends in a line end, as Helm makes it. That is part of a block of text which comes last.
func (r *renderedText) whole() object.Span {
	return object.Span{File: r.unit.nameInChart(r.output.Template), Line: 1, Text: []byte(r.output.Text + "\n")}
}

func (r *renderedText) documents() iter.Seq[object.Span] {
	return func(yield func(object.Span) bool) {
		rest := r.whole()
		for _, separator := range append(helmSeparator.FindAllIndex(rest.Text, -1), []int{len(rest.Text), len(rest.Text)}) {
			var part object.Span
			part, rest = rest.Cut(separator[0] - rest.Offset)
			_, rest = rest.Cut(separator[1] - separator[0])
			_, part = part.Cut(len(part.Text) - len(bytes.TrimLeft(part.Text, " \t\r\n")))
			for document := range object.Documents(part) {
				if !yield(document) {
					return
				}
			}
		}
	}
}

func (r *renderedText) source(text object.Written) object.Origins { return renderedObject{r, text} }

// place returns that of the template's text or action that wrote something of a width.
func (r *renderedText) place(trace helm.Trace, width int) object.Place {
	if trace.Template == "" {
		trace = helm.Trace{Template: r.output.Template, Line: 1, Column: 1}
	}
	if !trace.IsLiteral {
		width = len("{{")
	}
	if trace.Template == "" || r.unit.IsArchive() {
		trace.Line, trace.Column, width = 1, 1, 1
	}
	return object.Place{fieldpath.Position{File: r.unit.nameInChart(trace.Template), Line: trace.Line, Column: trace.Column}, trace.Column + width}
}

// relocate moves a fault in the text of the output to the template's line.
func (r *renderedText) relocate(err error) error {
	fault, ok := object.AsFaultInText(err)
	if !ok {
		return err
	}
	at := r.place(r.output.Trace(object.OffsetOf(r.whole(), fault.Line, fault.Column)), 1)
	return object.NotJudgedAt(at.Position, "in what it renders: "+fault.Reason)
}

type renderedObject struct {
	text *renderedText
	object.Written
}

func (o renderedObject) Origin() object.Origin {
	return object.Origin{Document: fieldpath.Position{File: o.text.unit.nameInChart(o.text.output.Template), Line: 1, Column: 1}}
}

// Find points into a values file if the field is a copy of a value, and otherwise into a template.
func (o renderedObject) Find(field fieldpath.Path) object.Place {
	m := o.Document.Find(o.Path + field)
	if file, path := o.valueOf(m, field); file != nil {
		return file.document.Place(file.document.Top().Follow(path))
	}
	at := o.Document.Place(m)
	return o.text.place(o.trace(m.Key), at.EndColumn-at.Column)
}

func (o renderedObject) trace(node *yamlv3.Node) helm.Trace {
	return o.text.output.Trace(object.OffsetOf(o.Document.Span, node.Line, node.Column))
}

// valueOf returns the value that was copied to where a field leads, with its path in its file. There may be none.
func (o renderedObject) valueOf(m object.Match, field fieldpath.Path) (*valuesFile, []string) {
	trace := o.trace(m.Value)
	if trace.IsLiteral || m.Depth <= len(o.Path.Steps()) {
		return nil, nil
	}
	return o.text.values.find(trace.Values, (o.Path + field).Steps()[:m.Depth], object.Resolve(m.Value))
}

// Repeats adds the values that their files give twice.
func (o renderedObject) Repeats(own []object.Repeat, matters func(fieldpath.Path) bool) []object.Repeat {
	return slices.Concat(own, o.repeatedValues(matters))
}

// repeatedValues returns the fields that matter and are copies of a value which its file gives twice.
func (o renderedObject) repeatedValues(matters func(fieldpath.Path) bool) []object.Repeat {
	if !slices.ContainsFunc(o.text.values.files, func(file *valuesFile) bool { return len(file.repeats()) > 0 }) {
		return nil
	}
	var repeats []object.Repeat
	leaves := object.Leaves(o.Document.Find(o.Path).Value)
	for _, field := range slices.DeleteFunc(leaves, func(field fieldpath.Path) bool { return !matters(field) }) {
		file, path := o.valueOf(o.Document.Find(o.Path+field), field)
		if file != nil && slices.ContainsFunc(file.repeats(), func(r object.Repeat) bool { return r.Path.Holds(fieldpath.New(path...)) }) {
			repeats = append(repeats, object.Repeat{Path: field})
		}
	}
	return repeats
}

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
}

func (u *Unit) newChartValues(loaded *helm.Chart, changes Changes) *chartValues {
	values := &chartValues{merged: loaded.Values}
	add := func(name string, raw []byte, prefix []string) {
		text, _ := object.ToText(name, raw)
		for _, source := range slices.Backward(slices.Collect(object.Documents(text))) {
			parsed := &object.Document{Span: source}
			values.files = append(values.files, &valuesFile{parsed, prefix, sync.OnceValue(func() []object.Repeat {
				repeats, _ := object.FindRepeats(source, parsed.Top().Value)
				return repeats
			})})
		}
	}
	for _, name := range slices.Backward(u.Values) {
		add(name, u.overrides(name, changes), nil)
	}
	for _, file := range loaded.ValuesFiles() {
		if !u.IsArchive() {
			add(u.nameInChart(file.Name), file.Data, file.Prefix)
		}
	}
	return values
}

// find looks for a rendered field at or below the values that its action names.
func (v *chartValues) find(named [][]string, field []string, rendered *yamlv3.Node) (*valuesFile, []string) {
	for _, start := range named {
		for i := range len(field) + 1 {
			for _, path := range v.candidates(start, field[i:]) {
				if value, found := fieldpath.ValueAt(v.merged, path); found && isCopyOf(rendered, value) {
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
			if own := path[len(file.prefix):]; file.document.Top().Follow(own).Depth == len(own) {
				return file, own
			}
		}
	}
	return nil, nil
}

// isCopyOf reports whether all that a node holds is in a value too. A template may leave keys out.
func isCopyOf(node *yamlv3.Node, value any) bool {
	switch node = object.Resolve(node); v := value.(type) {
	case map[string]any:
		return node.Kind == yamlv3.MappingNode && !slices.ContainsFunc(object.Entries(node), func(e object.Entry) bool { return !isCopyOf(e.Value, v[e.Key.Value]) })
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

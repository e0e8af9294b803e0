package helm

import (
	"bytes"
	"iter"
	"regexp"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Origin says where the files of a Request came from.
type Origin struct {
	// NameOf returns the name in answers of one of the chart's files. For no name, it returns that of the chart.
	NameOf func(name string) string
	// IsArchive means that nothing inside the chart has a place of its own.
	IsArchive bool
	// Values are those of the Request.
	Values []ValuesLayer
	// IsDeployed means that the last of the values are where a person adds a field, and not the chart's own.
	IsDeployed bool
}

// Objects yields the objects in the outputs, and the faults in them.
func (r *Rendering) Objects(reader object.Reader, origin Origin) iter.Seq2[object.Object, error] {
	values := r.newChartValues(origin)
	// Objects outlive the rendering, and should keep only this part of it in memory.
	writers := new(r.Writers)
	return func(yield func(object.Object, error) bool) {
		for _, output := range r.Outputs {
			text := &renderedText{origin: origin, writers: writers, output: output, values: values}
			reader.Origins = text.source
			for one, err := range reader.Parse(text.documents()) {
				if !yield(one, text.relocate(err)) {
					return
				}
			}
		}
	}
}

// renderedText is the output of one of a chart's files, with the way back to templates and values.
type renderedText struct {
	origin  Origin
	writers *siteTable
	output  *Output
	values  *chartValues
}

// helmSeparator is where Helm splits its output. Unlike YAML, it needs no space after the dashes.
var helmSeparator = regexp.MustCompile(`(?m)^---`)

// whole ends in a line end, as Helm makes it. That is part of a block of text which comes last.
func (r *renderedText) whole() object.Span {
	return object.Span{File: r.origin.NameOf(r.output.Template), Line: 1, Text: []byte(r.output.Text + "\n")}
}

func (r *renderedText) documents() iter.Seq[object.Span] {
	return func(yield func(object.Span) bool) {
		rest := r.whole()
		end := []int{len(rest.Text), len(rest.Text)}
		for _, separator := range append(helmSeparator.FindAllIndex(rest.Text, -1), end) {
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
func (r *renderedText) place(from trace, width int) object.Place {
	if from.Template == "" {
		from = trace{Template: r.output.Template, Line: 1, Column: 1}
	}
	if !from.IsLiteral {
		width = len("{{")
	}
	if from.Template == "" || r.origin.IsArchive {
		from.Line, from.Column, width = 1, 1, 1
	}
	at := fieldpath.Position{File: r.origin.NameOf(from.Template), Line: from.Line, Column: from.Column}
	return object.Place{Position: at, EndColumn: from.Column + width}
}

// relocate moves a fault in the text of the output to the template's line.
func (r *renderedText) relocate(err error) error {
	fault, ok := object.AsFaultInText(err)
	if !ok {
		return err
	}
	at := r.place(r.writers.trace(r.output, object.OffsetOf(r.whole(), fault.Line, fault.Column)), 1)
	return object.NotJudgedAt(at.Position, "in what it renders: "+fault.Reason)
}

type renderedObject struct {
	text *renderedText
	object.Written
}

func (o renderedObject) Origin() object.Origin {
	template := o.text.origin.NameOf(o.text.output.Template)
	return object.Origin{Document: fieldpath.Position{File: template, Line: 1, Column: 1}}
}

// Find points into a values file if the field is a copy of a value, and otherwise into a template.
func (o renderedObject) Find(field fieldpath.Path) object.Place {
	m := o.Document.Find(o.Path + field)
	file, path := o.valueOf(m, field)
	isAbsent := m.Depth < len((o.Path + field).Steps())
	if file != nil && file.isDefault && o.text.origin.IsDeployed && (isAbsent || o.text.origin.IsArchive) {
		strongest := o.text.values.files[0]
		return strongest.place(slices.Concat(file.prefix, path))
	}
	if file != nil {
		return file.place(path)
	}
	at := o.Document.Place(m)
	return o.text.place(o.trace(m.Key), at.EndColumn-at.Column)
}

func (o renderedObject) trace(node *yamlv3.Node) trace {
	return o.text.writers.trace(o.text.output, object.OffsetOf(o.Document.Span, node.Line, node.Column))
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
	hasRepeats := func(file *valuesFile) bool { return len(file.repeats()) > 0 }
	if !slices.ContainsFunc(o.text.values.files, hasRepeats) {
		return nil
	}
	var repeats []object.Repeat
	for _, field := range object.Leaves(o.Document.Find(o.Path).Value) {
		if !matters(field) {
			continue
		}
		file, path := o.valueOf(o.Document.Find(o.Path+field), field)
		holdsValue := func(r object.Repeat) bool { return r.Path.Holds(fieldpath.New(path...)) }
		if file != nil && slices.ContainsFunc(file.repeats(), holdsValue) {
			repeats = append(repeats, object.Repeat{Path: field})
		}
	}
	return repeats
}

package files

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/posture-operator/posture/internal/fieldpath"
	"github.com/posture-operator/posture/internal/files/helm"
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
func (r *renderedText) whole() span {
	return span{file: r.unit.nameInChart(r.output.Template), line: 1, text: []byte(r.output.Text + "\n")}
}

func (r *renderedText) documents() iter.Seq[span] {
	return func(yield func(span) bool) {
		rest := r.whole()
		for _, separator := range append(helmSeparator.FindAllIndex(rest.text, -1), []int{len(rest.text), len(rest.text)}) {
			var part span
			part, rest = rest.cut(separator[0] - rest.offset)
			_, rest = rest.cut(separator[1] - separator[0])
			_, part = part.cut(len(part.text) - len(bytes.TrimLeft(part.text, " \t\r\n")))
			for document := range documents(part) {
				if !yield(document) {
					return
				}
			}
		}
	}
}

func (r *renderedText) source(v value) origins { return renderedObject{r, written{v.document, v.path}} }

// offsetOf turns a line and a column of a span into an offset in its file.
func offsetOf(s span, line, column int) int {
	rest := s.text
	for ; line > 1; line-- {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	for ; column > 1 && len(rest) > 0; column-- {
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	return s.offset + len(s.text) - len(rest)
}

// place returns that of the template's text or action that wrote something of a width.
func (r *renderedText) place(trace helm.Trace, width int) Place {
	if trace.Template == "" {
		trace = helm.Trace{Template: r.output.Template, Line: 1, Column: 1}
	}
	if !trace.IsLiteral {
		width = len("{{")
	}
	if trace.Template == "" || r.unit.IsArchive() {
		trace.Line, trace.Column, width = 1, 1, 1
	}
	return Place{fieldpath.Position{File: r.unit.nameInChart(trace.Template), Line: trace.Line, Column: trace.Column}, trace.Column + width}
}

// relocate moves a fault in the text of the output to the template's line.
func (r *renderedText) relocate(err error) error {
	fault, ok := errors.AsType[invalid](err)
	if !ok || !fault.isInText {
		return err
	}
	at := r.place(r.output.Trace(offsetOf(r.whole(), fault.Line, fault.Column)), 1)
	return notJudgedAt(at.Position, "in what it renders: "+fault.Reason)
}

type renderedObject struct {
	text *renderedText
	written
}

func (o renderedObject) origin() Origin {
	return Origin{Document: fieldpath.Position{File: o.text.unit.nameInChart(o.text.output.Template), Line: 1, Column: 1}}
}

// find points into a values file if the field is a copy of a value, and otherwise into a template.
func (o renderedObject) find(field fieldpath.Path) Place {
	m := o.document.find(o.path + field)
	if file, path := o.valueOf(m, field); file != nil {
		return file.document.place(file.document.top().follow(path))
	}
	at := o.document.place(m)
	return o.text.place(o.trace(m.key), at.EndColumn-at.Column)
}

func (o renderedObject) trace(node *yamlv3.Node) helm.Trace {
	return o.text.output.Trace(offsetOf(o.document.span, node.Line, node.Column))
}

// valueOf returns the value that was copied to where a field leads, with its path in its file. There may be none.
func (o renderedObject) valueOf(m match, field fieldpath.Path) (*valuesFile, []string) {
	trace := o.trace(m.value)
	if trace.IsLiteral || m.depth <= len(o.path.Steps()) {
		return nil, nil
	}
	return o.text.values.find(trace.Values, (o.path + field).Steps()[:m.depth], resolve(m.value))
}

// repeatedValues returns the fields that matter and are copies of a value which its file gives twice.
func (o renderedObject) repeatedValues(matters func(fieldpath.Path) bool) []repeat {
	if !slices.ContainsFunc(o.text.values.files, func(file *valuesFile) bool { return len(file.repeats()) > 0 }) {
		return nil
	}
	var (
		all     repeat
		repeats []repeat
	)
	new(repeatFinder).addLeaves(&all, o.document.find(o.path).value)
	for _, field := range slices.DeleteFunc(all.leaves, func(field fieldpath.Path) bool { return !matters(field) }) {
		file, path := o.valueOf(o.document.find(o.path+field), field)
		if file != nil && slices.ContainsFunc(file.repeats(), func(r repeat) bool { return r.path.Holds(fieldpath.New(path...)) }) {
			repeats = append(repeats, repeat{path: field})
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
	document *document
	// prefix is the keys under which its values are merged.
	prefix  []string
	repeats func() []repeat
}

func (u *Unit) newChartValues(loaded *helm.Chart, changes Changes) *chartValues {
	values := &chartValues{merged: loaded.Values}
	add := func(name string, raw []byte, prefix []string) {
		text, _ := toText(name, raw)
		for _, source := range slices.Backward(slices.Collect(documents(text))) {
			parsed := &document{span: source}
			values.files = append(values.files, &valuesFile{parsed, prefix, sync.OnceValue(func() []repeat {
				repeats, _ := findRepeats(source, parsed.top().value)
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
				if value, found := valueAt(v.merged, path); found && isCopyOf(rendered, value) {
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
	value, _ := valueAt(v.merged, start)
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
			if own := path[len(file.prefix):]; file.document.top().follow(own).depth == len(own) {
				return file, own
			}
		}
	}
	return nil, nil
}

// isCopyOf reports whether all that a node holds is in a value too. A template may leave keys out.
func isCopyOf(node *yamlv3.Node, value any) bool {
	switch node = resolve(node); v := value.(type) {
	case map[string]any:
		return node.Kind == yamlv3.MappingNode && !slices.ContainsFunc(entries(node), func(e entry) bool { return !isCopyOf(e.value, v[e.key.Value]) })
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

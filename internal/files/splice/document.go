package splice

import (
	"encoding/json"
	"errors"
	"io"
	"sort"
	"strconv"
	"strings"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// A document is one YAML document or JSON value.
type document struct {
	root       *node
	hasAliases bool
	// isEmpty says that it holds only comments. Its root is then a null at its end.
	isEmpty bool
}

// locate returns the whole document that a place is in, and the path from its root.
func (f *File) locate(place Document, path fieldpath.Path) (*document, fieldpath.Path, error) {
	around, at, err := f.stretchAt(place)
	if err != nil {
		return nil, "", err
	}
	values, err := f.parse(around)
	if err != nil {
		return nil, "", err
	}
	d := values[max(sort.Search(len(values), func(i int) bool { return values[i].root.start > at })-1, 0)]
	var outer fieldpath.Path
	for n := d.root; at > n.content && !d.isEmpty; {
		i := sort.Search(len(n.children), func(i int) bool { return n.children[i].end > at })
		switch {
		case n.kind == scalar && f.byteAt(n.content) == '|':
			values, err = f.parse(stretch{f.lines[f.lineOf(n.content)], f.lineEnd(n.end)})
			if err != nil {
				return nil, "", err
			}
			return values[0], path, nil
		case i == len(n.children) || n.kind == mapping && i%2 == 0:
			return nil, "", f.errorAt(at, "no document starts here, and no block of text after a |")
		case n.kind == mapping:
			outer = outer.Child(n.children[i-1].resolved().value)
		case !n.flow && at < n.children[i].start:
			return d, outer + shifted(path, i), nil
		default:
			outer = outer.Index(i)
		}
		n = n.children[i]
	}
	return d, outer + path, nil
}

// shifted adds to the index that a path starts with.
func shifted(path fieldpath.Path, by int) fieldpath.Path {
	steps := path.Steps()
	if len(steps) > 0 {
		if i, err := strconv.Atoi(steps[0]); err == nil {
			steps[0] = strconv.Itoa(i + by)
		}
	}
	return fieldpath.New(steps...)
}

// firstContent passes over the comments, directives and markers that a file starts with.
func (f *File) firstContent() int {
	for at := f.afterMark(0); ; {
		at = f.skipSpace(at)
		switch {
		case f.byteAt(at) == '%':
			at = f.lineEnd(at)
		case isMarker(f.text[at:]):
			at += len("---")
		default:
			return at
		}
	}
}

// parse returns the JSON values of a stretch of the file, or else its one YAML document.
func (f *File) parse(s stretch) ([]*document, error) {
	if parsed, known := f.parsed[s]; known {
		return parsed, nil
	}
	var documents []*document
	content, end := f.contentOf(s), s.end
	switch {
	case content >= end:
		documents = []*document{{root: &node{tag: nullTag, start: end, content: end, end: end}, isEmpty: true}}
	case f.text[content] == '{' || f.text[content] == '[':
		// JSON is not all YAML: its escapes differ, and its values may follow one another. If it fails, it is YAML.
		roots, _ := parseJSON(f.text[:end], content, false)
		for _, root := range roots {
			documents = append(documents, &document{root: root})
		}
	}
	if documents == nil {
		parsed, err := f.parseYAML(s.start, end)
		if err != nil {
			return nil, err
		}
		documents = []*document{parsed}
	}
	f.parsed[s] = documents
	f.parsedSize += end - s.start
	return documents, nil
}

// parseValue reads the value of an edit.
func parseValue(text string) (*node, error) {
	values, err := parseJSON(text, 0, true)
	if err != nil || len(values) != 1 {
		return nil, errors.Join(errors.New("it is not one JSON value"), err)
	}
	return values[0], nil
}

// parseJSON reads the values from an offset to the end of the text.
func parseJSON(text string, start int, isNew bool) ([]*node, error) {
	decoder := json.NewDecoder(strings.NewReader(text[start:]))
	decoder.UseNumber()
	open := []*node{{}}
	for end := start; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(open) == 1 {
			return open[0].children, nil
		} else if err != nil {
			return nil, err
		}
		at := len(text) - len(strings.TrimLeft(text[end:], " \t\r\n,:"))
		end = start + int(decoder.InputOffset())
		parent := open[len(open)-1]
		n := &node{start: at, content: at, end: end, isNew: isNew, written: text[at:end], value: text[at:end]}
		switch token := token.(type) {
		case json.Delim:
			if token == '}' || token == ']' {
				parent.end, open = end, open[:len(open)-1]
				continue
			}
			n.kind, n.flow, n.value = mapping, true, ""
			open = append(open, n)
			if token == '[' {
				n.kind = sequence
			}
		case string:
			n.tag, n.value = stringTag, token
		case bool:
			n.tag = "!!bool"
		case json.Number:
			n.tag = "!!int"
		default:
			n.tag = nullTag
		}
		parent.children = append(parent.children, n)
	}
}

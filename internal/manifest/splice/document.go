package splice

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// A document is one YAML document or JSON value.
type document struct {
	root       *node
	hasAliases bool
	// isEmpty says that it holds only comments. Its root is then a null at its end.
	isEmpty bool
}

func (f *File) document(name Document) (*document, error) {
	at, err := f.offsetOf(name)
	if err != nil {
		return nil, err
	}
	values, err := f.parse(f.partAt(at))
	if err != nil {
		return nil, err
	}
	found := values[0]
	for _, value := range values[1:] {
		if value.root.start <= at {
			found = value
		}
	}
	if name.Embedded == "" {
		return found, nil
	}
	holder, _ := descend(found.root, name.Embedded)
	if holder == nil || holder.kind != scalar || f.byteAt(holder.content) != '|' || holder.end <= f.lineEnd(holder.content) {
		return nil, f.errorAt(at, "%s is not a block of text that starts with |", name.Embedded)
	}
	if values, err = f.parse(f.lines[f.lineOf(holder.content)], f.lineEnd(holder.end)); err != nil {
		return nil, err
	}
	return values[0], nil
}

func (f *File) offsetOf(name Document) (int, error) {
	if name.Line > len(f.lines) {
		return 0, fmt.Errorf("the file has no line %d", name.Line)
	}
	if name.Line < 1 {
		return f.firstContent(), nil
	}
	at := f.afterMark(f.lines[name.Line-1])
	for column := 1; column < name.Column && at < len(f.text) && f.text[at] != '\n' && f.text[at] != '\r'; column++ {
		_, size := utf8.DecodeRuneInString(f.text[at:])
		at += size
	}
	return at, nil
}

// firstContent passes over the comments, directives and markers that a file starts with.
func (f *File) firstContent() int {
	for at := f.afterMark(0); ; {
		switch at = f.skipSpace(at); {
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
func (f *File) parse(start, end int) ([]*document, error) {
	if parsed, known := f.parsed[start]; known {
		return parsed, nil
	}
	content := start
	if isMarker(f.text[start:end]) {
		content += len("---")
	}
	var documents []*document
	switch content = f.skipSpace(content); {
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
		parsed, err := f.parseYAML(start, end)
		if err != nil {
			return nil, err
		}
		documents = []*document{parsed}
	}
	f.parsed[start] = documents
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
			if n.kind, n.flow, n.value, open = mapping, true, "", append(open, n); token == '[' {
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

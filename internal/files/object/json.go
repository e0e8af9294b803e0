package object

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// value is a piece of a file as JSON, with the way back to its lines.
type value struct {
	json     []byte
	document *Document
	// path leads from the top of the document to the value.
	path fieldpath.Path
	// repeats are those within the value, if it was YAML.
	repeats []Repeat
	// isJSON means that json is the document's own text.
	isJSON bool
	// depth is how many lists it is inside.
	depth int
}

func jsonValue(source Span, depth int) value {
	return value{json: source.Text, document: &Document{Span: source}, isJSON: true, depth: depth}
}

// length takes the place of a JSON value whose text need not be copied.
type length int

func (l *length) UnmarshalJSON(text []byte) error {
	*l = length(len(text))
	return nil
}

// jsonValues splits JSON values that follow one another, as jq prints them.
func jsonValues(source Span) ([]value, error) {
	// A Decoder would copy the whole of a cluster's dump.
	if json.Valid(source.Text) {
		_, source = source.Cut(bytes.IndexAny(source.Text, "{["))
		return []value{jsonValue(source, 0)}, nil
	}
	var values []value
	decoder := json.NewDecoder(bytes.NewReader(source.Text))
	for rest := source; ; {
		var size length
		err := decoder.Decode(&size)
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			fault := jsonError(rest, err)
			fault.isSyntax = true
			return nil, fault
		}
		var next Span
		_, rest = rest.Cut(source.Offset + int(decoder.InputOffset()) - int(size) - rest.Offset)
		next, rest = rest.Cut(int(size))
		values = append(values, jsonValue(next, 0))
	}
}

// jsonError locates the fault in the value that rest starts with.
func jsonError(rest Span, err error) invalid {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		lastLine := bytes.Count(bytes.TrimRight(rest.Text, " \n"), []byte("\n")) + 1
		return rest.errorf(lastLine, "the JSON ends too early: is the file cut short?")
	}
	// A Decoder's offsets leave out white space, so ask again.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(rest.Text, &struct{}{})); ok {
		_, rest = rest.Cut(max(int(syntax.Offset)-1, 0))
	}
	return rest.errorf(1, "invalid JSON: %v", err)
}

// elements yields those of the value, or with a key those of that field. It is given only JSON that has parsed before.
func (v value) elements(key string) iter.Seq[value] {
	return func(yield func(value) bool) {
		decoder, at := json.NewDecoder(bytes.NewReader(v.json)), fieldpath.Path("")
		if key != "" {
			at = at.Child(key)
			_, _ = decoder.Token()
			for name, _ := decoder.Token(); name != key; name, _ = decoder.Token() {
				if decoder.Decode(new(length)) != nil {
					return
				}
			}
		}
		open, _ := decoder.Token()
		if open != json.Delim('[') {
			return
		}
		var size length
		for i, rest := 0, v.document.Span; decoder.More() && decoder.Decode(&size) == nil; i++ {
			start := int(decoder.InputOffset()) - int(size)
			var element value
			if v.isJSON {
				var source Span
				_, rest = rest.Cut(v.document.Offset + start - rest.Offset)
				source, rest = rest.Cut(int(size))
				element = jsonValue(source, v.depth+1)
			} else {
				element = value{
					json:     v.json[start : start+int(size)],
					document: v.document,
					path:     v.path + at.Index(i),
					repeats:  repeatsBelow(v.repeats, at.Index(i)),
					depth:    v.depth + 1,
				}
			}
			if !yield(element) {
				return
			}
		}
	}
}

package manifest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	yamlv3 "go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/fieldpath"
)

// value is a piece of a file as JSON, with the way back to its lines.
type value struct {
	json   []byte
	source span
	// path leads from the top of source to the value, by keys and indexes.
	path []string
	// isJSON means that json is source's own text.
	isJSON bool
	// depth is how many lists it is inside.
	depth int
}

// maxDepth bounds the work, since each list scans all that is inside it again.
const maxDepth = 8

func walkAll(values []value, inherited metav1.TypeMeta, visit func(Object) error) error {
	for _, value := range values {
		if err := walk(value, inherited, visit); err != nil {
			return err
		}
	}
	return nil
}

// walk visits the objects in a value: itself, the items of a List, or the elements of an array.
func walk(v value, inherited metav1.TypeMeta, visit func(Object) error) error {
	if v.depth > maxDepth {
		return v.errorf(nil, nil, "lists are nested more than %d deep", maxDepth)
	}
	switch v.json[0] {
	case 'n':
		return nil
	case '[':
		return walkAll(v.elements(json.NewDecoder(bytes.NewReader(v.json))), inherited, visit)
	}
	object, err := newObject(v, inherited)
	switch {
	case err != nil:
		return err
	case object.isList:
		return walkAll(v.items(), object.itemType(), visit)
	default:
		return visit(object)
	}
}

// items returns the elements of a List. Like elements, it is given only JSON that has parsed before.
func (v value) items() []value {
	decoder := json.NewDecoder(bytes.NewReader(v.json))
	_, _ = decoder.Token()
	for decoder.More() {
		if key, _ := decoder.Token(); key == "items" {
			return v.elements(decoder, "items")
		}
		_ = decoder.Decode(new(json.RawMessage))
	}
	return nil
}

// elements returns those of the array that a decoder has come to, which is at keys.
func (v value) elements(decoder *json.Decoder, keys ...string) []value {
	if open, _ := decoder.Token(); open != json.Delim('[') {
		return nil
	}
	var (
		elements []value
		raw      json.RawMessage
	)
	for rest := v.source; decoder.More() && decoder.Decode(&raw) == nil; {
		end := int(decoder.InputOffset())
		element := value{json: v.json[end-len(raw) : end], source: v.source, isJSON: v.isJSON, depth: v.depth + 1}
		if v.isJSON {
			_, rest = rest.cut(end - len(raw) - (len(v.json) - len(rest.text)))
			element.source, rest = rest.cut(len(raw))
		} else {
			element.path = slices.Concat(v.path, keys, []string{strconv.Itoa(len(elements))})
		}
		elements = append(elements, element)
	}
	return elements
}

// errorf reports a fault in one of the value's fields, or with no field in the value itself. Where the path leaves
// out indexes, several nodes may be meant, and fits picks among them.
func (v value) errorf(field []string, fits func(*yamlv3.Node) bool, format string, args ...any) error {
	return v.source.errorf(v.find(field, fits).line, format, args...)
}

// find returns the place of a field within source, or that of its nearest parent.
func (v value) find(field []string, fits func(*yamlv3.Node) bool) place {
	var document yamlv3.Node
	if err := yamlv3.Unmarshal(v.source.text, &document); err != nil || len(document.Content) == 0 {
		return place{line: 1, column: 1}
	}
	places := []place{{document.Content[0], document.Content[0].Line, document.Content[0].Column}}
	for _, step := range slices.Concat(v.path, field) {
		var next []place
		for _, at := range places {
			next = append(next, descend(at.node, step)...)
		}
		// A step that leads nowhere is the name of an embedded Go type.
		if next != nil {
			places = next
		}
	}
	chosen := slices.IndexFunc(places, func(at place) bool { return fits != nil && fits(at.node) })
	return places[max(chosen, 0)]
}

// place is a node, with the position of its key.
type place struct {
	node         *yamlv3.Node
	line, column int
}

func descend(node *yamlv3.Node, step string) []place {
	var found []place
	for i, child := range node.Content {
		switch {
		case node.Kind == yamlv3.MappingNode && i%2 == 0 && child.Value == step:
			found = append(found, place{node.Content[i+1], child.Line, child.Column})
		case node.Kind == yamlv3.SequenceNode && step == strconv.Itoa(i):
			return []place{{child, child.Line, child.Column}}
		case node.Kind == yamlv3.SequenceNode:
			found = append(found, descend(child, step)...)
		}
	}
	return found
}

// Locate makes a value a fieldpath.Locator.
func (v value) Locate(field fieldpath.Path) fieldpath.Position {
	at := v.find(field.Steps(), nil)
	return fieldpath.Position{File: v.source.file, Line: v.source.line + at.line - 1, Column: at.column}
}

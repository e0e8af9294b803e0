package files

import (
	"bytes"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"
	"weak"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/posture-operator/posture/internal/fieldpath"
)

// document is one YAML document or JSON value, in which fields can be found.
type document struct {
	span

	// isInline means that the text is a string of its file, in which only the place of the whole is known.
	isInline bool

	lock sync.Mutex
	// parsed is weak, because a tree is many times larger than its text and is needed only for a moment.
	parsed weak.Pointer[yamlv3.Node]
}

// Place is where a field is written: a stretch of one line.
type Place struct {
	fieldpath.Position

	// EndColumn is the one after its last character.
	EndColumn int `json:"-"`
}

// match is how far a path leads into a document.
type match struct {
	// key is the node to point at: the key of a field, or an element of a list itself.
	key, value *yamlv3.Node
	// depth is how many steps of the path were found.
	depth int
}

func (d *document) top() match {
	d.lock.Lock()
	defer d.lock.Unlock()
	top := d.parsed.Value()
	if top == nil {
		// JSON may spell a character as a pair of surrogates, which YAML refuses. Only positions matter here.
		text := bytes.ReplaceAll(bytes.ReplaceAll(d.text, []byte(`\ud`), []byte(`\u0`)), []byte(`\uD`), []byte(`\u0`))
		var parsed yamlv3.Node
		if top = (&yamlv3.Node{Line: 1, Column: 1}); yamlv3.Unmarshal(text, &parsed) == nil && len(parsed.Content) > 0 {
			top = parsed.Content[0]
		}
		d.parsed = weak.Make(top)
	}
	return match{key: top, value: top}
}

// find follows a path as far as it goes.
func (d *document) find(path fieldpath.Path) match { return d.top().follow(path.Steps()) }

func (d *document) place(m match) Place {
	if d.isInline {
		return Place{d.position(1, 1), d.indent + 2}
	}
	at, key := d.position(m.key.Line, m.key.Column), m.key
	if key.Kind == yamlv3.MappingNode && len(key.Content) > 0 && key.Content[0].Line == key.Line {
		key = key.Content[0]
	}
	width := utf8.RuneCountInString(key.Value)
	if key.Style&(yamlv3.DoubleQuotedStyle|yamlv3.SingleQuotedStyle) != 0 {
		width += 2
	}
	return Place{at, at.Column + key.Column - m.key.Column + max(width, 1)}
}

func (m match) follow(steps []string) match {
	for _, step := range steps {
		next, found := m.child(step)
		if !found {
			break
		}
		m = next
	}
	return m
}

// child goes down by a key or an index, through aliases and merges.
func (m match) child(step string) (match, bool) {
	node := resolve(m.value)
	if node.Kind == yamlv3.SequenceNode {
		i, err := strconv.Atoi(step)
		if err != nil || i < 0 || i >= len(node.Content) {
			return m, false
		}
		return match{node.Content[i], node.Content[i], m.depth + 1}, true
	}
	// As in kubectl, the last one wins.
	for _, e := range slices.Backward(entries(node)) {
		if resolve(e.key).Value == step {
			return match{e.key, e.value, m.depth + 1}, true
		}
	}
	return m, false
}

// text returns the value of a field that is a scalar, and otherwise nothing.
func (m match) text(steps ...string) string {
	if found := m.follow(steps); found.depth == m.depth+len(steps) {
		return resolve(found.value).Value
	}
	return ""
}

func resolve(node *yamlv3.Node) *yamlv3.Node {
	if node.Kind == yamlv3.AliasNode && node.Alias != nil {
		return node.Alias
	}
	return node
}

type entry struct {
	key, value *yamlv3.Node
	// isMerged means that it came in by the key "<<".
	isMerged bool
}

// entries returns those of a map in the order in which kubectl sets them, with the merged ones in their place.
func entries(node *yamlv3.Node) []entry {
	if node.Kind != yamlv3.MappingNode {
		return nil
	}
	all := make([]entry, 0, len(node.Content)/2)
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if key.Tag != "!!merge" {
			all = append(all, entry{key: key, value: value})
			continue
		}
		merged := []*yamlv3.Node{value}
		if value.Kind == yamlv3.SequenceNode {
			merged = value.Content
		}
		for _, source := range slices.Backward(merged) {
			for _, e := range entries(resolve(source)) {
				all = append(all, entry{e.key, e.value, true})
			}
		}
	}
	return all
}

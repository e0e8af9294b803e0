package object

import (
	"bytes"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"
	"weak"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Document is one YAML document or JSON value, in which fields can be found.
type Document struct {
	Span

	// IsInline means that the text is a string of its file, in which only the place of the whole is known.
	IsInline bool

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

// Match is how far a path leads into a document.
type Match struct {
	// Key is the node to point at: the key of a field, or an element of a list itself.
	Key, Value *yamlv3.Node
	// Depth is how many steps of the path were found.
	Depth int
}

// Top returns the match of the empty path.
func (d *Document) Top() Match {
	d.lock.Lock()
	defer d.lock.Unlock()
	top := d.parsed.Value()
	if top == nil {
		// JSON may spell a character as a pair of surrogates, which YAML refuses. Only positions matter here.
		text := bytes.ReplaceAll(bytes.ReplaceAll(d.Text, []byte(`\ud`), []byte(`\u0`)), []byte(`\uD`), []byte(`\u0`))
		var parsed yamlv3.Node
		top = &yamlv3.Node{Line: 1, Column: 1}
		err := yamlv3.Unmarshal(text, &parsed)
		if err == nil && len(parsed.Content) > 0 {
			top = parsed.Content[0]
		}
		d.parsed = weak.Make(top)
	}
	return Match{Key: top, Value: top}
}

// Find follows a path as far as it goes.
func (d *Document) Find(path fieldpath.Path) Match { return d.Top().Follow(path.Steps()) }

// Place returns where a match is in the file.
func (d *Document) Place(m Match) Place {
	if d.IsInline {
		return Place{d.position(1, 1), d.Indent + 2}
	}
	at, key := d.position(m.Key.Line, m.Key.Column), m.Key
	if key.Kind == yamlv3.MappingNode && len(key.Content) > 0 && key.Content[0].Line == key.Line {
		key = key.Content[0]
	}
	width := utf8.RuneCountInString(key.Value)
	if key.Style&(yamlv3.DoubleQuotedStyle|yamlv3.SingleQuotedStyle) != 0 {
		width += 2
	}
	return Place{at, at.Column + key.Column - m.Key.Column + max(width, 1)}
}

// Follow goes down by some steps, as far as they exist.
func (m Match) Follow(steps []string) Match {
	for _, step := range steps {
		next, found := m.Child(step)
		if !found {
			break
		}
		m = next
	}
	return m
}

// Child goes down by a key or an index, through aliases and merges.
func (m Match) Child(step string) (Match, bool) {
	node := Resolve(m.Value)
	if node.Kind == yamlv3.SequenceNode {
		i, err := strconv.Atoi(step)
		if err != nil || i < 0 || i >= len(node.Content) {
			return m, false
		}
		return Match{node.Content[i], node.Content[i], m.Depth + 1}, true
	}
	// As in kubectl, the last one wins.
	for _, e := range slices.Backward(Entries(node)) {
		if Resolve(e.Key).Value == step {
			return Match{e.Key, e.Value, m.Depth + 1}, true
		}
	}
	return m, false
}

// Text returns the value of a field that is a scalar, and otherwise nothing.
func (m Match) Text(steps ...string) string {
	found := m.Follow(steps)
	if found.Depth == m.Depth+len(steps) {
		return Resolve(found.Value).Value
	}
	return ""
}

// Resolve returns the node that an alias stands for, and any other node itself.
func Resolve(node *yamlv3.Node) *yamlv3.Node {
	if node.Kind == yamlv3.AliasNode && node.Alias != nil {
		return node.Alias
	}
	return node
}

// Entry is a key of a map with its value.
type Entry struct {
	Key, Value *yamlv3.Node
	// isMerged means that it came in by the key "<<".
	isMerged bool
}

// Entries returns those of a map in the order in which kubectl sets them, with the merged ones in their place.
func Entries(node *yamlv3.Node) []Entry {
	if node.Kind != yamlv3.MappingNode {
		return nil
	}
	all := make([]Entry, 0, len(node.Content)/2)
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if key.Tag != "!!merge" {
			all = append(all, Entry{Key: key, Value: value})
			continue
		}
		merged := []*yamlv3.Node{value}
		if value.Kind == yamlv3.SequenceNode {
			merged = value.Content
		}
		for _, source := range slices.Backward(merged) {
			for _, e := range Entries(Resolve(source)) {
				all = append(all, Entry{e.Key, e.Value, true})
			}
		}
	}
	return all
}

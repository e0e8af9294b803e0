// Package fieldpath names a field of an object.
package fieldpath

import (
	"strconv"
	"strings"
)

// Path leads from the top of an object to one of its fields. The zero value is the object itself. It is kept as a JSON
// pointer, so that it can be compared and be a map's key.
type Path string

var (
	escape   = strings.NewReplacer("~", "~0", "/", "~1")
	unescape = strings.NewReplacer("~1", "/", "~0", "~")
)

// New returns the path of some keys, from the top of an object.
func New(keys ...string) Path { return Path("").Child(keys...) }

// Child goes down by some keys.
func (p Path) Child(keys ...string) Path {
	for _, key := range keys {
		p += Path("/" + escape.Replace(key))
	}
	return p
}

// Index goes down to one element of a list.
func (p Path) Index(i int) Path { return p.Child(strconv.Itoa(i)) }

// Parent goes up by one step.
func (p Path) Parent() Path { return p[:max(strings.LastIndex(string(p), "/"), 0)] }

// Steps returns the keys, and the indexes as text.
func (p Path) Steps() []string {
	steps := strings.Split(string(p), "/")[1:]
	for i, step := range steps {
		steps[i] = unescape.Replace(step)
	}
	return steps
}

// String writes the path as Kubernetes does, such as spec.containers[0].name or metadata.labels[example.com/team].
func (p Path) String() string {
	var text strings.Builder
	for _, step := range p.Steps() {
		if strings.Trim(step, "0123456789") == "" || strings.ContainsAny(step, "./[]") {
			text.WriteString("[" + step + "]")
		} else {
			text.WriteString("." + step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Position is a place in a file. Lines and columns count from 1. The zero value is no place, as in a cluster.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// A Locator knows where an object was read from.
type Locator interface {
	// Locate returns the place of a field. For one that is absent, it is that of the nearest parent which is there.
	Locate(Path) Position
}

// ValueAt follows keys and indexes through parsed JSON.
func ValueAt(content any, steps []string) (value any, found bool) {
	for _, step := range steps {
		content, found = childOf(content, step)
		if !found {
			return nil, false
		}
	}
	return content, true
}

func childOf(content any, step string) (child any, found bool) {
	switch holder := content.(type) {
	case map[string]any:
		child, found = holder[step]
	case []any:
		i, err := strconv.Atoi(step)
		if err == nil && i >= 0 && i < len(holder) {
			child, found = holder[i], true
		}
	}
	return child, found
}

// In returns the value at the path in parsed JSON, or nil if there is none.
func (p Path) In(content any) any {
	value, _ := ValueAt(content, p.Steps())
	return value
}

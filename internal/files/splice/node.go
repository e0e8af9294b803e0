package splice

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

type kind int

const (
	scalar kind = iota
	mapping
	sequence
	alias
)

const (
	stringTag = "!!str"
	nullTag   = "!!null"
	mergeTag  = "!!merge"
)

// A node is a value as a file has it, or as the edits want it. The nodes of a file never change: a wanted tree is made
// of copies along the edited paths, and shares the rest. An alias always means the value that the file had.
type node struct {
	kind kind
	// children are a sequence's elements, or a mapping's keys and values in turn.
	children []*node
	// target is what an alias names.
	target *node
	// tag and value are a scalar's.
	tag, value string
	// written is a scalar as its file has it, if that is one line and has no tag.
	written string
	anchor  string

	// start is before its anchor and tag, and content is after them.
	start, content, end int
	// flow is true for a collection in brackets.
	flow bool
	// keepsNewline says that it ends in a block scalar whose value takes in the line break after it.
	keepsNewline bool

	// isNew is true outside the file's own tree. copyOf is then the node that it was copied from, if any.
	isNew  bool
	copyOf *node
	// verbatim marks a mapping that is made to be written with its merge key.
	verbatim bool
}

func (n *node) resolved() *node {
	if n.kind == alias {
		return n.target
	}
	return n
}

func (n *node) isNull() bool { return n.kind == scalar && n.tag == nullTag }

func (n *node) isMergeKey() bool { return n.kind == scalar && n.tag == mergeTag }

// An entry is a key of a mapping, and its value.
type entry struct{ key, value *node }

func (e entry) name() string { return e.key.resolved().value }

// ownEntries are the ones written in the mapping itself, merge keys among them.
func (n *node) ownEntries() []entry {
	entries := make([]entry, 0, len(n.children)/2)
	for pair := range slices.Chunk(n.children, 2) {
		entries = append(entries, entry{pair[0], pair[1]})
	}
	return entries
}

// mergeSources are the mappings, or aliases, that the value of a merge key names. The first has precedence.
func mergeSources(value *node) []*node {
	if value.kind == sequence {
		return value.children
	}
	return []*node{value}
}

// entries are all that the mapping has once its merge keys are followed, each key once.
func (n *node) entries() []entry {
	var all []entry
	index := map[string]int{}
	add := func(e entry, overrides bool) {
		if at, found := index[e.name()]; !found {
			index[e.name()], all = len(all), append(all, e)
		} else if overrides {
			all[at] = e
		}
	}
	for _, own := range n.ownEntries() {
		if !own.key.isMergeKey() {
			add(own, true)
			continue
		}
		for _, source := range mergeSources(own.value) {
			for _, merged := range source.resolved().entries() {
				add(merged, false)
			}
		}
	}
	return all
}

// ownIndex is where the value of a key is among the children, or -1. Of repeated keys, the last counts.
func (n *node) ownIndex(name string) int {
	for i := len(n.children) - 2; i >= 0; i -= 2 {
		key := n.children[i].resolved()
		if key.kind == scalar && key.value == name && !key.isMergeKey() {
			return i + 1
		}
	}
	return -1
}

func (n *node) hasMergeKey() bool {
	for i := 0; i < len(n.children); i += 2 {
		if n.children[i].isMergeKey() {
			return true
		}
	}
	return false
}

// entry finds a key of the mapping's own, or one that it merges. It is zero if there is none.
func (n *node) entry(name string) entry {
	at := n.ownIndex(name)
	if at >= 0 {
		return entry{n.children[at-1], n.children[at]}
	}
	if n.hasMergeKey() {
		for _, e := range n.entries() {
			if e.name() == name {
				return e
			}
		}
	}
	return entry{}
}

// descend goes as far along a path as it can. It returns the offset of the last key or element that it found, and how
// many steps are left. A null is no step taken.
func descend(n *node, steps []string) (found *node, offset, missing int) {
	n, offset = n.resolved(), n.start
	for taken, step := range steps {
		var next entry
		i, err := strconv.Atoi(step)
		if n.kind == sequence && err == nil && i >= 0 && i < len(n.children) {
			next = entry{n.children[i], n.children[i]}
		} else if n.kind == mapping {
			next = n.entry(step)
		}
		if next.key != nil {
			n, offset = next.value.resolved(), next.key.start
		}
		if next.key == nil || n.isNull() {
			return nil, offset, len(steps) - taken
		}
	}
	return n, offset, 0
}

// equal compares values, however they are written.
func equal(a, b *node) bool {
	a, b = a.resolved(), b.resolved()
	switch {
	case a == b, a.isNull() && b.isNull():
		return true
	case a.kind != b.kind:
		return false
	case a.kind == scalar:
		return a.tag == b.tag && a.value == b.value
	case a.kind == sequence:
		return slices.EqualFunc(a.children, b.children, equal)
	default:
		ofA, ofB := a.entries(), valuesByName(b.entries())
		return len(ofA) == len(ofB) && !slices.ContainsFunc(ofA, func(e entry) bool { return !hasEqual(ofB, e) })
	}
}

func valuesByName(entries []entry) map[string]*node {
	values := make(map[string]*node, len(entries))
	for _, e := range entries {
		values[e.name()] = e.value
	}
	return values
}

func hasEqual(values map[string]*node, e entry) bool {
	return values[e.name()] != nil && equal(values[e.name()], e.value)
}

// editable returns a collection that may be changed in place of n.
func editable(n *node) *node {
	n = n.resolved()
	if n.isNew {
		return n
	}
	return &node{kind: n.kind, children: slices.Clone(n.children), isNew: true, copyOf: n}
}

func newString(value string) *node {
	return &node{tag: stringTag, value: value, isNew: true}
}

// set returns the tree n with a value at a path. n is nil where the path has led out of the file's own tree.
func set(n *node, steps []string, value *node) (*node, error) {
	if len(steps) == 0 {
		return replaced(n, value), nil
	}
	step := steps[0]
	switch {
	case n != nil && !n.resolved().isNull():
		n = editable(n)
	case step == "-":
		n = &node{kind: sequence, isNew: true}
	default:
		n = &node{kind: mapping, isNew: true}
	}
	var at int
	switch n.kind {
	case mapping:
		at = n.ownIndex(step)
		if at < 0 {
			merged := n.entry(step)
			n.children = append(n.children, newString(step), merged.value)
			at = len(n.children) - 1
		}
	case sequence:
		var err error
		if step == "-" {
			at = len(n.children)
			n.children = append(n.children, nil)
			break
		}
		at, err = strconv.Atoi(step)
		if err != nil || at < 0 || at >= len(n.children) {
			return nil, fmt.Errorf("the list has no element %s", step)
		}
	default:
		return nil, errors.New("a single value stands where a map or a list is expected")
	}
	var err error
	n.children[at], err = set(n.children[at], steps[1:], value)
	return n, err
}

// replaced returns a value, made of as much of the old one as it has in common with it.
func replaced(old, value *node) *node {
	switch {
	case old == nil:
		return value
	case equal(old, value):
		return old
	case old.resolved().kind != sequence, value.kind != sequence, len(value.children) < len(old.resolved().children):
		return value
	}
	list := editable(old)
	for i, element := range list.children {
		list.children[i] = replaced(element, value.children[i])
	}
	list.children = append(list.children, value.children[len(list.children):]...)
	return list
}

// Package splice sets fields in a YAML or JSON file by inserting and replacing bytes. Everything else in the file stays
// as it was: comments, order, indentation, quoting, line ends and encoding.
//
// An edit changes the value at its own path and at no other. Where an anchor shares a value, it is edited in place if
// every alias wants the same; otherwise the aliases are given a merge key, or are written out.
package splice

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Document is the place, counted from 1, at which the text starts that a path leads into. That is a YAML document, a
// JSON value at any depth, the elements of a list from one dash on, or YAML inside a literal block scalar. The zero
// value is the file's first document.
type Document struct{ Line, Column int }

// Edit sets one field. Maps that are missing or null on the way are made. The step "-" adds an element to a list.
type Edit struct {
	Document Document
	Path     fieldpath.Path
	// Value is JSON. A list that starts as the present one does keeps those elements as they are written.
	Value string
}

// File is the original content of a file. It parses a document when it is first needed, and is not safe for
// concurrent use.
type File struct {
	source

	// parsedSize is the length of the text that parsed has the trees of.
	parsed     map[stretch][]*document
	parsedSize int
	// items are the stretches of long lists, by the offset of their content.
	items map[int]stretch
	// steps are by line. See columnsPerStep.
	steps map[int][]int
}

// New takes a file's bytes: UTF-8, or UTF-16 with a byte-order mark.
func New(raw []byte) *File {
	return &File{
		source: newSource(raw), parsed: map[stretch][]*document{}, items: map[int]stretch{}, steps: map[int][]int{},
	}
}

// Result is a file with edits made.
type Result struct {
	original []byte
	// changes are in order, and do not overlap.
	changes []change
}

// A change replaces the bytes from start up to end.
type change struct {
	start, end int
	text       string
}

// Apply makes edits to the original content, in order.
func (f *File) Apply(edits []Edit) (Result, error) {
	var stretches []stretch
	within := map[stretch][]Edit{}
	for _, edit := range edits {
		s, _, err := f.stretchAt(edit.Document)
		if err != nil {
			return Result{}, err
		}
		if within[s] == nil {
			stretches = append(stretches, s)
		}
		within[s] = append(within[s], edit)
	}
	// What is added at the end of an item has to come before what is added to the document around it.
	slices.SortFunc(stretches, func(a, b stretch) int { return cmp.Compare(b.start, a.start) })
	var changes []change
	for _, s := range stretches {
		f.makeRoomFor(s)
		more, err := f.changesFor(within[s])
		if err != nil {
			return Result{}, err
		}
		changes = append(changes, more...)
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(changes); i++ {
		if changes[i].start < changes[i-1].end {
			return Result{}, f.errorAt(changes[i].start, "two edits overlap")
		}
	}
	return Result{f.raw, f.encode(changes)}, nil
}

// changesFor takes the edits of one stretch.
func (f *File) changesFor(edits []Edit) ([]change, error) {
	var documents []*document
	wanted := map[*document]*node{}
	for _, edit := range edits {
		d, path, err := f.locate(edit.Document, edit.Path)
		if err != nil {
			return nil, err
		}
		value, err := parseValue(edit.Value)
		if err != nil {
			return nil, fmt.Errorf("the value for %s: %w", edit.Path, err)
		}
		if wanted[d] == nil {
			documents = append(documents, d)
			wanted[d] = d.root
		}
		wanted[d], err = set(wanted[d], path.Steps(), value)
		if err != nil {
			return nil, fmt.Errorf("setting %s: %w", edit.Path, err)
		}
	}
	// An embedded document starts later than the one around it, and what is added at its end has to come first.
	slices.SortFunc(documents, func(a, b *document) int { return cmp.Compare(b.root.start, a.root.start) })
	var changes []change
	for _, d := range documents {
		more, err := f.edit(d, wanted[d])
		if err != nil {
			return nil, err
		}
		changes = append(changes, more...)
	}
	return changes, nil
}

// Bytes returns the new content.
func (r Result) Bytes() []byte { return spliced(r.original, 0, len(r.original), r.changes) }

// Changed is false if the file had all the values already.
func (r Result) Changed() bool { return len(r.changes) > 0 }

// spliced returns a stretch of the original, with the changes that lie in it.
func spliced(original []byte, from, to int, changes []change) []byte {
	size := to - from
	for _, c := range changes {
		size += len(c.text) - (c.end - c.start)
	}
	result := make([]byte, 0, size)
	for _, c := range changes {
		result = append(append(result, original[from:c.start]...), c.text...)
		from = c.end
	}
	return append(result, original[from:to]...)
}

// Field is what a file has at a path.
type Field struct {
	// Line is that of the field, or of its nearest parent if it is absent.
	Line int
	// Missing is how many steps at the end of the path are absent. Null counts as absent.
	Missing int
	// Text is a scalar's, and Length a list's.
	Text   string
	Length int
}

// Lookup finds a field in the original content, through aliases and merge keys.
func (f *File) Lookup(in Document, path fieldpath.Path) (Field, error) {
	around, _, err := f.stretchAt(in)
	if err != nil {
		return Field{}, err
	}
	f.makeRoomFor(around)
	d, path, err := f.locate(in, path)
	if err != nil {
		return Field{}, err
	}
	found, offset, missing := descend(d.root, path.Steps())
	field := Field{Line: f.lineOf(offset), Missing: missing}
	if missing == 0 {
		field.Text = found.value
		if found.kind == sequence {
			field.Length = len(found.children)
		}
	}
	return field, nil
}

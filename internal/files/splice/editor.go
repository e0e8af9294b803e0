package splice

import (
	"slices"
	"strings"
)

// An editor finds the changes of text that turn one document into the wanted one.
type editor struct {
	*source

	hasAliases bool
	// anchored has the value that each anchor will have, for those that have been passed and will still exist.
	anchored map[*node]*node
	changes  []change
	err      error
}

// A slot is where a node stands.
type slot struct {
	// parent is nil for the root, and key is nil unless the parent is a mapping.
	parent, key *node
	style       style
}

func (s *source) edit(d *document, wanted *node) ([]change, error) {
	e := editor{source: s, hasAliases: d.hasAliases, anchored: map[*node]*node{}}
	style := s.styleOf(d.root)
	if d.isEmpty {
		e.fill(d.root.start, wanted, style)
	} else {
		e.reconcile(d.root, wanted, slot{style: style})
	}
	return e.changes, e.err
}

func (e *editor) fail(at int, message string) {
	if e.err == nil {
		e.err = e.errorAt(at, "%s", message)
	}
}

// write replaces a stretch. Its text has \n for whatever line break the file uses there.
func (e *editor) write(start, end int, text string) {
	e.changes = append(e.changes, change{start, end, strings.ReplaceAll(text, "\n", e.newlineNear(start))})
}

// fill writes the first content of a document.
func (e *editor) fill(at int, want *node, style style) {
	text := style.block(want, 0) + "\n"
	if e.column(at) > 0 {
		text = "\n" + text
	}
	e.write(at, at, text)
}

// reconcile goes through the document in order, so that it meets each anchor before its aliases.
func (e *editor) reconcile(have, want *node, at slot) {
	isSame := want == have || want.copyOf == have
	switch {
	case want == have && !e.hasAliases:
	case have.kind == alias:
		e.reconcileAlias(have, want.resolved(), at)
	case isSame && len(have.children) > 0 && have.kind == mapping:
		e.reconcileMapping(have, want, e.styleIn(have, at.style))
	case isSame && len(have.children) > 0:
		e.reconcileSequence(have, want, at.style)
	case !equal(have, want):
		e.replace(have, want, at)
	default:
		// The same value is there, but perhaps through an alias whose anchor changes.
		if want != have {
			e.reconcile(have, have, at)
		}
	}
	if have.anchor != "" {
		e.anchored[have] = want
	}
}

func (e *editor) reconcileAlias(have, want *node, at slot) {
	shared := e.anchored[have.target]
	if shared != nil && equal(shared, want) {
		return
	}
	if shared != nil && shared.kind == mapping && want.kind == mapping {
		inherited := shared.entries()
		wanted := want.entries()
		if !addsKeys(inherited, wanted) {
			want = &node{kind: mapping, children: []*node{
				{tag: mergeTag, written: "<<"}, {tag: mergeTag, written: e.text[have.start:have.end]},
			}}
			for _, differing := range without(wanted, inherited) {
				want.children = append(want.children, differing.key, differing.value)
			}
			want.verbatim = true
		}
	}
	e.replace(have, want, at)
}

// addsKeys reports whether some entries have a key that the wanted ones lack.
func addsKeys(entries, wanted []entry) bool {
	values := valuesByName(wanted)
	return slices.ContainsFunc(entries, func(e entry) bool { return values[e.name()] == nil })
}

// without returns the entries that the others do not have with the same value.
func without(entries, others []entry) []entry {
	values := valuesByName(others)
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return hasEqual(values, e) })
}

func (e *editor) reconcileMapping(have, want *node, style style) {
	var inherited []entry
	for i, own := range have.ownEntries() {
		e.reconcile(own.key, own.key, slot{&node{flow: true}, nil, style})
		at := slot{have, own.key, style}
		if own.key.isMergeKey() {
			inherited = append(inherited, e.reconcileMerge(own.value, want, at)...)
		} else {
			e.reconcile(own.value, want.children[2*i+1], at)
		}
	}
	added := want.ownEntries()[len(have.children)/2:]
	if inherited != nil {
		// Of several merged values for a key, the first counts, and valuesByName keeps the last.
		slices.Reverse(inherited)
		isOwn := func(e entry) bool { return have.ownIndex(e.name()) >= 0 }
		added = slices.DeleteFunc(without(want.entries(), inherited), isOwn)
	}
	if len(added) > 0 {
		more := &node{kind: mapping}
		for _, e := range added {
			more.children = append(more.children, e.key, e.value)
		}
		e.extendMapping(have, more, style)
	}
}

// reconcileMerge returns the entries that a merge key will bring. An alias whose anchor gains keys that this mapping
// does not want is written out as it was.
func (e *editor) reconcileMerge(value, want *node, at slot) []entry {
	if value.kind == sequence {
		at = slot{value, nil, at.style}
	}
	var inherited []entry
	for _, from := range mergeSources(value) {
		shared := e.anchored[from.target]
		switch {
		case from.kind != alias:
			e.reconcile(from, from, at)
			shared = from
		case shared == nil || shared.kind != mapping || addsKeys(shared.entries(), want.entries()):
			shared = from.target
			e.replace(from, shared, at)
		}
		inherited = append(inherited, shared.entries()...)
	}
	return inherited
}

func (e *editor) reconcileSequence(have, want *node, style style) {
	for i, element := range have.children {
		e.reconcile(element, want.children[i], slot{have, nil, style})
	}
	added := want.children[len(have.children):]
	if len(added) > 0 {
		e.extendSequence(have, added, style)
	}
}

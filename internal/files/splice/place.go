package splice

import (
	"cmp"
	"slices"
	"strings"
)

// extendMapping adds entries at the end. Where that would change a line, for a comma or for the file's missing last
// line break, they go before the last entry.
func (e *editor) extendMapping(have, more *node, style style) {
	last := have.children[len(have.children)-2]
	// Some parsers let a merge key override the entries before it.
	mayPrecede := !have.hasMergeKey()
	if !have.flow {
		column := e.column(have.content)
		if mayPrecede && e.lineEnd(have.end) == len(e.text) && e.column(last.start) == column {
			e.insertBefore(have, style.block(more, column))
		} else {
			e.appendLines(have, column, style.block(more, column))
		}
		return
	}
	switch {
	case !e.hasBrackets(have):
		e.fail(have.start, "a map without braces cannot take another key")
	case mayPrecede && e.startsLine(last.start):
		e.insertBefore(have, style.flowItems(more, e.indentation(last.start), true)+",")
	default:
		e.appendInBrackets(have, style.comma+style.flowItems(more, "", false))
	}
}

// insertBefore adds lines before a mapping's last entry, and before the comments on that.
func (e *editor) insertBefore(have *node, text string) {
	count := len(have.children)
	at := have.children[count-2].start
	indentation := strings.Repeat(" ", e.column(at))
	if e.startsLine(at) {
		indentation = e.indentation(at)
	}
	for line := e.lineOf(at); count > 2 && line-1 > e.lineOf(have.children[count-3].end); line-- {
		if !strings.HasPrefix(e.text[e.lines[line-2]:], indentation+"#") {
			break
		}
		at = e.lines[line-2] + len(indentation)
	}
	e.write(at, at, text+"\n"+indentation)
}

// appendLines adds to a block collection whose keys or dashes are at a column.
func (e *editor) appendLines(have *node, column int, text string) {
	if have.keepsNewline && have.end == len(e.text) {
		e.stripLastText(have)
	}
	at := e.afterComments(have.end, column)
	e.write(at, at, "\n"+strings.Repeat(" ", column)+text)
}

// stripLastText keeps the block scalar that a file ends in from gaining the line break that is put after it.
func (e *editor) stripLastText(n *node) {
	for len(n.children) > 0 {
		n = n.children[len(n.children)-1]
	}
	if slices.ContainsFunc(e.changes, func(c change) bool { return c.end == n.end && c.start <= n.content }) {
		return // It has been replaced.
	}
	if slices.ContainsFunc(e.changes, func(c change) bool { return c.start == n.end }) {
		return // An inner collection has been extended, and has done this.
	}
	if strings.TrimRight(n.value, " \t\n") != n.value || n.value == "" {
		e.fail(n.end, "the file ends inside a block of text, with no line break: add one")
	}
	indicators := strings.Fields(e.text[n.content:e.lineEnd(n.content)])[0]
	e.write(n.content, n.content+len(indicators), indicators[:1]+"-"+strings.ReplaceAll(indicators[1:], "+", ""))
}

// afterComments is the end of an offset's line, or of the comments after it that are indented beyond a column. Those
// belong to what stands above them.
func (e *editor) afterComments(at, column int) int {
	at = e.lineEnd(at)
	for next := at; next < len(e.text); {
		next = e.skipBlanks(next + len(e.breakAt(next)))
		if e.byteAt(next) == '#' && e.column(next) > column {
			at = e.lineEnd(next)
		} else if next != e.lineEnd(next) {
			break
		}
		next = e.lineEnd(next)
	}
	return at
}

func (e *editor) appendInBrackets(have *node, text string) {
	last := have
	for last == have || len(last.children) > 0 && !e.hasBrackets(last) {
		count := len(last.children)
		if last.kind == mapping && last.children[count-1].end == last.children[count-2].end {
			count-- // The key has no colon, and no value.
		}
		last = last.children[count-1]
	}
	if last.content == last.end {
		text = " " + text // A comma would become part of the colon or the tag before it.
	}
	e.write(last.end, last.end, text)
}

func (e *editor) extendSequence(have *node, added []*node, style style) {
	last := have.children[len(have.children)-1]
	style = style.quotingLike(last)
	more := &node{kind: sequence, children: added}
	switch {
	case !have.flow:
		e.appendLines(have, e.column(have.content), style.block(more, e.column(have.content)))
	case e.startsLine(last.start):
		indentation := e.indentation(last.start)
		e.appendInBrackets(have, ",\n"+indentation+style.flowItems(more, indentation, true))
	default:
		e.appendInBrackets(have, style.comma+style.flowItems(more, "", false))
	}
}

// replace writes another value in a node's place. Its anchor stays.
func (e *editor) replace(have, want *node, at slot) {
	asBlock := len(want.children) > 0 && at.parent != nil && !at.parent.flow
	isBare := have.start == have.end
	switch {
	case size(want, maxWrittenOut) > maxWrittenOut:
		e.fail(have.start, "the value that an anchor shares here is too large to be written out")
	case isBare && at.key != nil && have.start == at.key.end:
		e.fail(have.start, "the key has no colon")
	case asBlock && at.key != nil:
		e.replaceBelowKey(have, want, at)
	case asBlock && have.anchor == "" && !isBare:
		first, rest, hasMore := strings.Cut(at.style.block(want, e.column(have.start)), "\n")
		e.write(have.start, have.end, first)
		end := e.lineEnd(have.end)
		if hasMore {
			e.write(end, end, "\n"+rest)
		}
	default:
		e.replaceInLine(have, want, at)
	}
	if e.byteAt(have.end) == '#' {
		e.write(have.end, have.end, " ") // Only after quotes or brackets may a comment start without a space.
	}
}

func (e *editor) replaceInLine(have, want *node, at slot) {
	inBlock := at.parent != nil && !at.parent.flow
	lead := ""
	switch {
	case inBlock && at.key != nil && e.column(have.start) <= e.column(at.parent.content):
		lead = strings.Repeat(" ", at.style.indent) // A list may stand in line with its key, and nothing else may.
	case have.start == have.end:
		lead = " "
	}
	if have.anchor != "" {
		lead += "&" + have.anchor + " "
	}
	line := cmp.Or(at.key, have).start
	multiline := !inBlock && e.startsLine(line)
	e.write(have.start, have.end, lead+at.style.quotingLike(have).flow(want, e.indentation(line), multiline))
}

// replaceBelowKey takes out a key's value, such as {} or null, and puts lines below the key.
func (e *editor) replaceBelowKey(have, want *node, at slot) {
	column := e.column(at.parent.content)
	if have.anchor != "" {
		e.write(have.start, have.end, "&"+have.anchor)
	} else if have.start < have.end {
		e.write(len(strings.TrimRight(e.text[:have.start], " \t")), have.end, "")
	}
	text, end := at.style.nested(want, column), e.lineEnd(have.end)
	if strings.Contains(text, literalHeader+"\n") {
		end = e.afterComments(end, column) // A block of text would take them in.
	}
	e.write(end, end, text)
}

// maxWrittenOut bounds the nodes of one value, since aliases can multiply them without end.
const maxWrittenOut = 10000

// size counts the nodes of a value, and stops soon after a limit.
func size(n *node, limit int) int {
	count := 1
	for _, child := range n.resolved().children {
		if count > limit {
			break
		}
		count += size(child, limit-count)
	}
	return count
}

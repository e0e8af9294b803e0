// Package words counts, lists and shortens things for a message.
package words

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Count is a number with its noun, such as "1 pod" or "2 pods".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Some joins the first few items, and counts the rest.
func Some(items []string, few int) string {
	if len(items) <= few {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
}

// AndMore ends a sentence that has named one thing, as with "; and 3 more". It is empty if there are no more.
func AndMore(joiner string, more int) string {
	if more <= 0 {
		return ""
	}
	return joiner + strconv.Itoa(more) + " more"
}

// Time gives a time in UTC, to the second.
func Time(at time.Time) string { return at.UTC().Format(time.RFC3339) }

// Shorten cuts text to at most limit bytes, between characters.
func Shorten(text string, limit int) string {
	const mark = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}

// SortedSet returns each name once. It is never nil, so that JSON shows an empty list.
func SortedSet[S ~string](values []S) []S {
	set := append([]S{}, values...)
	slices.Sort(set)
	return slices.Compact(set)
}

// AppendNew appends an item unless the list has it already.
func AppendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

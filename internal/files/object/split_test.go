package object

import (
	"bytes"
	"testing"
)

// FuzzBlockItems needs a fuzzer of its own, since a file reaches blockItems only when it is over a megabyte.
func FuzzBlockItems(f *testing.F) {
	for _, seed := range []string{"kind: List\nitems:\n- a: 1\n  b: 2\n- c: 3\nx: y\n", "items:\n  - a\n", "items:"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		items, _ := blockItems(Span{Line: 1, Text: text})
		for _, item := range items {
			if !bytes.HasPrefix(text[item.Offset:], item.Text) {
				t.Errorf("the item %q is not at offset %d", item.Text, item.Offset)
			}
		}
	})
}

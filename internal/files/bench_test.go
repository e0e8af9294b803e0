package files

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkCostFollowsSize reads awkward input at two sizes. Its MB/s should be about the same at both.
func BenchmarkCostFollowsSize(b *testing.B) {
	lines := func(format string, n int) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	keys := func(n int) string { return yamlB + "data:\n" + lines("  k%d: v\n", n) }
	aliases := func(n int) string { return yamlB + "a: &a " + strings.Repeat("x", 10*n) + "\n" + lines("k%d: *a\n", n) }
	for _, c := range []struct {
		name string
		text func(n int) string
		// fault is part of the error that the input has to give. It is empty for sound input.
		fault string
	}{
		{"manifests", func(n int) string { return strings.Repeat(yamlA+"---\n", n/5) }, ""},
		{"joined with no marker", func(n int) string { return strings.Repeat(yamlA, n/5) }, `"apiVersion" is repeated`},
		{"aliases", aliases, "its aliases expand"},
		{"keys and a slip", func(n int) string { return keys(n) + " slip: 1\n" }, "invalid YAML"},
		{"keys and a repeat", func(n int) string { return keys(n) + "  k1: v\n" }, "data.k1 is repeated"},
	} {
		for _, n := range []int{12_500, 50_000} {
			b.Run(fmt.Sprint(c.name, "/", n), func(b *testing.B) {
				input := c.text(n)
				b.SetBytes(int64(len(input)))
				b.ReportAllocs()
				for b.Loop() {
					_, err := read(input)
					if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
						b.Fatalf("got the error %v, and wanted %q", err, c.fault)
					}
				}
			})
		}
	}
}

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
	for name, text := range map[string]func(n int) string{
		"manifests":             func(n int) string { return strings.Repeat(yamlA+"---\n", n/5) },
		"joined with no marker": func(n int) string { return strings.Repeat(yamlA, n/5) },
		"aliases":               func(n int) string { return yamlB + "a: &a " + strings.Repeat("x", 10*n) + "\n" + lines("k%d: *a\n", n) },
		"keys and a slip":       func(n int) string { return yamlB + "data:\n" + lines("  k%d: v\n", n) + " slip: 1\n" },
		"keys and a repeat":     func(n int) string { return yamlB + "data:\n" + lines("  k%d: v\n", n) + "  k1: v\n" },
	} {
		for _, n := range []int{12_500, 50_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				input := text(n)
				b.SetBytes(int64(len(input)))
				b.ReportAllocs()
				for b.Loop() {
					_, _ = read(input)
				}
			})
		}
	}
}

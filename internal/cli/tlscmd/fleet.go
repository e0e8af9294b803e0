package tlscmd

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/cli/internal/fleet"
)

// typedAddresses belong to no context. The files of -f are a profile, and so go with any number of clusters.
func typedAddresses(_ *cobra.Command, addresses []string) string {
	if len(addresses) > 0 {
		return "addresses"
	}
	return ""
}

// summarize gives a cluster its row among others.
func (a verifyAnswer) summarize(ctx context.Context) {
	counts := map[string]int{}
	for _, server := range a.Servers {
		counts[server.Result]++
	}
	var parts []string
	for _, result := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[result], result))
	}
	fleet.Summarize(ctx, fleet.Summary{Text: "servers: " + strings.Join(parts, ", ")})
}

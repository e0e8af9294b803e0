// Package explain is `posture explain`.
package explain

import (
	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
)

// New returns the command.
func New(streams output.Streams) *cobra.Command {
	return flags.NewGroup(
		"explain", "Say why a namespace has its level, or a pod its user", newExplainNamespace(streams),
		newExplainPod(streams),
	)
}

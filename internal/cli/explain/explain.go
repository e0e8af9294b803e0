// Package explain is `posture explain`.
package explain

import (
	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/cli/cmdkit"
)

// New returns the command.
func New(streams cmdkit.Streams) *cobra.Command {
	return cmdkit.NewGroup("explain", "Say why a namespace has its level, or a pod its user", newExplainNamespace(streams), newExplainPod(streams))
}

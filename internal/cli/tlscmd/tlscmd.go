// Package tlscmd is `posture tls`. Its name keeps it apart from crypto/tls.
package tlscmd

import (
	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/cli/cmdkit"
)

// New returns the command.
func New(streams cmdkit.Streams) *cobra.Command {
	return cmdkit.NewGroup("tls", "Clamp TLS profiles, and check what kubelets really accept", newTLSClamp(streams), newTLSVerify(streams))
}

// Package tlscmd is `posture tls`. Its name keeps it apart from crypto/tls.
package tlscmd

import (
	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/fleet"
	"github.com/posture-operator/posture/internal/cli/internal/output"
)

// New returns the command.
func New(streams output.Streams) *cobra.Command {
	return flags.NewGroup(
		"tls", "Clamp TLS profiles, and check what kubelets really accept",
		newTLSClamp(streams), fleet.AdoptUnless(streams, newTLSVerify, typedAddresses),
	)
}

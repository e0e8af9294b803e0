// Argocd is the parts of Argo CD that the tests run. It is a module of its own, since Argo CD needs other versions of
// Kubernetes' libraries than posture does. test/install-tools.sh builds it.
package main

import (
	"os"

	controller "github.com/argoproj/argo-cd/v3/cmd/argocd-application-controller/commands"
	reposerver "github.com/argoproj/argo-cd/v3/cmd/argocd-repo-server/commands"
	engineio "github.com/argoproj/gitops-engine/pkg/utils/io"
	"github.com/spf13/cobra"
)

func main() {
	// It would be /dev/shm, which is read-only in the sandbox of the tests.
	engineio.TempDir = os.TempDir()

	root := &cobra.Command{Use: "argocd", SilenceUsage: true}
	root.AddCommand(controller.NewCommand(), reposerver.NewCommand(), newRenderCommand())
	if root.Execute() != nil {
		os.Exit(1)
	}
}

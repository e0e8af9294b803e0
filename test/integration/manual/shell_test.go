package manual_test

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
)

// shell is a reader's terminal. It starts at the top of a copy of the examples, and remembers a cd.
type shell struct {
	dir, dirFile string
	env          []string
}

// prelude stops a script at its first failure, and gives each `kubectl wait` the same patience, enough for a busy machine.
const prelude = `set -euo pipefail
trap 'pwd >"$DIR_FILE"' EXIT
kubectl() { if [ "$1" = wait ]; then command kubectl "$@" --timeout=2m; else command kubectl "$@"; fi; }
`

func newShell(kubeconfig string) *shell {
	GinkgoHelper()
	home, bin := GinkgoT().TempDir(), GinkgoT().TempDir()
	for _, dir := range []string{"docs/examples", "config/samples"} {
		Expect(os.CopyFS(filepath.Join(home, dir), Must(fs.Sub(sourceTree, dir)))).To(Succeed())
	}
	Expect(os.Symlink(Must(controlplane.Binary()), bin+"/posture")).To(Succeed())
	Expect(os.Symlink(Must(controlplane.Program("kubectl")), bin+"/kubectl")).To(Succeed())
	s := &shell{dir: home, dirFile: bin + "/dir"}
	s.env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+bin+"/cache", "DIR_FILE="+s.dirFile, "PATH="+bin+":"+os.Getenv("PATH"))
	return s
}

// run returns all that a script prints, and its exit code.
func (s *shell) run(ctx context.Context, script string) (string, int) {
	GinkgoHelper()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "bash", "-c", prelude+script)
	command.Dir, command.Env, command.WaitDelay = s.dir, s.env, 10*time.Second
	printed, err := command.CombinedOutput()
	Expect(command.ProcessState).NotTo(BeNil(), "starting bash: %v", err)
	s.dir = strings.TrimSpace(string(Must(os.ReadFile(s.dirFile))))
	return string(printed), command.ProcessState.ExitCode()
}

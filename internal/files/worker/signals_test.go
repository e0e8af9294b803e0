//go:build unix

package worker

import (
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAWorkerLeavesCtrlCToItsParent(t *testing.T) {
	g := NewWithT(t)
	pool := newPool(t)
	render(t, pool, "a")
	worker := pool.idle[0]
	g.Expect(worker.command.Process.Signal(os.Interrupt)).To(Succeed())
	render(t, pool, "b")
	g.Expect(pool.idle).To(HaveExactElements(BeIdenticalTo(worker)))
}

// TestNoWorkerOutlivesAKilledParent runs itself as that parent.
func TestNoWorkerOutlivesAKilledParent(t *testing.T) {
	const asParent = "POSTURE_TEST_AS_PARENT"
	g := NewWithT(t)
	if os.Getenv(asParent) != "" {
		worker, err := start(t.Context())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(worker.jobs.Encode(job{Chart: chartWith(endlessLoop), Limits: roomy})).To(Succeed())
		g.Expect(syscall.Kill(os.Getpid(), syscall.SIGKILL)).To(Succeed())
		time.Sleep(time.Hour)
	}

	// The parent and its worker both inherit one end of this pipe, so the other end is closed when both are gone.
	watched, inherited, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	defer watched.Close()
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), asParent+"=1")
	parent.ExtraFiles = []*os.File{inherited}
	g.Expect(parent.Run()).To(MatchError("signal: killed"))
	g.Expect(inherited.Close()).To(Succeed())
	g.Expect(watched.SetReadDeadline(time.Now().Add(time.Minute))).To(Succeed())
	g.Expect(io.ReadAll(watched)).To(BeEmpty())
}

package apply

import (
	"os"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

// The limit on a file's size stops a write halfway, as a full disk does.
func TestAWriteThatStopsHalfwayIsTakenBack(t *testing.T) {
	g, result := threeEdits(t)
	var usual syscall.Rlimit
	g.Expect(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual)).To(Succeed())
	small := syscall.Rlimit{Cur: uint64(len(after) - 2), Max: usual.Max}
	g.Expect(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &small)).To(Succeed())
	err := overwrite(result.Files[0].path, []byte(before), []byte(after))
	g.Expect(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)).To(Succeed())
	g.Expect(err).To(MatchError(syscall.EFBIG))
	g.Expect(os.ReadFile("a.yaml")).To(BeEquivalentTo(before))
}

package output

import (
	"io"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

func TestProgressFitsItsLineAndClearsIt(t *testing.T) {
	g, terminal := NewWithT(t), gbytes.NewBuffer()
	progress, stop, stopped := StartProgress(io.Discard, ""), make(chan struct{}), make(chan struct{})
	progress.Set("Reading %s", "\x1b[2J and much more")
	go func() {
		defer close(stopped)
		progress.draw(terminal, 18, stop)
	}()
	g.Eventually(terminal.Contents, "1m").ShouldNot(BeEmpty())
	close(stop)
	<-stopped
	g.Expect(string(terminal.Contents())).To(And(HavePrefix(clearLine+`| Reading \x1b[2J`+clearLine), HaveSuffix(clearLine)))
}

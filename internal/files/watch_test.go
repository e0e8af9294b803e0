package files

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
)

func TestARenderThatFillsTheMemoryIsGivenUp(t *testing.T) {
	stop := make(chan struct{})
	defer close(stop)
	size := 2 * (memoryInUse(allocated) + baseMemory)
	err := watch(&Unit{main: "Chart.yaml"}, 0, func() error {
		held := make([]byte, size)
		<-stop
		return errors.New(string(held[:1]))
	})
	NewWithT(t).Expect(err).To(MatchError(ErrRunaway))
}

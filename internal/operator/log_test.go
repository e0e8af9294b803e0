package operator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyWhatFollowsFromAStopIsNoError(t *testing.T) {
	for _, c := range []struct {
		err          error
		whileStopped string
	}{
		{fmt.Errorf("getting the lease: %w", context.Canceled), "INFO"},
		{errors.New("leader election lost"), "INFO"},
		{context.DeadlineExceeded, "ERROR"},
		{errors.New("the listener broke"), "ERROR"},
	} {
		t.Run(c.err.Error(), func(t *testing.T) {
			g := NewWithT(t)
			ctx, stop := context.WithCancel(t.Context())
			var logged bytes.Buffer
			log := NewLog(ctx, &logged, 0).WithName("library").WithValues("lock", "posture-operator")

			log.Error(c.err, "Failed")
			g.Expect(logged.ReadString('\n')).To(ContainSubstring(`"level":"ERROR"`))
			stop()
			log.Error(c.err, "Failed")
			g.Expect(logged.String()).To(And(ContainSubstring(`"level":%q`, c.whileStopped), ContainSubstring(c.err.Error())))
		})
	}
}

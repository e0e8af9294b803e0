package operator

import (
	"context"
	"math"
	"os"
	"runtime/debug"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	ctrl "sigs.k8s.io/controller-runtime"
)

const (
	// heapShare leaves room under a container's limit for the program's own code, which the runtime does not count.
	heapShare = 0.8
	// gcPercent is half of Go's own. Nearly all of the heap is caches that stay, and the CPU is mostly idle.
	gcPercent = 50
)

// limitMemory tells the Go runtime of the container's memory limit, and of later changes to it, so that it collects
// garbage sooner instead of being killed. GOMEMLIMIT and GOGC, if they are set, have the last word.
func limitMemory(ctx context.Context) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	limit, err := memlimit.Set(memlimit.WithRatio(heapShare), memlimit.WithRefreshInterval(ctx, time.Minute))
	switch {
	case err != nil:
		ctrl.Log.V(1).Info("Found no container's memory limit", "cause", err.Error())
	case limit < math.MaxInt64:
		ctrl.Log.Info("The Go runtime has a memory limit", "MiB", limit>>20)
	}
}

// Package worker renders charts and builds kustomizations in child processes, one for each core.
//
// A chart is a program, and a kustomization can be made to act like one. Neither library can be interrupted, and Go
// cannot recover from a full stack or a full memory. In a process of its own, a runaway render costs only that process.
//
// A worker is this same binary under a hidden command. It takes one job at a time on standard input, and replies on
// standard output. The parent has the timer and kills. The child watches its own heap, and ends as soon as its input is
// closed, which is also how it learns that the parent has died.
package worker

import (
	"fmt"
	"time"

	"github.com/posture-operator/posture/internal/files/gitops/gotemplate"
	"github.com/posture-operator/posture/internal/files/gitops/jsonnet"
	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/kustomize"
)

// job holds one request.
type job struct {
	Chart   *helm.Request
	Overlay *kustomize.Request
	Texts   *gotemplate.Request
	Jsonnet *jsonnet.Request
	Limits  Limits
}

// reply holds the result of a job, or its failure. An empty one says that a new worker is ready.
type reply struct {
	Chart   *helm.Rendering
	Overlay []kustomize.Built
	Texts   []string
	Jsonnet *jsonnet.Result
	Failure *Failure
}

// Failure is why a chart or a kustomization gave no result. Any other error is no fault of the input.
type Failure struct {
	Reason string
	// IsRunaway means that it passed a limit. Otherwise the reason is the library's.
	IsRunaway bool
}

func (f *Failure) Error() string { return f.Reason }

func runaway(format string, args ...any) *Failure {
	return &Failure{Reason: "it seems to expand without end: " + fmt.Sprintf(format, args...), IsRunaway: true}
}

// Limits are what one render may take.
type Limits struct {
	Time time.Duration
	// Memory is in bytes of heap and stack.
	Memory int64
	// Output is how many bytes a chart may print. The parent has to hold and parse them.
	Output int64
}

const mebibyte = 1 << 20

// ChartLimits returns those for a release, which grow with its size.
func ChartLimits(request *helm.Request) Limits {
	size := int64(request.Size())
	return Limits{
		Time:   20*time.Second + time.Duration(size)*20*time.Microsecond,
		Memory: memoryFor(size),
		Output: 16*mebibyte + 20*size,
	}
}

// OverlayLimits returns those for a build, which grow with its size. kustomize is slow where there are many patches.
func OverlayLimits(request *kustomize.Request) Limits {
	size := int64(request.Size)
	return Limits{Time: time.Minute + time.Duration(size)*100*time.Microsecond, Memory: memoryFor(size)}
}

func memoryFor(inputBytes int64) int64 { return 256*mebibyte + 200*inputBytes }

func (l Limits) outOfMemory() *Failure {
	return runaway("rendering takes more than %d MiB of memory", l.Memory/mebibyte)
}

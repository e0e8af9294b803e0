package worker

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/posture-operator/posture/internal/files/gitops/gotemplate"
	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/kustomize"
)

// command is the one argument that makes the program a worker. It is spelled like cobra's own hidden commands.
const command = "__render"

// exitOutOfMemory is the code with which a worker ends itself. The runtime's own for a crash is 2.
const exitOutOfMemory = 3

// maxStack is several times what Helm's deepest nesting of includes needs.
const maxStack = 64 * mebibyte

// ballast keeps the collector from running every few megabytes, as it would with the little that a worker keeps. It is
// never touched, and so takes no real memory.
var ballast []byte //nolint:unused // To be there is its use.

// The command is taken here and not in main, so that every binary that can start a worker can also be one. A test
// binary would otherwise answer by running its tests again, each of which starts more workers.
func init() {
	if len(os.Args) == 2 && os.Args[1] == command {
		serve()
	}
}

// serve does jobs until standard input is closed, and then ends the process.
func serve() {
	// Ctrl-C reaches every process of the terminal. A worker that died of it would look like a fault of its chart.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	// One thread renders, and the other watches it. The remaining cores have workers of their own.
	runtime.GOMAXPROCS(2)
	debug.SetMaxStack(maxStack)
	debug.SetGCPercent(300)
	ballast = make([]byte, 12*mebibyte)
	// A date that a chart prints must not depend on where posture runs.
	time.Local = time.UTC

	replies := gob.NewEncoder(os.Stdout)
	// Nothing that a library prints may get among the replies.
	os.Stdout = os.Stderr
	jobs := make(chan job)
	go readJobs(jobs)

	err := replies.Encode(reply{})
	for err == nil {
		next := <-jobs
		stop := watchMemory(next.Limits.Memory)
		err = replies.Encode(next.do())
		stop()
	}
	fmt.Fprintln(os.Stderr, fatalPrefix+err.Error())
	os.Exit(1)
}

// readJobs goes on reading during a render, so that even an endless one stops when the parent is gone.
func readJobs(jobs chan<- job) {
	decoder := gob.NewDecoder(os.Stdin)
	for {
		var next job
		if err := decoder.Decode(&next); err != nil {
			os.Exit(0)
		}
		jobs <- next
	}
}

func (j job) do() reply {
	if j.Overlay != nil {
		built, err := kustomize.Build(j.Overlay)
		if err != nil {
			return reply{Failure: &Failure{Reason: err.Error()}}
		}
		return reply{Overlay: built}
	}
	if j.Jsonnet != nil {
		return j.evaluateJsonnet()
	}
	if j.Texts != nil {
		texts, err := gotemplate.Fill(j.Texts)
		if err != nil {
			return reply{Failure: &Failure{Reason: err.Error()}}
		}
		return reply{Texts: texts}
	}
	rendering, err := helm.Render(j.Chart)
	if err != nil {
		return reply{Failure: &Failure{Reason: err.Error()}}
	}
	if int64(rendering.Size()) > j.Limits.Output {
		return reply{Failure: runaway("its templates print more than %d MiB", j.Limits.Output/mebibyte)}
	}
	return reply{Chart: rendering}
}

// watchMemory ends the process if it takes more than a limit, until stop is called.
func watchMemory(limit int64) (stop func()) {
	// The collector holds the heap below this if it can, so garbage alone does not reach the limit.
	debug.SetMemoryLimit(limit / 4 * 3)
	if memoryInUse() > limit/2 {
		runtime.GC() // An earlier job left that behind.
	}
	done := make(chan struct{})
	go func() {
		ticker := time.NewTicker(5 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			if memoryInUse() > limit {
				os.Exit(exitOutOfMemory)
			}
		}
	}()
	// The channel has no buffer, so the watcher cannot outlive this job and hold the next to its limit.
	return func() { done <- struct{}{} }
}

func memoryInUse() int64 {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/stacks:bytes"},
	}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64()) //nolint:gosec // No heap has 2^63 bytes.
}

package files

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"
)

// ErrRunaway means that rendering took far more than its input explains, in a step of Helm or kustomize that cannot be
// stopped. It is still running, so the program has to end.
var ErrRunaway = errors.New("it expands without end, and could not be stopped: mend it, or leave it out with --exclude")

// What one render may take: so much, and so much more for each byte of its input.
const (
	baseMemory    = 48 << 20
	memoryPerByte = 150
	baseTime      = time.Minute
	timePerByte   = 100 * time.Microsecond
)

// rendering is held during a render. kustomize keeps its schema in globals, and memory can be told only per process.
var rendering sync.Mutex

// watch runs a render. The usual ways to expand without end are refused before it or within it; this catches the rest.
func watch(unit *Unit, inputBytes int, render func() error) error {
	rendering.Lock()
	defer rendering.Unlock()
	defer silenceLibraries()()

	done := make(chan error, 1)
	limit, start := memoryInUse(allocated)+baseMemory+memoryPerByte*uint64(max(inputBytes, 0)), time.Now()
	go func() {
		defer func() {
			if failure := recover(); failure != nil {
				done <- fmt.Errorf("rendering failed: %v", failure)
			}
		}()
		done <- render()
	}()
	ticker := time.NewTicker(2 * time.Millisecond)
	defer ticker.Stop()
	for collectAt := limit; ; {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
		}
		if memoryInUse(allocated) > collectAt {
			runtime.GC()
			collectAt = max(limit, memoryInUse(live)*3/2)
		}
		if memoryInUse(live) > limit || time.Since(start) > baseTime+timePerByte*time.Duration(inputBytes) {
			return fmt.Errorf("%s: %w", unit.main, ErrRunaway)
		}
	}
}

const (
	// allocated counts garbage too, and live is as of the last collection.
	allocated = "/memory/classes/heap/objects:bytes"
	live      = "/gc/heap/live:bytes"
)

func memoryInUse(heap string) uint64 {
	samples := []metrics.Sample{{Name: heap}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}

// silenceLibraries drops the notes on deprecated fields and the like, which Helm and kustomize print themselves, with
// no file's name and with users' text unescaped. It returns the function that undoes this.
func silenceLibraries() (undo func()) {
	stderr, logged := os.Stderr, log.Writer()
	os.Stderr = nil // Writes to a nil file fail.
	log.SetOutput(io.Discard)
	return func() {
		os.Stderr = stderr
		log.SetOutput(logged)
	}
}

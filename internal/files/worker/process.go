package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// process is the parent's end of one worker.
type process struct {
	command *exec.Cmd
	jobs    *gob.Encoder
	replies *gob.Decoder
	// ended is closed once the process is gone. Only then may crash and the command's state be read.
	ended chan struct{}
	crash crashLog
}

// startLimit is only for a program that never becomes a worker. Starting does not count against a render's time.
const startLimit = time.Minute

var errTimeIsUp = errors.New("it does not answer")

// start returns a worker that is ready for a job.
func start(ctx context.Context) (*process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{ended: make(chan struct{})}
	p.command = exec.Command(self, command) //nolint:gosec // It is this very program.
	p.command.Stderr = &p.crash
	input, err := p.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.command.Wait() // The command's state says how it ended.
		close(p.ended)
	}()
	p.jobs = gob.NewEncoder(input)
	p.replies = gob.NewDecoder(output)
	err = p.await(ctx, startLimit, func() error { return p.replies.Decode(&reply{}) })
	if err != nil {
		return nil, fmt.Errorf("%w (%s)", err, p.howItEnded())
	}
	return p, nil
}

// do returns the reply to a job. After an error, the process is gone.
func (p *process) do(ctx context.Context, j job) (reply, error) {
	var result reply
	err := p.await(ctx, j.Limits.Time, func() error {
		if err := p.jobs.Encode(j); err != nil {
			return err
		}
		return p.replies.Decode(&result)
	})
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return reply{}, ctx.Err()
	case errors.Is(err, errTimeIsUp):
		return reply{}, runaway("rendering takes more than %d s", j.Limits.Time/time.Second)
	case p.command.ProcessState.ExitCode() == exitOutOfMemory, strings.Contains(p.crash.cause, "out of memory"):
		return reply{}, j.Limits.outOfMemory()
	case strings.Contains(p.crash.cause, "stack overflow"):
		return reply{}, runaway("a template or a value refers to itself, and overflows the stack")
	default:
		return reply{}, &Failure{Reason: "rendering failed: " + p.howItEnded()}
	}
}

// await runs an exchange with the process, and kills the process if that fails, is cancelled or takes too long.
func (p *process) await(ctx context.Context, limit time.Duration, exchange func() error) error {
	done := make(chan error, 1)
	go func() { done <- exchange() }()
	// Time is counted in ticks, so that a command which was suspended, as by Ctrl-Z, has not used it up.
	const tick = 100 * time.Millisecond
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for left := limit; left > 0 && ctx.Err() == nil; left -= tick {
		select {
		case err := <-done:
			if err != nil {
				p.kill()
			}
			return err
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
	p.kill()
	<-done
	return cmp.Or(ctx.Err(), errTimeIsUp)
}

// kill returns once the process is gone.
func (p *process) kill() {
	_ = p.command.Process.Kill() // It may have ended by itself.
	<-p.ended
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) howItEnded() string {
	return cmp.Or(p.crash.cause, "the process ended with "+p.command.ProcessState.String())
}

// These start the line in which Go says why a program has crashed.
const (
	fatalPrefix = "fatal error: "
	panicPrefix = "panic: "
)

// crashLog takes a worker's standard error, and keeps only the cause of a crash. The rest is the notes of Helm and
// kustomize on deprecated fields and the like, which name no file and hold users' text unescaped.
type crashLog struct {
	// line is the start of the one that is being written.
	line  []byte
	cause string
}

func (l *crashLog) Write(text []byte) (int, error) {
	const longest = 500
	for part := range bytes.Lines(text) {
		l.line = append(l.line, part[:min(len(part), longest-len(l.line))]...)
		if !bytes.HasSuffix(part, []byte("\n")) {
			continue
		}
		line := strings.TrimSpace(string(l.line))
		if strings.HasPrefix(line, fatalPrefix) || strings.HasPrefix(line, panicPrefix) {
			l.cause = line
		}
		l.line = l.line[:0]
	}
	return len(text), nil
}

package controlplane

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Process is a running program whose output goes to a file.
type Process struct {
	command *exec.Cmd
	log     string
	done    chan struct{}
}

// StartProcess starts a command with its log in dir.
func StartProcess(dir string, command *exec.Cmd) (*Process, error) {
	log, err := os.CreateTemp(dir, filepath.Base(command.Path)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = ownGroup()
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{command: command, log: log.Name(), done: make(chan struct{})}
	go func() {
		_ = command.Wait() // ExitCode tells.
		close(p.done)
	}()
	return p, nil
}

// PID is the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// ExitCode waits for the process to end.
func (p *Process) ExitCode() int {
	<-p.done
	return p.command.ProcessState.ExitCode()
}

// Stop asks the process to end, and kills it if it takes too long.
func (p *Process) Stop() {
	_ = p.command.Process.Signal(syscall.SIGTERM) // It fails only if the process is gone.
	select {
	case <-p.done:
	case <-time.After(20 * time.Second):
		p.Kill()
	}
}

// Kill ends the process with no chance to clean up.
func (p *Process) Kill() {
	_ = p.command.Process.Kill() // It fails only if the process is gone.
	<-p.done
}

// LogFile is the path of the log.
func (p *Process) LogFile() string { return p.log }

// Log is all that the process has written.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.log)
	if err != nil {
		return fmt.Sprintf("(no log: %v)", err)
	}
	return string(text)
}

// Tail is the last lines of the log.
func (p *Process) Tail(n int) string {
	lines := strings.Split(strings.TrimSpace(p.Log()), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// FreeAddress is a loopback host:port that nothing listens on.
//
// The kernel could hand a port that was merely closed to someone else before the caller's program listens on it. So one
// connection is made, and closed from the listener's side. That leaves the port in TIME_WAIT for a minute, during which
// only a server that asks for it by number gets it.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	address := listener.Addr().String()
	caller, err := net.Dial("tcp", address)
	if err != nil {
		return "", err
	}
	defer caller.Close()
	accepted, err := listener.Accept()
	if err != nil {
		return "", err
	}
	return address, accepted.Close()
}

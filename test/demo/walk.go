package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	k8swait "k8s.io/apimachinery/pkg/util/wait"

	"github.com/posture-operator/posture/test/controlplane"
)

// walk prints steps and checks their results. After the first failure every method does nothing, so a chapter reads
// as a plain list of steps.
type walk struct {
	ctx     context.Context
	cluster *controlplane.ControlPlane
	checked int
	err     error
}

func (w *walk) do(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *walk) printf(format string, args ...any) {
	if w.err == nil {
		fmt.Printf(format, args...)
	}
}

func (w *walk) chapter(title string) { w.printf("\n== %s\n", title) }

func (w *walk) step(text string) { w.printf("\n%s\n", text) }

// kubectl shows a command and runs it as the admin.
func (w *walk) kubectl(args ...string) {
	shown := slices.Clone(args)
	for i, arg := range shown {
		if strings.ContainsAny(arg, ` "{`) {
			shown[i] = "'" + arg + "'"
		}
	}
	w.printf("  $ kubectl %s\n", strings.Join(shown, " "))
	if w.err == nil {
		_, w.err = w.cluster.Kubectl(w.ctx, args...)
	}
}

// posture shows a command and runs it in a folder. It returns what the command printed, and fails on another exit code.
func (w *walk) posture(dir string, wantCode int, args ...string) string {
	w.printf("  $ posture %s\n", strings.Join(args, " "))
	binary, err := controlplane.Binary()
	if w.do(err); w.err != nil {
		return ""
	}
	command := exec.CommandContext(w.ctx, binary, args...)
	command.Dir, command.Env = dir, append(os.Environ(), "KUBECONFIG="+w.cluster.Kubeconfig)
	out, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != wantCode {
		w.err = errors.Join(fmt.Errorf("posture should have exited with %d, and printed:\n%s", wantCode, out), err)
	}
	return string(out)
}

// show prints a command's output.
func (w *walk) show(output string) {
	for line := range strings.Lines(strings.TrimRight(output, "\n") + "\n") {
		w.printf("    %s", line)
	}
}

// showParagraph prints the paragraph of an output that has a text, and fails if none has.
func (w *walk) showParagraph(output, text string) {
	paragraphs := strings.Split(output, "\n\n")
	at := slices.IndexFunc(paragraphs, func(paragraph string) bool { return strings.Contains(paragraph, text) })
	if at < 0 {
		w.do(fmt.Errorf("the output should have %q, but is:\n%s", text, output))
		return
	}
	w.checked++
	w.show(paragraphs[at])
}

// apply shows a manifest and applies it as the admin.
func (w *walk) apply(manifest string) {
	w.printf("  $ kubectl apply -f -\n    %s\n", strings.ReplaceAll(strings.TrimSpace(manifest), "\n", "\n    "))
	w.prepare(manifest)
}

// prepare applies a manifest that is only scenery.
func (w *walk) prepare(manifest string) {
	if w.err == nil {
		w.err = w.cluster.Apply(w.ctx, manifest)
	}
}

// expect reads from the cluster until it gets want, and prints what it read.
func (w *walk) expect(what, want string, read func() (string, error)) {
	if w.err != nil {
		return
	}
	var got string
	var failure error
	err := k8swait.PollUntilContextTimeout(w.ctx, 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		got, failure = read()
		return failure == nil && got == want, nil
	})
	switch {
	case err == nil:
		w.checked++
		w.printf("  ok  %s: %s\n", what, got)
	case failure != nil:
		w.err = fmt.Errorf("%s: %w", what, failure)
	default:
		w.err = fmt.Errorf("%s is %q, but should be %q", what, got, want)
	}
}

// expectStill is expect for something that must not change: it first gives the operator time to get it wrong.
func (w *walk) expectStill(what, want string, read func() (string, error)) {
	if w.err == nil {
		time.Sleep(4 * time.Second) // Its loops retry after three.
	}
	w.expect(what, want, read)
}

// Command posture is the operator and its command line.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/posture-operator/posture/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop; with the handler gone, a second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Execute(ctx, os.Args, cli.Streams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}

// Command bench measures the built binary against a real API server, and takes each floor in the same run. It reports
// which targets hold, and fails only if it cannot measure or a result is wrong. It reads /proc, so it needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/posture-operator/posture/test/controlplane"
)

func main() {
	sizes := flag.String("namespaces", "1000,2000,10000", "cluster sizes, ascending")
	pods := flag.Int("pods", 50000, "pods for Workloads mode and the owner cache")
	only := flag.String("only", "admission,namespaces,pods,access,kubelets,fix", "which parts to run")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, strings.Split(*only, ","), *sizes, *pods)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAILED:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, only []string, sizeList string, pods int) error {
	var sizes []int
	for field := range strings.SplitSeq(sizeList, ",") {
		size, err := strconv.Atoi(field)
		if err != nil || size < 500 || len(sizes) > 0 && size <= slices.Max(sizes) {
			return fmt.Errorf("-namespaces: want ascending numbers of 500 or more, not %q", sizeList)
		}
		sizes = append(sizes, size)
	}
	parts := map[string]func(*bench){
		"admission":  (*bench).admission,
		"namespaces": func(b *bench) { b.namespaces(sizes) },
		"access":     func(b *bench) { b.access(slices.Max(sizes)) },
		"pods":       func(b *bench) { b.pods(pods) },
		"kubelets":   func(b *bench) { b.kubelets(2000) },
	}
	fmt.Printf("%d cores, %s\n", runtime.NumCPU(), runtime.Version())
	for _, name := range only {
		if name == "fix" {
			if err := fixFiles(ctx); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			continue
		}
		if parts[name] == nil {
			return fmt.Errorf("-only: no part is called %q", name)
		}
		if err := onFreshCluster(ctx, parts[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func onFreshCluster(ctx context.Context, part func(*bench)) (err error) {
	// No controller manager runs: it would take CPU from both sides, unevenly.
	cluster, err := controlplane.Start(ctx, controlplane.Options{CRDs: []controlplane.CRD{controlplane.SCCs}})
	if err != nil {
		return err
	}
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case error:
			err = failure
		default:
			err = fmt.Errorf("%v", failure)
		}
		err = errors.Join(err, cluster.Stop())
	}()
	check(cluster.InstallSCCs(ctx))
	part(&bench{ctx: ctx, cluster: cluster})
	return nil
}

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

// settings are the flags that every part has.
type settings struct {
	scale    float64
	profiles string
}

func main() {
	var s settings
	sizes := flag.String("namespaces", "1000,10000", "cluster sizes for the parts namespaces and access, ascending")
	only := flag.String("only", "admission,namespaces,held,templates,owners,everything,tighten,crowd,policies,mesh,exceptions,access,kubelets,fix,render", "which parts to run")
	flag.Float64Var(&s.scale, "scale", 1, "multiplies the sizes of held, templates, owners, everything, tighten and crowd; at least 0.1")
	flag.StringVar(&s.profiles, "profiles", "", "a folder that exists, for profiles of the operator and the API server; they add to the figures")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, strings.Split(*only, ","), *sizes, s)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAILED:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, only []string, sizeList string, s settings) error {
	if s.scale < 0.1 {
		return fmt.Errorf("-scale: want 0.1 or more, not %g", s.scale)
	}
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
		"exceptions": (*bench).exceptions,
		"held":       (*bench).held,
		"templates":  (*bench).templates,
		"owners":     (*bench).owners,
		"everything": (*bench).everything,
		"tighten":    (*bench).tighten,
		"crowd":      (*bench).crowd,
		"policies":   (*bench).policies,
		"mesh":       (*bench).mesh,
		"access":     func(b *bench) { b.access(slices.Max(sizes)) },
		"kubelets":   func(b *bench) { b.kubelets(2000) },
	}
	fmt.Printf("%d cores, %s\n", runtime.NumCPU(), runtime.Version())
	for _, name := range only {
		var err error
		switch {
		case name == "fix":
			err = fixFiles(ctx)
		case name == "render":
			err = renderFiles(ctx)
		case parts[name] == nil:
			return fmt.Errorf("-only: no part is called %q", name)
		default:
			err = onFreshCluster(&bench{ctx: ctx, part: name, settings: s}, parts[name])
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func onFreshCluster(b *bench, part func(*bench)) (err error) {
	// No controller manager runs: it would take CPU from both sides, unevenly.
	b.cluster, err = controlplane.Start(b.ctx, controlplane.Options{CRDs: []controlplane.CRD{controlplane.SCCs}, SyncsToDisk: true})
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
		err = errors.Join(err, b.cluster.Stop())
	}()
	check(b.cluster.InstallSCCs(b.ctx))
	part(b)
	return nil
}

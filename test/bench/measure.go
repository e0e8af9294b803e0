package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/suite"
)

type bench struct {
	ctx     context.Context
	cluster *controlplane.ControlPlane
	// part is the name of what is being measured.
	part string
	settings
	// pprofAddress is that of the operator that was started last.
	pprofAddress string
}

// scaled multiplies a size by -scale.
func (b *bench) scaled(size int) int { return int(float64(size) * b.scale) }

// target is for one that holds only at the usual size.
func (b *bench) target(value float64) float64 {
	if b.scale != 1 {
		return noTarget
	}
	return value
}

// check ends the part, which onFreshCluster then reports.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// report prints a figure, and whether it is within its target if it has one.
func report(what string, value float64, unit string, target float64) {
	verdict := ""
	if target >= 0 {
		verdict = fmt.Sprintf("met: target %g", target)
		if value > target {
			verdict = fmt.Sprintf("MISSED: target %g", target)
		}
	}
	fmt.Printf("  %-64s %9.2f %-6s %s\n", what, value, unit, verdict)
}

const noTarget = -1

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// each shares the numbers from first to before last among some clients.
func (b *bench) each(clients, first, last int, work func(i int) error) {
	group, ctx := errgroup.WithContext(b.ctx)
	group.SetLimit(clients)
	for i := first; i < last && ctx.Err() == nil; i++ {
		group.Go(func() error { return work(i) })
	}
	check(group.Wait())
	check(b.ctx.Err())
}

func (b *bench) create(objects ...client.Object) error {
	for _, object := range objects {
		if err := b.cluster.Client.Create(b.ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) await(what string, every time.Duration, done func() bool) {
	err := wait.PollUntilContextTimeout(b.ctx, every, 10*time.Minute, true, func(context.Context) (bool, error) { return done(), nil })
	if err != nil {
		panic(fmt.Errorf("waiting for %s: %w", what, err))
	}
}

func (b *bench) awaitReady(policy status.Policy) {
	b.await(policy.GetName()+" to be Ready", 100*time.Millisecond, func() bool {
		return must(suite.Outcome(b.ctx, b.cluster.Client, policy)).Condition == "Ready"
	})
}

// awaitIdle waits until the operator has all but stopped using CPU.
func (b *bench) awaitIdle(operator *controlplane.Operator) {
	last := -1.0
	b.await("the operator to be idle", 2*time.Second, func() bool {
		before := last
		last = cpuSeconds(operator)
		return last-before < 0.05
	})
}

// startOperator runs it as the shipped Deployment does, with metrics on.
func (b *bench) startOperator() *controlplane.Operator {
	args := []string{"--metrics-bind-address", must(controlplane.FreeAddress())}
	if b.profiles != "" {
		b.pprofAddress = must(controlplane.FreeAddress())
		args = append(args, "--pprof-bind-address", b.pprofAddress)
	}
	return must(b.cluster.StartOperator(b.ctx, controlplane.OperatorOptions{NoWait: true, Args: args}))
}

// peakMiB is the most memory that a process has had resident.
func peakMiB(operator *controlplane.Operator) float64 {
	text := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", operator.PID())))
	return must(strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(text)[1]), 64)) / 1024
}

// cpuSeconds is a process's user and system time so far, which Linux counts in hundredths.
func cpuSeconds(operator *controlplane.Operator) float64 {
	_, stat, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", operator.PID())))), ") ")
	fields := strings.Fields(stat)
	return (must(strconv.ParseFloat(fields[11], 64)) + must(strconv.ParseFloat(fields[12], 64))) / 100
}

// requests is how many the API server has had, but for dry runs. The resources and verbs are patterns.
func (b *bench) requests(resources, verbs string) float64 {
	line := regexp.MustCompile(`(?m)^apiserver_request_total\{.*dry_run="",.*resource="(?:` + resources + `)",scope.*verb="(?:` + verbs + `)".*\} (\S+)$`)
	var sum float64
	for _, match := range line.FindAllStringSubmatch(must(b.cluster.Kubectl(b.ctx, "get", "--raw", "/metrics")), -1) {
		sum += must(strconv.ParseFloat(match[1], 64))
	}
	if sum == 0 {
		panic(fmt.Errorf("the API server's metrics show no %s of %s at all", verbs, resources))
	}
	return sum
}

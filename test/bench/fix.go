package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/test/controlplane"
)

// unsafeDeployment fails restricted in the four usual ways.
const unsafeDeployment = `# Service number %[1]d.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-%[1]d
  namespace: team-%[2]d
spec:
  replicas: 2
  selector:
    matchLabels: {app: app-%[1]d}
  template:
    metadata:
      labels: {app: app-%[1]d}
    spec:
      containers:
      - name: app-%[1]d
        image: registry.example/app-%[1]d:1.4.2
        ports:
        - containerPort: 8080
        env:
        - name: LOG_LEVEL
          value: info
        resources:
          requests: {cpu: 100m, memory: 128Mi}
      - name: proxy
        image: registry.example/proxy:2.0.1
---
apiVersion: v1
kind: Service
metadata:
  name: app-%[1]d
  namespace: team-%[2]d
spec:
  selector: {app: app-%[1]d}
  ports:
  - port: 80
    targetPort: 8080
`

// A fixInput is one shape of repository, at any size.
type fixInput struct {
	name string
	// usual is its usual number of Deployments.
	usual int
	write func(dir string, count int)
	// outcome is what the summary must say, so that no figure is that of a run which gave up.
	outcome func(count int) string
}

var fixInputs = []fixInput{
	{"a file for each", 1000, writeFiles, allFixed},
	{"six overlays, one as root", 20, writeOverlays, func(count int) string {
		return fmt.Sprintf(" %d fixed, %d left", 5*count, count)
	}},
	{"one chart", 50, writeChart, allFixed},
	{"one line of JSON", 500, writeJSONLine, allFixed},
	{"one file", 1500, writeStream, allFixed},
	{"one List", 1500, writeList, allFixed},
}

func allFixed(count int) string { return fmt.Sprintf(" %d fixed, 0 left", count) }

// fixFiles compares `posture fix` with `posture report -f` on the same files. It needs no cluster.
func fixFiles(ctx context.Context) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
	}()
	fmt.Println("\nposture fix against posture report -f, on Deployments of two containers with their Services")
	for _, input := range fixInputs {
		for _, count := range []int{input.usual, 10 * input.usual} {
			compareFix(ctx, input, count)
		}
	}
	return nil
}

func compareFix(ctx context.Context, input fixInput, count int) {
	const target = 10
	dir := must(os.MkdirTemp("", "posture-bench-"))
	defer os.RemoveAll(dir)
	input.write(dir, count)
	var reports, fixes []cost
	for range 3 {
		reports = append(reports, costOf(ctx, dir, " pod specs judged, 0 not", "report"))
		fixes = append(fixes, costOf(ctx, dir, input.outcome(count), "fix", "--assume-non-root"))
	}
	floor, fixing := medianCost(reports), medianCost(fixes)
	what := fmt.Sprintf("%s, %d Deployments: ", input.name, count)
	report(what+"fix", fixing.wall.Seconds(), "s", noTarget)
	report(what+"its memory", fixing.peakMiB, "MiB", noTarget)
	report(what+"time", fixing.wall.Seconds()/floor.wall.Seconds(), "times", target)
	report(what+"CPU time", fixing.cpu.Seconds()/floor.cpu.Seconds(), "times", target)
	report(what+"memory", fixing.peakMiB/floor.peakMiB, "times", target)
}

// cost is that of a command with its workers. The memory is that of the largest process.
type cost struct {
	wall, cpu time.Duration
	peakMiB   float64
}

func costOf(ctx context.Context, dir, outcome string, args ...string) cost {
	command := exec.CommandContext(ctx, must(controlplane.Binary()), append(args, "-f", ".", "--level", "restricted")...)
	command.Dir = dir
	// A child's peak starts at that of its parent. So that one is reset, and the output is not kept in memory.
	debug.FreeOSMemory()
	check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o200))
	out := must(os.CreateTemp("", "posture-bench-"))
	defer os.Remove(out.Name())
	defer out.Close()
	command.Stdout, command.Stderr = out, out
	wall := timed(func() { _ = command.Run() }) // The outcome tells.
	last := make([]byte, min(must(out.Stat()).Size(), 1000))
	must(out.ReadAt(last, must(out.Stat()).Size()-int64(len(last))))
	if !bytes.Contains(last, []byte(outcome)) {
		panic(fmt.Errorf("%s does not say %q: %s", args[0], outcome, last))
	}
	state := command.ProcessState
	return cost{wall, state.UserTime() + state.SystemTime(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}

func medianCost(costs []cost) cost {
	var walls, cpus []time.Duration
	var peaks []float64
	for _, c := range costs {
		walls, cpus, peaks = append(walls, c.wall), append(cpus, c.cpu), append(peaks, c.peakMiB)
	}
	slices.Sort(peaks)
	return cost{median(walls), median(cpus), peaks[len(peaks)/2]}
}

// writeEach writes a file of a head, a text for each number, and a tail.
func writeEach(name, head string, count int, text func(i int) string, tail string) {
	check(os.MkdirAll(filepath.Dir(name), 0o700))
	file := must(os.Create(name))
	must(file.WriteString(head))
	for i := range count {
		must(file.WriteString(text(i)))
	}
	must(file.WriteString(tail))
	check(file.Close())
}

func writeText(name, text string) { writeEach(name, text, 0, nil, "") }

func manifestOf(i int) string { return fmt.Sprintf(unsafeDeployment, i, i%50) }

func documentOf(i int) string { return "---\n" + manifestOf(i) }

func writeFiles(dir string, count int) {
	for i := range count {
		writeText(filepath.Join(dir, fmt.Sprintf("app-%d.yaml", i)), manifestOf(i))
	}
}

func writeStream(dir string, count int) {
	writeEach(filepath.Join(dir, "all.yaml"), "", count, documentOf, "")
}

func writeList(dir string, count int) {
	asItems := strings.NewReplacer("\n---\n", "\n- ", "\n", "\n  ")
	items := func(i int) string { return "- " + asItems.Replace(strings.TrimSpace(manifestOf(i))) + "\n" }
	writeEach(filepath.Join(dir, "all.yaml"), "apiVersion: v1\nkind: List\nitems:\n", count, items, "")
}

func writeJSONLine(dir string, count int) {
	items := func(i int) string {
		deployment, service, _ := strings.Cut(manifestOf(i), "---\n")
		text := fmt.Sprintf("%s,%s", must(yaml.YAMLToJSON([]byte(deployment))), must(yaml.YAMLToJSON([]byte(service))))
		if i > 0 {
			return "," + text
		}
		return text
	}
	writeEach(filepath.Join(dir, "all.json"), `{"apiVersion":"v1","kind":"List","items":[`, count, items, "]}")
}

// writeOverlays makes the base unfit for an edit, so that each of five overlays needs patches.
func writeOverlays(dir string, count int) {
	const asRoot = `patches:
- target: {kind: Deployment}
  patch: '- {op: add, path: /spec/template/spec/securityContext, value: {runAsUser: 0}}'
`
	writeStream(filepath.Join(dir, "base"), count)
	writeText(filepath.Join(dir, "base", "kustomization.yaml"), "resources: [all.yaml]\n")
	for i, patches := range []string{"", "", "", "", "", asRoot} {
		name := fmt.Sprintf("stage-%d", i)
		writeText(filepath.Join(dir, name, "kustomization.yaml"), "resources: [../base]\nnamespace: "+name+"\n"+patches)
	}
}

// writeChart gives each pod and each container a value of its own.
func writeChart(dir string, count int) {
	writeText(filepath.Join(dir, "Chart.yaml"), "{apiVersion: v2, version: 1.0.0, name: shop}")
	values := func(i int) string {
		return fmt.Sprintf("app%d:\n  podSecurityContext: {}\n  securityContext: {}\n  proxySecurityContext: {}\n", i)
	}
	writeEach(filepath.Join(dir, "values.yaml"), "", count, values, "")
	for i := range count {
		from := func(value string) string {
			return fmt.Sprintf("securityContext: {{ toJson .Values.app%d.%s }}\n", i, value)
		}
		templated := strings.NewReplacer(
			"      containers:\n", "      "+from("podSecurityContext")+"      containers:\n",
			"        env:\n", "        "+from("securityContext")+"        env:\n",
			"      - name: proxy\n", "      - name: proxy\n        "+from("proxySecurityContext"),
		)
		writeText(filepath.Join(dir, "templates", fmt.Sprintf("app-%d.yaml", i)), templated.Replace(manifestOf(i)))
	}
}

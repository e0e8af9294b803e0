package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/posture-operator/posture/test/controlplane"
)

// workloadsPerUnit is how many Deployments, each with its Service, a chart or an overlay gives.
const workloadsPerUnit = 10

// renderFiles compares `posture report -f` on every core with the same on one, and with what the real kustomize and
// helm need only to render. It needs no cluster.
func renderFiles(ctx context.Context) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
	}()
	const count = 200
	cores := runtime.GOMAXPROCS(0)
	fmt.Printf("\nposture report -f, on charts and overlays of %d Deployments and Services each\n", workloadsPerUnit)
	dir := must(os.MkdirTemp("", "posture-bench-"))
	defer os.RemoveAll(dir)
	writeChartsAndOverlays(dir, count)

	for _, kind := range []string{"charts", "overlays"} {
		var one, all, cpu []time.Duration
		for range 3 {
			wall, _ := timeReport(ctx, filepath.Join(dir, kind), 1, count*workloadsPerUnit)
			one = append(one, wall)
			wall, used := timeReport(ctx, filepath.Join(dir, kind), cores, count*workloadsPerUnit)
			all, cpu = append(all, wall), append(cpu, used)
		}
		what := fmt.Sprintf("%d %s: ", count, kind)
		report(what+"one worker", median(one).Seconds(), "s", noTarget)
		report(what+fmt.Sprintf("%d workers", cores), median(all).Seconds(), "s", noTarget)
		report(what+"the gain", median(one).Seconds()/median(all).Seconds(), "times", noTarget)
		ratio := median(cpu).Seconds() / cpuToRender(ctx, filepath.Join(dir, kind), count).Seconds()
		report(what+"its CPU, against that of helm or kubectl", ratio, "times", 0.5)
	}
	few, many := timePatches(ctx, dir, 20), timePatches(ctx, dir, 200)
	report("an overlay with 200 patched workloads, against one with 20", many.Seconds()/few.Seconds(), "times", noTarget)
	return nil
}

// timePatches judges one overlay in which each of some workloads has a patch of its own.
func timePatches(ctx context.Context, parent string, count int) time.Duration {
	dir := must(os.MkdirTemp(parent, "patches-"))
	var manifests []string
	overlay := "resources: [all.yaml]\npatches:\n"
	for i := range count {
		name := fmt.Sprintf("app-%d", i)
		manifests = append(manifests, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: "+name+"}, "+
			"spec: {template: {spec: {containers: [{name: app, image: app}]}}}}\n")
		overlay += "- {target: {name: " + name + "}, patch: '- {op: add, path: /spec/replicas, value: 2}'}\n"
	}
	check(os.WriteFile(filepath.Join(dir, "all.yaml"), []byte(strings.Join(manifests, "---\n")), 0o600))
	check(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(overlay), 0o600))
	wall, _ := timeReport(ctx, dir, 1, count)
	return wall
}

// cpuToRender runs the real program for every tenth unit in a directory, since they are all alike.
func cpuToRender(ctx context.Context, dir string, count int) (cpu time.Duration) {
	const step = 10
	program, verb := "kubectl", "kustomize"
	if filepath.Base(dir) == "charts" {
		program, verb = "helm", "template"
	}
	for i := 0; i < count; i += step {
		unit := filepath.Join(dir, fmt.Sprintf("team-%d", i))
		command := exec.CommandContext(ctx, must(controlplane.Program(program)), verb, unit)
		must(command.Output())
		cpu += step * cpuOf(command)
	}
	return cpu
}

// cpuOf includes that of the processes which a command has started.
func cpuOf(command *exec.Cmd) time.Duration {
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}

// timeReport also checks that the command has judged every pod spec.
func timeReport(ctx context.Context, path string, workers, podSpecs int) (wall, cpu time.Duration) {
	command := exec.CommandContext(ctx, must(controlplane.Binary()), "report", "-f", path)
	command.Env = append(os.Environ(), fmt.Sprintf("GOMAXPROCS=%d", workers))
	var out []byte
	wall = timed(func() { out = must(command.Output()) })
	if !bytes.Contains(out, fmt.Appendf(nil, " %d pod specs judged, 0 not", podSpecs)) {
		panic(fmt.Errorf("not all %d pod specs were judged: %s", podSpecs, out))
	}
	return wall, cpuOf(command)
}

func writeChartsAndOverlays(dir string, count int) {
	write := func(name, text string) {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	var manifests []string
	for i := range workloadsPerUnit {
		manifests = append(manifests, fmt.Sprintf(unsafeDeployment, i, 0))
	}
	templated := strings.NewReplacer(
		"team-0", "{{ .Chart.Name }}",
		"{cpu: 100m, memory: 128Mi}", "{{- toYaml .Values.requests | nindent 12 }}",
		"value: info", "value: {{ tpl .Values.logLevel . | quote }}",
		"      labels:", `      annotations: {{- include "annotations" . | nindent 8 }}`+"\n      labels:",
	)
	const (
		values  = "requests: {cpu: 100m, memory: 128Mi}\nlogLevel: '{{ .Release.Name }}-info'\n"
		helpers = `{{ define "annotations" }}checksum: {{ toYaml .Values | sha256sum | quote }}{{ end }}`
		patch   = `patches: [{target: {kind: Deployment}, patch: '- {op: replace, path: /spec/replicas, value: 3}'}]`
	)
	write("base/kustomization.yaml", "resources: [all.yaml]\n")
	write("base/all.yaml", strings.Join(manifests, "---\n"))
	for i := range count {
		name := fmt.Sprintf("team-%d", i)
		write("overlays/"+name+"/kustomization.yaml", "resources: [../../base]\nnamespace: "+name+"\n"+patch)
		write("charts/"+name+"/Chart.yaml", "{apiVersion: v2, version: 1.0.0, name: "+name+"}")
		write("charts/"+name+"/values.yaml", values)
		write("charts/"+name+"/templates/_helpers.tpl", helpers)
		for j, manifest := range manifests {
			write(fmt.Sprintf("charts/%s/templates/app-%d.yaml", name, j), templated.Replace(manifest))
		}
	}
}

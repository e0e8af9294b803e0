package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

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

// fixFiles compares `posture fix` with `posture report -f` on the same files. It needs no cluster.
func fixFiles(ctx context.Context) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
	}()
	const few, many = 1000, 10000
	fmt.Println("\nposture fix, on files that each hold a Deployment of two containers and its Service")
	dir := must(os.MkdirTemp("", "posture-bench-"))
	defer os.RemoveAll(dir)
	posture := func(args ...string) (out []byte, wall, cpu time.Duration) {
		command := exec.CommandContext(ctx, must(controlplane.Binary()), append(args, "-f", ".", "--level", "restricted")...)
		command.Dir = dir
		wall = timed(func() { out = must(command.Output()) })
		return out, wall, command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	}
	perFile := map[int]float64{}
	for _, count := range []int{few, many} {
		for i := range count {
			check(os.WriteFile(filepath.Join(dir, fmt.Sprintf("app-%d.yaml", i)), fmt.Appendf(nil, unsafeDeployment, i, i%50), 0o600))
		}
		var reports, fixes, reportCPU, fixCPU []time.Duration
		for range 3 {
			_, wall, cpu := posture("report")
			reports, reportCPU = append(reports, wall), append(reportCPU, cpu)
			diff, wall, cpu := posture("fix", "--assume-non-root")
			fixes, fixCPU = append(fixes, wall), append(fixCPU, cpu)
			if changed := bytes.Count(diff, []byte("\n+++ b/")); changed != count {
				panic(fmt.Errorf("the diff changes %d of %d files", changed, count))
			}
		}
		perFile[count] = milliseconds(median(fixes)) / float64(count)
		report(fmt.Sprintf("%d files: report -f", count), median(reports).Seconds(), "s", noTarget)
		report(fmt.Sprintf("%d files: fix", count), median(fixes).Seconds(), "s", noTarget)
		report(fmt.Sprintf("%d files: fix, against report -f", count), median(fixes).Seconds()/median(reports).Seconds(), "times", 3)
		report(fmt.Sprintf("%d files: the same in CPU time", count), median(fixCPU).Seconds()/median(reportCPU).Seconds(), "times", noTarget)
	}
	report(fmt.Sprintf("time for each file at %d, against that at %d", many, few), perFile[many]/perFile[few], "times", 1.5)
	posture("fix", "--assume-non-root", "--write")
	posture("report", "--fail-on", "blockers")
	return nil
}

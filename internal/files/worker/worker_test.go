package worker

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/kustomize"
)

const endlessLoop = `{{ range 99999999999999 }}{{ end }}`

// roomy are limits that only a render without end reaches, however slow the machine is.
var roomy = Limits{Time: time.Hour, Memory: 256 * mebibyte, Output: mebibyte}

func chartWith(template string) *helm.Request {
	return &helm.Request{Files: []*helm.File{
		{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")},
		{Name: "values.yaml", Data: []byte(`self: '{{ tpl .Values.self . }}'`)},
		{Name: "templates/a.yaml", Data: []byte(template)},
	}}
}

func newPool(t *testing.T) *Pool {
	pool := NewPool()
	t.Cleanup(pool.Close)
	return pool
}

// render returns the text of a chart that has to succeed.
func render(t *testing.T, pool *Pool, template string) string {
	t.Helper()
	rendering, err := pool.RenderChart(t.Context(), chartWith(template), roomy)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return rendering.Outputs[0].Text
}

func TestARunawayChartFailsAloneAndWithItsCause(t *testing.T) {
	const (
		doubling = `{{ $v := list 1 }}{{ range 60 }}{{ $v = list $v $v }}{{ end }}`
		circle   = `{{ $d := dict }}{{ $_ := set $d "a" $d }}`
		keys     = `{{ $ca := genCA "a" 1 }}{{ range 99999999 }}{{ $_ := buildCustomCert ` +
			`(b64enc $ca.Cert) (b64enc $ca.Key) }}{{ $_ := genCAWithKey "b" 1 $ca.Key }}{{ end }}`
		slow   = "rendering takes more than 1 s"
		memory = "rendering takes more than 64 MiB of memory"
		stack  = "overflows the stack"
	)
	for name, c := range map[string]struct{ template, says string }{
		"a silent loop":           {endlessLoop, slow},
		"making certificates":     {keys, slow},
		"one long list":           {`{{ until 1000000000 }}`, memory},
		"one long text":           {`{{ repeat 2000000000 "xxxxxxxx" }}`, memory},
		"a text that doubles":     {`{{ $s := "x" }}{{ range 60 }}{{ $s = cat $s $s }}{{ end }}`, memory},
		"a list that doubles":     {doubling + `{{ $v }}`, memory},
		"output without end":      {`{{ range 99999999999999 }}` + strings.Repeat("x", 100) + `{{ end }}`, memory},
		"too much output":         {`{{ repeat 2000000 "x" }}`, "its templates print more than 1 MiB"},
		"a map that holds itself": {circle + `{{ $d }}`, stack},
		"a template in itself": {
			`{{ define "a" }}{{ if 1 }}{{ template "a" }}{{ end }}{{ end }}{{ template "a" }}`, stack,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limits := roomy
			switch c.says {
			case slow:
				limits.Time = time.Second
			case memory:
				limits.Memory = 64 * mebibyte
			}
			pool := newPool(t)
			_, err := pool.RenderChart(t.Context(), chartWith(c.template), limits)
			g := NewWithT(t)
			g.Expect(err).To(MatchError(HaveSuffix(c.says)))
			g.Expect(err).To(HaveField("IsRunaway", true))
			g.Expect(render(t, pool, "next")).To(Equal("next"))
		})
	}
}

func TestAChartThatCallsItselfFails(t *testing.T) {
	pool := newPool(t)
	for _, template := range []string{
		`{{ tpl .Values.self . }}`,
		`{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`,
	} {
		_, err := pool.RenderChart(t.Context(), chartWith(template), roomy)
		NewWithT(t).Expect(err).To(BeAssignableToTypeOf(&Failure{}))
	}
}

func TestAnOverlayIsHeldToItsLimits(t *testing.T) {
	dir := t.TempDir()
	dir, _ = filepath.EvalSymlinks(dir)
	const kustomization = "configMapGenerator: [{name: c, files: [big]}]"
	request := &kustomize.Request{Dir: dir, Files: map[string][]byte{
		filepath.Join(dir, "kustomization.yaml"): []byte(kustomization),
		filepath.Join(dir, "big"):                bytes.Repeat([]byte("x\n"), 16*mebibyte),
	}}
	limits := Limits{Time: time.Hour, Memory: 64 * mebibyte}
	_, err := newPool(t).BuildOverlay(t.Context(), request, limits)
	NewWithT(t).Expect(err).To(MatchError(HaveSuffix("more than 64 MiB of memory")))
}

func TestWorkersAreKeptAndNeverOutnumberTheCores(t *testing.T) {
	g := NewWithT(t)
	pool := newPool(t)
	render(t, pool, "a")
	first := pool.idle[0]
	_, err := pool.RenderChart(t.Context(), chartWith(`{{ fail "no" }}`), roomy)
	g.Expect(err).To(HaveField("IsRunaway", false))
	g.Expect(pool.idle).To(HaveExactElements(BeIdenticalTo(first)))

	var running sync.WaitGroup
	for i := range 3 * pool.Size() {
		running.Go(func() { g.Expect(render(t, pool, strconv.Itoa(i))).To(Equal(strconv.Itoa(i))) })
	}
	running.Wait()
	workers := slices.Clone(pool.idle)
	g.Expect(len(workers)).To(BeNumerically("<=", pool.Size()))

	pool.Close()
	for _, worker := range workers {
		g.Expect(worker.hasEnded()).To(BeTrue())
	}
}

func TestAWorkerThatDiedWhileIdleIsReplaced(t *testing.T) {
	pool := newPool(t)
	render(t, pool, "a")
	pool.idle[0].kill()
	NewWithT(t).Expect(render(t, pool, "b")).To(Equal("b"))
}

func TestCancellingEndsTheWorkerAndBlamesNoChart(t *testing.T) {
	g := NewWithT(t)
	pool := newPool(t)
	render(t, pool, "a")
	worker := pool.takeIdle()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := worker.do(ctx, job{Chart: chartWith(endlessLoop), Limits: roomy})
	g.Expect(err).To(MatchError(context.DeadlineExceeded))
	g.Expect(worker.hasEnded()).To(BeTrue())
}

func TestOnlyTheCauseOfACrashIsKept(t *testing.T) {
	var log crashLog
	for _, text := range []string{strings.Repeat("note", 1000), "\nfatal ", "error: stack overflow", "\n\ntrace\n"} {
		NewWithT(t).Expect(log.Write([]byte(text))).To(Equal(len(text)))
	}
	NewWithT(t).Expect(log.cause).To(Equal("fatal error: stack overflow"))
}

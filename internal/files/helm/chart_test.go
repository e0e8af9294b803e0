package helm_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/posture-operator/posture/internal/files/helm"
)

const values = `
name: web
ports: [80, 443]
big: 12345678
context: {runAsUser: 1, capabilities: {drop: [ALL]}}
text: '{{ .Values.name }}-{{ define "inner" }}i{{ end }}{{ include "inner" . }}'
self: '{{ tpl .Values.self . }}'
`

func load(t *testing.T, template string) *helm.Chart {
	t.Helper()
	chart, err := helm.Load([]*helm.File{
		{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")},
		{Name: "values.yaml", Data: []byte(values)},
		{Name: "templates/_helpers.tpl", Data: []byte(`{{- define "name" -}} {{ .Values.name }} {{- end }}{{ define "empty" }}full{{ end }}`)},
		{Name: "templates/_other.tpl", Data: []byte(`top {{ .Values.name }}`)},
		{Name: "templates/a.yaml", Data: []byte(template)},
	}, nil, "default")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return chart
}

func TestRewritingKeepsWhatHelmPrints(t *testing.T) {
	for name, template := range map[string]string{
		"trimming":               "a:  {{- .Values.name -}}  \n b {{/* c */}} d {{- /* e */ -}} f",
		"a brace before a value": `{ {{- .Values.name }}} {{ "{{" }} x`,
		"missing values":         `{{ .Values.none }}|{{ .Values.none | quote }}|{{ default "d" .Values.none }}|{{ printf "%v" .Values.none }}|{{ cat .Values.none 1 }}`,
		"a missing value within": `{{ define "m" }}{{ .Values.none }}{{ end }}{{ include "m" . | len }}`,
		"other types":            `{{ .Values.big }} {{ .Values.ports }} {{ .Values.context }} {{ 1.5 }} {{ 0x1F }} {{ 'a' }} {{ semver "1.2.3" }} {{ .Capabilities.KubeVersion }}`,
		"branches":               `{{ if eq .Values.name "a" }}1{{ else if .Values.name }}2{{ else }}3{{ end }}{{ with .Values.none }}4{{ else with .Values.name }}{{ . }}{{ end }}`,
		"loops":                  `{{ range $i, $p := .Values.ports }}{{ if $i }}{{ break }}{{ end }}{{ $p }}{{ end }}{{ range 3 }}{{ continue }}{{ end }}{{ range list }}{{ else }}none{{ end }}`,
		"variables":              `{{ $a := 1 }}{{ if true }}{{ $a = 2 }}{{ $b := $a }}{{ end }}{{ $a }}{{ $.Values.name }}`,
		"short circuits":         `{{ and .Values.none .Values.none.deeper }}{{ or .Values.name (fail "no") }}`,
		"chains and methods":     `{{ (dict "a" (dict "b" 1)).a.b }}{{ (.Files.Glob "*").AsConfig }}{{ .Capabilities.APIVersions.Has "v1" }}{{ (semver "1.2.3").Major }}`,
		"includes":               `{{ include "name" . | upper }}{{ . | include "name" }}{{ template "name" . }}{{ block "b" . }}{{ .Values.name }}{{ end }}`,
		"a whole file included":  `{{ include (print $.Template.BasePath "/_other.tpl") . | sha256sum }}`,
		"an empty definition":    `{{ define "empty" }} {{ end }}{{ include "empty" . }}`,
		"formats and patterns":   `{{ printf "%[2]s %05[1]d %% %s" 7 "a" nil }}{{ 1.5 | printf "%.2f" }}{{ printf "none" }}{{ regexReplaceAll "(a)" "bab" "${1}${1}" }}{{ wrapWith 1 "-" "a b" }}{{ split "." "a.b" }}{{ splitList "." "a.b" }}`,
		"tpl":                    `{{ tpl .Values.text . }}|{{ tpl "" . }}|{{ tpl "plain" . }}|{{ tpl (toYaml .Values.context) . }}`,
		"bounded functions":      "{{ repeat 2 `a\"` }}{{ until 3 | join \",\" }}{{ seq 1 2 5 }}{{ untilStep 0 4 2 }}{{ toYaml .Values.context | nindent 2 }}{{ list 1 1 | uniq }}",
	} {
		t.Run(name, func(t *testing.T) {
			g, chart := NewWithT(t), load(t, template)
			context, err := util.ToRenderValues(chart.Loaded, nil, common.ReleaseOptions{}, nil)
			g.Expect(err).NotTo(HaveOccurred())
			want, err := engine.Render(chart.Loaded, context)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(chart.Render()).To(ConsistOf(HaveField("Text", want["c/templates/a.yaml"])))
		})
	}
}

func TestAnErrorHasTheLineOfTheOriginal(t *testing.T) {
	for template, says := range map[string]string{
		"a\nb\n{{ required \"give it\" .Values.none }}": "a.yaml:3:3): give it",
		"a\n{{ nosuch 1 }}":                             `a.yaml:2): function "nosuch" not defined`,
		"a\n\n{{ if }}":                                 "a.yaml:3): missing value for if",
	} {
		_, err := load(t, template).Render()
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(says)))
	}
}

func TestAChartThatExpandsWithoutEndIsStopped(t *testing.T) {
	const doubling = `{{ $v := list 1 }}{{ range 60 }}{{ $v = list $v $v }}{{ end }}`
	for name, template := range map[string]string{
		"a long list":               `{{ until 1000000000 }}`,
		"a long text":               `{{ repeat 2000000000 "xxxxxxxx" }}`,
		"a wide indent":             `{{ indent 2000000000 "x" }}`,
		"a silent loop":             `{{ range 99999999999 }}{{ end }}`,
		"much output":               `{{ range 100000 }}` + strings.Repeat("x", 1000) + `{{ end }}`,
		"a text that doubles":       `{{ $s := "x" }}{{ range 60 }}{{ $s = cat $s $s }}{{ end }}`,
		"a list that doubles":       doubling + `{{ $v | toYaml }}`,
		"that list printed":         doubling + `{{ $v }}`,
		"a map that holds itself":   `{{ $d := dict }}{{ $_ := set $d "a" $d }}{{ deepCopy $d }}`,
		"include calling itself":    `{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`,
		"template calling itself":   `{{ define "a" }}{{ template "a" . }}{{ end }}{{ template "a" . }}`,
		"tpl calling itself":        `{{ tpl .Values.self . }}`,
		"a loop given to tpl":       `{{ tpl "{{ range 99999999999 }}{{ end }}" . }}`,
		"much work for no result":   `{{ $s := repeat 1000000 "x" }}{{ range 10000 }}{{ $_ := adler32sum $s }}{{ end }}`,
		"a long replacement":        `{{ $s := repeat 100000 "x" }}{{ regexReplaceAll "x" $s $s }}`,
		"a long line break":         `{{ $s := repeat 100000 "x" }}{{ wrapWith 1 $s $s }}`,
		"an argument repeated":      `{{ printf (repeat 10000 "%[1]s") (repeat 1000000 "x") }}`,
		"wide padding":              `{{ printf (repeat 10000 "%999999[1]d") 1 }}`,
		"comparing all with others": `{{ until 400000 | uniq }}`,
	} {
		t.Run(name, func(t *testing.T) {
			_, err := load(t, template).Render()
			NewWithT(t).Expect(err).To(MatchError(HavePrefix("it seems to expand without end")))
		})
	}
}

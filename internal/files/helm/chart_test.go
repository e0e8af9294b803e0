package helm_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/posture-operator/posture/internal/files/helm"
)

const values = `
name: web
ports: [80, 443]
big: 12345678
context: {runAsUser: 1, capabilities: {drop: [ALL]}}
text: '{{ .Values.name }}-{{ define "inner" }}i{{ end }}{{ include "inner" . }}'
`

func chartWith(template string) []*helm.File {
	const helpers = `{{- define "name" -}} {{ .Values.name }} {{- end }}{{ define "empty" }}full{{ end }}`
	return []*helm.File{
		{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")},
		{Name: "values.yaml", Data: []byte(values)},
		{Name: "templates/_helpers.tpl", Data: []byte(helpers)},
		{Name: "templates/_other.tpl", Data: []byte(`top {{ .Values.name }}`)},
		{Name: "templates/a.yaml", Data: []byte(template)},
	}
}

func TestRewritingKeepsWhatHelmPrints(t *testing.T) {
	for name, template := range map[string]string{
		"trimming":               "a:  {{- .Values.name -}}  \n b {{/* c */}} d {{- /* e */ -}} f",
		"a brace before a value": `{ {{- .Values.name }}} {{ "{{" }} x`,
		"missing values": `{{ .Values.none }}|{{ .Values.none | quote }}|{{ default "d" .Values.none }}` +
			`|{{ printf "%v" .Values.none }}|{{ cat .Values.none 1 }}`,
		"a missing value within": `{{ define "m" }}{{ .Values.none }}{{ end }}{{ include "m" . | len }}`,
		"other types": `{{ .Values.big }} {{ .Values.ports }} {{ .Values.context }} {{ 1.5 }} {{ 0x1F }}` +
			` {{ 'a' }} {{ semver "1.2.3" }} {{ .Capabilities.KubeVersion }}`,
		"branches": `{{ if eq .Values.name "a" }}1{{ else if .Values.name }}2{{ else }}3{{ end }}` +
			`{{ with .Values.none }}4{{ else with .Values.name }}{{ . }}{{ end }}`,
		"loops": `{{ range $i, $p := .Values.ports }}{{ if $i }}{{ break }}{{ end }}{{ $p }}` +
			`{{ end }}{{ range 3 }}{{ continue }}{{ end }}{{ range list }}{{ else }}none{{ end }}`,
		"variables": `{{ $a := 1 }}{{ if true }}{{ $a = 2 }}{{ $b := $a }}{{ end }}{{ $a }}` +
			`{{ $.Values.name }}`,
		"short circuits": `{{ and .Values.none .Values.none.deeper }}{{ or .Values.name (fail "no") }}`,
		"chains and methods": `{{ (dict "a" (dict "b" 1)).a.b }}{{ (.Files.Glob "*").AsConfig }}` +
			`{{ .Capabilities.APIVersions.Has "v1" }}{{ (semver "1.2.3").Major }}`,
		"includes": `{{ include "name" . | upper }}{{ . | include "name" }}{{ template "name" . }}` +
			`{{ block "b" . }}{{ .Values.name }}{{ end }}`,
		"a whole file included": `{{ include (print $.Template.BasePath "/_other.tpl") . | sha256sum }}`,
		"an empty definition":   `{{ define "empty" }} {{ end }}{{ include "empty" . }}`,
		"formats and patterns": `{{ printf "%[2]s %05[1]d %% %s" 7 "a" nil }}{{ 1.5 | printf "%.2f" }}` +
			`{{ printf "none" }}{{ regexReplaceAll "(a)" "bab" "${1}${1}" }}{{ wrapWith 1 "-" "a b" }}` +
			`{{ split "." "a.b" }}{{ splitList "." "a.b" }}`,
		"tpl": `{{ tpl .Values.text . }}|{{ tpl "" . }}|{{ tpl "plain" . }}` +
			`|{{ tpl (toYaml .Values.context) . }}`,
		"lists and texts": "{{ repeat 2 `a\"` }}{{ until 3 | join \",\" }}{{ seq 1 2 5 }}{{ untilStep 0 4 2 }}" +
			"{{ toYaml .Values.context | nindent 2 }}{{ list 1 1 | uniq }}",
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			chart, err := loader.LoadFiles(chartWith(template))
			g.Expect(err).NotTo(HaveOccurred())
			context, err := util.ToRenderValues(chart, nil, common.ReleaseOptions{}, nil)
			g.Expect(err).NotTo(HaveOccurred())
			want, err := engine.Render(chart, context)
			g.Expect(err).NotTo(HaveOccurred())
			rendering, err := helm.Render(&helm.Request{Files: chartWith(template)})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(rendering.Outputs).To(ConsistOf(HaveField("Text", want["c/templates/a.yaml"])))
		})
	}
}

func TestAnErrorHasTheLineOfTheOriginal(t *testing.T) {
	for template, says := range map[string]string{
		"a\nb\n{{ required \"give it\" .Values.none }}": "a.yaml:3:3): give it",
		"a\n{{ nosuch 1 }}":                             `a.yaml:2): function "nosuch" not defined`,
		"a\n\n{{ if }}":                                 "a.yaml:3): missing value for if",
	} {
		_, err := helm.Render(&helm.Request{Files: chartWith(template)})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(says)))
	}
}

{{/*
Names are fixed, since a cluster holds one posture. app.kubernetes.io/instance is left for Argo CD to set.
*/}}
{{- define "posture.selector" -}}
app.kubernetes.io/name: posture-operator
{{- end }}

{{- define "posture.labels" -}}
{{ include "posture.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root context and more labels, which cannot replace the chart's. */}}
{{- define "posture.labelsWith" -}}
{{ merge (include "posture.labels" (first .) | fromYaml) (last . | default dict) | toYaml }}
{{- end }}

{{- define "posture.image" -}}
{{- with (.Values.global).imageRegistry | default .Values.image.registry }}{{ trimSuffix "/" . }}/{{ end }}
{{- .Values.image.repository }}
{{- with .Values.image.digest }}@{{ . }}{{ else }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ end }}
{{- end }}

{{- define "posture.imagePullSecrets" -}}
{{- $secrets := list }}
{{- range concat ((.Values.global).imagePullSecrets | default list) (.Values.imagePullSecrets | default list) }}
{{- if kindIs "string" . }}
{{- $secrets = append $secrets (dict "name" .) }}
{{- else }}
{{- $secrets = append $secrets (dict "name" .name) }}
{{- end }}
{{- end }}
{{- with uniq $secrets }}{{ toYaml . }}{{ end }}
{{- end }}

{{- define "posture.binding" -}}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .name }}
subjects:
- kind: ServiceAccount
  name: {{ .name }}
  namespace: {{ .namespace | quote }}
{{- end }}

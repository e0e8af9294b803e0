{{- if (.Values.grafanaDashboard).enabled }}
{{- $labels := mergeOverwrite (dict "grafana_dashboard" "1") (.Values.grafanaDashboard.labels | default dict) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: posture-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "posture.labelsWith" (list . $labels) | nindent 4 }}
  {{- with .Values.grafanaDashboard.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  posture.json: |
    {{- .Files.Get "generated/dashboard.json" | trim | nindent 4 }}
{{- end }}

{{- if (.Values.serviceMonitor).enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: posture-operator
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "posture.labelsWith" (list . .Values.serviceMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "posture.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
  - port: metrics
    scheme: https
    {{- with .Values.serviceMonitor.interval }}
    interval: {{ . }}
    {{- end }}
    authorization:
      credentials: {name: posture-metrics-reader, key: token}
    tlsConfig:
      insecureSkipVerify: true
{{- end }}

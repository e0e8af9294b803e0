{{- /* Prometheus cannot verify the metrics' self-signed certificate, so it sends a token that is good for nothing else. */}}
{{- if (.Values.serviceMonitor).enabled }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: posture-metrics-reader
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "posture.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  name: posture-metrics-reader
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "posture.labels" . | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: posture-metrics-reader
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: posture-metrics-reader
  labels:
    {{- include "posture.labels" . | nindent 4 }}
{{ include "posture.binding" (dict "kind" "ClusterRole" "name" "posture-metrics-reader" "namespace" .Release.Namespace) }}
{{- end }}

{{- /* GKE admits a pod of a system priority class only into a namespace with a quota for that class. */}}
{{- if and (hasPrefix "system-" (.Values.priorityClassName | default "")) (.Capabilities.APIVersions.Has "networking.gke.io/v1") }}
apiVersion: v1
kind: ResourceQuota
metadata:
  name: posture-operator
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "posture.labels" . | nindent 4 }}
spec:
  hard:
    pods: 1k
  scopeSelector:
    matchExpressions:
    - {scopeName: PriorityClass, operator: In, values: [{{ quote .Values.priorityClassName }}]}
{{- end }}

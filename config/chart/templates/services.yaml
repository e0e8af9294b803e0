{{- range $name, $port := dict "webhook" 443 "metrics" 8443 }}
---
apiVersion: v1
kind: Service
metadata:
  name: posture-{{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "posture.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $name }}
spec:
  selector:
    {{- include "posture.selector" $ | nindent 4 }}
  ports:
  - {name: {{ $name }}, port: {{ $port }}, targetPort: {{ $name }}, protocol: TCP}
{{- end }}

{{- /*
The rules name ports and no peers. The API server and the kubelets are no pods, their addresses change, and some network
plugins never match a node by ipBlock, so a list of peers would cut them off on some cluster.
Under `helm upgrade --reuse-values`, any of these values may be missing.
*/}}
{{- $policy := .Values.networkPolicy | default dict }}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: posture-operator
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "posture.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "posture.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
  # The webhook and the probes.
  - ports:
    - {protocol: TCP, port: 9443}
    - {protocol: TCP, port: 8081}
  # The metrics.
  - ports:
    - {protocol: TCP, port: 8443}
    {{- with $policy.metricsFrom }}
    from:
    {{- toYaml . | nindent 4 }}
    {{- end }}
  egress:
  {{- if $policy.limitEgress }}
  {{- include "posture.checkAPIServerPort" $policy.apiServerPort }}
  # The API server, and its Service.
  - ports:
    {{- range list (int $policy.apiServerPort) 443 | uniq }}
    - {protocol: TCP, port: {{ . }}}
    {{- end }}
  # DNS. OpenShift's pods answer on 5353, and Gardener's on 8053.
  - ports:
    {{- range list 53 5353 8053 }}
    - {protocol: UDP, port: {{ . }}}
    - {protocol: TCP, port: {{ . }}}
    {{- end }}
  # LDAP, and Active Directory's global catalog.
  - ports:
    {{- range list 389 636 3268 3269 }}
    - {protocol: TCP, port: {{ . }}}
    {{- end }}
  # The kubelets, for a TLSProfilePolicy's spec.verify.
  - ports:
    - {protocol: TCP, port: 10250}
  {{- with $policy.extraEgress }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- else }}
  # Everything, even in a namespace that denies all by default.
  - {}
  {{- end }}
{{- end }}

{{- /* Prints nothing. `helm template` looks nothing up, so only an install or an upgrade can notice a wrong port. */}}
{{- define "posture.checkAPIServerPort" }}
{{- $given := int . }}
{{- if not $given }}
{{- fail "networkPolicy.limitEgress needs networkPolicy.apiServerPort. `kubectl -n default get endpointslice kubernetes` shows it." }}
{{- end }}
{{- range (lookup "discovery.k8s.io/v1" "EndpointSlice" "default" "kubernetes").ports }}
{{- if ne (int .port) $given }}
{{- fail (printf "networkPolicy.apiServerPort is %d, which would cut posture off: this API server listens on %d." $given (int .port)) }}
{{- end }}
{{- end }}
{{- end }}

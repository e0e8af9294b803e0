apiVersion: v1
kind: ServiceAccount
metadata:
  name: posture-operator
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "posture.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: posture-operator
  labels:
    {{- include "posture.labels" . | nindent 4 }}
rules:
{{ .Files.Get "generated/cluster_rules.yaml" | fromYamlArray | toYaml }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: posture-operator
  labels:
    {{- include "posture.labels" . | nindent 4 }}
{{ include "posture.binding" (dict "kind" "ClusterRole" "name" "posture-operator" "namespace" .Release.Namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: posture-operator
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "posture.labels" . | nindent 4 }}
rules:
{{ .Files.Get "generated/namespace_rules.yaml" | fromYamlArray | toYaml }}
{{- with .Values.ldapSecrets }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: {{ toJson . }}
  verbs: [get]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: posture-operator
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "posture.labels" . | nindent 4 }}
{{ include "posture.binding" (dict "kind" "Role" "name" "posture-operator" "namespace" .Release.Namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: posture-metrics-reader
  labels:
    {{- include "posture.labels" . | nindent 4 }}
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]

# Lets whoever may view a namespace read posture's report there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: posture-report-reader
  labels:
    {{- include "posture.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [openreports.io]
  resources: [reports]
  resourceNames: [posture]
  verbs: [get, list, watch]
- apiGroups: [wgpolicyk8s.io]
  resources: [policyreports]
  resourceNames: [posture]
  verbs: [get, list, watch]

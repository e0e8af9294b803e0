# Written by `make bundle` from config/. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: posture-operator
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  name: posture-report-reader
rules:
- apiGroups:
  - openreports.io
  resourceNames:
  - posture
  resources:
  - reports
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - wgpolicyk8s.io
  resourceNames:
  - posture
  resources:
  - policyreports
  verbs:
  - get
  - list
  - watch

# Written by `make bundle` from config/. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: posture-operator
  name: posture-metrics-reader
rules:
- nonResourceURLs:
  - /metrics
  verbs:
  - get

# For whoever scrapes the operator. It is not the operator's own, and nothing is bound to it here.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: posture-metrics-reader
  labels:
    app.kubernetes.io/name: posture-operator
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]

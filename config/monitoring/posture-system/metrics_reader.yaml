# Prometheus cannot verify the metrics' self-signed certificate, so it sends a token that is good for nothing else.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: posture-metrics-reader
  labels:
    app.kubernetes.io/name: posture-operator
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  name: posture-metrics-reader
  labels:
    app.kubernetes.io/name: posture-operator
  annotations:
    kubernetes.io/service-account.name: posture-metrics-reader
type: kubernetes.io/service-account-token
---
# Every install brings the ClusterRole.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: posture-metrics-reader
  labels:
    app.kubernetes.io/name: posture-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: posture-metrics-reader}
subjects:
- {kind: ServiceAccount, name: posture-metrics-reader}

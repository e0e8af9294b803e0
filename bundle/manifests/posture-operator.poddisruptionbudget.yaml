# Written by `make bundle` from config/. Do not edit.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/name: posture-operator
  name: posture-operator
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: posture-operator
  unhealthyPodEvictionPolicy: AlwaysAllow

apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: posture-operator
  namespace: posture-system
  labels:
    app.kubernetes.io/name: posture-operator
spec:
  maxUnavailable: 1
  # A broken operator must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: posture-operator

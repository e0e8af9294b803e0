apiVersion: v1
kind: Namespace
metadata:
  name: posture-system
  labels:
    pod-security.kubernetes.io/enforce: restricted

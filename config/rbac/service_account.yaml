apiVersion: v1
kind: ServiceAccount
metadata:
  name: posture-operator
  namespace: posture-system

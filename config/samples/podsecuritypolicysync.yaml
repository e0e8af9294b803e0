apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata:
  name: cluster
spec:
  namespaceSelector: {}
  modes: [audit, warn]
  version: latest

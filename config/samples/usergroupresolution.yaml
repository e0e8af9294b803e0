apiVersion: posture-operator.io/v1alpha1
kind: UserGroupResolution
metadata:
  name: cluster
spec:
  namespaceSelector:
    matchLabels:
      stamp: "true"
  onForgery: Replace
  failurePolicy: Fail
  groups:
    sources: [request]
    exclude: ["system:.*"]

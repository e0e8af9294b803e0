apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata: {name: cluster}
spec:
  namespaceSelector:
    matchLabels: {sync: "true"}
  modes: [enforce, audit, warn]
  version: v1.30
  loosest: baseline
---
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata: {name: preview}
spec:
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: probes}
  source: Workloads
  loosest: baseline
  dryRun: true

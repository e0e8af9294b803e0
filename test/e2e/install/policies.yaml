apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata:
  name: e2e
spec:
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: posture-e2e-work}
  source: Workloads
  loosest: baseline
---
apiVersion: posture-operator.io/v1alpha1
kind: UserGroupResolution
metadata:
  name: e2e
spec:
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: posture-e2e-work}
  groups:
    exclude: ["system:.*"]
---
# The tests turn dryRun off only where the pool is their own stand-in's.
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata:
  name: e2e
spec:
  machineConfigPoolSelector:
    matchLabels: {pools.operator.machineconfiguration.openshift.io/worker: ""}
  tlsSecurityProfile: {type: Old, old: {}}
  dryRun: true

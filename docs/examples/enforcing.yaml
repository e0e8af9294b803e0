# A policy that enforces in the namespaces of teams.yaml. Leave settleTime out on a real cluster.
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata: {name: tenants}
spec:
  namespaceSelector: {matchLabels: {tenant: "true"}}
  source: Workloads
  settleTime: 2s
  loosest: baseline
  modes: [enforce, audit, warn]

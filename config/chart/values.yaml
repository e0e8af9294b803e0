global:
  # Replaces image.registry, as for a mirror.
  imageRegistry: ""
  # Secrets in the release's namespace, as names or as {name: ...}.
  imagePullSecrets: []

# `make bundle` sets the first four from IMG.
image:
  registry: ghcr.io
  repository: posture-operator/posture
  # Empty means the chart's appVersion.
  tag: ""
  # If set, it decides which image runs.
  digest: ""
  pullPolicy: IfNotPresent

# Added to global.imagePullSecrets, in the same forms.
imagePullSecrets: []

# With one replica, a UserGroupResolution blocks new pods whenever that replica is evicted.
replicas: 2

# `make bundle` copies these from config/manager/deployment.yaml.
resources:
  requests:
    cpu: 100m
    memory: 128Mi

# Secrets in the release's namespace that the operator may read: those that a UserGroupResolution names for LDAP.
ldapSecrets: []

# More flags for `posture run`, such as --verbosity=1 or --cert-validity=720h.
extraArgs: []
# More environment variables, as in a container.
extraEnv: []

priorityClassName: system-cluster-critical
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# If empty, the replicas prefer different nodes.
topologySpreadConstraints: []
podLabels: {}
podAnnotations: {}

podDisruptionBudget:
  enabled: true

# Both need the Prometheus Operator's CRDs. The labels are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap with the dashboard. The labels are those that Grafana's sidecar selects by, beside grafana_dashboard: "1".
grafanaDashboard:
  enabled: false
  labels: {}
  annotations: {}

# The webhook and the probes stay open to every source. Apart from the metrics, all other ports are closed.
networkPolicy:
  enabled: false
  # Who may reach the metrics, as in a NetworkPolicy's `from`. Empty means anyone, who still needs a token.
  metricsFrom: []
  # Allows outgoing traffic only to apiServerPort, 443, the usual ports of DNS, LDAP and kubelets, and extraEgress.
  limitEgress: false
  # Needed for limitEgress. `kubectl -n default get endpointslice kubernetes` shows it.
  apiServerPort: 0
  # More egress rules, as for a directory on another port. Behind a Service, the pod's port is the one that counts.
  extraEgress: []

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

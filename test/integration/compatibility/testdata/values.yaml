# Every key of the released chart.
global:
  imageRegistry: mirror.example:5000
  imagePullSecrets: [first, {name: second}]
image:
  registry: registry.example
  repository: team/posture
  tag: v9
  digest: sha256:abababababababababababababababababababababababababababababababab
  pullPolicy: Always
imagePullSecrets: [third]
replicas: 3
resources:
  requests: {cpu: 200m, memory: 256Mi}
  limits: {memory: 1Gi}
ldapSecrets: [ldap-bind]
extraArgs: [--verbosity=1]
extraEnv: [{name: GOMEMLIMIT, value: 900MiB}]
priorityClassName: important
nodeSelector: {node-role.kubernetes.io/infra: ""}
tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
    - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {team: security}}}
topologySpreadConstraints:
- {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {team: security}}}
podLabels: {team: security}
podAnnotations: {note: kept}
podDisruptionBudget: {enabled: true}
serviceMonitor: {enabled: true, interval: 1m, labels: {release: prometheus}}
prometheusRule: {enabled: true, labels: {release: prometheus}}

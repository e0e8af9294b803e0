# Turns on each part of the chart.
global:
  imageRegistry: mirror.example:5000
  imagePullSecrets: [first, {name: second}]
image: {pullPolicy: Always}
imagePullSecrets: [third]
replicas: 3
resources:
  limits: {cpu: 2, memory: 1Gi}
ldapSecrets: [ldap-bind]
extraArgs: [--verbosity=1]
extraEnv:
- {name: GOMEMLIMIT, value: 900MiB}
nodeSelector: {node-role.kubernetes.io/infra: ""}
tolerations:
- {key: node-role.kubernetes.io/infra, operator: Exists}
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
    - topologyKey: kubernetes.io/hostname
      labelSelector: {matchLabels: {app.kubernetes.io/name: posture-operator}}
topologySpreadConstraints:
- topologyKey: topology.kubernetes.io/zone
  maxSkew: 1
  whenUnsatisfiable: DoNotSchedule
  labelSelector: {matchLabels: {app.kubernetes.io/name: posture-operator}}
podLabels: {team: security}
podAnnotations: {note: "a: {{ b }}"}
serviceMonitor: {enabled: true, interval: 1m, labels: {release: prometheus}}
prometheusRule: {enabled: true, labels: {release: prometheus}}
grafanaDashboard: {enabled: true, labels: {team: security}, annotations: {grafana_folder: Security}}
networkPolicy:
  enabled: true
  metricsFrom:
  - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  limitEgress: true
  apiServerPort: 6443
  extraEgress:
  - ports: [{protocol: TCP, port: 1636}]

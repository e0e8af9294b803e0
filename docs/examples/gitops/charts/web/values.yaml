replicas: 1
podSecurityContext:
  runAsUser: 1000
securityContext: {}

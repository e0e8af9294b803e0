apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: example.com/web:1.4 # Updated by the release job.
        securityContext:
          runAsUser: 1000
---
apiVersion: v1
kind: Pod
metadata: {name: agent, namespace: tools}
spec:
  hostPID: true
  containers:
  - {name: agent, image: example.com/agent, securityContext: {privileged: true}}
  - {name: logs, image: example.com/logs}

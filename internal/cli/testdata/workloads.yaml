# A shop that is nearly restricted, a node agent, and a job that is restricted up to v1.33.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    team: shop
    pod-security.kubernetes.io/enforce: baseline
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 2
  template:
    spec:
      securityContext:
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: web
        image: example.com/web:1
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
data:
  notes: |
    ---
    kind: Pod
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: monitoring
spec:
  template:
    spec:
      hostNetwork: true
      containers:
      - name: agent
        image: example.com/agent:1
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly
  namespace: batch
spec:
  schedule: 0 3 * * *
  jobTemplate:
    spec:
      template:
        spec:
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          volumes:
          - name: scratch
          containers:
          - name: nightly
            image: example.com/nightly:1
            livenessProbe:
              httpGet: {host: db.example.com, port: 80}
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop: [ALL]

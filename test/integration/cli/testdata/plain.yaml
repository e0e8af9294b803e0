apiVersion: v1
kind: Namespace
metadata:
  name: plain
  labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/enforce-version: v1.30}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: plain}
spec:
  replicas: 2
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - {name: api, image: example.com/api, securityContext: {allowPrivilegeEscalation: false}}
---
apiVersion: v1
kind: Namespace
metadata: {name: probes}
---
apiVersion: v1
kind: Pod
metadata: {name: prober, namespace: probes}
spec:
  containers:
  - {name: prober, image: example.com/prober, livenessProbe: {httpGet: {host: db.example.com, port: 80}}}
---
apiVersion: v1
kind: Pod
metadata: {name: network, namespace: kube-system}
spec:
  hostNetwork: true
  containers:
  - {name: network, image: example.com/network}

apiVersion: v1
kind: Pod
metadata:
  name: train
  namespace: lab
  creationTimestamp: "2026-01-01T02:00:00Z"
  annotations: {yunikorn.apache.org/user.info: '{"user":"alice"}'}
spec:
  schedulerName: yunikorn
  nodeName: gpu-1
  containers:
  - name: main
    resources:
      limits: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 4, ephemeral-storage: 100Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: sweep
  namespace: lab
  creationTimestamp: "2026-01-01T03:00:00Z"
  annotations: {yunikorn.apache.org/user.info: '{"user":"alice"}'}
spec:
  schedulerName: yunikorn
  containers:
  - name: main
    resources:
      limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Pod
metadata:
  name: notebook
  namespace: lab
  creationTimestamp: "2026-01-01T01:00:00Z"
  annotations: {yunikorn.apache.org/user.info: '{"user":"bob"}'}
spec:
  schedulerName: yunikorn
  nodeName: gpu-1
  containers:
  - name: main
    resources:
      limits: {cpu: 500m, memory: 2Gi, nvidia.com/gpu: 1}

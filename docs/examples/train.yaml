apiVersion: apps/v1
kind: Deployment
metadata: {name: train}
spec:
  replicas: 2
  selector:
    matchLabels: {app: train}
  template:
    metadata:
      labels: {app: train}
    spec:
      containers:
      - {name: train, image: example.com/train, resources: {requests: {cpu: 1500m, memory: 3Gi}}}

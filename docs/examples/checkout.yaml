# A service with a migration before it. It runs as a user other than root, but lacks the other fields of restricted.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
spec:
  replicas: 2
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      securityContext:
        runAsUser: 1000
      initContainers:
      - name: migrate
        image: example.com/checkout:3.2
        args: [migrate]
      containers:
      - name: checkout
        image: example.com/checkout:3.2
        ports:
        - containerPort: 8080
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}

# OpenShift's user workload monitoring rejects a ServiceMonitor that names a file, such as bearerTokenFile, and looks
# for Services only in the ServiceMonitor's own namespace.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: posture-operator
  labels:
    app.kubernetes.io/name: posture-operator
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: posture-operator
      app.kubernetes.io/component: metrics
  endpoints:
  - port: metrics
    scheme: https
    interval: 30s
    authorization:
      credentials: {name: posture-metrics-reader, key: token}
    tlsConfig:
      insecureSkipVerify: true

apiVersion: v1
kind: Service
metadata:
  name: posture-webhook
  namespace: posture-system
  labels:
    app.kubernetes.io/name: posture-operator
    app.kubernetes.io/component: webhook
spec:
  selector:
    app.kubernetes.io/name: posture-operator
  ports:
  - {name: webhook, port: 443, targetPort: webhook, protocol: TCP}
---
apiVersion: v1
kind: Service
metadata:
  name: posture-metrics
  namespace: posture-system
  labels:
    app.kubernetes.io/name: posture-operator
    app.kubernetes.io/component: metrics
spec:
  selector:
    app.kubernetes.io/name: posture-operator
  ports:
  - {name: metrics, port: 8443, targetPort: metrics, protocol: TCP}

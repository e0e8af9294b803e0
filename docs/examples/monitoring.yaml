# A namespace for the guide to enforcing: Grafana passes restricted, and node-exporter cannot.
apiVersion: v1
kind: Namespace
metadata:
  name: monitoring
  labels: {tenant: "true"}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: node-exporter, namespace: monitoring}
---
# On OpenShift, the account needs an SCC too. Elsewhere this grants nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: node-exporter, namespace: monitoring}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:privileged"}
subjects: [{kind: ServiceAccount, name: node-exporter, namespace: monitoring}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-exporter, namespace: monitoring}
spec:
  selector: {matchLabels: {app: node-exporter}}
  template:
    metadata: {labels: {app: node-exporter}}
    spec:
      serviceAccountName: node-exporter
      hostNetwork: true
      hostPID: true
      securityContext: {runAsNonRoot: true, runAsUser: 65534, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: node-exporter
        image: quay.io/prometheus/node-exporter:v1.9.1
        args: [--path.rootfs=/host]
        ports: [{containerPort: 9100, hostPort: 9100}]
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: root, mountPath: /host, readOnly: true}]
      volumes: [{name: root, hostPath: {path: /}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: grafana, namespace: monitoring}
spec:
  selector: {matchLabels: {app: grafana}}
  template:
    metadata: {labels: {app: grafana}}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: grafana
        image: docker.io/grafana/grafana:12.1.0
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

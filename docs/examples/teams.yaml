# Two teams. The store's Deployment passes restricted. That of erp runs as root, and so needs baseline.
apiVersion: v1
kind: Namespace
metadata:
  name: store
  labels: {tenant: "true"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: store}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: web
        image: registry.k8s.io/pause:3.10
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: Namespace
metadata:
  name: erp
  labels: {tenant: "true"}
---
# On OpenShift, this lets it run as root. Elsewhere it grants nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: anyuid, namespace: erp}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:anyuid"}
subjects: [{kind: ServiceAccount, name: default, namespace: erp}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ledger, namespace: erp}
spec:
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec:
      containers:
      - name: ledger
        image: registry.k8s.io/pause:3.10
        securityContext: {runAsUser: 0}

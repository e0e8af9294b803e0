# Three accounts that were given anyuid to make an error go away.
apiVersion: v1
kind: Namespace
metadata: {name: billing}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: db, namespace: billing}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: old, namespace: billing}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: billing}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: anyuid, namespace: billing}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:anyuid"}
subjects:
- {kind: ServiceAccount, name: db}
- {kind: ServiceAccount, name: old}
- {kind: ServiceAccount, name: web}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: db, namespace: billing}
spec:
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      serviceAccountName: db
      securityContext: {runAsUser: 1001}
      containers:
      - {name: db, image: example.com/db}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: billing}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      serviceAccountName: web
      containers:
      - {name: web, image: example.com/web}

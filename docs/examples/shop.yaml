# A namespace that is one grant and one field away from restricted.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations: {openshift.io/sa.scc.uid-range: 1000650000/10000}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: legacy, namespace: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: legacy-anyuid, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:anyuid"}
subjects:
- {kind: ServiceAccount, name: legacy}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      serviceAccountName: legacy
      securityContext: {seccompProfile: {type: RuntimeDefault}}
      containers:
      - {name: web, image: example.com/web, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}

apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {sync: "true"}
  annotations: {openshift.io/sa.scc.uid-range: 1000650000/10000}
---
apiVersion: v1
kind: Namespace
metadata:
  name: debug
  labels: {sync: "true", pod-security.kubernetes.io/audit: privileged}
  annotations: {openshift.io/sa.scc.uid-range: 1000650000/10000}
---
apiVersion: v1
kind: Namespace
metadata:
  name: agents
  labels: {sync: "true"}
  annotations: {openshift.io/sa.scc.uid-range: 1000650000/10000}
---
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-operators
  labels: {sync: "true"}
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
  replicas: 2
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
---
apiVersion: v1
kind: Pod
metadata: {name: shell, namespace: debug}
spec:
  hostPID: true
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers:
  - {name: shell, image: example.com/shell, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: agents}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:privileged"}
subjects:
- {kind: Group, name: "system:serviceaccounts:agents"}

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

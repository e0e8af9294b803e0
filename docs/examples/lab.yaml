# A namespace that the teams ml and web share.
apiVersion: v1
kind: Namespace
metadata:
  name: lab
  labels: {stamp: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: edit, namespace: lab}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
- {kind: Group, name: ml}
- {kind: Group, name: web}

# A Role that looks right and grants nothing: its three verbs are one string.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: release, namespace: shop}
rules:
- apiGroups: [apps]
  resources: [deployments/scale]
  verbs: ["get,update,patch"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: release, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: release}
subjects:
- {kind: Group, name: release-team}

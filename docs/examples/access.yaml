# Who may read the Secrets of a shop: docs/guides/review-access.md walks through it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: db-password, namespace: shop}
rules:
- {apiGroups: [""], resources: [secrets], resourceNames: [db-password], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: db-password, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: db-password}
subjects:
- {kind: ServiceAccount, name: backup}
- {kind: Group, name: dba}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: deploy, namespace: shop}
rules:
- {apiGroups: [apps], resources: [deployments], verbs: [get, patch]}
- {apiGroups: [""], resources: [pods, pods/log], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: deploy, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: deploy}
subjects:
- {kind: Group, name: developers}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: inventory}
rules:
- {apiGroups: [""], resources: [configmaps, secrets], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: inventory}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: inventory}
subjects:
- {kind: User, name: auditor}
---
apiVersion: user.openshift.io/v1
kind: Group
metadata: {name: dba}
users: [alice, bob]

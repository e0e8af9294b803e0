apiVersion: v1
kind: Namespace
metadata: {name: team}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: owner, namespace: team}
rules:
- {apiGroups: [""], resources: [namespaces, secrets], verbs: [delete]}
- {apiGroups: [example.com], resources: [widgets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: owner, namespace: team}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: owner}
subjects:
- {kind: User, name: owner}
- {kind: User, name: "\e[2Jmallory\nUser root"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: widgets}
rules:
- {apiGroups: [example.com], resources: [widgets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: my-operator, namespace: team}
rules:
- apiGroups: [operators.coreos.com]
  resources: [operatorconditions]
  resourceNames: [my-operator.v1]
  verbs: [get, update, patch]
- apiGroups: [operators.coreos.com]
  resources: [operatorconditions/status]
  resourceNames: [my-operator.v1]
  verbs: ["get,update,patch"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: my-operator, namespace: team}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: my-operator}
subjects:
- {kind: ServiceAccount, name: my-operator}

apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: operators}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {for: operators}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: furnaces
  labels: {for: operators, rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
- {apiGroups: [example.com], resources: [furnaces], verbs: [get]}
- {apiGroups: [example.com], resources: [kilns], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: operators}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: operators}
subjects: [{kind: Group, name: dba}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: editors, namespace: lab}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: User, name: alice}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: lost, namespace: lab}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lost}
subjects: [{kind: ServiceAccount, name: web}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: furnaces.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Furnace, plural: furnaces, shortNames: [fur]}
  versions: [{name: v1, served: true, storage: true, subresources: {status: {}}}]

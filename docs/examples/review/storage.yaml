# RBAC in the manner of Longhorn's, cut down to what an access review turns on.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: longhorn-system}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: manager, namespace: longhorn-system}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: support-bundle, namespace: longhorn-system}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: longhorn-manager}
rules:
- {apiGroups: [longhorn.io], resources: [engines, replicas, volumes], verbs: ["*"]}
- {apiGroups: [""], resources: [nodes, persistentvolumes, pods, secrets], verbs: ["*"]}
- {apiGroups: [apps], resources: [daemonsets, deployments], verbs: ["*"]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings, clusterroles], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: longhorn-manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: longhorn-manager}
subjects: [{kind: ServiceAccount, name: manager, namespace: longhorn-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: longhorn-support}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: support-bundle, namespace: longhorn-system}]
---
# The platform team added this, so that whoever is on call can look at a volume.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: on-call, namespace: longhorn-system}
rules:
- {apiGroups: [""], resources: [pods, pods/log], verbs: [get, list]}
- {apiGroups: [""], resources: [pods/exec], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: on-call, namespace: longhorn-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: on-call}
subjects: [{kind: Group, name: on-call}]

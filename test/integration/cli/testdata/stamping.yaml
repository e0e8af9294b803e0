apiVersion: posture-operator.io/v1alpha1
kind: UserGroupResolution
metadata: {name: lab}
spec:
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: lab}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: alice, namespace: lab}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
- {kind: User, name: alice}

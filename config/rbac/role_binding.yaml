apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: posture-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: posture-operator
subjects:
- kind: ServiceAccount
  name: posture-operator
  namespace: posture-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: posture-operator
  namespace: posture-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: posture-operator
subjects:
- kind: ServiceAccount
  name: posture-operator
  namespace: posture-system

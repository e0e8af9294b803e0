# Written by `make bundle` from config/. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: posture-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: posture-operator
subjects:
- kind: ServiceAccount
  name: posture-operator

# Written by `make bundle` from config/. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: posture-operator
  name: posture-policy-author
rules:
- apiGroups:
  - posture-operator.io
  resources:
  - podsecuritypolicysyncs
  - tlsprofilepolicies
  - usergroupresolutions
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
  - deletecollection
- apiGroups:
  - posture-operator.io
  resources:
  - policies
  verbs:
  - update

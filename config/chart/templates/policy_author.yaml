# Lets someone who is no cluster admin write posture's policies. Whoever is bound to it holds much of an admin's power.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: posture-policy-author
  labels:
    {{- include "posture.labels" . | nindent 4 }}
rules:
- apiGroups: [posture-operator.io]
  resources: [podsecuritypolicysyncs, tlsprofilepolicies, usergroupresolutions]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [posture-operator.io]
  resources: [policies]
  verbs: [update]

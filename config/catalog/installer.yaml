# The namespace for OLM v1, and the account that it installs with. Releases of OLM v1 that ignore
# spec.serviceAccount need only the namespace. With escalate and bind, this account is as strong as a cluster admin.
apiVersion: v1
kind: Namespace
metadata:
  name: posture-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: posture-installer
  namespace: posture-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: posture-installer
rules:
- apiGroups: [olm.operatorframework.io]
  resources: [clusterextensions/finalizers]
  resourceNames: [posture-operator]
  verbs: [update]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [create, list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames:
  - podsecuritypolicysyncs.posture-operator.io
  - tlsprofilepolicies.posture-operator.io
  - usergroupresolutions.posture-operator.io
  verbs: [get, update, patch, delete]
# OLM names the operator's ClusterRole by a hash of its rules, so the name cannot be given here.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles, roles]
  verbs: [create, list, watch, get, update, patch, delete, escalate, bind]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterrolebindings, rolebindings]
  verbs: [create, list, watch, get, update, patch, delete]
# OLM watches what it installs across the cluster.
- apiGroups: [""]
  resources: [serviceaccounts, services]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: posture-installer
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: posture-installer}
subjects:
- {kind: ServiceAccount, name: posture-installer, namespace: posture-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: posture-installer
  namespace: posture-system
rules:
- apiGroups: [""]
  resources: [serviceaccounts, services]
  verbs: [create, get, update, patch, delete]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [create, get, update, patch, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [create, get, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: posture-installer
  namespace: posture-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: posture-installer}
subjects:
- {kind: ServiceAccount, name: posture-installer, namespace: posture-system}

# RBAC in the manner of Vault's, with several servers, the agent injector and the CSI provider.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: vault}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: server, namespace: vault}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: injector, namespace: vault}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: csi, namespace: vault}}
---
# Each server labels its own pod as active or standby.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: discovery, namespace: vault}
rules: [{apiGroups: [""], resources: [pods], verbs: [get, list, patch, update, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: discovery, namespace: vault}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: discovery}
subjects: [{kind: ServiceAccount, name: server}]
---
# The injector keeps the CA bundle of its webhook.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: vault-injector}
rules:
- {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], verbs: [get, list, patch, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: vault-injector}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: vault-injector}
subjects: [{kind: ServiceAccount, name: injector, namespace: vault}]
---
# The CSI provider logs in to Vault as each pod's account.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: vault-csi}
rules: [{apiGroups: [""], resources: [serviceaccounts/token], verbs: [create]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: vault-csi}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: vault-csi}
subjects: [{kind: ServiceAccount, name: csi, namespace: vault}]

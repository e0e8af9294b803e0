# An agent that shares the host's processes, which only privileged admits.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: privileged, namespace: erp}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:privileged"}
subjects: [{kind: ServiceAccount, name: default, namespace: erp}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: agent, namespace: erp}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostPID: true
      containers:
      - name: agent
        image: registry.k8s.io/pause:3.10

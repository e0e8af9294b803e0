{apiVersion: v1, kind: Namespace, metadata: {name: sighted, annotations: {openshift.io/sa.scc.uid-range: 1000660000/10000}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: sighted}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: anyuid, namespace: sighted}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:anyuid"}
subjects: [{kind: ServiceAccount, name: web, namespace: sighted}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: sighted}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {serviceAccountName: web, containers: [{name: app, image: example.com/app}]}

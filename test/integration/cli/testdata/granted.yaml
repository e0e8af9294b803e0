{apiVersion: v1, kind: Namespace, metadata: {name: granted, annotations: {openshift.io/sa.scc.uid-range: 1000650000/10000}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: guests}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: db, namespace: granted}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: old, namespace: granted}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: probe, namespace: granted}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: root, namespace: granted}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: granted}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "it's shared", namespace: granted}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:anyuid"}
subjects:
- {kind: ServiceAccount, name: db}
- {kind: User, name: ann}
- {kind: User, name: "system:serviceaccount:granted:old"}
- {kind: ServiceAccount, name: root, namespace: granted}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: probe, namespace: granted}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:privileged"}
subjects:
- {kind: ServiceAccount, name: old, namespace: granted}
- {kind: Group, name: admins}
- {kind: ServiceAccount, name: probe, namespace: granted}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: robot}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "cluster-admin"}
subjects:
- {kind: ServiceAccount, name: robot, namespace: granted}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: db, namespace: granted}
spec:
  replicas: 0
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {serviceAccountName: db, securityContext: {runAsUser: 26}, containers: [{name: c, image: example.com/app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: root, namespace: granted}
spec:
  replicas: 0
  selector: {matchLabels: {app: root}}
  template:
    metadata: {labels: {app: root}}
    spec: {serviceAccountName: root, securityContext: {runAsUser: 0}, containers: [{name: c, image: example.com/app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: probe, namespace: granted}
spec:
  replicas: 0
  selector: {matchLabels: {app: probe}}
  template:
    metadata: {labels: {app: probe}}
    spec: {serviceAccountName: probe, hostPID: true, containers: [{name: c, image: example.com/app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: stuck, namespace: granted}
spec:
  replicas: 0
  selector: {matchLabels: {app: stuck}}
  template:
    metadata: {labels: {app: stuck}}
    spec: {serviceAccountName: default, hostIPC: true, containers: [{name: c, image: example.com/app}]}
---
# It runs under an SCC of whoever created it.
apiVersion: v1
kind: Pod
metadata: {name: guest, namespace: guests, annotations: {openshift.io/scc: privileged}}
spec: {containers: [{name: c, image: example.com/app}]}

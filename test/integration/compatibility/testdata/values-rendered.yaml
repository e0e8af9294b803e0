# What the released chart made of values.yaml. See README.md.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: posture-operator
  namespace: posture-system
  labels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/managed-by: Helm}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: posture-operator}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: posture-metrics-reader
  namespace: posture-system
  labels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/managed-by: Helm}
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: posture-operator
  namespace: posture-system
  labels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/managed-by: Helm}
---
apiVersion: v1
kind: Secret
metadata:
  name: posture-metrics-reader
  namespace: posture-system
  labels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/managed-by: Helm}
  annotations: {kubernetes.io/service-account.name: posture-metrics-reader}
type: kubernetes.io/service-account-token
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: podsecuritypolicysyncs.posture-operator.io}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tlsprofilepolicies.posture-operator.io}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: usergroupresolutions.posture-operator.io}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: posture-operator
  labels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/managed-by: Helm}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: posture-metrics-reader
  labels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/managed-by: Helm}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: posture-metrics-reader
  labels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/managed-by: Helm}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: posture-metrics-reader}
subjects:
- {kind: ServiceAccount, name: posture-metrics-reader, namespace: posture-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: posture-operator
  labels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/managed-by: Helm}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: posture-operator}
subjects:
- {kind: ServiceAccount, name: posture-operator, namespace: posture-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: posture-operator
  namespace: posture-system
  labels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/managed-by: Helm}
rules:
- apiGroups: ['']
  resources: [secrets]
  resourceNames: [ldap-bind]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: posture-operator
  namespace: posture-system
  labels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/managed-by: Helm}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: posture-operator}
subjects:
- {kind: ServiceAccount, name: posture-operator, namespace: posture-system}
---
apiVersion: v1
kind: Service
metadata:
  name: posture-metrics
  namespace: posture-system
  labels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/managed-by: Helm, app.kubernetes.io/component: metrics}
spec:
  selector: {app.kubernetes.io/name: posture-operator}
  ports:
  - {name: metrics, port: 8443, targetPort: metrics, protocol: TCP}
---
apiVersion: v1
kind: Service
metadata:
  name: posture-webhook
  namespace: posture-system
  labels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/managed-by: Helm, app.kubernetes.io/component: webhook}
spec:
  selector: {app.kubernetes.io/name: posture-operator}
  ports:
  - {name: webhook, port: 443, targetPort: webhook, protocol: TCP}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: posture-operator
  namespace: posture-system
  labels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/managed-by: Helm}
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: posture-operator}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/managed-by: Helm, app.kubernetes.io/name: posture-operator, team: security}
      annotations: {note: kept, openshift.io/required-scc: restricted-v2}
    spec:
      serviceAccountName: posture-operator
      imagePullSecrets:
      - {name: first}
      - {name: second}
      - {name: third}
      priorityClassName: important
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ''}
      tolerations:
      - {key: node-role.kubernetes.io/infra, operator: Exists}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels: {team: security}
            topologyKey: kubernetes.io/hostname
      topologySpreadConstraints:
      - labelSelector:
          matchLabels: {team: security}
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: operator
        image: mirror.example:5000/team/posture@sha256:abababababababababababababababababababababababababababababababab
        imagePullPolicy: Always
        args: [run, --verbosity=1]
        env:
        - {name: GOMEMLIMIT, value: 900MiB}
        ports:
        - {name: webhook, containerPort: 9443, protocol: TCP}
        - {name: metrics, containerPort: 8443, protocol: TCP}
        - {name: probes, containerPort: 8081, protocol: TCP}
        resources:
          limits: {memory: 1Gi}
          requests: {cpu: 200m, memory: 256Mi}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: posture-operator
  namespace: posture-system
  labels: {app.kubernetes.io/managed-by: Helm, app.kubernetes.io/name: posture-operator, release: prometheus}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: posture-operator
  namespace: posture-system
  labels: {app.kubernetes.io/managed-by: Helm, app.kubernetes.io/name: posture-operator, release: prometheus}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: posture-operator, app.kubernetes.io/component: metrics}
  endpoints:
  - port: metrics
    scheme: https
    interval: 1m
    authorization:
      credentials: {name: posture-metrics-reader, key: token}
    tlsConfig: {insecureSkipVerify: true}

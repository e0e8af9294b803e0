# What release 0.2.0 left in a cluster. See README.md.
apiVersion: v1
kind: Namespace
metadata:
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","kind":"Namespace","metadata":{"annotations":{},"labels":{"team":"ml"},"name":"ml"}}

      ', posture-operator.io/pod-security: '{"policy":"9d969752-321d-4706-8844-dd906e722acc","modes":["audit","enforce","warn"],"labels":{"audit":"baseline","audit-version":"latest","enforce":"privileged","enforce-version":"latest","warn":"baseline","warn-version":"latest"},"changed":{"at":"2026-12-31T04:26:07Z","from":"baseline","to":"privileged","policy":"ml","why":"an
      exception allows privileged until 2200-01-01T00:00:00Z (driver)"},"beforeException":"baseline","recentWork":[{"kind":"Pod","name":"labeled","level":"baseline","checks":"allowPrivilegeEscalation
      != false, unrestricted capabilities, runAsNonRoot != true, seccompProfile","seen":"2026-12-31T04:26:04Z"}]}'}
  creationTimestamp: '2026-12-31T04:25:53Z'
  labels: {kubernetes.io/metadata.name: ml, pod-security.kubernetes.io/audit: baseline, pod-security.kubernetes.io/audit-version: latest, pod-security.kubernetes.io/enforce: privileged,
    pod-security.kubernetes.io/enforce-version: latest, pod-security.kubernetes.io/warn: baseline, pod-security.kubernetes.io/warn-version: latest,
    team: ml}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:posture-operator.io/pod-security: {}
        f:labels:
          f:pod-security.kubernetes.io/audit: {}
          f:pod-security.kubernetes.io/audit-version: {}
          f:pod-security.kubernetes.io/enforce: {}
          f:pod-security.kubernetes.io/enforce-version: {}
          f:pod-security.kubernetes.io/warn: {}
          f:pod-security.kubernetes.io/warn-version: {}
    manager: posture
    operation: Apply
    time: '2026-12-31T04:26:07Z'
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
          f:team: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: '2026-12-31T04:25:53Z'
  name: ml
  uid: 2c475779-8e5b-4975-9496-1ea2ea8bb43b
spec:
  finalizers: [kubernetes]
status: {phase: Active}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","kind":"ServiceAccount","metadata":{"annotations":{},"name":"default","namespace":"ml"}}

      '}
  creationTimestamp: '2026-12-31T04:25:53Z'
  name: default
  namespace: ml
  uid: ec596a0a-720b-43af-bff6-072666e289a0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding","metadata":{"annotations":{},"name":"testers","namespace":"ml"},"roleRef":{"apiGroup":"rbac.authorization.k8s.io","kind":"ClusterRole","name":"cluster-admin"},"subjects":[{"kind":"Group","name":"system:testers"}]}

      '}
  creationTimestamp: '2026-12-31T04:25:53Z'
  name: testers
  namespace: ml
  uid: b4351028-b679-4776-8832-388d803bb7b6
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: 'system:testers'}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations: {seal.posture-operator.io/ReplicaSet: 1.2d9TvHvA.s71e90e89-aedb-450d-928b-2a44b73aab1b.G-_0QwBbJJ8ORug7ABI816519XEWPPrtcexoR0Tt-1FulaM3NnggMIPFSuN_jPGVOTYa5-3Eq9zwqcSTXWQmCA,
    yunikorn.apache.org/user.info: '{"user":"bob","groups":["ops"]}'}
  creationTimestamp: '2026-12-31T04:25:58Z'
  generation: 1
  name: handed-over
  namespace: ml
  uid: 71e90e89-aedb-450d-928b-2a44b73aab1b
spec:
  replicas: 0
  selector:
    matchLabels: {app: handed-over}
  template:
    metadata:
      labels: {app: handed-over}
    spec:
      containers:
      - image: busybox
        imagePullPolicy: Always
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status: {replicas: 0}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations: {seal.posture-operator.io/ReplicaSet: 1.2d9TvHvA.n1798691159.fvZFFUGuS9EWUJAfK8JocT7AqdH10uvagozr7ONT49Ru9q_P2Curx-a28xMrfLQM2Otxjnhj4zN_qsbHYvZIBw,
    yunikorn.apache.org/user.info: '{"user":"carol"}'}
  creationTimestamp: '2026-12-31T04:25:59Z'
  generation: 1
  name: no-group
  namespace: ml
  uid: ba1a67e3-f5d3-4317-a603-39f65038ef2f
spec:
  replicas: 0
  selector:
    matchLabels: {app: no-group}
  template:
    metadata:
      labels: {app: no-group}
    spec:
      containers:
      - image: busybox
        imagePullPolicy: Always
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status: {replicas: 0}
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {seal.posture-operator.io/Pod: 1.2d9TvHvA.n1798691160.TI9xtSnFjRwLtCu0-YcwM0jcQT-JRIThNug0acQ63VwoyE9U-QCtAgJQ7okakh10pF2AW68nRIpvJHficuQ9Cw,
    yunikorn.apache.org/user.info: '{"user":"alice","groups":["dev"]}'}
  creationTimestamp: '2026-12-31T04:26:00Z'
  generation: 1
  labels: {example.com/user: alice}
  name: labeled
  namespace: ml
  uid: 80cf33ed-3dba-408a-b28c-1d6aa311a65e
spec:
  containers:
  - image: busybox
    imagePullPolicy: Always
    name: main
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - {mountPath: /var/run/secrets/kubernetes.io/serviceaccount, name: kube-api-access-8x798, readOnly: true}
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
  - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
  volumes:
  - name: kube-api-access-8x798
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken: {expirationSeconds: 3607, path: token}
      - configMap:
          items:
          - {key: ca.crt, path: ca.crt}
          name: kube-root-ca.crt
      - downwardAPI:
          items:
          - fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
            path: namespace
status: {phase: Pending, qosClass: BestEffort}
---
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata:
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"posture-operator.io/v1alpha1","kind":"PodSecurityPolicySync","metadata":{"annotations":{},"name":"ml"},"spec":{"loosest":"baseline","modes":["enforce","audit","warn"],"namespaceSelector":{"matchLabels":{"team":"ml"}},"settleTime":"1s","source":"Workloads"}}

      '}
  creationTimestamp: '2026-12-31T04:26:04Z'
  generation: 2
  name: ml
  uid: 9d969752-321d-4706-8844-dd906e722acc
spec:
  conflicts: Yield
  exceptions:
  - {level: privileged, namespace: ml, reason: driver, until: '2200-01-01T00:00:00Z'}
  lookback: 192h
  loosest: baseline
  modes: [enforce, audit, warn]
  namespaceSelector:
    matchLabels: {team: ml}
  settleTime: 1s
  source: Workloads
  tighten: WhenPodsPass
  version: latest
status:
  conditions:
  - {lastTransitionTime: '2026-12-31T04:26:08Z', message: 'Namespaces synced: 1. status.exceptions has 1, first ml.', observedGeneration: 2, reason: Synced,
    status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-31T04:26:08Z', message: '', observedGeneration: 2, reason: Synced, status: 'False', type: Reconciling}
  - {lastTransitionTime: '2026-12-31T04:26:04Z', message: '', observedGeneration: 2, reason: Synced, status: 'False', type: Stalled}
  enforced: {baseline: 0, privileged: 1, restricted: 0, unset: 0}
  exceptions:
    count: 1
    items:
    - {message: 'For now an exception allows privileged until 2200-01-01T00:00:00Z (driver).', namespace: ml, reason: ExceptionActive}
  namespaces: {baseline: 1, privileged: 0, restricted: 0, synced: 1}
  observedGeneration: 2
---
apiVersion: posture-operator.io/v1alpha1
kind: UserGroupResolution
metadata:
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"posture-operator.io/v1alpha1","kind":"UserGroupResolution","metadata":{"annotations":{},"name":"ml"},"spec":{"delegates":{"users":["gateway"]},"groups":{"exclude":["system:.*"]},"namespaceSelector":{"matchLabels":{"team":"ml"}},"userLabel":"example.com/user"}}

      '}
  creationTimestamp: '2026-12-31T04:25:53Z'
  generation: 1
  name: ml
  uid: a88bb689-723c-4cbc-8911-7654be88f80b
spec:
  delegates:
    users: [gateway]
  failurePolicy: Fail
  groups:
    exclude: ['system:.*']
    sources: [request]
  legacyLabel: {key: yunikorn.apache.org/username, policy: Ignore}
  namespaceSelector:
    matchLabels: {team: ml}
  onForgery: Replace
  userLabel: example.com/user
status:
  conditions:
  - {lastTransitionTime: '2026-12-31T04:25:54Z', message: 'Namespaces in which new pods and workloads are stamped: 1.', observedGeneration: 1,
    reason: Synced, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-31T04:25:54Z', message: '', observedGeneration: 1, reason: Synced, status: 'False', type: Reconciling}
  - {lastTransitionTime: '2026-12-31T04:25:53Z', message: '', observedGeneration: 1, reason: Synced, status: 'False', type: Stalled}
  coveredNamespaces: 1
  observedGeneration: 1
  sealKeys: [2d9TvHvA]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  annotations: {posture-operator.io/seal-keys: 2d9TvHvApPhP9HDFvdfRlLwruNhzsU4ThprV3TRLOF0}
  creationTimestamp: '2026-12-31T04:25:53Z'
  generation: 2
  labels: {app.kubernetes.io/managed-by: posture, velero.io/exclude-from-backup: 'true'}
  name: posture
  ownerReferences:
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: posture-operator, uid: a93d892e-f7ae-4676-835d-c4a099e4f699}
  uid: 846f9688-c74c-4eed-86ab-13333c93285a
webhooks:
- admissionReviewVersions: [v1]
  clientConfig: {caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJ2akNDQVdPZ0F3SUJBZ0lVRmJFMVlzdmpsRDNWbzBacmNEeS9oZHJsUG5vd0NnWUlLb1pJemowRUF3SXcKT3pFNU1EY0dBMVVFQXhNd2NHOXpkSFZ5WlNCM1pXSm9iMjlySUVOQklESXdNall0TVRJdE16RlVNRFE2TWpVNgpORGt1TlRFeU1EZzNOREphTUI0WERUSTJNVEl6TVRBek1qVTBPVm9YRFRNeE1USXpNREEwTWpVME9Wb3dPekU1Ck1EY0dBMVVFQXhNd2NHOXpkSFZ5WlNCM1pXSm9iMjlySUVOQklESXdNall0TVRJdE16RlVNRFE2TWpVNk5Ea3UKTlRFeU1EZzNOREphTUZrd0V3WUhLb1pJemowQ0FRWUlLb1pJemowREFRY0RRZ0FFdFAwQ1JJUDMrdFMvb1NNTApweTZ3U0JWcmFUVnFVcko0RFRRUGxtdFFKZjFiZUtIcU9Jc2UwUFA3djM0VDhiaE13SkFqUVVsWXJSL0xFM0VNClJXc2svS05GTUVNd0RnWURWUjBQQVFIL0JBUURBZ0lFTUJJR0ExVWRFd0VCL3dRSU1BWUJBZjhDQVFBd0hRWUQKVlIwT0JCWUVGRjdvcmVSU2RRK0wwYnlxT3JnazhKYXQyQUVsTUFvR0NDcUdTTTQ5QkFNQ0Ewa0FNRVlDSVFERApUQkg1Z2phb2NGdVMveWxRNm9GNndXVThabzlINk1oR2JDQ3pINVY2aXdJaEFQMFpsdGlEdEdDcnplU1VxZ2ZXCkxRL0NDWDhCVmxUV3dYd0dUV29qQ1NheQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==,
    url: 'https://127.0.0.1:45993/stamp/ml'}
  failurePolicy: Fail
  matchConditions:
  - {expression: 'request.kind.group == ''posture-operator.io'' ? request.dryRun && object.metadata.?annotations[?''posture-operator.io/probe''].orValue('''')
      == ''248f8fd889607adc'' : (request.namespace != ''openshift'' && !request.namespace.startsWith(''kube-'') && !request.namespace.startsWith(''openshift-''))',
    name: not-a-platform-namespace}
  - {expression: 'request.kind.group == ''posture-operator.io'' ? true : (request.operation == ''UPDATE'' ? [''yunikorn.apache.org/user.info'',
      ''seal.posture-operator.io/'' + request.kind.kind, ''seal.posture-operator.io/Deployment'', ''seal.posture-operator.io/ReplicaSet''].exists(key,
      object.metadata.?annotations[?key].orValue('''') != oldObject.metadata.?annotations[?key].orValue('''')) || request.kind.kind == ''Pod''
      && [''example.com/user''].exists(key, object.metadata.?labels[?key].orValue('''') != oldObject.metadata.?labels[?key].orValue('''')) : request.kind.kind
      != ''Binding'' || [''yunikorn.apache.org/user.info'', ''seal.posture-operator.io/Pod''].exists(key, has(object.metadata.annotations) &&
      key in object.metadata.annotations) || [''example.com/user''].exists(key, has(object.metadata.labels) && key in object.metadata.labels))',
    name: creates-or-touches-the-stamp}
  matchPolicy: Equivalent
  name: ml.stamp.posture-operator.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [posture-system, kube-system]
    matchLabels: {team: ml}
  objectSelector: {}
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups: ['']
    apiVersions: [v1]
    operations: [CREATE, UPDATE]
    resources: [bindings, pods/binding, pods, pods/status, replicationcontrollers, replicationcontrollers/status]
    scope: Namespaced
  - apiGroups: [apps]
    apiVersions: [v1]
    operations: [CREATE, UPDATE]
    resources: [daemonsets, daemonsets/status, deployments, deployments/status, replicasets, replicasets/status, statefulsets, statefulsets/status]
    scope: Namespaced
  - apiGroups: [batch]
    apiVersions: [v1]
    operations: [CREATE, UPDATE]
    resources: [cronjobs, cronjobs/status, jobs, jobs/status]
    scope: Namespaced
  - apiGroups: [posture-operator.io]
    apiVersions: [v1alpha1]
    operations: [UPDATE]
    resources: [usergroupresolutions/status]
    scope: Cluster
  sideEffects: None
  timeoutSeconds: 10
---
apiVersion: v1
data: {ca.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJ2akNDQVdPZ0F3SUJBZ0lVRmJFMVlzdmpsRDNWbzBacmNEeS9oZHJsUG5vd0NnWUlLb1pJemowRUF3SXcKT3pFNU1EY0dBMVVFQXhNd2NHOXpkSFZ5WlNCM1pXSm9iMjlySUVOQklESXdNall0TVRJdE16RlVNRFE2TWpVNgpORGt1TlRFeU1EZzNOREphTUI0WERUSTJNVEl6TVRBek1qVTBPVm9YRFRNeE1USXpNREEwTWpVME9Wb3dPekU1Ck1EY0dBMVVFQXhNd2NHOXpkSFZ5WlNCM1pXSm9iMjlySUVOQklESXdNall0TVRJdE16RlVNRFE2TWpVNk5Ea3UKTlRFeU1EZzNOREphTUZrd0V3WUhLb1pJemowQ0FRWUlLb1pJemowREFRY0RRZ0FFdFAwQ1JJUDMrdFMvb1NNTApweTZ3U0JWcmFUVnFVcko0RFRRUGxtdFFKZjFiZUtIcU9Jc2UwUFA3djM0VDhiaE13SkFqUVVsWXJSL0xFM0VNClJXc2svS05GTUVNd0RnWURWUjBQQVFIL0JBUURBZ0lFTUJJR0ExVWRFd0VCL3dRSU1BWUJBZjhDQVFBd0hRWUQKVlIwT0JCWUVGRjdvcmVSU2RRK0wwYnlxT3JnazhKYXQyQUVsTUFvR0NDcUdTTTQ5QkFNQ0Ewa0FNRVlDSVFERApUQkg1Z2phb2NGdVMveWxRNm9GNndXVThabzlINk1oR2JDQ3pINVY2aXdJaEFQMFpsdGlEdEdDcnplU1VxZ2ZXCkxRL0NDWDhCVmxUV3dYd0dUV29qQ1NheQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==,
  ca.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZ01nMnVCZ3cxNnhIeUtQQzAKa2NINmRqUER6SWlWTzNLUHJ2VEhFMWxBdU1XaFJBTkNBQVMwL1FKRWcvZjYxTCtoSXd1bkxyQklGV3RwTldwUwpzbmdOTkErV2ExQWwvVnQ0b2VvNGl4N1E4L3UvZmhQeHVFekFrQ05CU1ZpdEg4c1RjUXhGYXlUOAotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==,
  seal.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1DNENBUUF3QlFZREsyVndCQ0lFSUcwSXh6YUhDRURtRmJnNGtOSXhUOWxPWHlrYXhTMElUdmVIaGEzRGxYaXIKLS0tLS1FTkQgUFJJVkFURSBLRVktLS0tLQo=,
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJzVENDQVZhZ0F3SUJBZ0lVTDJPNTNMMmMxUDZZVy9lbWZsNmFJZDdFYXQ0d0NnWUlLb1pJemowRUF3SXcKT3pFNU1EY0dBMVVFQXhNd2NHOXpkSFZ5WlNCM1pXSm9iMjlySUVOQklESXdNall0TVRJdE16RlVNRFE2TWpVNgpORGt1TlRFeU1EZzNOREphTUI0WERUSTJNVEl6TVRBek1qVTBPVm9YRFRJM01ETXpNVEEwTWpVME9Wb3dHakVZCk1CWUdBMVVFQXhNUGNHOXpkSFZ5WlNCM1pXSm9iMjlyTUZrd0V3WUhLb1pJemowQ0FRWUlLb1pJemowREFRY0QKUWdBRTExWW83NlFLN0s0MDc5bkRRWlhEcWllMDk2YTY4VHJUaEFZUUxIU2JudmxKbkxvNzNmK21Tbzd0VktPWgpveFR4OHpLakJwYzJUS2gvSlBUL1dtRHpGcU5aTUZjd0RnWURWUjBQQVFIL0JBUURBZ2VBTUJNR0ExVWRKUVFNCk1Bb0dDQ3NHQVFVRkJ3TUJNQjhHQTFVZEl3UVlNQmFBRkY3b3JlUlNkUStMMGJ5cU9yZ2s4SmF0MkFFbE1BOEcKQTFVZEVRUUlNQWFIQkg4QUFBRXdDZ1lJS29aSXpqMEVBd0lEU1FBd1JnSWhBTGhDOGJiblJIYjYvdHNqeVNlUwpWU0ZaekhuYlVFUkljRi9OVDE2QWJwRGJBaUVBZ1JvcUZHdCtidk9RbXd6eFFiVFhkVVFCK2tJMmJSZnZETFlQCkRPSzE0MGc9Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K,
  tls.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZ3Rib25reSsrVEEwbTNKY0IKdGtmeVdOVXIveTJEY09nNk1JVnBxUzA0Wm9XaFJBTkNBQVRYVmlqdnBBcnNyalR2MmNOQmxjT3FKN1QzcHJyeApPdE9FQmhBc2RKdWUrVW1jdWp2ZC82WktqdTFVbzVtakZQSHpNcU1HbHpaTXFIOGs5UDlhWVBNVwotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==}
kind: Secret
metadata:
  annotations: {posture-operator.io/seal-keys: 2d9TvHvApPhP9HDFvdfRlLwruNhzsU4ThprV3TRLOF0}
  creationTimestamp: '2026-12-31T04:25:49Z'
  labels: {app.kubernetes.io/managed-by: posture}
  name: posture-webhook-cert
  namespace: posture-system
  uid: 3ccd4ae3-c68a-40eb-9119-4ee8603517ff
type: Opaque

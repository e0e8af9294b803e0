# What the release left in a cluster. See README.md.
apiVersion: v1
kind: Namespace
metadata:
  annotations: {openshift.io/sa.scc.uid-range: 1000650000/10000}
  creationTimestamp: '2026-12-26T09:00:18Z'
  labels: {kubernetes.io/metadata.name: shop, pod-security.kubernetes.io/audit: baseline, pod-security.kubernetes.io/audit-version: v1.30, pod-security.kubernetes.io/enforce: baseline,
    pod-security.kubernetes.io/enforce-version: v1.30, pod-security.kubernetes.io/warn: baseline, pod-security.kubernetes.io/warn-version: v1.30,
    sync: scc}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          f:pod-security.kubernetes.io/audit: {}
          f:pod-security.kubernetes.io/audit-version: {}
          f:pod-security.kubernetes.io/enforce: {}
          f:pod-security.kubernetes.io/enforce-version: {}
          f:pod-security.kubernetes.io/warn: {}
          f:pod-security.kubernetes.io/warn-version: {}
    manager: posture
    operation: Apply
    time: '2026-12-26T09:00:24Z'
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:openshift.io/sa.scc.uid-range: {}
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
          f:sync: {}
    manager: kubectl-create
    operation: Update
    time: '2026-12-26T09:00:18Z'
  name: shop
  uid: f8acef01-105c-4422-b9ae-3d7a167ee6bb
spec:
  finalizers: [kubernetes]
status: {phase: Active}
---
apiVersion: v1
kind: Namespace
metadata:
  annotations: {openshift.io/sa.scc.uid-range: 1000650000/10000}
  creationTimestamp: '2026-12-26T09:00:18Z'
  labels: {kubernetes.io/metadata.name: mixed, pod-security.kubernetes.io/audit: privileged, pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/enforce-version: v1.30,
    pod-security.kubernetes.io/warn: baseline, pod-security.kubernetes.io/warn-version: v1.30, sync: scc}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          f:pod-security.kubernetes.io/enforce: {}
          f:pod-security.kubernetes.io/enforce-version: {}
          f:pod-security.kubernetes.io/warn: {}
          f:pod-security.kubernetes.io/warn-version: {}
    manager: posture
    operation: Apply
    time: '2026-12-26T09:00:24Z'
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:openshift.io/sa.scc.uid-range: {}
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
          f:pod-security.kubernetes.io/audit: {}
          f:sync: {}
    manager: kubectl-create
    operation: Update
    time: '2026-12-26T09:00:18Z'
  name: mixed
  uid: 84c1e850-05d0-4a75-a8ad-646a70c67a97
spec:
  finalizers: [kubernetes]
status: {phase: Active}
---
apiVersion: v1
kind: Namespace
metadata:
  annotations: {openshift.io/sa.scc.uid-range: 1000650000/10000}
  creationTimestamp: '2026-12-26T09:00:18Z'
  labels: {kubernetes.io/metadata.name: strict, pod-security.kubernetes.io/audit: restricted, pod-security.kubernetes.io/audit-version: v1.30,
    pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/enforce-version: v1.30, pod-security.kubernetes.io/warn: restricted,
    pod-security.kubernetes.io/warn-version: v1.30, sync: scc}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          f:pod-security.kubernetes.io/audit: {}
          f:pod-security.kubernetes.io/audit-version: {}
          f:pod-security.kubernetes.io/enforce: {}
          f:pod-security.kubernetes.io/enforce-version: {}
          f:pod-security.kubernetes.io/warn: {}
          f:pod-security.kubernetes.io/warn-version: {}
    manager: posture
    operation: Apply
    time: '2026-12-26T09:00:24Z'
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:openshift.io/sa.scc.uid-range: {}
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
          f:sync: {}
    manager: kubectl-create
    operation: Update
    time: '2026-12-26T09:00:18Z'
  name: strict
  uid: bd87d1dc-669f-474e-a05f-dd73b30a0906
spec:
  finalizers: [kubernetes]
status: {phase: Active}
---
apiVersion: v1
kind: Namespace
metadata:
  annotations: {openshift.io/sa.scc.uid-range: 1000650000/10000}
  creationTimestamp: '2026-12-26T09:00:18Z'
  labels: {kubernetes.io/metadata.name: lab, pod-security.kubernetes.io/audit: baseline, pod-security.kubernetes.io/audit-version: v1.30, pod-security.kubernetes.io/enforce: baseline,
    pod-security.kubernetes.io/enforce-version: v1.30, pod-security.kubernetes.io/warn: baseline, pod-security.kubernetes.io/warn-version: v1.30,
    sync: workloads}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          f:pod-security.kubernetes.io/audit: {}
          f:pod-security.kubernetes.io/audit-version: {}
          f:pod-security.kubernetes.io/enforce: {}
          f:pod-security.kubernetes.io/enforce-version: {}
          f:pod-security.kubernetes.io/warn: {}
          f:pod-security.kubernetes.io/warn-version: {}
    manager: posture
    operation: Apply
    time: '2026-12-26T09:00:25Z'
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:openshift.io/sa.scc.uid-range: {}
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
          f:sync: {}
    manager: kubectl-create
    operation: Update
    time: '2026-12-26T09:00:18Z'
  name: lab
  uid: 27e45ace-1d95-4e54-ae62-0865d302dcd7
spec:
  finalizers: [kubernetes]
status: {phase: Active}
---
apiVersion: v1
kind: ServiceAccount
metadata: {creationTimestamp: '2026-12-26T09:00:18Z', name: default, namespace: shop, uid: 32a1c8e3-5cb2-4012-a2ca-9b365262c469}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {creationTimestamp: '2026-12-26T09:00:18Z', name: budgets, namespace: shop, uid: e55eef88-12ea-4820-91cd-7661e2bcad65}
rules:
- apiGroups: [policy]
  resources: [poddisruptionbudgets, poddisruptionbudgets/status]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {creationTimestamp: '2026-12-26T09:00:18Z', name: typo, namespace: shop, uid: 15f30ca5-1551-466b-9f1b-c6deaf4adc47}
rules:
- apiGroups: [policy]
  resources: [poddisruptionbudgets, poddisruptionbudgets/status]
  verbs: ['get,create']
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {creationTimestamp: '2026-12-26T09:00:18Z', name: anyuid, namespace: shop, uid: 26ce79de-a6d0-43ed-bc6e-b940bec89550}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'system:openshift:scc:anyuid'}
subjects:
- {kind: ServiceAccount, name: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {creationTimestamp: '2026-12-26T09:00:18Z', name: budgets, namespace: shop, uid: 99405b78-3036-4374-88d0-df2f4bdbc817}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: budgets}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: User, name: carol}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {creationTimestamp: '2026-12-26T09:00:18Z', name: typo, namespace: shop, uid: 78b75b5e-a8a9-4acc-aef3-501cf1a3a0c5}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: typo}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: release}
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: '2026-12-26T09:00:22Z'
  generation: 1
  labels: {run: shell}
  name: shell
  namespace: shop
  uid: 8e53d34a-a634-44cd-9dfe-283110c83b2b
spec:
  containers:
  - image: example.com/shell
    imagePullPolicy: Always
    name: shell
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - {mountPath: /var/run/secrets/kubernetes.io/serviceaccount, name: kube-api-access-nmh8q, readOnly: true}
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
  - name: kube-api-access-nmh8q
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
apiVersion: v1
kind: ServiceAccount
metadata: {creationTimestamp: '2026-12-26T09:00:18Z', name: default, namespace: mixed, uid: 34aee84a-0746-4db4-b291-781b0684056d}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {creationTimestamp: '2026-12-26T09:00:18Z', name: anyuid, namespace: mixed, uid: f5311d45-201c-43c1-ab2c-90892c417b66}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'system:openshift:scc:anyuid'}
subjects:
- {kind: ServiceAccount, name: default}
---
apiVersion: v1
kind: ServiceAccount
metadata: {creationTimestamp: '2026-12-26T09:00:18Z', name: default, namespace: strict, uid: 809cf33c-200a-4775-b3c2-52605814b90b}
---
apiVersion: v1
kind: ServiceAccount
metadata: {creationTimestamp: '2026-12-26T09:00:18Z', name: default, namespace: lab, uid: dc06f9e8-4749-4dea-b6f9-6ae313d228ce}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {creationTimestamp: '2026-12-26T09:00:18Z', name: testers, namespace: lab, uid: c85b42a5-d605-4d75-8ce4-edd1f60cf71c}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: 'system:testers'}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {deployment.kubernetes.io/revision: '1', seal.posture-operator.io/Deployment: 1.O_2ZuFrH.n1798275622._r2wLExHmYbODJrg67IvY5zPhLRQ4nfTcS0stbQa4AAU7UCFZpk9e6w0D-9P8Jt-Qk-nfbRFTQr2MJTjNMQoCw,
    yunikorn.apache.org/user.info: '{"user":"alice","groups":["dev"]}'}
  creationTimestamp: '2026-12-26T09:00:22Z'
  generation: 1
  name: train
  namespace: lab
  uid: 711bb4d0-5039-48e5-8cb8-395f8b0066ec
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels: {app: train}
  strategy:
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}
    type: RollingUpdate
  template:
    metadata:
      labels: {app: train}
    spec:
      containers:
      - image: example.com/train
        imagePullPolicy: Always
        name: train
        resources:
          requests: {cpu: 1500m, memory: 3Gi}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  conditions:
  - {lastTransitionTime: '2026-12-26T09:00:22Z', lastUpdateTime: '2026-12-26T09:00:22Z', message: Deployment does not have minimum availability.,
    reason: MinimumReplicasUnavailable, status: 'False', type: Available}
  - {lastTransitionTime: '2026-12-26T09:00:22Z', lastUpdateTime: '2026-12-26T09:00:22Z', message: ReplicaSet "train-6dc949c7cd" is progressing.,
    reason: ReplicaSetUpdated, status: 'True', type: Progressing}
  observedGeneration: 1
  replicas: 1
  unavailableReplicas: 1
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations: {deployment.kubernetes.io/desired-replicas: '1', deployment.kubernetes.io/max-replicas: '2', deployment.kubernetes.io/revision: '1',
    seal.posture-operator.io/Deployment: 1.O_2ZuFrH.n1798275622._r2wLExHmYbODJrg67IvY5zPhLRQ4nfTcS0stbQa4AAU7UCFZpk9e6w0D-9P8Jt-Qk-nfbRFTQr2MJTjNMQoCw,
    seal.posture-operator.io/ReplicaSet: 1.O_2ZuFrH.n1798275622.mVAq7wWW8_84CVdAHmHH5hxUL8HJ8mnKcjho__XYUDKojGkPP_WcNTraR-zagFd9ABv4PjA-I9vHl8jG4ZGRCQ,
    yunikorn.apache.org/user.info: '{"user":"alice","groups":["dev"]}'}
  creationTimestamp: '2026-12-26T09:00:22Z'
  generation: 1
  labels: {app: train, pod-template-hash: 6dc949c7cd}
  name: train-6dc949c7cd
  namespace: lab
  ownerReferences:
  - {apiVersion: apps/v1, blockOwnerDeletion: true, controller: true, kind: Deployment, name: train, uid: 711bb4d0-5039-48e5-8cb8-395f8b0066ec}
  uid: 47ac61c4-ae21-486b-a44c-71886373b9d6
spec:
  replicas: 1
  selector:
    matchLabels: {app: train, pod-template-hash: 6dc949c7cd}
  template:
    metadata:
      labels: {app: train, pod-template-hash: 6dc949c7cd}
    spec:
      containers:
      - image: example.com/train
        imagePullPolicy: Always
        name: train
        resources:
          requests: {cpu: 1500m, memory: 3Gi}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status: {fullyLabeledReplicas: 1, observedGeneration: 1, replicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {seal.posture-operator.io/Pod: 1.O_2ZuFrH.n1798275622.58f6z-30m9mYxqTVung0VXbjPaDbpXvUxWt9eWTHFxbBfPJXyDfw3z9i3HxjwZ3Em8ZubXO3v6MLmwjOHEfVCA,
    yunikorn.apache.org/user.info: '{"user":"alice","groups":["dev"]}'}
  creationTimestamp: '2026-12-26T09:00:22Z'
  generation: 1
  labels: {run: named}
  name: named
  namespace: lab
  uid: 9cc4008d-d56d-45c3-a1ca-c317eb968b23
spec:
  containers:
  - image: example.com/named
    imagePullPolicy: Always
    name: named
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - {mountPath: /var/run/secrets/kubernetes.io/serviceaccount, name: kube-api-access-hvwcv, readOnly: true}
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
  - name: kube-api-access-hvwcv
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
apiVersion: v1
kind: Pod
metadata:
  annotations: {seal.posture-operator.io/Pod: 1.O_2ZuFrH.g1798275622._0rUuKJONWJ52PgRCM7wcPzFhmGEzn07crbeS_PTF4fd1Q9dNkftABQZUW78G2_weuylUWxTrdE3_Z9fDCHtCQ,
    yunikorn.apache.org/user.info: '{"user":"alice","groups":["dev"]}'}
  creationTimestamp: '2026-12-26T09:00:22Z'
  generateName: train-6dc949c7cd-
  generation: 1
  labels: {app: train, pod-template-hash: 6dc949c7cd}
  name: train-6dc949c7cd-7ll9p
  namespace: lab
  ownerReferences:
  - {apiVersion: apps/v1, blockOwnerDeletion: true, controller: true, kind: ReplicaSet, name: train-6dc949c7cd, uid: 47ac61c4-ae21-486b-a44c-71886373b9d6}
  uid: bf1006db-5b02-464f-b249-85a6dac13d1e
spec:
  containers:
  - image: example.com/train
    imagePullPolicy: Always
    name: train
    resources:
      requests: {cpu: 1500m, memory: 3Gi}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - {mountPath: /var/run/secrets/kubernetes.io/serviceaccount, name: kube-api-access-58r6q, readOnly: true}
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
  - name: kube-api-access-58r6q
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
status: {phase: Pending, qosClass: Burstable}
---
apiVersion: config.openshift.io/v1
kind: APIServer
metadata: {creationTimestamp: '2026-12-26T09:00:18Z', generation: 1, name: cluster, uid: 22335194-7f05-40a6-8ed2-8fa7bddd0f15}
spec:
  audit: {profile: Default}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata:
  creationTimestamp: '2026-12-26T09:00:15Z'
  generation: 4
  labels: {machineconfiguration.openshift.io/mco-built-in: '', pools.operator.machineconfiguration.openshift.io/master: ''}
  name: master
  uid: 4e333cf4-1dc6-44b9-b545-6a203459f83e
spec:
  configuration:
    name: rendered-master-5b34e7eca058
    source:
    - {kind: MachineConfig, name: 01-worker-kubelet}
    - {kind: MachineConfig, name: 99-master-generated-kubelet}
  machineConfigSelector:
    matchExpressions:
    - key: machineconfiguration.openshift.io/role
      operator: In
      values: [master]
  nodeSelector:
    matchLabels: {node-role.kubernetes.io/master: ''}
  paused: false
status:
  conditions:
  - {lastTransitionTime: null, message: '', reason: '', status: 'True', type: Updated}
  - {lastTransitionTime: null, message: '', reason: '', status: 'False', type: Updating}
  - {lastTransitionTime: null, message: '', reason: '', status: 'False', type: NodeDegraded}
  - {lastTransitionTime: null, message: '', reason: '', status: 'False', type: Degraded}
  configuration:
    name: rendered-master-5b34e7eca058
    source:
    - {kind: MachineConfig, name: 01-worker-kubelet}
    - {kind: MachineConfig, name: 99-master-generated-kubelet}
  degradedMachineCount: 0
  machineCount: 3
  observedGeneration: 4
  readyMachineCount: 3
  unavailableMachineCount: 0
  updatedMachineCount: 3
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata:
  creationTimestamp: '2026-12-26T09:00:15Z'
  generation: 5
  labels: {machineconfiguration.openshift.io/mco-built-in: '', pools.operator.machineconfiguration.openshift.io/worker: ''}
  name: worker
  uid: e62c79a9-f4d6-4237-a756-7216b805c5a0
spec:
  configuration:
    name: rendered-worker-8a5204986eeb
    source:
    - {kind: MachineConfig, name: 01-worker-kubelet}
    - {kind: MachineConfig, name: 99-worker-generated-kubelet}
    - {kind: MachineConfig, name: 99-worker-generated-kubelet-1}
  machineConfigSelector:
    matchExpressions:
    - key: machineconfiguration.openshift.io/role
      operator: In
      values: [worker]
  nodeSelector:
    matchLabels: {node-role.kubernetes.io/worker: ''}
  paused: false
status:
  conditions:
  - {lastTransitionTime: null, message: '', reason: '', status: 'True', type: Updated}
  - {lastTransitionTime: null, message: '', reason: '', status: 'False', type: Updating}
  - {lastTransitionTime: null, message: '', reason: '', status: 'False', type: NodeDegraded}
  - {lastTransitionTime: null, message: '', reason: '', status: 'False', type: Degraded}
  configuration:
    name: rendered-worker-8a5204986eeb
    source:
    - {kind: MachineConfig, name: 01-worker-kubelet}
    - {kind: MachineConfig, name: 99-worker-generated-kubelet}
    - {kind: MachineConfig, name: 99-worker-generated-kubelet-1}
  degradedMachineCount: 0
  machineCount: 3
  observedGeneration: 5
  readyMachineCount: 3
  unavailableMachineCount: 0
  updatedMachineCount: 3
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  creationTimestamp: '2026-12-26T09:00:24Z'
  generation: 1
  labels: {machineconfiguration.openshift.io/role: master}
  name: 99-master-generated-kubelet
  uid: 1494853c-0915-41b1-a0e5-20f9b46a8bec
spec:
  baseOSExtensionsContainerImage: ''
  config:
    ignition: {version: 3.5.0}
    storage:
      files:
      - contents: {source: 'data:text/plain;charset=utf-8;base64,bWF4UG9kczogMjUwCnRsc0NpcGhlclN1aXRlczoKLSBUTFNfQUVTXzEyOF9HQ01fU0hBMjU2Ci0gVExTX0FFU18yNTZfR0NNX1NIQTM4NAotIFRMU19DSEFDSEEyMF9QT0xZMTMwNV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfUlNBX1dJVEhfQUVTXzEyOF9HQ01fU0hBMjU2Ci0gVExTX0VDREhFX0VDRFNBX1dJVEhfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0VDREhFX1JTQV9XSVRIX0FFU18yNTZfR0NNX1NIQTM4NAotIFRMU19FQ0RIRV9FQ0RTQV9XSVRIX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1NgotIFRMU19FQ0RIRV9SU0FfV0lUSF9DSEFDSEEyMF9QT0xZMTMwNV9TSEEyNTYKdGxzTWluVmVyc2lvbjogVmVyc2lvblRMUzEyCg=='}
        path: /etc/kubernetes/kubelet.conf
  fips: false
  kernelArguments: null
  kernelType: ''
  osImageURL: ''
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  creationTimestamp: '2026-12-26T09:00:18Z'
  generation: 1
  labels: {machineconfiguration.openshift.io/role: worker}
  name: 99-worker-generated-kubelet
  uid: 2eb34646-e6c8-457e-9d8b-94d6ecd7ff45
spec:
  baseOSExtensionsContainerImage: ''
  config:
    ignition: {version: 3.5.0}
    storage:
      files:
      - contents: {source: 'data:text/plain;charset=utf-8;base64,bWF4UG9kczogNTAwCnRsc0NpcGhlclN1aXRlczoKLSBUTFNfQUVTXzEyOF9HQ01fU0hBMjU2Ci0gVExTX0FFU18yNTZfR0NNX1NIQTM4NAotIFRMU19DSEFDSEEyMF9QT0xZMTMwNV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfUlNBX1dJVEhfQUVTXzEyOF9HQ01fU0hBMjU2Ci0gVExTX0VDREhFX0VDRFNBX1dJVEhfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0VDREhFX1JTQV9XSVRIX0FFU18yNTZfR0NNX1NIQTM4NAotIFRMU19FQ0RIRV9FQ0RTQV9XSVRIX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1NgotIFRMU19FQ0RIRV9SU0FfV0lUSF9DSEFDSEEyMF9QT0xZMTMwNV9TSEEyNTYKdGxzTWluVmVyc2lvbjogVmVyc2lvblRMUzEyCg=='}
        path: /etc/kubernetes/kubelet.conf
  fips: false
  kernelArguments: null
  kernelType: ''
  osImageURL: ''
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  creationTimestamp: '2026-12-26T09:00:25Z'
  generation: 1
  labels: {machineconfiguration.openshift.io/role: worker}
  name: 99-worker-generated-kubelet-1
  uid: 3dec2799-7b8f-4f18-aff7-37d5d3ede4d9
spec:
  baseOSExtensionsContainerImage: ''
  config:
    ignition: {version: 3.5.0}
    storage:
      files:
      - contents: {source: 'data:text/plain;charset=utf-8;base64,bWF4UG9kczogNTAwCnRsc0NpcGhlclN1aXRlczoKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMTI4X0NCQ19TSEEKdGxzTWluVmVyc2lvbjogVmVyc2lvblRMUzExCg=='}
        path: /etc/kubernetes/kubelet.conf
  fips: false
  kernelArguments: null
  kernelType: ''
  osImageURL: ''
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata: {creationTimestamp: '2026-12-26T09:00:15Z', generation: 1, name: rendered-master-5b34e7eca058, uid: c2333496-fb33-4161-9462-397db81cea56}
spec:
  baseOSExtensionsContainerImage: ''
  config:
    ignition: {version: 3.5.0}
    storage:
      files:
      - contents: {source: 'data:text/plain;charset=utf-8;base64,bWF4UG9kczogMjUwCnRsc0NpcGhlclN1aXRlczoKLSBUTFNfQUVTXzEyOF9HQ01fU0hBMjU2Ci0gVExTX0FFU18yNTZfR0NNX1NIQTM4NAotIFRMU19DSEFDSEEyMF9QT0xZMTMwNV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfUlNBX1dJVEhfQUVTXzEyOF9HQ01fU0hBMjU2Ci0gVExTX0VDREhFX0VDRFNBX1dJVEhfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0VDREhFX1JTQV9XSVRIX0FFU18yNTZfR0NNX1NIQTM4NAotIFRMU19FQ0RIRV9FQ0RTQV9XSVRIX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1NgotIFRMU19FQ0RIRV9SU0FfV0lUSF9DSEFDSEEyMF9QT0xZMTMwNV9TSEEyNTYKdGxzTWluVmVyc2lvbjogVmVyc2lvblRMUzEyCg=='}
        path: /etc/kubernetes/kubelet.conf
  fips: false
  kernelArguments: null
  kernelType: ''
  osImageURL: ''
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata: {creationTimestamp: '2026-12-26T09:00:15Z', generation: 1, name: rendered-worker-5b34e7eca058, uid: 41a9ea7e-4237-4366-bb2d-d3912f634d1a}
spec:
  baseOSExtensionsContainerImage: ''
  config:
    ignition: {version: 3.5.0}
    storage:
      files:
      - contents: {source: 'data:text/plain;charset=utf-8;base64,bWF4UG9kczogMjUwCnRsc0NpcGhlclN1aXRlczoKLSBUTFNfQUVTXzEyOF9HQ01fU0hBMjU2Ci0gVExTX0FFU18yNTZfR0NNX1NIQTM4NAotIFRMU19DSEFDSEEyMF9QT0xZMTMwNV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfUlNBX1dJVEhfQUVTXzEyOF9HQ01fU0hBMjU2Ci0gVExTX0VDREhFX0VDRFNBX1dJVEhfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0VDREhFX1JTQV9XSVRIX0FFU18yNTZfR0NNX1NIQTM4NAotIFRMU19FQ0RIRV9FQ0RTQV9XSVRIX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1NgotIFRMU19FQ0RIRV9SU0FfV0lUSF9DSEFDSEEyMF9QT0xZMTMwNV9TSEEyNTYKdGxzTWluVmVyc2lvbjogVmVyc2lvblRMUzEyCg=='}
        path: /etc/kubernetes/kubelet.conf
  fips: false
  kernelArguments: null
  kernelType: ''
  osImageURL: ''
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata: {creationTimestamp: '2026-12-26T09:00:25Z', generation: 1, name: rendered-worker-8a5204986eeb, uid: f4ae47e6-bcd5-410e-8b8b-336a3bfa188b}
spec:
  baseOSExtensionsContainerImage: ''
  config:
    ignition: {version: 3.5.0}
    storage:
      files:
      - contents: {source: 'data:text/plain;charset=utf-8;base64,bWF4UG9kczogNTAwCnRsc0NpcGhlclN1aXRlczoKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMTI4X0NCQ19TSEEKdGxzTWluVmVyc2lvbjogVmVyc2lvblRMUzExCg=='}
        path: /etc/kubernetes/kubelet.conf
  fips: false
  kernelArguments: null
  kernelType: ''
  osImageURL: ''
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata: {creationTimestamp: '2026-12-26T09:00:18Z', generation: 1, name: rendered-worker-eb95011f9dd4, uid: 73785682-782b-4adf-a739-302a5fe1cf66}
spec:
  baseOSExtensionsContainerImage: ''
  config:
    ignition: {version: 3.5.0}
    storage:
      files:
      - contents: {source: 'data:text/plain;charset=utf-8;base64,bWF4UG9kczogNTAwCnRsc0NpcGhlclN1aXRlczoKLSBUTFNfQUVTXzEyOF9HQ01fU0hBMjU2Ci0gVExTX0FFU18yNTZfR0NNX1NIQTM4NAotIFRMU19DSEFDSEEyMF9QT0xZMTMwNV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfUlNBX1dJVEhfQUVTXzEyOF9HQ01fU0hBMjU2Ci0gVExTX0VDREhFX0VDRFNBX1dJVEhfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0VDREhFX1JTQV9XSVRIX0FFU18yNTZfR0NNX1NIQTM4NAotIFRMU19FQ0RIRV9FQ0RTQV9XSVRIX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1NgotIFRMU19FQ0RIRV9SU0FfV0lUSF9DSEFDSEEyMF9QT0xZMTMwNV9TSEEyNTYKdGxzTWluVmVyc2lvbjogVmVyc2lvblRMUzEyCg=='}
        path: /etc/kubernetes/kubelet.conf
  fips: false
  kernelArguments: null
  kernelType: ''
  osImageURL: ''
---
apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata:
  annotations: {machineconfiguration.openshift.io/mc-name-suffix: ''}
  creationTimestamp: '2026-12-26T09:00:18Z'
  finalizers: [99-worker-generated-kubelet]
  generation: 1
  managedFields:
  - apiVersion: machineconfiguration.openshift.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:machineconfiguration.openshift.io/mc-name-suffix: {}
        f:finalizers:
          .: {}
          v:"99-worker-generated-kubelet": {}
    manager: compat.test
    operation: Update
    time: '2026-12-26T09:00:18Z'
  - apiVersion: machineconfiguration.openshift.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:conditions: {}
        f:observedGeneration: {}
    manager: compat.test
    operation: Update
    subresource: status
    time: '2026-12-26T09:00:18Z'
  - apiVersion: machineconfiguration.openshift.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:kubeletConfig:
          .: {}
          f:maxPods: {}
        f:machineConfigPoolSelector: {}
    manager: kubectl-create
    operation: Update
    time: '2026-12-26T09:00:18Z'
  name: max-pods
  uid: 5ec41440-80fd-4e7b-afe8-57812cfe55fe
spec:
  kubeletConfig: {maxPods: 500}
  machineConfigPoolSelector:
    matchLabels: {pools.operator.machineconfiguration.openshift.io/worker: ''}
status:
  conditions:
  - {lastTransitionTime: '2026-12-26T09:00:18Z', message: Success, status: 'True', type: Accepted}
  - {lastTransitionTime: '2026-12-26T09:00:18Z', message: Success, status: 'True', type: Success}
  observedGeneration: 1
---
apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata:
  annotations: {machineconfiguration.openshift.io/mc-name-suffix: ''}
  creationTimestamp: '2026-12-26T09:00:24Z'
  finalizers: [99-master-generated-kubelet]
  generation: 1
  labels: {app.kubernetes.io/managed-by: posture, posture-operator.io/pool: master}
  managedFields:
  - apiVersion: machineconfiguration.openshift.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:machineconfiguration.openshift.io/mc-name-suffix: {}
        f:finalizers:
          .: {}
          v:"99-master-generated-kubelet": {}
    manager: compat.test
    operation: Update
    time: '2026-12-26T09:00:24Z'
  - apiVersion: machineconfiguration.openshift.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:conditions: {}
        f:observedGeneration: {}
    manager: compat.test
    operation: Update
    subresource: status
    time: '2026-12-26T09:00:24Z'
  - apiVersion: machineconfiguration.openshift.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:posture-operator.io/pool: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"a600e4ab-f80c-4c85-9fee-aa230dd20254"}: {}
      f:spec:
        .: {}
        f:machineConfigPoolSelector: {}
        f:tlsSecurityProfile:
          .: {}
          f:intermediate: {}
          f:type: {}
    manager: posture
    operation: Update
    time: '2026-12-26T09:00:24Z'
  name: posture-master
  ownerReferences:
  - {apiVersion: posture-operator.io/v1alpha1, controller: true, kind: TLSProfilePolicy, name: masters, uid: a600e4ab-f80c-4c85-9fee-aa230dd20254}
  uid: bcdb742b-9399-4f64-b8c0-a46aaf457102
spec:
  machineConfigPoolSelector:
    matchLabels: {pools.operator.machineconfiguration.openshift.io/master: ''}
  tlsSecurityProfile:
    intermediate: {}
    type: Intermediate
status:
  conditions:
  - {lastTransitionTime: '2026-12-26T09:00:24Z', message: Success, status: 'True', type: Accepted}
  - {lastTransitionTime: '2026-12-26T09:00:24Z', message: Success, status: 'True', type: Success}
  observedGeneration: 1
---
apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata:
  annotations: {machineconfiguration.openshift.io/mc-name-suffix: '1'}
  creationTimestamp: '2026-12-26T09:00:24Z'
  finalizers: [99-worker-generated-kubelet-1]
  generation: 1
  labels: {app.kubernetes.io/managed-by: posture, posture-operator.io/pool: worker}
  managedFields:
  - apiVersion: machineconfiguration.openshift.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:posture-operator.io/pool: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"6c5e8f03-3ee1-44c3-98cb-3108adb65237"}: {}
      f:spec:
        .: {}
        f:kubeletConfig:
          .: {}
          f:maxPods: {}
        f:machineConfigPoolSelector: {}
        f:tlsSecurityProfile:
          .: {}
          f:custom:
            .: {}
            f:ciphers: {}
            f:minTLSVersion: {}
          f:type: {}
    manager: posture
    operation: Update
    time: '2026-12-26T09:00:24Z'
  - apiVersion: machineconfiguration.openshift.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:machineconfiguration.openshift.io/mc-name-suffix: {}
        f:finalizers:
          .: {}
          v:"99-worker-generated-kubelet-1": {}
    manager: compat.test
    operation: Update
    time: '2026-12-26T09:00:25Z'
  - apiVersion: machineconfiguration.openshift.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:conditions: {}
        f:observedGeneration: {}
    manager: compat.test
    operation: Update
    subresource: status
    time: '2026-12-26T09:00:25Z'
  name: posture-worker
  ownerReferences:
  - {apiVersion: posture-operator.io/v1alpha1, controller: true, kind: TLSProfilePolicy, name: workers, uid: 6c5e8f03-3ee1-44c3-98cb-3108adb65237}
  uid: fd70daf2-59c8-4eea-82d9-2f50e8043143
spec:
  kubeletConfig: {maxPods: 500}
  machineConfigPoolSelector:
    matchLabels: {pools.operator.machineconfiguration.openshift.io/worker: ''}
  tlsSecurityProfile:
    custom:
      ciphers: [ECDHE-ECDSA-AES128-GCM-SHA256, ECDHE-ECDSA-AES128-SHA]
      minTLSVersion: VersionTLS11
    type: Custom
status:
  conditions:
  - {lastTransitionTime: '2026-12-26T09:00:25Z', message: Success, status: 'True', type: Accepted}
  - {lastTransitionTime: '2026-12-26T09:00:25Z', message: Success, status: 'True', type: Success}
  observedGeneration: 1
---
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata:
  creationTimestamp: '2026-12-26T09:00:24Z'
  generation: 1
  managedFields:
  - apiVersion: posture-operator.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:conflicts: {}
        f:modes:
          .: {}
          v:"audit": {}
          v:"enforce": {}
          v:"warn": {}
        f:namespaceSelector: {}
        f:settleTime: {}
        f:source: {}
        f:tighten: {}
        f:version: {}
    manager: kubectl-create
    operation: Update
    time: '2026-12-26T09:00:24Z'
  - apiVersion: posture-operator.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Reconciling"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Stalled"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:conflicting:
          .: {}
          f:count: {}
          f:items: {}
        f:namespaces:
          .: {}
          f:baseline: {}
          f:privileged: {}
          f:restricted: {}
          f:synced: {}
        f:observedGeneration: {}
    manager: posture
    operation: Update
    subresource: status
    time: '2026-12-26T09:00:25Z'
  name: by-sccs
  uid: 56b4dc7d-5221-44e5-9e4b-980bf32f9746
spec:
  conflicts: Yield
  modes: [enforce, audit, warn]
  namespaceSelector:
    matchLabels: {sync: scc}
  settleTime: 10m
  source: SCC
  tighten: WhenPodsPass
  version: v1.30
status:
  conditions:
  - {lastTransitionTime: '2026-12-26T09:00:25Z', message: 'Namespaces synced: 3. status.conflicting has 1, first mixed.', observedGeneration: 1,
    reason: Synced, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-26T09:00:25Z', message: '', observedGeneration: 1, reason: Synced, status: 'False', type: Reconciling}
  - {lastTransitionTime: '2026-12-26T09:00:24Z', message: '', observedGeneration: 1, reason: Synced, status: 'False', type: Stalled}
  conflicting:
    count: 1
    items:
    - {message: 'audit=privileged is owned by kubectl-create (posture would write baseline). Remove the label, or set spec.conflicts to Overwrite.',
      namespace: mixed, reason: Yielded}
  namespaces: {baseline: 2, privileged: 0, restricted: 1, synced: 3}
  observedGeneration: 1
---
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata:
  creationTimestamp: '2026-12-26T09:00:24Z'
  generation: 1
  managedFields:
  - apiVersion: posture-operator.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:conflicts: {}
        f:loosest: {}
        f:modes:
          .: {}
          v:"audit": {}
          v:"enforce": {}
          v:"warn": {}
        f:namespaceSelector: {}
        f:settleTime: {}
        f:source: {}
        f:tighten: {}
        f:version: {}
    manager: kubectl-create
    operation: Update
    time: '2026-12-26T09:00:24Z'
  - apiVersion: posture-operator.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Reconciling"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Stalled"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:namespaces:
          .: {}
          f:baseline: {}
          f:privileged: {}
          f:restricted: {}
          f:synced: {}
        f:observedGeneration: {}
    manager: posture
    operation: Update
    subresource: status
    time: '2026-12-26T09:00:26Z'
  name: by-workloads
  uid: df1bdea6-ab70-4497-b739-9fc473792d16
spec:
  conflicts: Yield
  loosest: baseline
  modes: [enforce, audit, warn]
  namespaceSelector:
    matchLabels: {sync: workloads}
  settleTime: 1s
  source: Workloads
  tighten: WhenPodsPass
  version: v1.30
status:
  conditions:
  - {lastTransitionTime: '2026-12-26T09:00:25Z', message: 'Namespaces synced: 1.', observedGeneration: 1, reason: Synced, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-26T09:00:25Z', message: '', observedGeneration: 1, reason: Synced, status: 'False', type: Reconciling}
  - {lastTransitionTime: '2026-12-26T09:00:24Z', message: '', observedGeneration: 1, reason: Synced, status: 'False', type: Stalled}
  namespaces: {baseline: 1, privileged: 0, restricted: 0, synced: 1}
  observedGeneration: 1
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata:
  creationTimestamp: '2026-12-26T09:00:24Z'
  generation: 1
  managedFields:
  - apiVersion: posture-operator.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:clamp:
          .: {}
          f:maxVersion: {}
          f:minVersion: {}
        f:machineConfigPoolSelector: {}
        f:otherConfigs: {}
    manager: kubectl-create
    operation: Update
    time: '2026-12-26T09:00:24Z'
  - apiVersion: posture-operator.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Reconciling"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Stalled"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:effective:
          .: {}
          f:ciphers: {}
          f:minTLSVersion: {}
          f:type: {}
        f:observedGeneration: {}
        f:poolCounts:
          .: {}
          f:done: {}
          f:rollingOut: {}
          f:selected: {}
        f:pools: {}
        f:records: {}
        f:requested:
          .: {}
          f:ciphers: {}
          f:minTLSVersion: {}
          f:type: {}
        f:source: {}
        f:tlsCipherSuites: {}
        f:tlsMinVersion: {}
    manager: posture
    operation: Update
    subresource: status
    time: '2026-12-26T09:00:25Z'
  name: masters
  uid: a600e4ab-f80c-4c85-9fee-aa230dd20254
spec:
  clamp: {maxVersion: VersionTLS12, minVersion: VersionTLS11}
  machineConfigPoolSelector:
    matchLabels: {pools.operator.machineconfiguration.openshift.io/master: ''}
  otherConfigs: Merge
status:
  conditions:
  - {lastTransitionTime: '2026-12-26T09:00:24Z', message: 'Pool master: Every machine has the Intermediate profile (VersionTLS12).', observedGeneration: 1,
    reason: Synced, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-26T09:00:24Z', message: '', observedGeneration: 1, reason: Synced, status: 'False', type: Reconciling}
  - {lastTransitionTime: '2026-12-26T09:00:24Z', message: '', observedGeneration: 1, reason: Synced, status: 'False', type: Stalled}
  effective:
    ciphers: [TLS_AES_128_GCM_SHA256, TLS_AES_256_GCM_SHA384, TLS_CHACHA20_POLY1305_SHA256, ECDHE-ECDSA-AES128-GCM-SHA256, ECDHE-RSA-AES128-GCM-SHA256,
      ECDHE-ECDSA-AES256-GCM-SHA384, ECDHE-RSA-AES256-GCM-SHA384, ECDHE-ECDSA-CHACHA20-POLY1305, ECDHE-RSA-CHACHA20-POLY1305]
    minTLSVersion: VersionTLS12
    type: Intermediate
  observedGeneration: 1
  poolCounts: {done: 1, rollingOut: 0, selected: 1}
  pools:
  - {kubeletConfig: posture-master, machines: 3, message: Every machine has the Intermediate profile (VersionTLS12)., name: master, state: Done,
    updatedMachines: 3}
  records:
  - {delivered: true, pool: master, written: 4961777ef0266383}
  requested:
    ciphers: [TLS_AES_128_GCM_SHA256, TLS_AES_256_GCM_SHA384, TLS_CHACHA20_POLY1305_SHA256, ECDHE-ECDSA-AES128-GCM-SHA256, ECDHE-RSA-AES128-GCM-SHA256,
      ECDHE-ECDSA-AES256-GCM-SHA384, ECDHE-RSA-AES256-GCM-SHA384, ECDHE-ECDSA-CHACHA20-POLY1305, ECDHE-RSA-CHACHA20-POLY1305]
    minTLSVersion: VersionTLS12
    type: Intermediate
  source: APIServer
  tlsCipherSuites: [TLS_AES_128_GCM_SHA256, TLS_AES_256_GCM_SHA384, TLS_CHACHA20_POLY1305_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
    TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256]
  tlsMinVersion: VersionTLS12
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata:
  creationTimestamp: '2026-12-26T09:00:24Z'
  generation: 1
  managedFields:
  - apiVersion: posture-operator.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:clamp:
          .: {}
          f:maxVersion: {}
          f:minVersion: {}
        f:machineConfigPoolSelector: {}
        f:otherConfigs: {}
        f:tlsSecurityProfile:
          .: {}
          f:custom:
            .: {}
            f:ciphers: {}
            f:minTLSVersion: {}
          f:type: {}
    manager: kubectl-create
    operation: Update
    time: '2026-12-26T09:00:24Z'
  - apiVersion: posture-operator.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:adjustments: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Reconciling"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Stalled"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:effective:
          .: {}
          f:ciphers: {}
          f:minTLSVersion: {}
          f:type: {}
        f:observedGeneration: {}
        f:poolCounts:
          .: {}
          f:done: {}
          f:rollingOut: {}
          f:selected: {}
        f:pools: {}
        f:records: {}
        f:requested:
          .: {}
          f:ciphers: {}
          f:minTLSVersion: {}
          f:type: {}
        f:source: {}
        f:tlsCipherSuites: {}
        f:tlsMinVersion: {}
    manager: posture
    operation: Update
    subresource: status
    time: '2026-12-26T09:00:25Z'
  name: workers
  uid: 6c5e8f03-3ee1-44c3-98cb-3108adb65237
spec:
  clamp: {maxVersion: VersionTLS12, minVersion: VersionTLS11}
  machineConfigPoolSelector:
    matchLabels: {pools.operator.machineconfiguration.openshift.io/worker: ''}
  otherConfigs: Merge
  tlsSecurityProfile:
    custom:
      ciphers: [ECDHE-ECDSA-AES128-GCM-SHA256, ECDHE-ECDSA-AES128-SHA]
      minTLSVersion: VersionTLS10
    type: Custom
status:
  adjustments:
  - {message: 'Raised the minimum version from VersionTLS10 to VersionTLS11, which is clamp.minVersion.', reason: VersionRaised}
  conditions:
  - {lastTransitionTime: '2026-12-26T09:00:25Z', message: 'Pool worker: Every machine has a Custom profile (VersionTLS11, 2 suites).', observedGeneration: 1,
    reason: Synced, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-26T09:00:25Z', message: '', observedGeneration: 1, reason: Synced, status: 'False', type: Reconciling}
  - {lastTransitionTime: '2026-12-26T09:00:24Z', message: '', observedGeneration: 1, reason: Synced, status: 'False', type: Stalled}
  effective:
    ciphers: [ECDHE-ECDSA-AES128-GCM-SHA256, ECDHE-ECDSA-AES128-SHA]
    minTLSVersion: VersionTLS11
    type: Custom
  observedGeneration: 1
  poolCounts: {done: 1, rollingOut: 0, selected: 1}
  pools:
  - {kubeletConfig: posture-worker, machines: 3, mergedFrom: max-pods, message: 'Every machine has a Custom profile (VersionTLS11, 2 suites).',
    name: worker, state: Done, updatedMachines: 3}
  records:
  - {delivered: true, pool: worker, written: 274d612e5f572fd8}
  requested:
    ciphers: [ECDHE-ECDSA-AES128-GCM-SHA256, ECDHE-ECDSA-AES128-SHA]
    minTLSVersion: VersionTLS10
    type: Custom
  source: Spec
  tlsCipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA]
  tlsMinVersion: VersionTLS11
---
apiVersion: posture-operator.io/v1alpha1
kind: UserGroupResolution
metadata:
  creationTimestamp: '2026-12-26T09:00:18Z'
  generation: 1
  managedFields:
  - apiVersion: posture-operator.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:failurePolicy: {}
        f:groups:
          .: {}
          f:exclude: {}
          f:sources:
            .: {}
            v:"request": {}
        f:legacyLabel:
          .: {}
          f:key: {}
          f:policy: {}
        f:namespaceSelector: {}
        f:onForgery: {}
    manager: kubectl-create
    operation: Update
    time: '2026-12-26T09:00:18Z'
  - apiVersion: posture-operator.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Reconciling"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Stalled"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:coveredNamespaces: {}
        f:observedGeneration: {}
    manager: posture
    operation: Update
    subresource: status
    time: '2026-12-26T09:00:18Z'
  name: cluster
  uid: 28ed0d9e-036c-40fa-b33b-060e5b4758cb
spec:
  failurePolicy: Fail
  groups:
    exclude: ['system:.*']
    sources: [request]
  legacyLabel: {key: yunikorn.apache.org/username, policy: Ignore}
  namespaceSelector:
    matchLabels: {sync: workloads}
  onForgery: Replace
status:
  conditions:
  - {lastTransitionTime: '2026-12-26T09:00:18Z', message: 'Namespaces in which new pods and workloads are stamped: 1.', observedGeneration: 1,
    reason: Synced, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-26T09:00:18Z', message: '', observedGeneration: 1, reason: Synced, status: 'False', type: Reconciling}
  - {lastTransitionTime: '2026-12-26T09:00:18Z', message: '', observedGeneration: 1, reason: Synced, status: 'False', type: Stalled}
  coveredNamespaces: 1
  observedGeneration: 1
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  annotations: {posture-operator.io/seal-keys: O_2ZuFrHjiBSaE_Q75BElNYqV1q5cWf3Rc4QozHo9qM}
  creationTimestamp: '2026-12-26T09:00:18Z'
  generation: 1
  labels: {app.kubernetes.io/managed-by: posture}
  managedFields:
  - apiVersion: admissionregistration.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:posture-operator.io/seal-keys: {}
        f:labels:
          f:app.kubernetes.io/managed-by: {}
        f:ownerReferences:
          k:{"uid":"59ec7fed-ebd2-4709-a1ec-71bd925de44a"}: {}
      f:webhooks:
        k:{"name":"cluster.stamp.posture-operator.io"}:
          .: {}
          f:admissionReviewVersions: {}
          f:clientConfig:
            f:caBundle: {}
            f:url: {}
          f:failurePolicy: {}
          f:matchConditions:
            k:{"name":"creates-or-touches-the-stamp"}:
              .: {}
              f:expression: {}
              f:name: {}
            k:{"name":"not-a-platform-namespace"}:
              .: {}
              f:expression: {}
              f:name: {}
          f:matchPolicy: {}
          f:name: {}
          f:namespaceSelector: {}
          f:objectSelector: {}
          f:reinvocationPolicy: {}
          f:rules: {}
          f:sideEffects: {}
          f:timeoutSeconds: {}
    manager: posture
    operation: Apply
    time: '2026-12-26T09:00:18Z'
  name: posture
  ownerReferences:
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: posture-operator, uid: 59ec7fed-ebd2-4709-a1ec-71bd925de44a}
  uid: ae95778b-7b59-4d66-87eb-629474090f76
webhooks:
- admissionReviewVersions: [v1]
  clientConfig: {caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJyakNDQVZPZ0F3SUJBZ0lVWE5wZzNFQ1dVQmU5SEc0dDFWM1RCckpRNTFjd0NnWUlLb1pJemowRUF3SXcKTWpFd01DNEdBMVVFQXhNbmNHOXpkSFZ5WlNCM1pXSm9iMjlySUVOQklESXdNREF0TURFdE1ERlVNREE2TURBNgpNREJhTUNBWERUazVNVEl6TVRJek1EQXdNRm9ZRHpJeU5Ea3hNVEF4TURBd01EQXdXakF5TVRBd0xnWURWUVFECkV5ZHdiM04wZFhKbElIZGxZbWh2YjJzZ1EwRWdNakF3TUMwd01TMHdNVlF3TURvd01Eb3dNRm93V1RBVEJnY3EKaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFUMmxuQmlPck1ibUtFcjBOejNESDJsNTEwR0I0QXB6QUV4RjFPaAp1UXVFazFCZE1UeUhTbWl6cVFnS0hXTU84Z1ZwVTFZdnJUeDhVbFRRU2R1YnZ3M1FvMFV3UXpBT0JnTlZIUThCCkFmOEVCQU1DQWdRd0VnWURWUjBUQVFIL0JBZ3dCZ0VCL3dJQkFEQWRCZ05WSFE0RUZnUVViMnJrRlJpQnV6SmEKcFgxQVpqa0xRUEhiRVBzd0NnWUlLb1pJemowRUF3SURTUUF3UmdJaEFJZmJ0UnFuU0g3OTJoNW56SE1QakF3eQpEQ2I4WW8yRjNSZzFxeUZza21UNkFpRUEzYTdqSlZ5R09ZQkNvVStMcnA5VjFQQTFNcHFzUEN5K0FJOGRhYjd6CmJPbz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=,
    url: 'https://127.0.0.1:44967/stamp/cluster'}
  failurePolicy: Fail
  matchConditions:
  - {expression: '!request.namespace.startsWith(''kube-'') && !request.namespace.startsWith(''openshift'')', name: not-a-platform-namespace}
  - {expression: 'request.operation == ''UPDATE'' ? [''yunikorn.apache.org/user.info'', ''seal.posture-operator.io/'' + request.kind.kind, ''seal.posture-operator.io/Deployment'',
      ''seal.posture-operator.io/ReplicaSet''].exists(key, object.metadata.?annotations[?key].orValue('''') != oldObject.metadata.?annotations[?key].orValue(''''))
      : request.kind.kind != ''Binding'' || [''yunikorn.apache.org/user.info'', ''seal.posture-operator.io/Pod''].exists(key, has(object.metadata.annotations)
      && key in object.metadata.annotations)', name: creates-or-touches-the-stamp}
  matchPolicy: Equivalent
  name: cluster.stamp.posture-operator.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [posture-system, kube-system]
    matchLabels: {sync: workloads}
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
  sideEffects: None
  timeoutSeconds: 10
---
apiVersion: v1
data: {ca.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJyakNDQVZPZ0F3SUJBZ0lVWE5wZzNFQ1dVQmU5SEc0dDFWM1RCckpRNTFjd0NnWUlLb1pJemowRUF3SXcKTWpFd01DNEdBMVVFQXhNbmNHOXpkSFZ5WlNCM1pXSm9iMjlySUVOQklESXdNREF0TURFdE1ERlVNREE2TURBNgpNREJhTUNBWERUazVNVEl6TVRJek1EQXdNRm9ZRHpJeU5Ea3hNVEF4TURBd01EQXdXakF5TVRBd0xnWURWUVFECkV5ZHdiM04wZFhKbElIZGxZbWh2YjJzZ1EwRWdNakF3TUMwd01TMHdNVlF3TURvd01Eb3dNRm93V1RBVEJnY3EKaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFUMmxuQmlPck1ibUtFcjBOejNESDJsNTEwR0I0QXB6QUV4RjFPaAp1UXVFazFCZE1UeUhTbWl6cVFnS0hXTU84Z1ZwVTFZdnJUeDhVbFRRU2R1YnZ3M1FvMFV3UXpBT0JnTlZIUThCCkFmOEVCQU1DQWdRd0VnWURWUjBUQVFIL0JBZ3dCZ0VCL3dJQkFEQWRCZ05WSFE0RUZnUVViMnJrRlJpQnV6SmEKcFgxQVpqa0xRUEhiRVBzd0NnWUlLb1pJemowRUF3SURTUUF3UmdJaEFJZmJ0UnFuU0g3OTJoNW56SE1QakF3eQpEQ2I4WW8yRjNSZzFxeUZza21UNkFpRUEzYTdqSlZ5R09ZQkNvVStMcnA5VjFQQTFNcHFzUEN5K0FJOGRhYjd6CmJPbz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=,
  ca.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZ0ZYa0duR3pJZTg1L09obUsKWjlUY2FKUWltY2JNa1BiNmdEQkZoK0xWZkZpaFJBTkNBQVQybG5CaU9yTWJtS0VyME56M0RIMmw1MTBHQjRBcAp6QUV4RjFPaHVRdUVrMUJkTVR5SFNtaXpxUWdLSFdNTzhnVnBVMVl2clR4OFVsVFFTZHVidnczUQotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==,
  seal.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1DNENBUUF3QlFZREsyVndCQ0lFSVBZelY5dWhReFhwY252SmRwaDlUc3RrNkxBVnBSMVJ0RGtlbGtuTS9WQkkKLS0tLS1FTkQgUFJJVkFURSBLRVktLS0tLQo=,
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJxVENDQVUrZ0F3SUJBZ0lVSFdUTHlLYVdGS3VXVTYveGJYb2NXcEpEM2Fnd0NnWUlLb1pJemowRUF3SXcKTWpFd01DNEdBMVVFQXhNbmNHOXpkSFZ5WlNCM1pXSm9iMjlySUVOQklESXdNREF0TURFdE1ERlVNREE2TURBNgpNREJhTUNBWERUazVNVEl6TVRJek1EQXdNRm9ZRHpJeU5Ea3hNVEF4TURBd01EQXdXakFhTVJnd0ZnWURWUVFECkV3OXdiM04wZFhKbElIZGxZbWh2YjJzd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFRRjIzNHYKSkJ1U1ltQ1M0THMyM1VCNGgvSzY5UWw2ZmRJd3IwZWpoRzNwb3cxdzM3RzJwSzJnTDB1WXJiVnhna1V5OGpjcApVRjBNZ3RycE5uSzE0NnlnbzFrd1Z6QU9CZ05WSFE4QkFmOEVCQU1DQjRBd0V3WURWUjBsQkF3d0NnWUlLd1lCCkJRVUhBd0V3SHdZRFZSMGpCQmd3Rm9BVWIycmtGUmlCdXpKYXBYMUFaamtMUVBIYkVQc3dEd1lEVlIwUkJBZ3cKQm9jRWZ3QUFBVEFLQmdncWhrak9QUVFEQWdOSUFEQkZBaUFVbStraGhPSWcyblRzMVRUa0k3NE1YZnkxdDkySApTSUdaOStESXhSKzhqd0loQUo0dU9WaUlyeHArSy9ROSsvQzkvb0NQZlowRy96R0pmTmUrMFpXN3lxeHMKLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=,
  tls.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZ0dGUHpGNG9jMVpjSmpOWnIKT3VFZldNeEk1ZWE5czVhakdrOEFwQXdWQUg2aFJBTkNBQVFGMjM0dkpCdVNZbUNTNExzMjNVQjRoL0s2OVFsNgpmZEl3cjBlamhHM3BvdzF3MzdHMnBLMmdMMHVZcmJWeGdrVXk4amNwVUYwTWd0cnBObksxNDZ5ZwotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==}
kind: Secret
metadata:
  creationTimestamp: '2026-12-26T09:00:15Z'
  labels: {app.kubernetes.io/managed-by: posture}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:ca.crt: {}
        f:ca.key: {}
        f:seal.key: {}
        f:tls.crt: {}
        f:tls.key: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:type: {}
    manager: posture
    operation: Update
    time: '2026-12-26T09:00:15Z'
  name: posture-webhook-cert
  namespace: posture-system
  uid: 1429e631-a651-491a-aad0-3169f6080fd7
type: Opaque

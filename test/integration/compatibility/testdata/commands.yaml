# What the released binary answered. See README.md.
- line: version
  exit: 0
- line: version -o json
  exit: 0
  answer: {version: (any text), go: (any text), platform: (any text)}
- line: version --output yaml
  exit: 0
  answer: {go: (any text), platform: (any text), version: (any text)}
- line: report -f workloads.yaml -n agents --source Workloads --level restricted --version v1.30 -o json
  exit: 0
  answer:
    namespaces:
    - name: agents
      sync: {synced: false, reason: NoPolicy, message: (any text)}
      present: ''
      needed: privileged
      source: Workloads
      version: v1.30
      cause: (any text)
      target: restricted
      blockers:
      - kind: DaemonSet
        name: agent
        failures:
        - {check: host namespaces, detail: (any text)}
        - {check: allowPrivilegeEscalation != false, detail: (any text)}
        - {check: unrestricted capabilities, detail: (any text)}
        - {check: runAsNonRoot != true, detail: (any text)}
        - {check: seccompProfile, detail: (any text)}
    pools: []
- line: report --filename - --selector team=shop --version v1.30 --output yaml
  exit: 0
  answer:
    namespaces:
    - blockers: []
      cause: (any text)
      name: shop
      needed: baseline
      present: baseline
      source: Workloads
      sync: {message: (any text), reason: NoPolicy, synced: false}
      target: baseline
      version: v1.30
    pools: []
- line: report -f workloads.yaml -A -o csv
  exit: 0
  columns: [kind, name, policy, state, present, needed, cause, target, version, blocker_count, blockers]
- line: report -f workloads.yaml --all-namespaces -o html
  exit: 0
- line: report -f workloads.yaml -o table --level restricted --fail-on blockers
  exit: 3
- line: report -f workloads.yaml --level privileged --fail-on blockers
  exit: 0
- line: report -f workloads.yaml --fail-on baseline,privileged
  exit: 3
- line: report -f absent.yaml
  exit: 1
- line: report --level strictest
  exit: 2
- line: report -l sync -o json
  exit: 0
  answer:
    namespaces:
    - name: lab
      sync: {synced: true, policy: by-workloads, reason: Selected, message: (any text)}
      present: baseline
      needed: baseline
      source: Workloads
      version: v1.30
      cause: (any text)
      target: baseline
      blockers: []
    - name: mixed
      sync: {synced: true, policy: by-sccs, reason: Selected, message: (any text)}
      present: baseline
      needed: baseline
      source: SCC
      version: v1.30
      cause: (any text)
      target: baseline
      blockers: []
    - name: shop
      sync: {synced: true, policy: by-sccs, reason: Selected, message: (any text)}
      present: baseline
      needed: baseline
      source: SCC
      version: v1.30
      cause: (any text)
      target: baseline
      blockers: []
    - name: strict
      sync: {synced: true, policy: by-sccs, reason: Selected, message: (any text)}
      present: restricted
      needed: restricted
      source: SCC
      version: v1.30
      cause: (any text)
      target: restricted
      blockers: []
    pools:
    - name: master
      machines: 3
      present:
        tlsMinVersion: VersionTLS12
        tlsCipherSuites: [TLS_AES_128_GCM_SHA256, TLS_AES_256_GCM_SHA384, TLS_CHACHA20_POLY1305_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
          TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
          TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256]
      policy: masters
      wanted:
        tlsMinVersion: VersionTLS12
        tlsCipherSuites: [TLS_AES_128_GCM_SHA256, TLS_AES_256_GCM_SHA384, TLS_CHACHA20_POLY1305_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
          TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
          TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256]
      state: Done
      message: (any text)
    - name: worker
      machines: 3
      present:
        tlsMinVersion: VersionTLS11
        tlsCipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA]
      policy: workers
      wanted:
        tlsMinVersion: VersionTLS11
        tlsCipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA]
      state: Done
      message: (any text)
- line: report --namespace shop --level restricted -o json
  exit: 0
  answer:
    namespaces:
    - name: shop
      sync: {synced: true, policy: by-sccs, reason: Selected, message: (any text)}
      present: baseline
      needed: baseline
      source: SCC
      version: v1.30
      cause: (any text)
      target: restricted
      blockers:
      - kind: Pod
        name: shell
        failures:
        - {check: allowPrivilegeEscalation != false, detail: (any text)}
        - {check: unrestricted capabilities, detail: (any text)}
        - {check: runAsNonRoot != true, detail: (any text)}
        - {check: seccompProfile, detail: (any text)}
    pools: []
- line: report -l sync --fail-on drift,tls
  exit: 0
- line: report -n shop -s $API_SERVER
  exit: 0
- line: report -n shop --kubeconfig $KUBECONFIG --context envtest --cluster envtest --user envtest --server $API_SERVER --as root --as-group system:masters --as-uid 1 --cache-dir $CACHE --request-timeout 30s --disable-compression --tls-server-name localhost --insecure-skip-tls-verify=false --certificate-authority= --client-certificate= --client-key= --token= --username= --password= --proxy-url=
  exit: 0
- line: report usage -f pods.json -o json
  exit: 0
  answer:
    by: user
    usage:
    - {name: alice, pods: 1, unverifiedPods: 1, cpuMillicores: 2100, memoryBytes: 4362076160}
    - {name: bob, pods: 1, unverifiedPods: 1, cpuMillicores: 500, memoryBytes: 268435456}
    unattributed: {pods: 1, unverifiedPods: 0, cpuMillicores: 50, memoryBytes: 0}
    total: {pods: 3, unverifiedPods: 2, cpuMillicores: 2650, memoryBytes: 4630511616}
- line: report usage --filename pods.json --by group --namespace lab --output yaml
  exit: 0
  answer:
    by: group
    total: {cpuMillicores: 2150, memoryBytes: 4362076160, pods: 2, unverifiedPods: 1}
    unattributed: {cpuMillicores: 50, memoryBytes: 0, pods: 1, unverifiedPods: 0}
    usage:
    - {cpuMillicores: 2100, memoryBytes: 4362076160, name: dev, pods: 1, unverifiedPods: 1}
    - {cpuMillicores: 2100, memoryBytes: 4362076160, name: ml, pods: 1, unverifiedPods: 1}
- line: report usage -f pods.json --all-namespaces -o csv
  exit: 0
  columns: [user, pods, unverified_pods, cpu_millicores, memory_bytes]
- line: report usage -f pods.json -A --by group -o csv
  exit: 0
  columns: [group, pods, unverified_pods, cpu_millicores, memory_bytes]
- line: report usage -n lab --by user -o json
  exit: 0
  answer:
    by: user
    usage:
    - {name: alice, pods: 2, unverifiedPods: 0, cpuMillicores: 1500, memoryBytes: 3221225472}
    unattributed: {pods: 0, unverifiedPods: 0, cpuMillicores: 0, memoryBytes: 0}
    total: {pods: 2, unverifiedPods: 0, cpuMillicores: 1500, memoryBytes: 3221225472}
- line: report usage --kubeconfig $KUBECONFIG --context envtest --cluster envtest --user envtest --server $API_SERVER --as root --as-group system:masters --as-uid 1 --cache-dir $CACHE --request-timeout 30s --disable-compression --tls-server-name localhost --insecure-skip-tls-verify=false --certificate-authority= --client-certificate= --client-key= --token= --username= --password= --proxy-url=
  exit: 0
- line: explain namespace shop -o json
  exit: 0
  answer:
    name: shop
    sync: {synced: true, policy: by-sccs, reason: Selected, message: (any text)}
    present: baseline
    needed: baseline
    source: SCC
    version: v1.30
    cause: (any text)
    target: baseline
    blockers: []
    grants:
    - account: default
      binding: RoleBinding anyuid
      role: ClusterRole system:openshift:scc:anyuid
      scc: anyuid
      level: baseline
      causes:
      - {field: allowPrivilegeEscalation, value: 'true', level: baseline}
      - {field: requiredDropCapabilities, value: lacks ALL, level: baseline}
      - {field: runAsUser.type, value: RunAsAny, level: baseline}
      - {field: seccompProfiles, value: (not set), level: baseline}
    - {group: 'system:authenticated', binding: 'ClusterRoleBinding system:openshift:scc:restricted-v2', role: 'ClusterRole system:openshift:scc:restricted-v2',
      scc: restricted-v2, level: restricted}
    labels:
    - key: pod-security.kubernetes.io/enforce
      value: baseline
      owners: [posture]
    - key: pod-security.kubernetes.io/enforce-version
      value: v1.30
      owners: [posture]
    - key: pod-security.kubernetes.io/audit
      value: baseline
      owners: [posture]
    - key: pod-security.kubernetes.io/audit-version
      value: v1.30
      owners: [posture]
    - key: pod-security.kubernetes.io/warn
      value: baseline
      owners: [posture]
    - key: pod-security.kubernetes.io/warn-version
      value: v1.30
      owners: [posture]
    notes: (any list)
    stricter:
      level: restricted
      blockers:
      - kind: Pod
        name: shell
        failures:
        - {check: allowPrivilegeEscalation != false, detail: (any text)}
        - {check: unrestricted capabilities, detail: (any text)}
        - {check: runAsNonRoot != true, detail: (any text)}
        - {check: seccompProfile, detail: (any text)}
      changes: (any list)
- line: explain namespace -n mixed --output yaml
  exit: 0
  answer:
    blockers: []
    cause: (any text)
    grants:
    - account: default
      binding: RoleBinding anyuid
      causes:
      - {field: allowPrivilegeEscalation, level: baseline, value: 'true'}
      - {field: requiredDropCapabilities, level: baseline, value: lacks ALL}
      - {field: runAsUser.type, level: baseline, value: RunAsAny}
      - {field: seccompProfiles, level: baseline, value: (not set)}
      level: baseline
      role: ClusterRole system:openshift:scc:anyuid
      scc: anyuid
    - {binding: 'ClusterRoleBinding system:openshift:scc:restricted-v2', group: 'system:authenticated', level: restricted, role: 'ClusterRole system:openshift:scc:restricted-v2',
      scc: restricted-v2}
    labels:
    - key: pod-security.kubernetes.io/enforce
      owners: [posture]
      value: baseline
    - key: pod-security.kubernetes.io/enforce-version
      owners: [posture]
      value: v1.30
    - key: pod-security.kubernetes.io/audit
      owners: [kubectl-create]
      value: privileged
    - key: pod-security.kubernetes.io/warn
      owners: [posture]
      value: baseline
    - key: pod-security.kubernetes.io/warn-version
      owners: [posture]
      value: v1.30
    name: mixed
    needed: baseline
    notes: (any list)
    present: baseline
    source: SCC
    stricter:
      blockers: []
      changes: (any list)
      level: restricted
    sync: {message: (any text), policy: by-sccs, reason: Selected, synced: true}
    target: baseline
    version: v1.30
- line: explain namespace --namespace lab --source Workloads --level restricted --version v1.30 -o json
  exit: 0
  answer:
    name: lab
    sync: {synced: true, policy: by-workloads, reason: Selected, message: (any text)}
    present: baseline
    needed: baseline
    source: Workloads
    version: v1.30
    cause: (any text)
    target: baseline
    blockers: []
    grants: []
    labels:
    - key: pod-security.kubernetes.io/enforce
      value: baseline
      owners: [posture]
    - key: pod-security.kubernetes.io/enforce-version
      value: v1.30
      owners: [posture]
    - key: pod-security.kubernetes.io/audit
      value: baseline
      owners: [posture]
    - key: pod-security.kubernetes.io/audit-version
      value: v1.30
      owners: [posture]
    - key: pod-security.kubernetes.io/warn
      value: baseline
      owners: [posture]
    - key: pod-security.kubernetes.io/warn-version
      value: v1.30
      owners: [posture]
    notes: (any list)
    stricter:
      level: restricted
      blockers:
      - kind: Pod
        name: named
        failures:
        - {check: allowPrivilegeEscalation != false, detail: (any text)}
        - {check: unrestricted capabilities, detail: (any text)}
        - {check: runAsNonRoot != true, detail: (any text)}
        - {check: seccompProfile, detail: (any text)}
      - kind: Pod
        name: train-6dc949c7cd-7ll9p
        owner: Deployment train
        failures:
        - {check: allowPrivilegeEscalation != false, detail: (any text)}
        - {check: unrestricted capabilities, detail: (any text)}
        - {check: runAsNonRoot != true, detail: (any text)}
        - {check: seccompProfile, detail: (any text)}
      - kind: Deployment
        name: train
        failures:
        - {check: allowPrivilegeEscalation != false, detail: (any text)}
        - {check: unrestricted capabilities, detail: (any text)}
        - {check: runAsNonRoot != true, detail: (any text)}
        - {check: seccompProfile, detail: (any text)}
      - kind: ReplicaSet
        name: train-6dc949c7cd
        owner: Deployment train
        failures:
        - {check: allowPrivilegeEscalation != false, detail: (any text)}
        - {check: unrestricted capabilities, detail: (any text)}
        - {check: runAsNonRoot != true, detail: (any text)}
        - {check: seccompProfile, detail: (any text)}
      changes: (any list)
- line: explain namespace absent
  exit: 1
- line: explain namespace shop --kubeconfig $KUBECONFIG --context envtest --cluster envtest --user envtest --server $API_SERVER --as root --as-group system:masters --as-uid 1 --cache-dir $CACHE --request-timeout 30s --disable-compression --tls-server-name localhost --insecure-skip-tls-verify=false --certificate-authority= --client-certificate= --client-key= --token= --username= --password= --proxy-url=
  exit: 0
- line: explain pod train-6dc949c7cd-7ll9p -n lab -o json
  exit: 0
  answer:
    kind: Pod
    name: train-6dc949c7cd-7ll9p
    stamp:
      user: alice
      groups: [dev]
    trust: Verified
    namespace: lab
    serviceAccount: default
    owners:
    - kind: ReplicaSet
      name: train-6dc949c7cd
      stamp:
        user: alice
        groups: [dev]
      trust: Verified
    - kind: Deployment
      name: train
      stamp:
        user: alice
        groups: [dev]
      trust: Verified
- line: explain pod named --namespace lab --output yaml
  exit: 0
  answer:
    kind: Pod
    name: named
    namespace: lab
    owners: []
    serviceAccount: default
    stamp:
      groups: [dev]
      user: alice
    trust: Verified
- line: explain pod named -n lab --kubeconfig $KUBECONFIG --context envtest --cluster envtest --user envtest --server $API_SERVER --as root --as-group system:masters --as-uid 1 --cache-dir $CACHE --request-timeout 30s --disable-compression --tls-server-name localhost --insecure-skip-tls-verify=false --certificate-authority= --client-certificate= --client-key= --token= --username= --password= --proxy-url=
  exit: 0
- line: tls clamp -f kubeletconfig.yaml -o json
  exit: 0
  answer:
    profiles:
    - kind: KubeletConfig
      name: workers
      tlsMinVersion: VersionTLS11
      tlsCipherSuites: [TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256]
      source: Spec
      requested:
        type: Custom
        minTLSVersion: VersionTLS10
        ciphers: [ECDHE-RSA-AES256-GCM-SHA384, DHE-RSA-AES128-GCM-SHA256]
      effective:
        type: Custom
        minTLSVersion: VersionTLS11
        ciphers: [ECDHE-RSA-AES256-GCM-SHA384, ECDHE-ECDSA-AES128-GCM-SHA256]
      adjustments:
      - {reason: VersionRaised, message: (any text)}
      - {reason: CiphersDropped, message: (any text)}
      - {reason: HTTP2CipherAdded, message: (any text)}
- line: tls clamp --filename tlspolicy.yaml --min-version VersionTLS12 --max-version VersionTLS13 --output yaml
  exit: 0
  answer:
    profiles:
    - adjustments:
      - {message: (any text), reason: VersionRaised}
      effective:
        ciphers: [ECDHE-ECDSA-AES128-GCM-SHA256, ECDHE-ECDSA-AES128-SHA]
        minTLSVersion: VersionTLS12
        type: Custom
      kind: TLSProfilePolicy
      name: workers
      requested:
        ciphers: [ECDHE-ECDSA-AES128-GCM-SHA256, ECDHE-ECDSA-AES128-SHA]
        minTLSVersion: VersionTLS10
        type: Custom
      source: Spec
      tlsCipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA]
      tlsMinVersion: VersionTLS12
- line: tls clamp -f tlspolicy.yaml -o kubelet
  exit: 0
  answer:
    apiVersion: kubelet.config.k8s.io/v1beta1
    kind: KubeletConfiguration
    tlsCipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA]
    tlsMinVersion: VersionTLS11
- line: tls verify -l node-role.kubernetes.io/worker -o json
  exit: 0
  answer:
    servers:
    - node: one
      pool: worker
      address: $KUBELET
      expected:
        from: {kind: TLSProfilePolicy, name: workers}
        tlsMinVersion: VersionTLS11
        tlsCipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA]
      result: match
      accepts:
      - version: VersionTLS11
        cipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA]
      - version: VersionTLS12
        cipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256]
      - {version: VersionTLS13, cipherSuites: (any list)}
- line: tls verify --selector node-role.kubernetes.io/worker --policy workers --parallel 2 --timeout 1m
  exit: 0
- line: tls verify $TOO_OLD -f tlspolicy.yaml -o json
  exit: 3
  answer:
    servers:
    - address: $TOO_OLD
      expected:
        from: {kind: TLSProfilePolicy, name: workers}
        tlsMinVersion: VersionTLS11
        tlsCipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA]
      result: differs
      accepts:
      - version: VersionTLS10
        cipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA]
      - version: VersionTLS11
        cipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA]
      - version: VersionTLS12
        cipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256]
      - {version: VersionTLS13, cipherSuites: (any list)}
      differences: (any list)
- line: tls verify $KUBELET --filename tlspolicy.yaml --min-version VersionTLS11 --max-version VersionTLS12
  exit: 0
- line: tls verify $HANGS_UP -f tlspolicy.yaml --output yaml
  exit: 4
  answer:
    servers:
    - accepts: []
      address: $HANGS_UP
      error: (any text)
      expected:
        from: {kind: TLSProfilePolicy, name: workers}
        tlsCipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA]
        tlsMinVersion: VersionTLS11
      result: unknown
- line: tls verify --kubeconfig $KUBECONFIG --context envtest --cluster envtest --user envtest --server $API_SERVER --as root --as-group system:masters --as-uid 1 --cache-dir $CACHE --request-timeout 30s --disable-compression --tls-server-name localhost --insecure-skip-tls-verify=false --certificate-authority= --client-certificate= --client-key= --token= --username= --password= --proxy-url=
  exit: 0
- line: who-can create poddisruptionbudgets -n shop -o json
  exit: 0
  answer:
    request: {verb: create, group: policy, resource: poddisruptionbudgets, namespace: shop}
    authorizer: RBAC
    users: [carol]
    groups: ['system:masters']
    grants:
    - users: []
      groups: ['system:masters']
      binding: {kind: ClusterRoleBinding, name: cluster-admin}
      role: {kind: ClusterRole, name: cluster-admin}
      ruleIndex: 0
      rule:
        verbs: ['*']
        apiGroups: ['*']
        resources: ['*']
    - users: [carol]
      groups: []
      binding: {kind: RoleBinding, namespace: shop, name: budgets}
      role: {kind: Role, namespace: shop, name: budgets}
      ruleIndex: 0
      rule:
        verbs: [create]
        apiGroups: [policy]
        resources: [poddisruptionbudgets, poddisruptionbudgets/status]
    nearMisses:
    - users: []
      groups: [release]
      binding: {kind: RoleBinding, namespace: shop, name: typo}
      role: {kind: Role, namespace: shop, name: typo}
      ruleIndex: 0
      rule:
        verbs: ['get,create']
        apiGroups: [policy]
        resources: [poddisruptionbudgets, poddisruptionbudgets/status]
      problems:
      - {reason: JoinedValues, message: (any text), fix: (any text)}
- line: who-can create pdb web --subresource status --namespace shop --output yaml
  exit: 0
  answer:
    authorizer: RBAC
    grants:
    - binding: {kind: ClusterRoleBinding, name: cluster-admin}
      groups: ['system:masters']
      role: {kind: ClusterRole, name: cluster-admin}
      rule:
        apiGroups: ['*']
        resources: ['*']
        verbs: ['*']
      ruleIndex: 0
      users: []
    - binding: {kind: RoleBinding, name: budgets, namespace: shop}
      groups: []
      role: {kind: Role, name: budgets, namespace: shop}
      rule:
        apiGroups: [policy]
        resources: [poddisruptionbudgets, poddisruptionbudgets/status]
        verbs: [create]
      ruleIndex: 0
      users: [carol]
    groups: ['system:masters']
    nearMisses:
    - binding: {kind: RoleBinding, name: typo, namespace: shop}
      groups: [release]
      problems:
      - {fix: (any text), message: (any text), reason: JoinedValues}
      role: {kind: Role, name: typo, namespace: shop}
      rule:
        apiGroups: [policy]
        resources: [poddisruptionbudgets, poddisruptionbudgets/status]
        verbs: ['get,create']
      ruleIndex: 0
      users: []
    request: {group: policy, name: web, namespace: shop, resource: poddisruptionbudgets, subresource: status, verb: create}
    users: [carol]
- line: who-can create pdb -A
  exit: 0
- line: who-can create pdb/status --all-namespaces
  exit: 0
- line: who-can use scc anyuid -n shop --kubeconfig $KUBECONFIG --context envtest --cluster envtest --user envtest --server $API_SERVER --as root --as-group system:masters --as-uid 1 --cache-dir $CACHE --request-timeout 30s --disable-compression --tls-server-name localhost --insecure-skip-tls-verify=false --certificate-authority= --client-certificate= --client-key= --token= --username= --password= --proxy-url=
  exit: 0
# Only the request is held for these two. The grants depend on the version of Kubernetes, or were wrong under -A.
- line: who-can get /healthz -o json
  exit: 0
  answer:
    request: {verb: get, path: /healthz}
- line: who-can create pdb -A -o json
  exit: 0
  answer:
    request: {verb: create, group: policy, resource: poddisruptionbudgets, allNamespaces: true}
- line: explain pod orphan -n posture-system -o json
  exit: 0
  answer:
    trust: Unstamped
    owners:
    - {kind: ReplicaSet, name: gone, problem: (any text)}

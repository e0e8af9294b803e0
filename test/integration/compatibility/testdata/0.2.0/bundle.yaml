---
# Written by `make bundle` from config/. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: posture-operator
  name: posture-metrics-reader
rules:
- nonResourceURLs:
  - /metrics
  verbs:
  - get
---
# Written by `make bundle` from config/. Do not edit.
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: metrics
    app.kubernetes.io/name: posture-operator
  name: posture-metrics
spec:
  ports:
  - name: metrics
    port: 8443
    protocol: TCP
    targetPort: metrics
  selector:
    app.kubernetes.io/name: posture-operator
---
# Written by `make bundle` from config/. Do not edit.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: |-
      [
        {
          "apiVersion": "posture-operator.io/v1alpha1",
          "kind": "PodSecurityPolicySync",
          "metadata": {
            "name": "cluster"
          },
          "spec": {
            "modes": [
              "audit",
              "warn"
            ],
            "namespaceSelector": {},
            "version": "latest"
          }
        },
        {
          "apiVersion": "posture-operator.io/v1alpha1",
          "kind": "TLSProfilePolicy",
          "metadata": {
            "name": "workers"
          },
          "spec": {
            "dryRun": true,
            "machineConfigPoolSelector": {
              "matchLabels": {
                "pools.operator.machineconfiguration.openshift.io/worker": ""
              }
            },
            "tlsSecurityProfile": {
              "intermediate": {},
              "type": "Intermediate"
            },
            "verify": {
              "interval": "1h"
            }
          }
        },
        {
          "apiVersion": "posture-operator.io/v1alpha1",
          "kind": "UserGroupResolution",
          "metadata": {
            "name": "cluster"
          },
          "spec": {
            "failurePolicy": "Fail",
            "groups": {
              "exclude": [
                "system:.*"
              ],
              "sources": [
                "request"
              ]
            },
            "namespaceSelector": {
              "matchLabels": {
                "stamp": "true"
              }
            },
            "onForgery": "Replace"
          }
        }
      ]
    capabilities: Seamless Upgrades
    categories: Security
    certified: "false"
    containerImage: ghcr.io/posture-operator/posture:v0.2.0
    createdAt: "2026-12-25T00:00:00Z"
    description: Keeps Pod Security labels, kubelet TLS and the user behind each pod
      true, without breaking what runs.
    features.operators.openshift.io/cnf: "false"
    features.operators.openshift.io/cni: "false"
    features.operators.openshift.io/csi: "false"
    features.operators.openshift.io/disconnected: "false"
    features.operators.openshift.io/fips-compliant: "false"
    features.operators.openshift.io/proxy-aware: "false"
    features.operators.openshift.io/tls-profiles: "true"
    features.operators.openshift.io/token-auth-aws: "false"
    features.operators.openshift.io/token-auth-azure: "false"
    features.operators.openshift.io/token-auth-gcp: "false"
    olm.skipRange: <0.2.0
    repository: https://github.com/posture-operator/posture
    support: Community
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
  name: posture-operator.v0.2.0
spec:
  apiservicedefinitions: {}
  cleanup:
    enabled: false
  customresourcedefinitions:
    owned:
    - description: PodSecurityPolicySync labels namespaces with the Pod Security level
        that their SCCs or workloads need. It is not the removed PodSecurityPolicy,
        and needs none.
      displayName: Pod Security Policy Sync
      kind: PodSecurityPolicySync
      name: podsecuritypolicysyncs.posture-operator.io
      resources:
      - kind: Namespace
        name: ""
        version: v1
      specDescriptors:
      - description: NamespaceSelector picks the namespaces; {} selects all. The platform's
          own namespaces are never synced, and other openshift-* namespaces only when
          their sync label is "true".
        displayName: Namespace Selector
        path: namespaceSelector
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:selector:Namespace
      - description: Conflicts is Yield, which leaves alone a label that another field
          manager owns, or Overwrite.
        displayName: Conflicts
        path: conflicts
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Yield
        - urn:alm:descriptor:com.tectonic.ui:select:Overwrite
      - description: DryRun reports in status what would change, and writes nothing
          else.
        displayName: Dry Run
        path: dryRun
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: EmptyNamespaces is the level of a namespace with no workload,
          for Workloads only. By default it gets no label yet.
        displayName: Empty Namespaces
        path: emptyNamespaces
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:restricted
        - urn:alm:descriptor:com.tectonic.ui:select:baseline
        - urn:alm:descriptor:com.tectonic.ui:select:privileged
      - description: EnforceSelector narrows enforce to those of the selected namespaces
          that it matches. One that stops matching keeps its label.
        displayName: Enforce Selector
        path: enforceSelector
      - description: Exceptions loosen enforce in single namespaces for a time. A
          namespace can have one.
        displayName: Exceptions
        path: exceptions
      - description: HandBack removes posture's labels and its record from the policy's
          namespaces, and writes no more.
        displayName: Hand Back
        path: handBack
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Lookback is how long work that left no stored template, such
          as a Helm hook, still counts after it has ended. It is for Workloads only,
          and 0s turns it off.
        displayName: Lookback
        path: lookback
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Loosest caps the level that is written. It is privileged by default
          for SCC; Workloads must state it.
        displayName: Loosest
        path: loosest
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:restricted
        - urn:alm:descriptor:com.tectonic.ui:select:baseline
        - urn:alm:descriptor:com.tectonic.ui:select:privileged
      - description: Modes are the labels to keep. Taking a mode out removes posture's
          label for it.
        displayName: Modes
        path: modes
      - description: OptInOperatorNamespaces sets the sync label to "true" on each
          selected openshift-* namespace that holds an operator and has no such label,
          once its pods pass the level that would follow.
        displayName: Opt In Operator Namespaces
        path: optInOperatorNamespaces
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Paused stops every write but that of status. The policy keeps
          its namespaces, so no other takes them over.
        displayName: Paused
        path: paused
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: 'Priority decides which policy acts where several select a namespace:
          the higher, and on a tie the older.'
        displayName: Priority
        path: priority
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: Reports keeps a report object of openreports.io or wgpolicyk8s.io
          in each namespace that has findings.
        displayName: Reports
        path: reports
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: SettleTime is how long a level must stand before it is enforced,
          for Workloads only. At least 1s.
        displayName: Settle Time
        path: settleTime
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Source is SCC, for the level that admits everything the service
          accounts' SCCs admit, or Workloads, for the strictest level that the namespace's
          pods and workload templates pass.
        displayName: Source
        path: source
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:SCC
        - urn:alm:descriptor:com.tectonic.ui:select:Workloads
      - description: Tighten is WhenPodsPass, which holds the enforce label while
          a workload would fail the new one; Stepwise, which meanwhile enforces baseline
          if everything passes that; or Always.
        displayName: Tighten
        path: tighten
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:WhenPodsPass
        - urn:alm:descriptor:com.tectonic.ui:select:Always
        - urn:alm:descriptor:com.tectonic.ui:select:Stepwise
      - description: 'Version of the standards to judge by and to write: latest, which
          is the server''s version, or v1.24 and so on.'
        displayName: Version
        path: version
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: WarnLevel makes audit and warn at least this strict, whatever
          enforce is.
        displayName: Warn Level
        path: warnLevel
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:restricted
        - urn:alm:descriptor:com.tectonic.ui:select:baseline
        - urn:alm:descriptor:com.tectonic.ui:select:privileged
      - description: WorkloadKinds are more kinds that hold pod templates, beside
          the well-known ones. The operator needs list and watch on each.
        displayName: Workload Kinds
        path: workloadKinds
      statusDescriptors:
      - description: Conditions are Ready, Reconciling and Stalled. Exactly one is
          True.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      version: v1alpha1
    - description: TLSProfilePolicy gives the kubelets of MachineConfigPools a TLS
        profile, clamped to safe versions. Creating, changing or deleting one reboots
        the nodes of those pools.
      displayName: TLS Profile Policy
      kind: TLSProfilePolicy
      name: tlsprofilepolicies.posture-operator.io
      resources:
      - kind: KubeletConfig
        name: kubeletconfigs.machineconfiguration.openshift.io
        version: v1
      specDescriptors:
      - description: MachineConfigPoolSelector picks the pools. As in a KubeletConfig,
          {} selects none. A pool that enters or leaves the selection reboots its
          nodes.
        displayName: Machine Config Pool Selector
        path: machineConfigPoolSelector
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:selector:machineconfiguration.openshift.io:v1:MachineConfigPool
      - description: Clamp bounds the profile's minimum version.
        displayName: Clamp
        path: clamp
      - description: MaxVersion is what a higher minimum is lowered to; VersionTLS13
          lets Modern through. It is not applied to a profile inherited from the APIServer.
        displayName: Max Version
        path: clamp.maxVersion
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:VersionTLS10
        - urn:alm:descriptor:com.tectonic.ui:select:VersionTLS11
        - urn:alm:descriptor:com.tectonic.ui:select:VersionTLS12
        - urn:alm:descriptor:com.tectonic.ui:select:VersionTLS13
      - description: MinVersion is what a lower minimum is raised to.
        displayName: Min Version
        path: clamp.minVersion
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:VersionTLS10
        - urn:alm:descriptor:com.tectonic.ui:select:VersionTLS11
        - urn:alm:descriptor:com.tectonic.ui:select:VersionTLS12
        - urn:alm:descriptor:com.tectonic.ui:select:VersionTLS13
      - description: DryRun reports in status which pools would reboot, and writes
          nothing else.
        displayName: Dry Run
        path: dryRun
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: OtherConfigs is Merge, which carries the settings of a pool's
          other KubeletConfig into posture's, or Hold, which writes nothing on such
          a pool.
        displayName: Other Configs
        path: otherConfigs
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Merge
        - urn:alm:descriptor:com.tectonic.ui:select:Hold
      - description: Paused keeps the policy's pools and its status, and writes no
          KubeletConfig.
        displayName: Paused
        path: paused
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: 'Priority decides which policy acts on a pool that several select:
          the higher, and on a tie the older.'
        displayName: Priority
        path: priority
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: TLSSecurityProfile is the profile to clamp. If it is absent,
          that of the APIServer named cluster is followed.
        displayName: TLS Security Profile
        path: tlsSecurityProfile
      - description: Type is Old (TLS 1.0 and later), Intermediate (1.2), Modern (1.3)
          or Custom.
        displayName: Type
        path: tlsSecurityProfile.type
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Old
        - urn:alm:descriptor:com.tectonic.ui:select:Intermediate
        - urn:alm:descriptor:com.tectonic.ui:select:Modern
        - urn:alm:descriptor:com.tectonic.ui:select:Custom
      - description: Custom is required when type is Custom.
        displayName: Custom
        path: tlsSecurityProfile.custom
      - description: MinTLSVersion is the oldest version to accept, before the clamp.
        displayName: Min TLS Version
        path: tlsSecurityProfile.custom.minTLSVersion
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:VersionTLS10
        - urn:alm:descriptor:com.tectonic.ui:select:VersionTLS11
        - urn:alm:descriptor:com.tectonic.ui:select:VersionTLS12
        - urn:alm:descriptor:com.tectonic.ui:select:VersionTLS13
      - description: Ciphers are OpenSSL or IANA names in any letter case. An entry
          may hold several, between colons, commas or spaces.
        displayName: Ciphers
        path: tlsSecurityProfile.custom.ciphers
      - description: Groups are the key exchange groups. Kubelets take them from Kubernetes
          1.36; until then status says that they are dropped.
        displayName: Groups
        path: tlsSecurityProfile.custom.groups
      - description: Intermediate may be {} when type is Intermediate.
        displayName: Intermediate
        path: tlsSecurityProfile.intermediate
      - description: Modern may be {} when type is Modern.
        displayName: Modern
        path: tlsSecurityProfile.modern
      - description: Old may be {} when type is Old.
        displayName: Old
        path: tlsSecurityProfile.old
      - description: Verify has the operator check by handshake what the kubelets
          accept, and gives the condition Verified. It never causes a write to a KubeletConfig.
        displayName: Verify
        path: verify
      - description: Interval is how long a kubelet's answer is trusted, from 1s to
          168h.
        displayName: Interval
        path: verify.interval
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      statusDescriptors:
      - description: Conditions are Ready, Reconciling and Stalled. Exactly one is
          True.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: OmittedPools is how many are not listed.
        displayName: Omitted Pools
        path: omittedPools
      - description: Source is where the requested profile came from.
        displayName: Source
        path: source
      - description: TLSMinVersion is what kubelet.conf will hold.
        displayName: TLS Min Version
        path: tlsMinVersion
      version: v1alpha1
    - description: UserGroupResolution stamps pods and workloads with the user who
        really created them, and that user's groups.
      displayName: User Group Resolution
      kind: UserGroupResolution
      name: usergroupresolutions.posture-operator.io
      resources:
      - kind: MutatingWebhookConfiguration
        name: ""
        version: v1
      specDescriptors:
      - description: NamespaceSelector picks the namespaces; {} selects all. The operator's
          own namespace, kube-*, openshift and openshift-* are never covered.
        displayName: Namespace Selector
        path: namespaceSelector
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:selector:Namespace
      - description: Controllers are more kinds to stamp, whose children inherit the
          stamp.
        displayName: Controllers
        path: controllers
      - description: Delegates may state any identity on what they create, and may
          hand a workload to someone else.
        displayName: Delegates
        path: delegates
      - description: Groups are patterns for the groups that the API server reports
          for the requester.
        displayName: Groups
        path: delegates.groups
      - description: Users are patterns for the requester's name.
        displayName: Users
        path: delegates.users
      - description: FailurePolicy is Fail, which refuses a request while the webhook,
          an owner or a group source cannot be reached, or Ignore, which lets it through.
          With Ignore a stamp can be forged while the webhook is down.
        displayName: Failure Policy
        path: failurePolicy
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Fail
        - urn:alm:descriptor:com.tectonic.ui:select:Ignore
      - description: GroupLabel is a label in which pods get one of their user's groups.
        displayName: Group Label
        path: groupLabel
      - description: Groups are names, not patterns. The label holds the first of
          them that is in the pod's stamp, and is left off if there is none.
        displayName: Groups
        path: groupLabel.groups
      - description: Key is the label's key.
        displayName: Key
        path: groupLabel.key
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Groups says which groups go into a stamp.
        displayName: Groups
        path: groups
      - description: Exclude drops the groups that match one of these patterns, even
          if they are included.
        displayName: Exclude
        path: groups.exclude
      - description: Include keeps only the groups that match one of these patterns.
          Empty keeps all.
        displayName: Include
        path: groups.include
      - description: LDAP is the directory to ask.
        displayName: LDAP
        path: groups.ldap
      - description: URL is ldaps://host[:port], or ldap://host[:port] for StartTLS.
          Nothing is sent in the clear.
        displayName: URL
        path: groups.ldap.url
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: UserSearch finds the user's entry.
        displayName: User Search
        path: groups.ldap.userSearch
      - description: BaseDN is the subtree to search.
        displayName: Base DN
        path: groups.ldap.userSearch.baseDN
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Filter is one more condition that the entry must meet.
        displayName: Filter
        path: groups.ldap.userSearch.filter
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: MemberOfAttribute lists the DNs of an entry's groups. It is used
          when there is no groupSearch, and the first value in each DN is the group's
          name.
        displayName: Member Of Attribute
        path: groups.ldap.userSearch.memberOfAttribute
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: NameAttribute holds the name that Kubernetes knows the user by.
        displayName: Name Attribute
        path: groups.ldap.userSearch.nameAttribute
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: BindSecretName names a Secret in the operator's namespace, whose
          key username holds the DN to bind as, and password its password. It is read
          anew for each connection. Empty searches anonymously.
        displayName: Bind Secret Name
        path: groups.ldap.bindSecretName
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: CA holds the certificates, as PEM, of the authorities to trust
          for the server. Empty trusts the public ones.
        displayName: CA
        path: groups.ldap.ca
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Cache says how long answers are kept.
        displayName: Cache
        path: groups.ldap.cache
      - description: MaxStale is the greatest age of an answer that is used while
          the directory cannot be searched.
        displayName: Max Stale
        path: groups.ldap.cache.maxStale
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: NegativeTTL is how long it is remembered that a user has no entry.
        displayName: Negative TTL
        path: groups.ldap.cache.negativeTTL
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: TTL is how long a user's groups are used before the directory
          is asked again.
        displayName: TTL
        path: groups.ldap.cache.ttl
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: GroupNames is Short, the default, for names such as admins, or
          DN, which keeps groups of the same name in different OUs apart.
        displayName: Group Names
        path: groups.ldap.groupNames
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Short
        - urn:alm:descriptor:com.tectonic.ui:select:DN
      - description: GroupSearch finds the groups that list the user. Without it,
          the groups are those in the user's memberOf.
        displayName: Group Search
        path: groups.ldap.groupSearch
      - description: BaseDN is the subtree to search.
        displayName: Base DN
        path: groups.ldap.groupSearch.baseDN
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Filter is one more condition that a group must meet.
        displayName: Filter
        path: groups.ldap.groupSearch.filter
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: MemberAttribute lists the members. The default is member for
          RFC2307bis, and memberUid for RFC2307.
        displayName: Member Attribute
        path: groups.ldap.groupSearch.memberAttribute
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: NameAttribute holds the group's name.
        displayName: Name Attribute
        path: groups.ldap.groupSearch.nameAttribute
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Schema is RFC2307bis, where a group lists its members by DN,
          or RFC2307, where it lists them by name.
        displayName: Schema
        path: groups.ldap.groupSearch.schema
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:RFC2307bis
        - urn:alm:descriptor:com.tectonic.ui:select:RFC2307
      - description: NestingDepth is how many levels of groups that hold groups are
          followed. Cycles are harmless.
        displayName: Nesting Depth
        path: groups.ldap.nestingDepth
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: Timeout bounds one user's whole lookup, from 100ms to 6s. The
          API server waits 10s for the webhook.
        displayName: Timeout
        path: groups.ldap.timeout
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Sources are request, for the groups that the API server reports;
          openShift, for Group objects; and ldap.
        displayName: Sources
        path: groups.sources
      - description: LegacyLabel is for setups that name the user in a label.
        displayName: Legacy Label
        path: legacyLabel
      - description: Key is the label's key.
        displayName: Key
        path: legacyLabel.key
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Policy is Ignore; Allow, under which the label names the user,
          whoever wrote it; or Deny, which refuses a new object that carries it.
        displayName: Policy
        path: legacyLabel.policy
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Ignore
        - urn:alm:descriptor:com.tectonic.ui:select:Allow
        - urn:alm:descriptor:com.tectonic.ui:select:Deny
      - description: OnForgery is Replace, which corrects a claim to another user's
          name and warns, or Deny.
        displayName: On Forgery
        path: onForgery
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Replace
        - urn:alm:descriptor:com.tectonic.ui:select:Deny
      - description: 'Priority decides which policy acts in a namespace that several
          select: the higher, and on a tie the older.'
        displayName: Priority
        path: priority
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: Restorers create objects from backups. What they create keeps
          its stamp only if its seal was good, and is never stamped with their own
          name. A requester who is listed here is no delegate.
        displayName: Restorers
        path: restorers
      - description: Groups are patterns for the groups that the API server reports
          for the requester.
        displayName: Groups
        path: restorers.groups
      - description: Users are patterns for the requester's name.
        displayName: Users
        path: restorers.users
      - description: UserLabel is the key of a label in which pods also get their
          verified user. A name that is no valid label value is shortened and given
          a hash.
        displayName: User Label
        path: userLabel
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      statusDescriptors:
      - description: Conditions are Ready, Reconciling and Stalled. Exactly one is
          True.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: CoveredNamespaces is how many namespaces are stamped under this
          policy.
        displayName: Covered Namespaces
        path: coveredNamespaces
      version: v1alpha1
  description: |
    posture keeps three security settings true without breaking what runs, and can say why it made each decision.
    Until you create a policy, it changes nothing outside its own namespace.

    * **PodSecurityPolicySync** labels each namespace with the strictest Pod Security level that its SCCs or workloads
      allow, and holds `enforce` back while a running pod would fail it.
    * **TLSProfilePolicy** gives the kubelets of a MachineConfigPool a TLS profile within bounds that you set, and
      keeps the pool's other kubelet settings. It can prove the result by handshake.
    * **UserGroupResolution** stamps each pod with the user who really created it, and that user's groups from the
      request, OpenShift or LDAP, in the format that Apache YuniKorn reads.

    The operator's own webhook and metrics serve the Intermediate TLS profile. Where `tlsAdherence` in the APIServer
    asks for it, they follow the cluster's profile instead, with no restart. Elsewhere, use the flags
    `--tls-min-version`, `--tls-cipher-suites` and `--tls-curve-preferences`.

    ### Before you start

    Creating, changing or deleting a TLSProfilePolicy **reboots every node** of its pools. Set `dryRun: true` to see
    which. A UserGroupResolution fails closed: while the operator is down, no pod starts in its namespaces.

    ### Before you uninstall

    The webhook goes with the operator, and labels and stamps stay. OLM v1 also deletes the CRDs, and so every
    policy. To keep the nodes from rebooting, first run `oc delete tlsprofilepolicies --all --cascade=orphan`.
  displayName: posture
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCAxMjggMTI4Ij4KICA8cGF0aCBkPSJNNjQgNiAxNiAyM3YzOGMwIDI5IDE5IDUxIDQ4IDYxIDI5LTEwIDQ4LTMyIDQ4LTYxVjIzeiIgZmlsbD0iIzE3NTA3YSIvPgogIDxnIGZpbGw9IiNmZmYiPgogICAgPHJlY3QgeD0iMzYiIHk9IjM2IiB3aWR0aD0iNTYiIGhlaWdodD0iMTIiIHJ4PSI2Ii8+CiAgICA8cmVjdCB4PSI0MyIgeT0iNTciIHdpZHRoPSI0MiIgaGVpZ2h0PSIxMiIgcng9IjYiLz4KICA8L2c+CiAgPHJlY3QgeD0iNTAiIHk9Ijc4IiB3aWR0aD0iMjgiIGhlaWdodD0iMTIiIHJ4PSI2IiBmaWxsPSIjNWZkNmE0Ii8+Cjwvc3ZnPgo=
    mediatype: image/svg+xml
  install:
    spec:
      clusterPermissions:
      - rules:
        - apiGroups:
          - ""
          resources:
          - events
          - nodes
          - podtemplates
          - serviceaccounts
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - namespaces
          verbs:
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - ""
          resources:
          - pods
          - replicationcontrollers
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - admissionregistration.k8s.io
          resourceNames:
          - posture
          resources:
          - mutatingwebhookconfigurations
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - update
          - watch
        - apiGroups:
          - agones.dev
          resources:
          - fleets
          verbs:
          - list
          - watch
        - apiGroups:
          - apiextensions.k8s.io
          resourceNames:
          - kubeletconfigs.machineconfiguration.openshift.io
          - machineconfigpools.machineconfiguration.openshift.io
          resources:
          - customresourcedefinitions
          verbs:
          - get
        - apiGroups:
          - apiextensions.k8s.io
          resourceNames:
          - securitycontextconstraints.security.openshift.io
          resources:
          - customresourcedefinitions
          verbs:
          - get
        - apiGroups:
          - apps
          resources:
          - daemonsets
          - deployments
          - replicasets
          - statefulsets
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - apps.kruise.io
          resources:
          - advancedcronjobs
          - broadcastjobs
          - clonesets
          - daemonsets
          - statefulsets
          verbs:
          - list
          - watch
        - apiGroups:
          - apps.openshift.io
          resources:
          - deploymentconfigs
          verbs:
          - list
          - watch
        - apiGroups:
          - argoproj.io
          resources:
          - rollouts
          verbs:
          - list
          - watch
        - apiGroups:
          - authentication.k8s.io
          resources:
          - tokenreviews
          verbs:
          - create
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        - apiGroups:
          - batch
          resources:
          - cronjobs
          - jobs
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - batch.volcano.sh
          resources:
          - jobs
          verbs:
          - list
          - watch
        - apiGroups:
          - config.openshift.io
          resourceNames:
          - cluster
          resources:
          - apiservers
          verbs:
          - list
          - watch
        - apiGroups:
          - events.k8s.io
          resources:
          - events
          verbs:
          - create
          - patch
        - apiGroups:
          - jobset.x-k8s.io
          resources:
          - jobsets
          verbs:
          - list
          - watch
        - apiGroups:
          - keda.sh
          resources:
          - scaledjobs
          verbs:
          - list
          - watch
        - apiGroups:
          - kubeflow.org
          resources:
          - jaxjobs
          - mpijobs
          - notebooks
          - paddlejobs
          - pytorchjobs
          - tfjobs
          - xgboostjobs
          verbs:
          - list
          - watch
        - apiGroups:
          - leaderworkerset.x-k8s.io
          resources:
          - leaderworkersets
          verbs:
          - list
          - watch
        - apiGroups:
          - machineconfiguration.openshift.io
          resources:
          - kubeletconfigs
          verbs:
          - create
          - delete
          - list
          - update
          - watch
        - apiGroups:
          - machineconfiguration.openshift.io
          resources:
          - machineconfigpools
          verbs:
          - list
          - watch
        - apiGroups:
          - machineconfiguration.openshift.io
          resources:
          - machineconfigs
          verbs:
          - get
        - apiGroups:
          - openreports.io
          resourceNames:
          - posture
          resources:
          - reports
          verbs:
          - create
          - delete
          - list
          - patch
          - watch
        - apiGroups:
          - operators.coreos.com
          resources:
          - clusterserviceversions
          verbs:
          - list
          - watch
        - apiGroups:
          - posture-operator.io
          resources:
          - podsecuritypolicysyncs
          - tlsprofilepolicies
          - usergroupresolutions
          verbs:
          - list
          - watch
        - apiGroups:
          - posture-operator.io
          resources:
          - podsecuritypolicysyncs/status
          - tlsprofilepolicies/status
          - usergroupresolutions/status
          verbs:
          - update
        - apiGroups:
          - ray.io
          resources:
          - rayclusters
          - rayjobs
          - rayservices
          verbs:
          - list
          - watch
        - apiGroups:
          - rbac.authorization.k8s.io
          resources:
          - clusterrolebindings
          - clusterroles
          - rolebindings
          - roles
          verbs:
          - list
          - watch
        - apiGroups:
          - security.openshift.io
          resources:
          - securitycontextconstraints
          verbs:
          - list
          - watch
        - apiGroups:
          - serving.knative.dev
          resources:
          - configurations
          - services
          verbs:
          - list
          - watch
        - apiGroups:
          - user.openshift.io
          resources:
          - groups
          verbs:
          - list
          - watch
        - apiGroups:
          - wgpolicyk8s.io
          resourceNames:
          - posture
          resources:
          - policyreports
          verbs:
          - create
          - delete
          - list
          - patch
          - watch
        - apiGroups:
          - workload.codeflare.dev
          resources:
          - appwrappers
          verbs:
          - list
          - watch
        serviceAccountName: posture-operator
      deployments:
      - label:
          app.kubernetes.io/name: posture-operator
        name: posture-operator
        spec:
          replicas: 2
          selector:
            matchLabels:
              app.kubernetes.io/name: posture-operator
          strategy:
            rollingUpdate:
              maxSurge: 1
              maxUnavailable: 0
            type: RollingUpdate
          template:
            metadata:
              annotations:
                openshift.io/required-scc: restricted-v2
              labels:
                app.kubernetes.io/name: posture-operator
            spec:
              containers:
              - args:
                - run
                image: ghcr.io/posture-operator/posture:v0.2.0
                imagePullPolicy: IfNotPresent
                livenessProbe:
                  httpGet:
                    path: /healthz
                    port: probes
                  initialDelaySeconds: 15
                  periodSeconds: 20
                  timeoutSeconds: 5
                name: operator
                ports:
                - containerPort: 9443
                  name: webhook
                  protocol: TCP
                - containerPort: 8443
                  name: metrics
                  protocol: TCP
                - containerPort: 8081
                  name: probes
                  protocol: TCP
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: probes
                  periodSeconds: 2
                  timeoutSeconds: 3
                resources:
                  requests:
                    cpu: 100m
                    memory: 128Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                terminationMessagePolicy: FallbackToLogsOnError
              nodeSelector:
                kubernetes.io/os: linux
              priorityClassName: system-cluster-critical
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: posture-operator
              terminationGracePeriodSeconds: 40
              topologySpreadConstraints:
              - labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: posture-operator
                matchLabelKeys:
                - pod-template-hash
                maxSkew: 1
                topologyKey: kubernetes.io/hostname
                whenUnsatisfiable: ScheduleAnyway
    strategy: deployment
  installModes:
  - supported: false
    type: OwnNamespace
  - supported: false
    type: SingleNamespace
  - supported: false
    type: MultiNamespace
  - supported: true
    type: AllNamespaces
  keywords:
  - security
  - pod security
  - scc
  - tls
  - kubelet
  - ldap
  - yunikorn
  links:
  - name: Source
    url: https://github.com/posture-operator/posture
  - name: Documentation
    url: https://github.com/posture-operator/posture/tree/main/docs
  maintainers:
  - email: maintainers@posture-operator.io
    name: The posture project
  maturity: alpha
  minKubeVersion: 1.30.0
  provider:
    name: The posture project
    url: https://github.com/posture-operator/posture
  relatedImages:
  - image: ghcr.io/posture-operator/posture:v0.2.0
    name: operator
  replaces: posture-operator.v0.1.0
  version: 0.2.0
---
# Written by `make bundle` from config/. Do not edit.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/name: posture-operator
  name: posture-operator
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: posture-operator
  unhealthyPodEvictionPolicy: AlwaysAllow
---
# Written by `make bundle` from config/. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: posture-operator
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - ""
  resourceNames:
  - posture-webhook-cert
  resources:
  - secrets
  verbs:
  - create
  - get
  - patch
  - update
- apiGroups:
  - ""
  resourceNames:
  - posture-webhook
  resources:
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - posture-operator
  resources:
  - leases
  verbs:
  - get
  - update
---
# Written by `make bundle` from config/. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: posture-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: posture-operator
subjects:
- kind: ServiceAccount
  name: posture-operator
---
# Written by `make bundle` from config/. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: posture-operator
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  name: posture-report-reader
rules:
- apiGroups:
  - openreports.io
  resourceNames:
  - posture
  resources:
  - reports
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - wgpolicyk8s.io
  resourceNames:
  - posture
  resources:
  - policyreports
  verbs:
  - get
  - list
  - watch
---
# Written by `make bundle` from config/. Do not edit.
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: posture-operator
  name: posture-webhook
spec:
  ports:
  - name: webhook
    port: 443
    protocol: TCP
    targetPort: webhook
  selector:
    app.kubernetes.io/name: posture-operator

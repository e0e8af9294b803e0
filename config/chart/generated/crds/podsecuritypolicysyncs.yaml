# Written by `make bundle` from config/. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  name: podsecuritypolicysyncs.posture-operator.io
spec:
  group: posture-operator.io
  names:
    categories:
    - posture
    kind: PodSecurityPolicySync
    listKind: PodSecurityPolicySyncList
    plural: podsecuritypolicysyncs
    shortNames:
    - pssync
    singular: podsecuritypolicysync
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.source
      name: Source
      type: string
    - jsonPath: .status.namespaces.restricted
      name: Restricted
      type: integer
    - jsonPath: .status.namespaces.baseline
      name: Baseline
      type: integer
    - jsonPath: .status.namespaces.privileged
      name: Privileged
      type: integer
    - jsonPath: .status.held.count
      name: Held
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.enforced.restricted
      name: Enforced-Restricted
      type: integer
    - jsonPath: .status.enforced.baseline
      name: Enforced-Baseline
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          PodSecurityPolicySync labels namespaces with the Pod Security level that their SCCs or workloads need. It is not the
          removed PodSecurityPolicy, and needs none.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: PodSecurityPolicySyncSpec says which namespaces get which
              Pod Security labels.
            properties:
              conflicts:
                default: Yield
                description: Conflicts is Yield, which leaves alone a label that another
                  field manager owns, or Overwrite.
                enum:
                - Yield
                - Overwrite
                type: string
              dryRun:
                description: DryRun reports in status what would change, and writes
                  nothing else.
                type: boolean
              emptyNamespaces:
                description: EmptyNamespaces is the level of a namespace with no workload,
                  for Workloads only. By default it gets no label yet.
                enum:
                - restricted
                - baseline
                - privileged
                type: string
              enforceSelector:
                description: |-
                  EnforceSelector narrows enforce to those of the selected namespaces that it matches. One that stops matching keeps
                  its label.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: each of matchExpressions needs the operator In or NotIn
                    with values, or Exists or DoesNotExist without
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                    e.operator in [''In'', ''NotIn''] ? has(e.values) && size(e.values)
                    > 0 : e.operator in [''Exists'', ''DoesNotExist''] && (!has(e.values)
                    || size(e.values) == 0))'
              exceptions:
                description: Exceptions loosen enforce in single namespaces. A namespace
                  can have one.
                items:
                  description: PodSecurityException lets one namespace enforce a looser
                    level.
                  properties:
                    level:
                      description: Level is enforced at once, even if it is looser
                        than spec.loosest. audit and warn stay as they are.
                      enum:
                      - restricted
                      - baseline
                      - privileged
                      type: string
                    namespace:
                      description: Namespace is its name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    reason:
                      description: Reason says why, such as a ticket's number. It
                        is shown in status, Events and reports.
                      maxLength: 256
                      pattern: \S
                      type: string
                    until:
                      description: |-
                        Until is when it ends, such as 2027-03-31T00:00:00Z. The label then tightens as soon as the work passes. With
                        neither this nor untilDate, it has no end.
                      format: date-time
                      pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]{1,9})?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    untilDate:
                      description: UntilDate is its last day in UTC, such as 2027-03-31.
                        If until is set too, the earlier counts.
                      format: date
                      type: string
                  required:
                  - level
                  - namespace
                  - reason
                  type: object
                maxItems: 2000
                type: array
                x-kubernetes-list-map-keys:
                - namespace
                x-kubernetes-list-type: map
              exemptUsers:
                description: |-
                  ExemptUsers repeats exemptions.usernames of the API server's Pod Security configuration, which no API shows, for the
                  namespaces with workload exceptions. OpenShift's build controller need not be named.
                items:
                  maxLength: 256
                  pattern: ^[-A-Za-z0-9._/:@#]+$
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: set
              handBack:
                description: HandBack removes posture's labels and its record from
                  the policy's namespaces, and writes no more.
                type: boolean
              lookback:
                default: 192h
                description: |-
                  Lookback is how long work that left no stored template, such as a Helm hook, still counts after it has ended. It is
                  for Workloads only, and 0s turns it off.
                maxLength: 24
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at most 87600h, such as 0s, 90m or
                    192h
                  rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    <= duration('87600h')
              loosest:
                description: Loosest caps the level that is written. It is privileged
                  by default for SCC; Workloads must state it.
                enum:
                - restricted
                - baseline
                - privileged
                type: string
              modes:
                default:
                - audit
                - warn
                description: Modes are the labels to keep. Taking a mode out removes
                  posture's label for it.
                items:
                  description: PodSecurityMode is what Pod Security Admission does
                    with a pod that fails a level.
                  enum:
                  - enforce
                  - audit
                  - warn
                  type: string
                maxItems: 3
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              namespaceSelector:
                description: |-
                  NamespaceSelector picks the namespaces; {} selects all. The platform's own namespaces are never synced, and
                  other openshift-* namespaces only when their sync label is "true".
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: each of matchExpressions needs the operator In or NotIn
                    with values, or Exists or DoesNotExist without
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                    e.operator in [''In'', ''NotIn''] ? has(e.values) && size(e.values)
                    > 0 : e.operator in [''Exists'', ''DoesNotExist''] && (!has(e.values)
                    || size(e.values) == 0))'
              optInOperatorNamespaces:
                description: |-
                  OptInOperatorNamespaces sets the sync label to "true" on each selected openshift-* namespace that holds an
                  operator and has no such label, once its pods pass the level that would follow.
                type: boolean
              paused:
                description: Paused stops every write but that of status. The policy
                  keeps its namespaces, so no other takes them over.
                type: boolean
              priority:
                description: 'Priority decides which policy acts where several select
                  a namespace: the higher, and on a tie the older.'
                format: int32
                type: integer
              reports:
                description: Reports keeps a report object of openreports.io or wgpolicyk8s.io
                  in each namespace that has findings.
                type: boolean
              rollbackWindow:
                default: 24h
                description: RollbackWindow is how long the revision that a rollback
                  returns to still holds a tightening. 0s turns it off.
                maxLength: 24
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at most 87600h, such as 0s, 90m or
                    24h
                  rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    <= duration('87600h')
              settleTime:
                default: 10m
                description: SettleTime is how long a level must stand before it is
                  enforced, for Workloads only. At least 1s.
                maxLength: 24
                type: string
                x-kubernetes-validations:
                - message: must be a duration of 1s or more, such as 90s, 10m or 24h
                  rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('1s')
              source:
                default: SCC
                description: |-
                  Source is SCC, for the level that admits everything the service accounts' SCCs admit, or Workloads, for the
                  strictest level that the namespace's pods and workload templates pass.
                enum:
                - SCC
                - Workloads
                type: string
              strictest:
                description: |-
                  Strictest is the strictest level that enforce is set to. A label that is stricter already stays, and audit and
                  warn are not capped.
                enum:
                - restricted
                - baseline
                - privileged
                type: string
              tighten:
                default: WhenPodsPass
                description: |-
                  Tighten is WhenPodsPass, which holds the enforce label while a workload would fail the new one; Stepwise, which
                  meanwhile enforces baseline if everything passes that; or Always.
                enum:
                - WhenPodsPass
                - Always
                - Stepwise
                type: string
              version:
                default: latest
                description: |-
                  Version of the standards to judge by and to write: v1.24 and so on, or latest. With latest, enforce is pinned to
                  the server's version, and follows an upgrade once the workloads pass.
                maxLength: 8
                type: string
                x-kubernetes-validations:
                - message: must be latest, or a minor version such as v1.34
                  rule: self.matches('^(latest|v1[.](0|[1-9][0-9]{0,2}))$')
              warnLevel:
                description: WarnLevel makes audit and warn at least this strict,
                  whatever enforce is.
                enum:
                - restricted
                - baseline
                - privileged
                type: string
              workloadExceptions:
                description: |-
                  WorkloadExceptions let single accounts fail single checks. enforce is loosened as far as they need, and an admission
                  policy holds all else in the namespace to the level that it has without them. A namespace can have several.
                items:
                  description: |-
                    WorkloadException lets the pods of one service account fail some checks. Whoever may create pods in the namespace can
                    use that account.
                  properties:
                    checks:
                      description: Checks are those that the pods may fail. All others
                        still hold.
                      items:
                        description: PodSecurityCheck is the ID that Kubernetes gives
                          one check of the standards, as in a finding's id.
                        enum:
                        - allowPrivilegeEscalation
                        - appArmorProfile
                        - capabilities_baseline
                        - capabilities_restricted
                        - hostNamespaces
                        - hostPathVolumes
                        - hostPorts
                        - hostProbesAndHostLifecycle
                        - privileged
                        - procMount
                        - procMount_restricted
                        - restrictedVolumes
                        - runAsNonRoot
                        - runAsUser
                        - seLinuxOptions
                        - seccompProfile_baseline
                        - seccompProfile_restricted
                        - sysctls
                        - windowsHostProcess
                        type: string
                      maxItems: 32
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    images:
                      description: |-
                        Images narrow it to containers whose image, as the pod states it, matches one of these. * stands for any
                        characters. A field of the pod, such as hostPID or a volume, needs all of its images to match.
                      items:
                        maxLength: 512
                        pattern: ^[-A-Za-z0-9._/:@*]+$
                        type: string
                      maxItems: 32
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    namespace:
                      description: Namespace is its name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    reason:
                      description: Reason says why, such as a ticket's number. It
                        is shown in status and reports.
                      maxLength: 256
                      pattern: \S
                      type: string
                    serviceAccount:
                      description: ServiceAccount is the name of the pods' account.
                      maxLength: 227
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    until:
                      description: Until is its last day in UTC, such as 2027-03-31,
                        or the time at which it ends. By default it has no end.
                      maxLength: 35
                      type: string
                      x-kubernetes-validations:
                      - message: must be a date such as 2027-03-31, or a time such
                          as 2027-03-31T12:00:00Z
                        rule: 'timestamp(size(self) == 10 ? self + ''T00:00:00Z''
                          : self).getFullYear() > 0'
                  required:
                  - checks
                  - namespace
                  - reason
                  - serviceAccount
                  type: object
                maxItems: 2000
                type: array
                x-kubernetes-list-type: atomic
              workloadKinds:
                description: |-
                  WorkloadKinds are more kinds that pass their pod templates on as they are, beside the well-known ones. The
                  operator needs list and watch on each.
                items:
                  description: WorkloadKind names a kind whose objects hold pod templates.
                  properties:
                    group:
                      description: Group is the kind's API group, such as example.com.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    kind:
                      description: Kind is its name, such as Furnace.
                      maxLength: 63
                      pattern: ^[A-Za-z][-A-Za-z0-9]*$
                      type: string
                  required:
                  - group
                  - kind
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - group
                - kind
                x-kubernetes-list-type: map
            required:
            - namespaceSelector
            type: object
            x-kubernetes-validations:
            - fieldPath: .loosest
              message: 'spec.loosest is required when spec.source is Workloads: state
                the loosest level that a namespace''s own workloads may earn it'
              reason: FieldValueRequired
              rule: '!has(self.source) || self.source != ''Workloads'' || has(self.loosest)'
          status:
            default:
              observedGeneration: -1
            description: PodSecurityPolicySyncStatus sums up the policy's namespaces.
            properties:
              atRisk:
                description: AtRisk lists the namespaces where the replacement of
                  a pod would be refused.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
              capped:
                description: Capped lists the namespaces that need a looser level
                  than spec.loosest, with what asks for it.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
              conditions:
                description: Conditions are Ready, Reconciling and Stalled. Exactly
                  one is True.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              conflicting:
                description: Conflicting lists the namespaces where another field
                  manager keeps a label, and names it.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
              enforced:
                description: Enforced counts the same namespaces by their enforce
                  label, or by their guard's level where they have one.
                properties:
                  baseline:
                    description: Baseline is how many enforce baseline.
                    format: int32
                    type: integer
                  privileged:
                    description: Privileged is how many enforce privileged.
                    format: int32
                    type: integer
                  restricted:
                    description: Restricted is how many enforce restricted.
                    format: int32
                    type: integer
                  unset:
                    description: Unset is how many have no enforce label, and so the
                      API server's default.
                    format: int32
                    type: integer
                required:
                - baseline
                - privileged
                - restricted
                - unset
                type: object
              exceptions:
                description: Exceptions lists the namespaces that have an exception,
                  those that are overdue or end soon first.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
              failed:
                description: Failed lists the namespaces where the API server refused
                  a request.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
              held:
                description: Held lists the namespaces whose enforce label, or opt-in,
                  waits for pods to pass or for the level to settle.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
              namespaces:
                description: Namespaces counts the namespaces by the level that they
                  come out at, whether or not that is enforced yet.
                properties:
                  baseline:
                    description: Baseline is how many of them come out at baseline.
                    format: int32
                    type: integer
                  privileged:
                    description: Privileged is how many of them come out at privileged.
                    format: int32
                    type: integer
                  restricted:
                    description: Restricted is how many of them come out at restricted.
                    format: int32
                    type: integer
                  synced:
                    description: Synced is how many namespaces the policy acts on,
                      or would in a dry run.
                    format: int32
                    type: integer
                required:
                - baseline
                - privileged
                - restricted
                - synced
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              overlapping:
                description: Overlapping lists the selected namespaces that another
                  policy syncs.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
              refusing:
                description: Refusing lists the namespaces where Pod Security is refusing
                  the pods of a controller.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
              remembered:
                description: Remembered lists the namespaces whose level rests on
                  work that has ended, with the command that forgets it.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
              unadmitted:
                description: Unadmitted lists the namespaces with a template that
                  no SCC of its account admits.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
              unseen:
                description: Unseen lists the namespaces whose Helm releases the operator
                  may not read, so that it has not seen their hooks.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
              waiting:
                description: Waiting lists the namespaces whose level cannot be told
                  yet.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
              workloadExceptions:
                description: WorkloadExceptions lists the namespaces that have workload
                  exceptions or a guard, those in trouble first.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
              wouldChange:
                description: WouldChange lists, in a dry run or while paused, the
                  labels that would be written.
                properties:
                  count:
                    description: Count is the number of namespaces, listed or not.
                    format: int32
                    type: integer
                  items:
                    description: Items are the first 20.
                    items:
                      description: NamespaceFinding is something to know about one
                        namespace.
                      properties:
                        message:
                          description: Message says what happened, to what, and what
                            to do next.
                          maxLength: 2048
                          type: string
                        namespace:
                          description: Namespace is its name.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is the kind of finding, for programs.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - namespace
                      - reason
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  omitted:
                    description: Omitted is how many are not listed.
                    format: int32
                    type: integer
                required:
                - count
                - items
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

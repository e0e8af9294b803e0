---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: tlsprofilepolicies.posture-operator.io
spec:
  group: posture-operator.io
  names:
    categories:
    - posture
    kind: TLSProfilePolicy
    listKind: TLSProfilePolicyList
    plural: tlsprofilepolicies
    shortNames:
    - tlspolicy
    singular: tlsprofilepolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.requested.type
      name: Requested
      type: string
    - jsonPath: .status.effective.type
      name: Effective
      type: string
    - jsonPath: .status.tlsMinVersion
      name: Min-TLS
      type: string
    - jsonPath: .status.poolCounts.selected
      name: Pools
      type: integer
    - jsonPath: .status.poolCounts.done
      name: Done
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Verified")].status
      name: Verified
      priority: 1
      type: string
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
          TLSProfilePolicy gives the kubelets of MachineConfigPools a TLS profile, clamped to safe versions. Creating or
          changing one reboots the nodes of those pools. Deleting one leaves them as they are.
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
            description: TLSProfilePolicySpec says which pools' kubelets get which
              TLS profile.
            properties:
              clamp:
                default:
                  maxVersion: VersionTLS12
                  minVersion: VersionTLS11
                description: Clamp bounds the profile's minimum version.
                properties:
                  maxVersion:
                    default: VersionTLS12
                    description: |-
                      MaxVersion is what a higher minimum is lowered to; VersionTLS13 lets Modern through. It is not applied to a
                      profile inherited from the APIServer.
                    enum:
                    - VersionTLS10
                    - VersionTLS11
                    - VersionTLS12
                    - VersionTLS13
                    type: string
                  minVersion:
                    default: VersionTLS11
                    description: MinVersion is what a lower minimum is raised to.
                    enum:
                    - VersionTLS10
                    - VersionTLS11
                    - VersionTLS12
                    - VersionTLS13
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .minVersion
                  message: minVersion must not exceed maxVersion, which is VersionTLS12
                    unless it is set
                  rule: self.minVersion <= self.maxVersion
              dryRun:
                description: DryRun reports in status which pools would reboot, and
                  writes nothing else.
                type: boolean
              handBack:
                description: HandBack takes posture's TLS settings off the policy's
                  pools, which reboots them. What others have added stays.
                type: boolean
              machineConfigPoolSelector:
                description: |-
                  MachineConfigPoolSelector picks the pools. As in a KubeletConfig, {} selects none. A pool that enters the
                  selection reboots its nodes. One that leaves it keeps its KubeletConfig.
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
              otherConfigs:
                default: Merge
                description: |-
                  OtherConfigs is Merge, which carries the settings of a pool's other KubeletConfig into posture's, or Hold,
                  which writes nothing on such a pool.
                enum:
                - Merge
                - Hold
                type: string
              paused:
                description: Paused keeps the policy's pools and its status, and writes
                  no KubeletConfig.
                type: boolean
              priority:
                description: 'Priority decides which policy acts on a pool that several
                  select: the higher, and on a tie the older.'
                format: int32
                type: integer
              tlsSecurityProfile:
                description: TLSSecurityProfile is the profile to clamp. If it is
                  absent, that of the APIServer named cluster is followed.
                properties:
                  custom:
                    description: Custom is required when type is Custom.
                    properties:
                      ciphers:
                        description: Ciphers are OpenSSL or IANA names in any letter
                          case. An entry may hold several, between colons, commas
                          or spaces.
                        items:
                          maxLength: 4096
                          type: string
                        maxItems: 128
                        type: array
                        x-kubernetes-list-type: atomic
                      groups:
                        description: |-
                          Groups are the key exchange groups. Kubelets take them from Kubernetes 1.36; until then status says that they
                          are dropped.
                        items:
                          description: |-
                            TLSGroup is a supported group identifier that can be used in TLSProfile.Groups.
                            There is a one-to-one mapping between these names and the group IDs defined
                            in Go's crypto/tls package based on IANA's "TLS Supported Groups" registry:
                            https://www.iana.org/assignments/tls-parameters/tls-parameters.xhtml#tls-parameters-8
                            Note that X25519MLKEM768 is a post-quantum hybrid group that is not
                            FIPS-approved and should be ignored by components running in FIPS mode.
                          enum:
                          - X25519
                          - secp256r1
                          - secp384r1
                          - secp521r1
                          - X25519MLKEM768
                          - SecP256r1MLKEM768
                          - SecP384r1MLKEM1024
                          type: string
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      minTLSVersion:
                        description: MinTLSVersion is the oldest version to accept,
                          before the clamp.
                        enum:
                        - VersionTLS10
                        - VersionTLS11
                        - VersionTLS12
                        - VersionTLS13
                        type: string
                    required:
                    - minTLSVersion
                    type: object
                  intermediate:
                    description: Intermediate may be {} when type is Intermediate.
                    type: object
                  modern:
                    description: Modern may be {} when type is Modern.
                    type: object
                  old:
                    description: Old may be {} when type is Old.
                    type: object
                  type:
                    description: Type is Old (TLS 1.0 and later), Intermediate (1.2),
                      Modern (1.3) or Custom.
                    enum:
                    - Old
                    - Intermediate
                    - Modern
                    - Custom
                    type: string
                required:
                - type
                type: object
                x-kubernetes-validations:
                - fieldPath: .old
                  message: old may be set only when type is Old
                  rule: '!has(self.old) || self.type == ''Old'''
                - fieldPath: .intermediate
                  message: intermediate may be set only when type is Intermediate
                  rule: '!has(self.intermediate) || self.type == ''Intermediate'''
                - fieldPath: .modern
                  message: modern may be set only when type is Modern
                  rule: '!has(self.modern) || self.type == ''Modern'''
                - fieldPath: .custom
                  message: custom must be set when type is Custom, and only then
                  rule: has(self.custom) == (self.type == 'Custom')
              verify:
                description: |-
                  Verify has the operator check by handshake what the kubelets accept, and gives the condition Verified. It never
                  causes a write to a KubeletConfig.
                properties:
                  interval:
                    default: 1h
                    description: Interval is how long a kubelet's answer is trusted,
                      from 1s to 168h.
                    maxLength: 24
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1s to 168h
                      rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$')
                        && duration(self) >= duration('1s') && duration(self) <= duration('168h')
                type: object
            required:
            - machineConfigPoolSelector
            type: object
          status:
            default:
              observedGeneration: -1
            description: TLSProfilePolicyStatus says what the kubelets get, and how
              far each pool is.
            properties:
              adjustments:
                description: Adjustments are the differences between the requested
                  and the effective profile, one for each reason.
                items:
                  description: TLSAdjustment is one way in which the effective profile
                    differs from the requested one.
                  properties:
                    message:
                      description: Message says what was changed and why.
                      maxLength: 2048
                      type: string
                    reason:
                      description: Reason is the kind of adjustment, for programs.
                      maxLength: 64
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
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
              effective:
                description: Effective is the profile that goes into KubeletConfigs.
                properties:
                  ciphers:
                    description: Ciphers are its cipher suites.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  minTLSVersion:
                    description: MinTLSVersion is its minimum version.
                    enum:
                    - VersionTLS10
                    - VersionTLS11
                    - VersionTLS12
                    - VersionTLS13
                    type: string
                  type:
                    description: Type is the profile's type.
                    enum:
                    - Old
                    - Intermediate
                    - Modern
                    - Custom
                    type: string
                required:
                - minTLSVersion
                - type
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              omittedPools:
                description: OmittedPools is how many are not listed.
                format: int32
                type: integer
              poolCounts:
                description: PoolCounts counts the pools, listed or not.
                properties:
                  done:
                    description: Done is how many of them have the content on every
                      machine.
                    format: int32
                    type: integer
                  rollingOut:
                    description: RollingOut is how many of them are rebooting into
                      one of its changes.
                    format: int32
                    type: integer
                  selected:
                    description: Selected is how many pools the policy selects.
                    format: int32
                    type: integer
                required:
                - done
                - rollingOut
                - selected
                type: object
              pools:
                description: Pools are the first 20, by name.
                items:
                  description: PoolStatus is the state of one MachineConfigPool.
                  properties:
                    keptSettings:
                      description: KeptSettings names what other writers have added
                        to posture's object, and posture keeps.
                      maxLength: 2048
                      type: string
                    kubeletConfig:
                      description: KubeletConfig is the name of posture's object for
                        the pool.
                      type: string
                    machines:
                      description: Machines is how many machines the pool has.
                      format: int32
                      type: integer
                    mergedFrom:
                      description: MergedFrom is the other KubeletConfig whose settings
                        it carries.
                      type: string
                    message:
                      description: Message says what happened, to what, and what to
                        do next.
                      maxLength: 2048
                      type: string
                    name:
                      description: Name is the pool's.
                      maxLength: 253
                      type: string
                    state:
                      description: State is how far the pool is from having the profile.
                      enum:
                      - Pending
                      - RollingOut
                      - Paused
                      - Degraded
                      - Failed
                      - Shadowed
                      - Held
                      - Contested
                      - Ambiguous
                      - Overlap
                      - WouldReboot
                      - Done
                      - NoMachines
                      type: string
                    updatedMachines:
                      description: UpdatedMachines is how many of them are known to
                        have the content.
                      format: int32
                      type: integer
                  required:
                  - machines
                  - message
                  - name
                  - state
                  - updatedMachines
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              records:
                description: Records are the operator's memory, by pool. Removing
                  them resets the count of repairs.
                items:
                  description: PoolRecord is what the operator remembers of a pool
                    across restarts.
                  properties:
                    delivered:
                      description: Delivered is true once every machine has had that
                        content, so that a later rollout is known to be another's.
                      type: boolean
                    kept:
                      description: |-
                        Kept is the part of the KubeletConfig's spec that other writers have added, as JSON. It is put back if the
                        object is deleted.
                      maxLength: 4096
                      type: string
                    outdated:
                      description: |-
                        Outdated is the pool's rendered configuration from before that content. It tells the old from the new where no
                        kubelet.conf can be found to compare.
                      type: string
                    pool:
                      description: Pool is its name.
                      maxLength: 253
                      type: string
                    repairing:
                      description: Repairing is true from when the last repair is
                        counted until it is written, so that it counts once.
                      type: boolean
                    repairs:
                      description: Repairs are those of the last 24 hours, oldest
                        first.
                      items:
                        description: PoolRepair is one time that posture had to undo
                          or outrank another writer.
                        properties:
                          cause:
                            description: Cause says who did what.
                            maxLength: 2048
                            type: string
                          time:
                            description: Time is when.
                            format: date-time
                            type: string
                        required:
                        - cause
                        - time
                        type: object
                      maxItems: 3
                      type: array
                      x-kubernetes-list-type: atomic
                    takeoverTime:
                      description: TakeoverTime is when the policy may begin to act
                        on a pool that was another policy's.
                      format: date-time
                      type: string
                    written:
                      description: Written is a digest of the content last written.
                        Having to write the same again is a repair.
                      type: string
                    yielded:
                      description: Yielded is true from when another policy is seen
                        to act on the pool until this one does.
                      type: boolean
                  required:
                  - pool
                  type: object
                maxItems: 200
                type: array
                x-kubernetes-list-type: atomic
              requested:
                description: Requested is the profile before the clamp.
                properties:
                  ciphers:
                    description: Ciphers are its cipher suites.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  minTLSVersion:
                    description: MinTLSVersion is its minimum version.
                    enum:
                    - VersionTLS10
                    - VersionTLS11
                    - VersionTLS12
                    - VersionTLS13
                    type: string
                  type:
                    description: Type is the profile's type.
                    enum:
                    - Old
                    - Intermediate
                    - Modern
                    - Custom
                    type: string
                required:
                - minTLSVersion
                - type
                type: object
              source:
                description: Source is where the requested profile came from.
                enum:
                - Spec
                - APIServer
                - Default
                type: string
              tlsCipherSuites:
                description: 'TLSCipherSuites is what kubelet.conf will hold: IANA
                  names.'
                items:
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              tlsCurvePreferences:
                description: 'TLSCurvePreferences is what kubelet.conf will hold of
                  the profile''s groups: their IANA numbers.'
                items:
                  format: int32
                  type: integer
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              tlsMinVersion:
                description: TLSMinVersion is what kubelet.conf will hold.
                enum:
                - VersionTLS10
                - VersionTLS11
                - VersionTLS12
                - VersionTLS13
                type: string
              unreachedPools:
                description: |-
                  UnreachedPools are the first 20 custom pools that seem to inherit from a selected pool, but do not get its
                  profile, and that no policy acts on.
                items:
                  description: UnreachedPool is a custom pool that takes the MachineConfigs
                    of a selected pool, but not its TLS profile.
                  properties:
                    message:
                      description: Message says why, and what to do.
                      maxLength: 2048
                      type: string
                    name:
                      description: Name is the pool's.
                      maxLength: 253
                      type: string
                  required:
                  - message
                  - name
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              verification:
                description: Verification is what the kubelets were last seen to accept.
                  It is there while spec.verify is.
                properties:
                  differing:
                    description: Differing is how many accept more or less.
                    format: int32
                    type: integer
                  differingNodes:
                    description: DifferingNodes are the first 20 that differ, by name.
                    items:
                      description: UnverifiedNode is a node whose kubelet differs
                        from the profile, or could not be reached.
                      properties:
                        message:
                          description: Message lists the differences, or gives the
                            error.
                          maxLength: 2048
                          type: string
                        name:
                          description: Name is the node's.
                          maxLength: 253
                          type: string
                        pool:
                          description: Pool is the node's MachineConfigPool.
                          maxLength: 253
                          type: string
                      required:
                      - message
                      - name
                      - pool
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  matching:
                    description: Matching is how many of them accept just what the
                      profile allows.
                    format: int32
                    type: integer
                  nodes:
                    description: Nodes is how many nodes the policy's pools have.
                    format: int32
                    type: integer
                  time:
                    description: 'Time is that of the oldest answer: every node that
                      is counted here was asked then or later.'
                    format: date-time
                    type: string
                  unreachable:
                    description: Unreachable is how many gave no whole answer.
                    format: int32
                    type: integer
                  unreachableNodes:
                    description: UnreachableNodes are the first 20 that could not
                      be reached, by name.
                    items:
                      description: UnverifiedNode is a node whose kubelet differs
                        from the profile, or could not be reached.
                      properties:
                        message:
                          description: Message lists the differences, or gives the
                            error.
                          maxLength: 2048
                          type: string
                        name:
                          description: Name is the node's.
                          maxLength: 253
                          type: string
                        pool:
                          description: Pool is the node's MachineConfigPool.
                          maxLength: 253
                          type: string
                      required:
                      - message
                      - name
                      - pool
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - differing
                - matching
                - nodes
                - time
                - unreachable
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

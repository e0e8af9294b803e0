# Written by `make bundle` from config/. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  name: usergroupresolutions.posture-operator.io
spec:
  group: posture-operator.io
  names:
    categories:
    - posture
    kind: UserGroupResolution
    listKind: UserGroupResolutionList
    plural: usergroupresolutions
    shortNames:
    - ugr
    singular: usergroupresolution
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.coveredNamespaces
      name: Namespaces
      type: integer
    - jsonPath: .spec.onForgery
      name: Forgery
      type: string
    - jsonPath: .spec.failurePolicy
      name: Failure
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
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
        description: UserGroupResolution stamps pods and workloads with the user who
          really created them, and that user's groups.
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
            description: UserGroupResolutionSpec says where pods and workloads are
              stamped with their creator, and who is trusted.
            properties:
              controllers:
                description: Controllers are more kinds to stamp, whose children inherit
                  the stamp.
                items:
                  description: OwnerController is a namespaced kind that owns pods
                    or workloads, and the account that creates them for it.
                  properties:
                    group:
                      description: Group is the kind's API group, such as sparkoperator.k8s.io.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    kind:
                      description: Kind is its name, such as SparkApplication.
                      maxLength: 63
                      pattern: ^[A-Z][A-Za-z0-9]*$
                      type: string
                    serviceAccount:
                      description: ServiceAccount is the account that the kind's controller
                        runs as.
                      properties:
                        name:
                          description: Name is the account's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        namespace:
                          description: Namespace is the account's namespace.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - name
                      - namespace
                      type: object
                  required:
                  - group
                  - kind
                  - serviceAccount
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: must not list the same kind and account twice
                  rule: self.all(a, self.exists_one(b, a == b))
              delegates:
                description: Delegates may state any identity on what they create,
                  and may hand a workload to someone else.
                properties:
                  groups:
                    description: Groups are patterns for the groups that the API server
                      reports for the requester.
                    items:
                      description: NamePattern is a regular expression, in RE2's syntax,
                        that must match the whole of a name.
                      maxLength: 256
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: must be a regular expression, such as team-.*
                        rule: '''x''.matches(self) in [true, false]'
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: Users are patterns for the requester's name.
                    items:
                      description: NamePattern is a regular expression, in RE2's syntax,
                        that must match the whole of a name.
                      maxLength: 256
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: must be a regular expression, such as team-.*
                        rule: '''x''.matches(self) in [true, false]'
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              failurePolicy:
                default: Fail
                description: |-
                  FailurePolicy is Fail, which refuses a request while the webhook, an owner or a group source cannot be reached,
                  or Ignore, which lets it through. With Ignore a stamp can be forged while the webhook is down. With Fail, the
                  pods that the cluster itself needs still start, without a stamp.
                enum:
                - Fail
                - Ignore
                type: string
              groupLabel:
                description: GroupLabel is a label in which pods get one of their
                  user's groups.
                properties:
                  groups:
                    description: |-
                      Groups are names, not patterns. The label holds the first of them that is in the pod's stamp, and is left off if
                      there is none.
                    items:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    maxItems: 1000
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  key:
                    description: Key is the label's key.
                    maxLength: 317
                    type: string
                    x-kubernetes-validations:
                    - message: must be a label key, such as example.com/team
                      rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
                required:
                - groups
                - key
                type: object
              groups:
                default:
                  sources:
                  - request
                description: Groups says which groups go into a stamp.
                properties:
                  exclude:
                    description: Exclude drops the groups that match one of these
                      patterns, even if they are included.
                    items:
                      description: NamePattern is a regular expression, in RE2's syntax,
                        that must match the whole of a name.
                      maxLength: 256
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: must be a regular expression, such as team-.*
                        rule: '''x''.matches(self) in [true, false]'
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  include:
                    description: Include keeps only the groups that match one of these
                      patterns. Empty keeps all.
                    items:
                      description: NamePattern is a regular expression, in RE2's syntax,
                        that must match the whole of a name.
                      maxLength: 256
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: must be a regular expression, such as team-.*
                        rule: '''x''.matches(self) in [true, false]'
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  ldap:
                    description: LDAP is the directory to ask.
                    properties:
                      bindSecretName:
                        description: |-
                          BindSecretName names a Secret in the operator's namespace, whose key username holds the DN to bind as, and
                          password its password. It is read anew for each connection. Empty searches anonymously.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      ca:
                        description: CA holds the certificates, as PEM, of the authorities
                          to trust for the server. Empty trusts the public ones.
                        maxLength: 65536
                        type: string
                        x-kubernetes-validations:
                        - message: must hold certificates as PEM, not in base64, and
                            no private key
                          rule: self.contains('-----BEGIN CERTIFICATE-----') && !self.contains('PRIVATE
                            KEY')
                      cache:
                        default: {}
                        description: Cache says how long answers are kept.
                        properties:
                          maxStale:
                            default: 1h
                            description: MaxStale is the greatest age of an answer
                              that is used while the directory cannot be searched.
                            maxLength: 24
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration from 0s to 168h
                              rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$')
                                && duration(self) <= duration('168h')
                          negativeTTL:
                            default: 1m
                            description: NegativeTTL is how long it is remembered
                              that a user has no entry.
                            maxLength: 24
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration from 0s to 24h
                              rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$')
                                && duration(self) <= duration('24h')
                          ttl:
                            default: 5m
                            description: TTL is how long a user's groups are used
                              before the directory is asked again.
                            maxLength: 24
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration from 0s to 24h
                              rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$')
                                && duration(self) <= duration('24h')
                        type: object
                      groupNames:
                        description: |-
                          GroupNames is Short, the default, for names such as admins, or DN, which keeps groups of the same name in
                          different OUs apart.
                        enum:
                        - Short
                        - DN
                        type: string
                      groupSearch:
                        description: GroupSearch finds the groups that list the user.
                          Without it, the groups are those in the user's memberOf.
                        properties:
                          baseDN:
                            description: BaseDN is the subtree to search.
                            maxLength: 1024
                            minLength: 1
                            type: string
                          filter:
                            description: Filter is one more condition that a group
                              must meet.
                            maxLength: 1024
                            type: string
                            x-kubernetes-validations:
                            - message: must be an LDAP filter in parentheses, such
                                as (objectClass=person)
                              rule: self.startsWith('(') && self.endsWith(')')
                          memberAttribute:
                            description: MemberAttribute lists the members. The default
                              is member for RFC2307bis, and memberUid for RFC2307.
                            maxLength: 64
                            pattern: ^[A-Za-z][-A-Za-z0-9]*$
                            type: string
                          nameAttribute:
                            default: cn
                            description: NameAttribute holds the group's name.
                            maxLength: 64
                            pattern: ^[A-Za-z][-A-Za-z0-9]*$
                            type: string
                          schema:
                            default: RFC2307bis
                            description: Schema is RFC2307bis, where a group lists
                              its members by DN, or RFC2307, where it lists them by
                              name.
                            enum:
                            - RFC2307bis
                            - RFC2307
                            type: string
                        required:
                        - baseDN
                        type: object
                      nestingDepth:
                        default: 0
                        description: NestingDepth is how many levels of groups that
                          hold groups are followed. Cycles are harmless.
                        format: int32
                        maximum: 16
                        minimum: 0
                        type: integer
                      timeout:
                        default: 3s
                        description: Timeout bounds one user's whole lookup, from
                          100ms to 6s. The API server waits 10s for the webhook.
                        maxLength: 24
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration from 100ms to 6s
                          rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s))+$')
                            && duration(self) >= duration('100ms') && duration(self)
                            <= duration('6s')
                      url:
                        description: URL is ldaps://host[:port], or ldap://host[:port]
                          for StartTLS. Nothing is sent in the clear.
                        maxLength: 300
                        type: string
                        x-kubernetes-validations:
                        - message: must be ldaps://host[:port], or ldap://host[:port]
                            for StartTLS
                          rule: self.matches('^ldaps?://([-A-Za-z0-9._]+|[[][0-9A-Fa-f:.]+[]])(:[0-9]{1,5})?/?$')
                      userSearch:
                        description: UserSearch finds the user's entry.
                        properties:
                          baseDN:
                            description: BaseDN is the subtree to search.
                            maxLength: 1024
                            minLength: 1
                            type: string
                          filter:
                            description: Filter is one more condition that the entry
                              must meet.
                            maxLength: 1024
                            type: string
                            x-kubernetes-validations:
                            - message: must be an LDAP filter in parentheses, such
                                as (objectClass=person)
                              rule: self.startsWith('(') && self.endsWith(')')
                          memberOfAttribute:
                            default: memberOf
                            description: |-
                              MemberOfAttribute lists the DNs of an entry's groups. It is used when there is no groupSearch, and the first
                              value in each DN is the group's name.
                            maxLength: 64
                            pattern: ^[A-Za-z][-A-Za-z0-9]*$
                            type: string
                          nameAttribute:
                            default: uid
                            description: NameAttribute holds the name that Kubernetes
                              knows the user by.
                            maxLength: 64
                            pattern: ^[A-Za-z][-A-Za-z0-9]*$
                            type: string
                        required:
                        - baseDN
                        type: object
                    required:
                    - url
                    - userSearch
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .nestingDepth
                      message: must be 0 with the schema RFC2307, whose groups hold
                        only users
                      rule: self.nestingDepth == 0 || !has(self.groupSearch) || self.groupSearch.schema
                        != 'RFC2307'
                  sources:
                    default:
                    - request
                    description: Sources are request, for the groups that the API
                      server reports; openShift, for Group objects; and ldap.
                    items:
                      description: GroupSource is a place where a user's groups are
                        found.
                      enum:
                      - request
                      - openShift
                      - ldap
                      type: string
                    maxItems: 3
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                type: object
                x-kubernetes-validations:
                - fieldPath: .ldap
                  message: is required when sources holds ldap
                  reason: FieldValueRequired
                  rule: '!(''ldap'' in self.sources) || has(self.ldap)'
                - fieldPath: .sources
                  message: must hold ldap when spec.groups.ldap is set
                  rule: '!has(self.ldap) || ''ldap'' in self.sources'
              legacyLabel:
                default: {}
                description: LegacyLabel is for setups that name the user in a label.
                properties:
                  key:
                    default: yunikorn.apache.org/username
                    description: Key is the label's key.
                    maxLength: 317
                    type: string
                    x-kubernetes-validations:
                    - message: must be a label key, such as example.com/user
                      rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
                  policy:
                    default: Ignore
                    description: |-
                      Policy is Ignore; Allow, under which the label names the user, whoever wrote it; or Deny, which refuses a new
                      object that carries it.
                    enum:
                    - Ignore
                    - Allow
                    - Deny
                    type: string
                type: object
              namespaceSelector:
                description: |-
                  NamespaceSelector picks the namespaces; {} selects all. The operator's own namespace, kube-*, openshift and
                  openshift-* are never covered.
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
              onForgery:
                default: Replace
                description: OnForgery is Replace, which corrects a claim to another
                  user's name and warns, or Deny.
                enum:
                - Replace
                - Deny
                type: string
              priority:
                description: 'Priority decides which policy acts in a namespace that
                  several select: the higher, and on a tie the older.'
                format: int32
                type: integer
              restorers:
                description: |-
                  Restorers create objects from backups. What they create keeps its stamp only if its seal was good, and is never
                  stamped with their own name. A requester who is listed here is no delegate.
                properties:
                  groups:
                    description: Groups are patterns for the groups that the API server
                      reports for the requester.
                    items:
                      description: NamePattern is a regular expression, in RE2's syntax,
                        that must match the whole of a name.
                      maxLength: 256
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: must be a regular expression, such as team-.*
                        rule: '''x''.matches(self) in [true, false]'
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: Users are patterns for the requester's name.
                    items:
                      description: NamePattern is a regular expression, in RE2's syntax,
                        that must match the whole of a name.
                      maxLength: 256
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: must be a regular expression, such as team-.*
                        rule: '''x''.matches(self) in [true, false]'
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              userLabel:
                description: |-
                  UserLabel is the key of a label in which pods also get their verified user. A name that is no valid label value
                  is shortened and given a hash.
                maxLength: 317
                type: string
                x-kubernetes-validations:
                - message: must be a label key, such as example.com/user
                  rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
            required:
            - namespaceSelector
            type: object
            x-kubernetes-validations:
            - fieldPath: .userLabel
              message: must differ from spec.groupLabel.key
              rule: '!has(self.userLabel) || !has(self.groupLabel) || self.userLabel
                != self.groupLabel.key'
            - fieldPath: .legacyLabel.policy
              message: must be Ignore while userLabel or groupLabel has the same key
              rule: self.legacyLabel.policy == 'Ignore' || (!has(self.userLabel) ||
                self.userLabel != self.legacyLabel.key) && (!has(self.groupLabel)
                || self.groupLabel.key != self.legacyLabel.key)
          status:
            default:
              observedGeneration: -1
            description: UserGroupResolutionStatus says what the policy covers.
            properties:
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
              controllers:
                description: Controllers has an entry for each kind in spec.controllers.
                items:
                  description: ControllerStatus says whether the children of one kind
                    in spec.controllers can inherit.
                  properties:
                    kind:
                      description: Kind is the kind and its group, such as Workflow.argoproj.io.
                      maxLength: 317
                      type: string
                    message:
                      description: Message says what to do, with the RBAC rule to
                        add if one is missing.
                      maxLength: 2048
                      type: string
                    reason:
                      description: Reason is Synced, APIMissing, PermissionDenied
                        or InvalidSpec.
                      maxLength: 64
                      type: string
                  required:
                  - kind
                  - reason
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              coveredNamespaces:
                description: CoveredNamespaces is how many namespaces are stamped
                  under this policy.
                format: int32
                type: integer
              critical:
                description: |-
                  Critical lists the selected namespaces with a workload that the cluster may need, such as its network's, and
                  whose template names a user. Such pods start while the webhook is down only once that name is taken out.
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
              excluded:
                description: Excluded lists the selected namespaces that another writer,
                  such as AKS, has taken out of the webhook's selector.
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
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              overlapping:
                description: Overlapping lists the selected namespaces that another
                  policy covers.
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
              publicSealKeys:
                description: PublicSealKeys are the keys that the commands check seals
                  with, between commas.
                maxLength: 1024
                type: string
              sealKeys:
                description: SealKeys are the IDs of the keys whose seals are trusted.
                  The first signs new ones.
                items:
                  maxLength: 8
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              unverifiedLabels:
                description: UnverifiedLabels lists the namespaces with a pod whose
                  user or group label its stamp does not bear out.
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
        x-kubernetes-validations:
        - message: metadata.name must have at most 200 characters, since it becomes
            part of a webhook's name
          rule: size(self.metadata.name) <= 200
    served: true
    storage: true
    subresources:
      status: {}

# What the released CRDs made of policies.yaml. See README.md.
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata: {name: least-labels}
spec:
  conflicts: Yield
  modes: [audit, warn]
  namespaceSelector: {}
  settleTime: 10m
  source: SCC
  tighten: WhenPodsPass
  version: latest
---
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata: {name: every-label-field}
spec:
  conflicts: Overwrite
  dryRun: true
  loosest: baseline
  modes: [enforce, audit, warn]
  namespaceSelector:
    matchExpressions:
    - key: stage
      operator: NotIn
      values: [test]
    matchLabels: {team: shop}
  optInOperatorNamespaces: true
  settleTime: 90s
  source: Workloads
  tighten: Always
  version: v1.30
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: least-tls}
spec:
  clamp: {maxVersion: VersionTLS12, minVersion: VersionTLS11}
  machineConfigPoolSelector: {}
  otherConfigs: Merge
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: every-tls-field}
spec:
  clamp: {maxVersion: VersionTLS13, minVersion: VersionTLS10}
  dryRun: true
  machineConfigPoolSelector:
    matchExpressions:
    - key: stage
      operator: NotIn
      values: [test]
    matchLabels: {pools.operator.machineconfiguration.openshift.io/worker: ''}
  otherConfigs: Hold
  tlsSecurityProfile:
    custom:
      ciphers: [ECDHE-RSA-AES128-GCM-SHA256, 'tls_aes_128_gcm_sha256:ECDHE-ECDSA-AES128-SHA']
      groups: [X25519MLKEM768, X25519]
      minTLSVersion: VersionTLS12
    type: Custom
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: old}
spec:
  clamp: {maxVersion: VersionTLS12, minVersion: VersionTLS11}
  machineConfigPoolSelector: {}
  otherConfigs: Merge
  tlsSecurityProfile:
    old: {}
    type: Old
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: intermediate}
spec:
  clamp: {maxVersion: VersionTLS12, minVersion: VersionTLS11}
  machineConfigPoolSelector: {}
  otherConfigs: Merge
  tlsSecurityProfile:
    intermediate: {}
    type: Intermediate
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: modern}
spec:
  clamp: {maxVersion: VersionTLS12, minVersion: VersionTLS11}
  machineConfigPoolSelector: {}
  otherConfigs: Merge
  tlsSecurityProfile:
    modern: {}
    type: Modern
---
apiVersion: posture-operator.io/v1alpha1
kind: UserGroupResolution
metadata: {name: least-stamps}
spec:
  failurePolicy: Fail
  groups:
    sources: [request]
  legacyLabel: {key: yunikorn.apache.org/username, policy: Ignore}
  namespaceSelector: {}
  onForgery: Replace
---
apiVersion: posture-operator.io/v1alpha1
kind: UserGroupResolution
metadata: {name: least-ldap}
spec:
  failurePolicy: Fail
  groups:
    ldap:
      cache: {maxStale: 1h, negativeTTL: 1m, ttl: 5m}
      groupSearch: {baseDN: dc=example, nameAttribute: cn, schema: RFC2307bis}
      nestingDepth: 0
      timeout: 3s
      url: ldap://ldap.example
      userSearch: {baseDN: dc=example, memberOfAttribute: memberOf, nameAttribute: uid}
    sources: [ldap]
  legacyLabel: {key: yunikorn.apache.org/username, policy: Ignore}
  namespaceSelector: {}
  onForgery: Replace
---
apiVersion: posture-operator.io/v1alpha1
kind: UserGroupResolution
metadata: {name: every-stamp-field}
spec:
  controllers:
  - group: argoproj.io
    kind: Workflow
    serviceAccount: {name: controller, namespace: argo}
  delegates:
    groups: [deployers]
    users: ['system:serviceaccount:ci:.*']
  failurePolicy: Ignore
  groups:
    exclude: ['system:.*']
    include: [team-.*]
    ldap:
      bindSecretName: ldap-bind
      ca: |
        -----BEGIN CERTIFICATE-----
        MIIBrjCCAVOgAwIBAgIUXNpg3ECWUBe9HG4t1V3TBrJQ51cwCgYIKoZIzj0EAwIw
        MjEwMC4GA1UEAxMncG9zdHVyZSB3ZWJob29rIENBIDIwMDAtMDEtMDFUMDA6MDA6
        MDBaMCAXDTk5MTIzMTIzMDAwMFoYDzIyNDkxMTAxMDAwMDAwWjAyMTAwLgYDVQQD
        Eydwb3N0dXJlIHdlYmhvb2sgQ0EgMjAwMC0wMS0wMVQwMDowMDowMFowWTATBgcq
        hkjOPQIBBggqhkjOPQMBBwNCAAT2lnBiOrMbmKEr0Nz3DH2l510GB4ApzAExF1Oh
        uQuEk1BdMTyHSmizqQgKHWMO8gVpU1YvrTx8UlTQSdubvw3Qo0UwQzAOBgNVHQ8B
        Af8EBAMCAgQwEgYDVR0TAQH/BAgwBgEB/wIBADAdBgNVHQ4EFgQUb2rkFRiBuzJa
        pX1AZjkLQPHbEPswCgYIKoZIzj0EAwIDSQAwRgIhAIfbtRqnSH792h5nzHMPjAwy
        DCb8Yo2F3Rg1qyFskmT6AiEA3a7jJVyGOYBCoU+Lrp9V1PA1MpqsPCy+AI8dab7z
        bOo=
        -----END CERTIFICATE-----
      cache: {maxStale: 2h, negativeTTL: 10s, ttl: 1m}
      groupSearch: {baseDN: 'ou=groups,dc=example', filter: (objectClass=group), memberAttribute: uniqueMember, nameAttribute: ou, schema: RFC2307bis}
      nestingDepth: 2
      timeout: 2s
      url: ldaps://ldap.example:636
      userSearch: {baseDN: 'ou=people,dc=example', filter: (objectClass=person), memberOfAttribute: isMemberOf, nameAttribute: mail}
    sources: [request, openShift, ldap]
  legacyLabel: {key: example.com/user, policy: Allow}
  namespaceSelector:
    matchExpressions:
    - key: stage
      operator: NotIn
      values: [test]
    matchLabels: {team: shop}
  onForgery: Deny

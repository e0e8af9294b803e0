# Each kind with only its required fields, and with every field of the release.
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata: {name: least-labels}
spec: {namespaceSelector: {}}
---
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata: {name: every-label-field}
spec:
  namespaceSelector:
    matchLabels: {team: shop}
    matchExpressions: [{key: stage, operator: NotIn, values: [test]}]
  source: Workloads
  loosest: baseline
  modes: [enforce, audit, warn]
  version: v1.30
  tighten: Always
  conflicts: Overwrite
  settleTime: 90s
  optInOperatorNamespaces: true
  dryRun: true
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: least-tls}
spec: {machineConfigPoolSelector: {}}
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: every-tls-field}
spec:
  machineConfigPoolSelector:
    matchLabels: {pools.operator.machineconfiguration.openshift.io/worker: ""}
    matchExpressions: [{key: stage, operator: NotIn, values: [test]}]
  tlsSecurityProfile:
    type: Custom
    custom:
      minTLSVersion: VersionTLS12
      ciphers: [ECDHE-RSA-AES128-GCM-SHA256, "tls_aes_128_gcm_sha256:ECDHE-ECDSA-AES128-SHA"]
      groups: [X25519MLKEM768, X25519]
  clamp: {minVersion: VersionTLS10, maxVersion: VersionTLS13}
  otherConfigs: Hold
  dryRun: true
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: old}
spec: {machineConfigPoolSelector: {}, tlsSecurityProfile: {type: Old, old: {}}}
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: intermediate}
spec: {machineConfigPoolSelector: {}, tlsSecurityProfile: {type: Intermediate, intermediate: {}}}
---
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: modern}
spec: {machineConfigPoolSelector: {}, tlsSecurityProfile: {type: Modern, modern: {}}, clamp: {}}
---
apiVersion: posture-operator.io/v1alpha1
kind: UserGroupResolution
metadata: {name: least-stamps}
spec: {namespaceSelector: {}}
---
apiVersion: posture-operator.io/v1alpha1
kind: UserGroupResolution
metadata: {name: least-ldap}
spec:
  namespaceSelector: {}
  groups:
    sources: [ldap]
    ldap: {url: "ldap://ldap.example", userSearch: {baseDN: dc=example}, groupSearch: {baseDN: dc=example}}
---
apiVersion: posture-operator.io/v1alpha1
kind: UserGroupResolution
metadata: {name: every-stamp-field}
spec:
  namespaceSelector:
    matchLabels: {team: shop}
    matchExpressions: [{key: stage, operator: NotIn, values: [test]}]
  onForgery: Deny
  failurePolicy: Ignore
  legacyLabel: {key: example.com/user, policy: Allow}
  delegates: {users: ["system:serviceaccount:ci:.*"], groups: [deployers]}
  controllers:
  - {group: argoproj.io, kind: Workflow, serviceAccount: {namespace: argo, name: controller}}
  groups:
    sources: [request, openShift, ldap]
    include: ["team-.*"]
    exclude: ["system:.*"]
    ldap:
      url: ldaps://ldap.example:636
      bindSecretName: ldap-bind
      timeout: 2s
      nestingDepth: 2
      cache: {ttl: 1m, negativeTTL: 10s, maxStale: 2h}
      userSearch: {baseDN: "ou=people,dc=example", filter: (objectClass=person), nameAttribute: mail, memberOfAttribute: isMemberOf}
      groupSearch: {baseDN: "ou=groups,dc=example", filter: (objectClass=group), nameAttribute: ou, memberAttribute: uniqueMember, schema: RFC2307bis}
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

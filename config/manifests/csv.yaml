# What people write of the ClusterServiceVersion. `make bundle` adds the version, images, icon, examples, descriptors,
# rules and Deployment.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
  annotations:
    capabilities: Seamless Upgrades
    categories: Security
    certified: "false"
    # Set at each release. It is not the time of the build, so that the bundle can be reproduced.
    createdAt: "2026-12-31T00:00:00Z"
    description: Keeps Pod Security labels, kubelet TLS and the user behind each pod true, without breaking what runs.
    repository: https://github.com/posture-operator/posture
    support: Community
    features.operators.openshift.io/cnf: "false"
    features.operators.openshift.io/cni: "false"
    features.operators.openshift.io/csi: "false"
    features.operators.openshift.io/fips-compliant: "false"
    features.operators.openshift.io/proxy-aware: "false"
    features.operators.openshift.io/tls-profiles: "true"
    features.operators.openshift.io/token-auth-aws: "false"
    features.operators.openshift.io/token-auth-azure: "false"
    features.operators.openshift.io/token-auth-gcp: "false"
spec:
  displayName: posture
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

    Creating or changing a TLSProfilePolicy **reboots every node** of its pools. Set `dryRun: true` to see
    which. A UserGroupResolution fails closed: while the operator is down, no pod starts in its namespaces.

    ### Before you uninstall

    The webhook goes with the operator. Labels, stamps and KubeletConfigs stay, so no node reboots. OLM v1 also
    deletes the CRDs, and so every policy. To undo what a policy has done, first set `handBack: true` on it.
  keywords: [security, pod security, scc, tls, kubelet, ldap, yunikorn]
  maturity: alpha
  minKubeVersion: 1.30.0
  provider:
    name: The posture project
    url: https://github.com/posture-operator/posture
  maintainers:
  - name: The posture project
    email: maintainers@posture-operator.io
  links:
  - name: Source
    url: https://github.com/posture-operator/posture
  - name: Documentation
    url: https://github.com/posture-operator/posture/tree/main/docs
  installModes:
  - {type: OwnNamespace, supported: false}
  - {type: SingleNamespace, supported: false}
  - {type: MultiNamespace, supported: false}
  - {type: AllNamespaces, supported: true}
  customresourcedefinitions:
    owned:
    - kind: PodSecurityPolicySync
      displayName: Pod Security Policy Sync
      resources:
      - {kind: Namespace, version: v1}
    - kind: TLSProfilePolicy
      displayName: TLS Profile Policy
      resources:
      - {kind: KubeletConfig, version: v1, name: kubeletconfigs.machineconfiguration.openshift.io}
    - kind: UserGroupResolution
      displayName: User Group Resolution
      resources:
      - {kind: MutatingWebhookConfiguration, version: v1}

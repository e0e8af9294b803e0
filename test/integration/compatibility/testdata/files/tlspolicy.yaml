apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata: {name: workers}
spec:
  machineConfigPoolSelector:
    matchLabels: {pools.operator.machineconfiguration.openshift.io/worker: ""}
  tlsSecurityProfile:
    type: Custom
    custom:
      minTLSVersion: VersionTLS10
      ciphers: [ECDHE-ECDSA-AES128-GCM-SHA256, ECDHE-ECDSA-AES128-SHA]

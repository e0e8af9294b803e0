# A profile that allows TLS 1.0, names a cipher that kubelets lack, and leaves out the one that HTTP/2 needs.
apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata: {name: workers}
spec:
  machineConfigPoolSelector:
    matchLabels: {pools.operator.machineconfiguration.openshift.io/worker: ""}
  tlsSecurityProfile:
    type: Custom
    custom:
      minTLSVersion: VersionTLS10
      ciphers: [ECDHE-ECDSA-AES128-SHA, DHE-RSA-AES128-GCM-SHA256]

apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata:
  name: workers
spec:
  kubeletConfig:
    maxPods: 500
  tlsSecurityProfile:
    type: Custom
    custom:
      minTLSVersion: VersionTLS10
      ciphers:
      - ECDHE-RSA-AES256-GCM-SHA384
      - DHE-RSA-AES128-GCM-SHA256

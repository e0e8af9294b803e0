apiVersion: v2
name: posture-operator
description: Keeps Pod Security labels, kubelet TLS and the user behind each pod true, without breaking what runs.
type: application
version: 0.3.0
appVersion: v0.3.0
kubeVersion: '>=1.30.0-0'
home: https://github.com/posture-operator/posture
icon: https://raw.githubusercontent.com/posture-operator/posture/main/config/manifests/icon.svg
sources:
- https://github.com/posture-operator/posture
keywords: [security, pod-security, tls, kubelet, ldap, yunikorn, operator]

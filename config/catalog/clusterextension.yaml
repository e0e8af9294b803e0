# OLM v1, after installer.yaml. Deleting this deletes the CRDs, and so every policy.
apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata:
  name: posture-operator
spec:
  namespace: posture-system
  serviceAccount:
    name: posture-installer
  source:
    sourceType: Catalog
    catalog:
      packageName: posture-operator
      channels: [stable]
      selector:
        matchLabels:
          olm.operatorframework.io/metadata.name: posture

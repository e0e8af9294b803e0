# OLM v1.
apiVersion: olm.operatorframework.io/v1
kind: ClusterCatalog
metadata:
  name: posture
spec:
  source:
    type: Image
    image:
      ref: ghcr.io/posture-operator/posture-catalog:v0.3.0

# OLM v0. Outside OpenShift, the namespace for catalogs is olm.
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: posture
  namespace: openshift-marketplace
spec:
  displayName: posture
  publisher: The posture project
  sourceType: grpc
  image: ghcr.io/posture-operator/posture-catalog:v0.3.0
  grpcPodConfig:
    securityContextConfig: restricted
  updateStrategy:
    registryPoll:
      interval: 30m

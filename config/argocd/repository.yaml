# For a private registry, add username and password.
apiVersion: v1
kind: Secret
metadata:
  name: posture-charts
  namespace: argocd
  labels:
    argocd.argoproj.io/secret-type: repository
stringData:
  name: posture
  type: helm
  enableOCI: "true"
  url: ghcr.io/posture-operator/charts

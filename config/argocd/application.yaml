apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: posture
  namespace: argocd
  # Deleting the Application removes the operator and its webhook. The CRDs and the policies stay.
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  project: default
  source:
    repoURL: ghcr.io/posture-operator/charts
    chart: posture-operator
    targetRevision: 0.3.0
  destination:
    server: https://kubernetes.default.svc
    namespace: posture-system
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
    - CreateNamespace=true
    - ServerSideApply=true

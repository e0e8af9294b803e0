apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: argocd}
spec:
  project: default
  destination: {name: staging, namespace: shop}
  source:
    repoURL: https://git.example.com/deploy.git
    path: charts/web
    helm:
      valueFiles: [/argocd/staging-values.yaml]

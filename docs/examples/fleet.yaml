# Applies the policies that you commit under policies/ to every Argo CD cluster with the label "posture: enabled".
# Install the operator in each cluster first. Label clusters one by one to roll out in waves. Removing the label leaves
# the policy in place.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: posture-policy, namespace: argocd}
spec:
  goTemplate: true
  generators:
  - clusters:
      selector:
        matchLabels: {posture: enabled}
  template:
    metadata:
      name: 'posture-policy-{{.nameNormalized}}'
    spec:
      project: default
      source:
        repoURL: https://git.example.com/platform.git
        targetRevision: main
        path: policies
      destination:
        server: '{{.server}}'
      syncPolicy:
        automated: {selfHeal: true}
  syncPolicy:
    preserveResourcesOnDeletion: true

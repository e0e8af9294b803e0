namespace: prod
resources:
- ../base
patches:
- target: {kind: Deployment, name: web}
  patch: |
    - op: add
      path: /spec/template/spec/hostNetwork
      value: true

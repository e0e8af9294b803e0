apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cache
  namespace: prod
spec:
  interval: 1h
  chart:
    spec:
      chart: cache
      sourceRef: {kind: HelmRepository, name: shop}

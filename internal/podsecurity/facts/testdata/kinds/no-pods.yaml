{apiVersion: v1, kind: Service, metadata: {name: web}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}}
---
{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: web}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web}}
---
{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: web}}

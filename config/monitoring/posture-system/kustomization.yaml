# Scraping and alerts for an install by OLM or kubectl: `kubectl apply -k`. It needs the Prometheus Operator's CRDs, which
# is why the bundle cannot hold it. A test holds it equal to what the chart's serviceMonitor and prometheusRule give.
namespace: posture-system
resources:
- metrics_reader.yaml
- service_monitor.yaml
- prometheus_rule.yaml

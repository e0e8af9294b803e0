package main

import (
	"encoding/json"

	"sigs.k8s.io/yaml"
)

// addMonitoring wraps the alerts for the installs that have no chart to do it.
func addMonitoring(out *output, config source) {
	alerts, err := yaml.YAMLToJSONStrict(config.alerts)
	out.check("config/prometheus/alerts.yaml", err)
	out.addYAML("config/monitoring/posture-system/prometheus_rule.yaml", fields{
		"apiVersion": "monitoring.coreos.com/v1", "kind": "PrometheusRule",
		"metadata": fields{"name": config.deployment.Name, "labels": config.deployment.Labels},
		"spec":     json.RawMessage(alerts),
	})
}

resources:
- deployment.yaml
- disruption_budget.yaml
- services.yaml
- metrics_reader.yaml
- report_reader.yaml
- policy_author.yaml

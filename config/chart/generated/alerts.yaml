# Written by `make bundle` from config/. Do not edit.
groups:
- name: posture
  rules:
  - alert: PostureOperatorDown
    expr: absent(up{job="posture-metrics"} == 1)
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: No replica of the posture operator answers.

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
      summary: No replica of the posture operator answers, so new pods in stamped namespaces may be refused.
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureoperatordown
  - alert: PostureNoLeader
    expr: max(leader_election_master_status{name="posture-operator"}) == 0
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: No replica of the posture operator leads, so labels and KubeletConfigs are not kept.
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturenoleader
  - alert: PosturePolicyStalled
    expr: max by (kind) (posture_policies{condition="Stalled"}) > 0
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: A {{ $labels.kind }} is stalled until someone acts.
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturepolicystalled
  - alert: PosturePolicyNotReady
    expr: max by (kind) (posture_policies{condition="Reconciling", kind!="TLSProfilePolicy"}) > 0
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: A {{ $labels.kind }} has been reconciling for half an hour.
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturepolicynotready
  - alert: PosturePodsRefused
    expr: max(posture_podsecurity_findings{finding="refusing"}) > 0
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: "Pod Security is refusing the pods of a controller in {{ $value }} of the synced namespaces."
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturepodsrefused
  - alert: PostureExceptionEnding
    expr: max(posture_podsecurity_exceptions{state="ending"}) > 0
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: "Pod Security exceptions that end within a week: {{ $value }}."
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureexceptionending
  - alert: PostureExceptionOverdue
    expr: max(posture_podsecurity_exceptions{state="overdue"}) > 0
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: "Namespaces that still enforce the level of an exception that has ended: {{ $value }}."
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureexceptionoverdue
  - alert: PostureGuardChanged
    expr: max(posture_podsecurity_exceptions{state=~"unguarded|restored"}) > 0
    labels:
      severity: critical
    annotations:
      summary: "Namespaces whose guard of workload exceptions was deleted or edited: {{ $value }}."
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureguardchanged
  - alert: PostureEnforceHeld
    expr: max(posture_podsecurity_findings{finding="held"}) > 0
    for: 1d
    labels:
      severity: info
    annotations:
      summary: For a day, pods have kept a namespace's enforce label from moving.
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureenforceheld
  - alert: PostureRolloutSlow
    expr: max(posture_policies{condition="Reconciling", kind="TLSProfilePolicy"}) > 0
    for: 12h
    labels:
      severity: warning
    annotations:
      summary: A TLS profile has been on its way to the nodes for 12 hours.
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturerolloutslow
  - alert: PostureKubeletsUnverified
    expr: max(posture_tls_unverified_policies) > 0
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: Some kubelets differ from their TLS profile, or cannot be reached to check it.
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturekubeletsunverified
  - alert: PostureKubeletConfigStale
    expr: max by (kubeletconfig, pool) (posture_tls_left_behind) > 0
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: KubeletConfig {{ $labels.kubeletconfig }} has no policy, and keeps a change to another from pool {{ $labels.pool }}.
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturekubeletconfigstale
  - alert: PostureWebhookUnreachable
    expr: |
      max(posture_webhooks_unreachable) > 0
      or
      sum(rate(apiserver_admission_webhook_rejection_count{name=~".+[.]stamp[.]posture-operator[.]io", error_type="calling_webhook_error"}[5m])) > 0
      or
      sum(rate(apiserver_admission_webhook_fail_open_count{name=~".+[.]stamp[.]posture-operator[.]io"}[5m])) > 0
    for: 10m
    labels:
      severity: critical
    annotations:
      summary: The API server gets no answer from the posture webhook, so pods are refused or go unstamped.
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturewebhookunreachable
  - alert: PostureAdmissionsFailing
    expr: |
      sum(rate(posture_admissions_total{outcome="failed"}[5m]))
      /
      sum(rate(posture_admissions_total[5m])) > 0.05
    for: 10m
    labels:
      severity: critical
    annotations:
      summary: The posture webhook cannot name the creator in more than 5% of requests.
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureadmissionsfailing
  - alert: PostureDirectoryFailing
    expr: |
      sum(rate(posture_ldap_lookup_duration_seconds_count{result="error"}[10m]))
      /
      sum(rate(posture_ldap_lookup_duration_seconds_count[10m])) > 0.5
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: Most LDAP lookups fail.
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturedirectoryfailing
  - alert: PostureCertificateNotRenewed
    expr: |
      min by (certificate) (
        (posture_certificate_expiry_timestamp_seconds - time()) / posture_certificate_validity_seconds
      ) < 0.2
    for: 1h
    labels:
      severity: warning
    annotations:
      summary: The posture webhook's {{ $labels.certificate }} certificate is overdue for renewal.
      runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturecertificatenotrenewed

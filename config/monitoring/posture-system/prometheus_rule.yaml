# Written by `make bundle` from config/. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    app.kubernetes.io/name: posture-operator
  name: posture-operator
spec:
  groups:
  - name: posture
    rules:
    - alert: PostureOperatorDown
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureoperatordown
        summary: No replica of the posture operator answers, so new pods in stamped
          namespaces may be refused.
      expr: absent(up{job="posture-metrics"} == 1)
      for: 5m
      labels:
        severity: critical
    - alert: PostureNoLeader
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturenoleader
        summary: No replica of the posture operator leads, so labels and KubeletConfigs
          are not kept.
      expr: max(leader_election_master_status{name="posture-operator"}) == 0
      for: 10m
      labels:
        severity: warning
    - alert: PosturePolicyStalled
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturepolicystalled
        summary: A {{ $labels.kind }} is stalled until someone acts.
      expr: max by (kind) (posture_policies{condition="Stalled"}) > 0
      for: 15m
      labels:
        severity: warning
    - alert: PosturePolicyNotReady
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturepolicynotready
        summary: A {{ $labels.kind }} has been reconciling for half an hour.
      expr: max by (kind) (posture_policies{condition="Reconciling", kind!="TLSProfilePolicy"})
        > 0
      for: 30m
      labels:
        severity: warning
    - alert: PosturePodsRefused
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturepodsrefused
        summary: Pod Security is refusing the pods of a controller in {{ $value }}
          of the synced namespaces.
      expr: max(posture_podsecurity_findings{finding="refusing"}) > 0
      for: 1m
      labels:
        severity: critical
    - alert: PostureExceptionEnding
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureexceptionending
        summary: 'Pod Security exceptions that end within a week: {{ $value }}.'
      expr: max(posture_podsecurity_exceptions{state="ending"}) > 0
      for: 5m
      labels:
        severity: warning
    - alert: PostureExceptionOverdue
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureexceptionoverdue
        summary: 'Namespaces that still enforce the level of an exception that has
          ended: {{ $value }}.'
      expr: max(posture_podsecurity_exceptions{state="overdue"}) > 0
      for: 5m
      labels:
        severity: warning
    - alert: PostureGuardChanged
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureguardchanged
        summary: 'Namespaces whose guard of workload exceptions was deleted or edited:
          {{ $value }}.'
      expr: max(posture_podsecurity_exceptions{state=~"unguarded|restored"}) > 0
      labels:
        severity: critical
    - alert: PostureEnforceHeld
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureenforceheld
        summary: For a day, pods have kept a namespace's enforce label from moving.
      expr: max(posture_podsecurity_findings{finding="held"}) > 0
      for: 1d
      labels:
        severity: info
    - alert: PostureRolloutSlow
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturerolloutslow
        summary: A TLS profile has been on its way to the nodes for 12 hours.
      expr: max(posture_policies{condition="Reconciling", kind="TLSProfilePolicy"})
        > 0
      for: 12h
      labels:
        severity: warning
    - alert: PostureKubeletsUnverified
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturekubeletsunverified
        summary: Some kubelets differ from their TLS profile, or cannot be reached
          to check it.
      expr: max(posture_tls_unverified_policies) > 0
      for: 30m
      labels:
        severity: warning
    - alert: PostureKubeletConfigStale
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturekubeletconfigstale
        summary: KubeletConfig {{ $labels.kubeletconfig }} has no policy, and keeps
          a change to another from pool {{ $labels.pool }}.
      expr: max by (kubeletconfig, pool) (posture_tls_left_behind) > 0
      for: 5m
      labels:
        severity: warning
    - alert: PostureWebhookUnreachable
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturewebhookunreachable
        summary: The API server gets no answer from the posture webhook, so pods are
          refused or go unstamped.
      expr: |
        max(posture_webhooks_unreachable) > 0
        or
        sum(rate(apiserver_admission_webhook_rejection_count{name=~".+[.]stamp[.]posture-operator[.]io", error_type="calling_webhook_error"}[5m])) > 0
        or
        sum(rate(apiserver_admission_webhook_fail_open_count{name=~".+[.]stamp[.]posture-operator[.]io"}[5m])) > 0
      for: 10m
      labels:
        severity: critical
    - alert: PostureAdmissionsFailing
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureadmissionsfailing
        summary: The posture webhook cannot name the creator in more than 5% of requests.
      expr: |
        sum(rate(posture_admissions_total{outcome="failed"}[5m]))
        /
        sum(rate(posture_admissions_total[5m])) > 0.05
      for: 10m
      labels:
        severity: critical
    - alert: PostureDirectoryFailing
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturedirectoryfailing
        summary: Most LDAP lookups fail.
      expr: |
        sum(rate(posture_ldap_lookup_duration_seconds_count{result="error"}[10m]))
        /
        sum(rate(posture_ldap_lookup_duration_seconds_count[10m])) > 0.5
      for: 10m
      labels:
        severity: warning
    - alert: PostureCertificateNotRenewed
      annotations:
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturecertificatenotrenewed
        summary: The posture webhook's {{ $labels.certificate }} certificate is overdue
          for renewal.
      expr: |
        min by (certificate) (
          (posture_certificate_expiry_timestamp_seconds - time()) / posture_certificate_validity_seconds
        ) < 0.2
      for: 1h
      labels:
        severity: warning

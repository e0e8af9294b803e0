# Run with `make test-alerts`. Each case has a time at which the alert must be silent, and one at which it must fire.
rule_files: [alerts.yaml]
tests:
- name: one replica is enough, and none is not
  interval: 1m
  input_series:
  - series: 'up{job="posture-metrics", pod="a"}'
    values: 0x30
  - series: 'up{job="posture-metrics", pod="b"}'
    values: 1x10 0x20
  alert_rule_test:
  - {eval_time: 14m, alertname: PostureOperatorDown, exp_alerts: []}
  - eval_time: 17m
    alertname: PostureOperatorDown
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: No replica of the posture operator answers, so new pods in stamped namespaces may be refused.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureoperatordown

- name: an election is no outage, and a long lack of a leader is
  interval: 1m
  input_series:
  - series: 'leader_election_master_status{name="posture-operator", pod="a"}'
    values: 1x5 0x40
  - series: 'leader_election_master_status{name="posture-operator", pod="b"}'
    values: 0x7 1x10 0x28
  - series: 'leader_election_master_status{name="another-operator"}'
    values: 1x46
  alert_rule_test:
  - {eval_time: 25m, alertname: PostureNoLeader, exp_alerts: []}
  - eval_time: 30m
    alertname: PostureNoLeader
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: No replica of the posture operator leads, so labels and KubeletConfigs are not kept.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturenoleader

- name: refused pods page within minutes
  interval: 1m
  input_series:
  - series: 'posture_podsecurity_findings{finding="refusing", pod="leader"}'
    values: 0x10 2x20
  - series: 'posture_podsecurity_findings{finding="refusing", pod="follower"}'
    values: 0x30
  alert_rule_test:
  - {eval_time: 11m, alertname: PosturePodsRefused, exp_alerts: []}
  - eval_time: 13m
    alertname: PosturePodsRefused
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: "Pod Security is refusing the pods of a controller in 2 of the synced namespaces."
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturepodsrefused

- name: an exception is announced a week before its end
  interval: 1m
  input_series:
  - series: 'posture_podsecurity_exceptions{state="ending", pod="leader"}'
    values: 0x10 2x20
  - series: 'posture_podsecurity_exceptions{state="ending", pod="follower"}'
    values: 0x30
  alert_rule_test:
  - {eval_time: 15m, alertname: PostureExceptionEnding, exp_alerts: []}
  - eval_time: 17m
    alertname: PostureExceptionEnding
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: "Pod Security exceptions that end within a week: 2."
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureexceptionending

- name: an exception that has ended while its work still fails
  interval: 1m
  input_series:
  - series: 'posture_podsecurity_exceptions{state="overdue", pod="leader"}'
    values: 0x10 2x20
  - series: 'posture_podsecurity_exceptions{state="overdue", pod="follower"}'
    values: 0x30
  alert_rule_test:
  - {eval_time: 15m, alertname: PostureExceptionOverdue, exp_alerts: []}
  - eval_time: 17m
    alertname: PostureExceptionOverdue
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: "Namespaces that still enforce the level of an exception that has ended: 2."
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureexceptionoverdue

- name: a guard that is deleted and put back
  interval: 1m
  input_series:
  - series: 'posture_podsecurity_exceptions{state="restored", pod="leader"}'
    values: 0x10 2x20
  - series: 'posture_podsecurity_exceptions{state="active", pod="leader"}'
    values: 2x10 0x20
  alert_rule_test:
  - {eval_time: 10m, alertname: PostureGuardChanged, exp_alerts: []}
  - eval_time: 12m
    alertname: PostureGuardChanged
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: "Namespaces whose guard of workload exceptions was deleted or edited: 2."
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureguardchanged

- name: two replicas that see a stalled policy make one alert
  interval: 1m
  input_series:
  - series: 'posture_policies{kind="TLSProfilePolicy", condition="Stalled", pod="a"}'
    values: 1x20
  - series: 'posture_policies{kind="TLSProfilePolicy", condition="Stalled", pod="b"}'
    values: 1x20
  - series: 'posture_policies{kind="UserGroupResolution", condition="Stalled", pod="a"}'
    values: 0x20
  - series: 'posture_policies{kind="UserGroupResolution", condition="Ready", pod="a"}'
    values: 1x20
  alert_rule_test:
  - {eval_time: 14m, alertname: PosturePolicyStalled, exp_alerts: []}
  - eval_time: 16m
    alertname: PosturePolicyStalled
    exp_alerts:
    - exp_labels: {severity: warning, kind: TLSProfilePolicy}
      exp_annotations:
        summary: A TLSProfilePolicy is stalled until someone acts.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturepolicystalled

- name: a rollout may take longer than the other kinds
  interval: 1m
  input_series:
  - series: 'posture_policies{kind="TLSProfilePolicy", condition="Reconciling"}'
    values: 1x40
  - series: 'posture_policies{kind="PodSecurityPolicySync", condition="Reconciling"}'
    values: 1x40
  alert_rule_test:
  - {eval_time: 29m, alertname: PosturePolicyNotReady, exp_alerts: []}
  - eval_time: 31m
    alertname: PosturePolicyNotReady
    exp_alerts:
    - exp_labels: {severity: warning, kind: PodSecurityPolicySync}
      exp_annotations:
        summary: A PodSecurityPolicySync has been reconciling for half an hour.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturepolicynotready

- name: a hold counts though the standby has none, and a cap does not
  interval: 5m
  input_series:
  - series: 'posture_podsecurity_findings{finding="held", pod="leader"}'
    values: 0x12 2x300
  - series: 'posture_podsecurity_findings{finding="held", pod="standby"}'
    values: 0x312
  - series: 'posture_podsecurity_findings{finding="capped", pod="leader"}'
    values: 3x312
  alert_rule_test:
  - {eval_time: 24h30m, alertname: PostureEnforceHeld, exp_alerts: []}
  - eval_time: 25h30m
    alertname: PostureEnforceHeld
    exp_alerts:
    - exp_labels: {severity: info}
      exp_annotations:
        summary: For a day, pods have kept a namespace's enforce label from moving.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureenforceheld

- name: a rollout that does not end
  interval: 5m
  input_series:
  - series: 'posture_policies{kind="TLSProfilePolicy", condition="Reconciling"}'
    values: 0x12 1x160
  - series: 'posture_policies{kind="PodSecurityPolicySync", condition="Reconciling"}'
    values: 1x172
  alert_rule_test:
  - {eval_time: 12h30m, alertname: PostureRolloutSlow, exp_alerts: []}
  - eval_time: 13h30m
    alertname: PostureRolloutSlow
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: A TLS profile has been on its way to the nodes for 12 hours.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturerolloutslow

- name: a denied forgery is not an outage, and a failed call is
  interval: 1m
  input_series:
  - series: 'apiserver_admission_webhook_rejection_count{name="all.stamp.posture-operator.io", error_type="no_error"}'
    values: 0+5x40
  - series: 'apiserver_admission_webhook_rejection_count{name="other.example.com", error_type="calling_webhook_error"}'
    values: 0+5x40
  - series: 'apiserver_admission_webhook_rejection_count{name="all.stamp.posture-operator.io", error_type="calling_webhook_error"}'
    values: 0x15 1+1x25
  alert_rule_test:
  - {eval_time: 20m, alertname: PostureWebhookUnreachable, exp_alerts: []}
  - eval_time: 30m
    alertname: PostureWebhookUnreachable
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: The API server gets no answer from the posture webhook, so pods are refused or go unstamped.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturewebhookunreachable

- name: the leader's probes fail, where the API server is not scraped
  interval: 1m
  input_series:
  - series: 'posture_webhooks_unreachable{pod="leader"}'
    values: 0x15 1x25
  - series: 'posture_webhooks_unreachable{pod="follower"}'
    values: 0x40
  alert_rule_test:
  - {eval_time: 20m, alertname: PostureWebhookUnreachable, exp_alerts: []}
  - eval_time: 30m
    alertname: PostureWebhookUnreachable
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: The API server gets no answer from the posture webhook, so pods are refused or go unstamped.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturewebhookunreachable

- name: a call that fails open counts too
  interval: 1m
  input_series:
  - series: 'apiserver_admission_webhook_fail_open_count{name="all.stamp.posture-operator.io"}'
    values: 0x15 1+1x25
  alert_rule_test:
  - {eval_time: 20m, alertname: PostureWebhookUnreachable, exp_alerts: []}
  - eval_time: 30m
    alertname: PostureWebhookUnreachable
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: The API server gets no answer from the posture webhook, so pods are refused or go unstamped.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturewebhookunreachable

- name: 1% of admissions fail, then a third
  interval: 1m
  input_series:
  - series: 'posture_admissions_total{outcome="stamped"}'
    values: 0+100x40
  - series: 'posture_admissions_total{outcome="denied"}'
    values: 0+20x40
  - series: 'posture_admissions_total{outcome="failed"}'
    values: 0+1x15 75+60x25
  alert_rule_test:
  - {eval_time: 20m, alertname: PostureAdmissionsFailing, exp_alerts: []}
  - eval_time: 30m
    alertname: PostureAdmissionsFailing
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: The posture webhook cannot name the creator in more than 5% of requests.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#postureadmissionsfailing

- name: a few lookups fail, then all
  interval: 1m
  input_series:
  - series: 'posture_ldap_lookup_duration_seconds_count{result="found"}'
    values: 0+10x20 200x30
  - series: 'posture_ldap_lookup_duration_seconds_count{result="error"}'
    values: 0+1x20 30+10x30
  alert_rule_test:
  - {eval_time: 30m, alertname: PostureDirectoryFailing, exp_alerts: []}
  - eval_time: 45m
    alertname: PostureDirectoryFailing
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: Most LDAP lookups fail.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturedirectoryfailing

- name: a kubelet is away for a reboot, and later one stays different
  interval: 5m
  input_series:
  - series: 'posture_tls_unverified_policies{pod="leader"}'
    values: 0 1 1 1 0 0 1x12
  - series: 'posture_tls_unverified_policies{pod="standby"}'
    values: 0x18
  alert_rule_test:
  - {eval_time: 45m, alertname: PostureKubeletsUnverified, exp_alerts: []}
  - eval_time: 65m
    alertname: PostureKubeletsUnverified
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: Some kubelets differ from their TLS profile, or cannot be reached to check it.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturekubeletsunverified

- name: two KubeletConfigs are left behind, and the source of one is edited
  interval: 1m
  input_series:
  - series: 'posture_tls_left_behind{kubeletconfig="posture-worker", pool="worker"}'
    values: 0x10 2x10
  - series: 'posture_tls_left_behind{kubeletconfig="posture-master", pool="master"}'
    values: 0x20
  alert_rule_test:
  - {eval_time: 14m, alertname: PostureKubeletConfigStale, exp_alerts: []}
  - eval_time: 18m
    alertname: PostureKubeletConfigStale
    exp_alerts:
    - exp_labels: {severity: warning, kubeletconfig: posture-worker, pool: worker}
      exp_annotations:
        summary: KubeletConfig posture-worker has no policy, and keeps a change to another from pool worker.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturekubeletconfigstale

- name: a certificate of ten hours is past four fifths of its life
  interval: 5m
  input_series:
  - series: 'posture_certificate_expiry_timestamp_seconds{certificate="serving"}'
    values: 36000x130
  - series: 'posture_certificate_validity_seconds{certificate="serving"}'
    values: 36000x130
  - series: 'posture_certificate_expiry_timestamp_seconds{certificate="ca"}'
    values: 360000x130
  - series: 'posture_certificate_validity_seconds{certificate="ca"}'
    values: 360000x130
  alert_rule_test:
  - {eval_time: 8h30m, alertname: PostureCertificateNotRenewed, exp_alerts: []}
  - eval_time: 9h30m
    alertname: PostureCertificateNotRenewed
    exp_alerts:
    - exp_labels: {severity: warning, certificate: serving}
      exp_annotations:
        summary: The posture webhook's serving certificate is overdue for renewal.
        runbook_url: https://github.com/posture-operator/posture/blob/main/docs/operations.md#posturecertificatenotrenewed

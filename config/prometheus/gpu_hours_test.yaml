rule_files: [../../docs/examples/gpu-hours.rules.yaml]
evaluation_interval: 1m
tests:
- name: GPU hours count a pod once, from when it has a node until it finishes
  interval: 1m
  input_series:
  # alice holds 4 GPUs for two hours, and two replicas report it.
  - {series: 'kube_pod_container_resource_requests{uid="a", container="main", resource="nvidia_com_gpu", node="gpu-1"}', values: 4x180}
  - {series: 'kube_pod_status_phase{uid="a", phase="Running"}', values: 1x119 0x60}
  - {series: 'kube_pod_labels{uid="a", label_example_com_user="alice"}', values: 1x180}
  - {series: 'kube_pod_container_resource_requests{uid="a", container="main", resource="nvidia_com_gpu", node="gpu-1", instance="second"}', values: 4x180}
  - {series: 'kube_pod_status_phase{uid="a", phase="Running", instance="second"}', values: 1x119 0x60}
  - {series: 'kube_pod_labels{uid="a", label_example_com_user="alice", instance="second"}', values: 1x180}
  # bob holds 1 for half an hour, and waits in vain for 8 more.
  - {series: 'kube_pod_container_resource_requests{uid="b", container="main", resource="nvidia_com_gpu", node="gpu-1"}', values: 1x180}
  - {series: 'kube_pod_status_phase{uid="b", phase="Running"}', values: 1x29 0x150}
  - {series: 'kube_pod_labels{uid="b", label_example_com_user="bob"}', values: 1x180}
  - {series: 'kube_pod_container_resource_requests{uid="c", container="main", resource="nvidia_com_gpu", node=""}', values: 8x180}
  - {series: 'kube_pod_status_phase{uid="c", phase="Pending"}', values: 1x180}
  - {series: 'kube_pod_labels{uid="c", label_example_com_user="bob"}', values: 1x180}
  promql_expr_test:
  - expr: sum by (label_example_com_user) (sum_over_time(user:gpus_held:sum[30d])) / 60
    eval_time: 3h
    exp_samples:
    - {labels: '{label_example_com_user="alice"}', value: 8}
    - {labels: '{label_example_com_user="bob"}', value: 0.5}

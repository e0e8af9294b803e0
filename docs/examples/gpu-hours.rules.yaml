groups:
- name: gpu-hours
  # The query for hours divides by 60, and so depends on this.
  interval: 1m
  rules:
  # Each max keeps a second replica of kube-state-metrics from counting a pod twice.
  - record: user:gpus_held:sum
    expr: |
      sum by (label_example_com_user, label_example_com_team) (
        max by (uid, container) (kube_pod_container_resource_requests{resource="nvidia_com_gpu", node!=""})
        * on (uid) group_left ()
        max by (uid) (kube_pod_status_phase{phase=~"Pending|Running"})
        * on (uid) group_left (label_example_com_user, label_example_com_team)
        max by (uid, label_example_com_user, label_example_com_team) (kube_pod_labels)
      )

# On OpenShift this reboots the worker nodes, one at a time. Set dryRun to true to see first what would change.
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata:
  name: workers
spec:
  machineConfigPoolSelector:
    matchLabels:
      pools.operator.machineconfiguration.openshift.io/worker: ""
  tlsSecurityProfile:
    type: Intermediate
    intermediate: {}
  # The operator shakes hands with each kubelet this often, and gives the condition Verified.
  verify:
    interval: 1h
  dryRun: false

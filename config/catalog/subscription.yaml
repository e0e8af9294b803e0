# OLM v0. Outside OpenShift, the namespace is operators and the source's is olm.
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: posture-operator
  namespace: openshift-operators
spec:
  name: posture-operator
  channel: stable
  source: posture
  sourceNamespace: openshift-marketplace
  installPlanApproval: Automatic

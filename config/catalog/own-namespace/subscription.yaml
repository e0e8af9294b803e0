# OLM v0, in place of ../subscription.yaml, and never beside it. In a namespace of its own, no other operator can use
# posture's account, and config/monitoring stays out of the openshift-* projects, where Red Hat does not support it.
apiVersion: v1
kind: Namespace
metadata:
  name: posture-system
---
# With no targetNamespaces, the operator serves all namespaces.
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: posture-operator
  namespace: posture-system
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: posture-operator
  namespace: posture-system
spec:
  name: posture-operator
  channel: stable
  source: posture
  sourceNamespace: openshift-marketplace
  installPlanApproval: Automatic

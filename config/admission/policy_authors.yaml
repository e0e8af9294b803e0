# Lets only cluster admins, and those bound to the ClusterRole posture-policy-author, write posture's policies. OLM v0
# gives that right to everyone with a cluster-wide `edit` or `admin`. The operator keeps this in force.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: posture-policy-authors
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups: [posture-operator.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE, DELETE]
      resources: [podsecuritypolicysyncs, tlsprofilepolicies, usergroupresolutions]
      scope: "*"
  validations:
  # No API serves "policies", so OLM grants nothing on it. The garbage collector may update everything, and so can
  # still finish a delete with --cascade=orphan.
  - expression: authorizer.group('posture-operator.io').resource('policies').check('update').allowed()
    reason: Forbidden
    message: only cluster admins, and those bound to the ClusterRole posture-policy-author, may write posture's policies
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: posture-policy-authors
spec:
  policyName: posture-policy-authors
  validationActions: [Deny]

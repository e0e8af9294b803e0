# The operator creates pods only in dry runs, to see what admission makes of them. RBAC cannot say that, and this does.
# The operator keeps it in force, with its own namespace in the place of posture-system.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: posture-dry-runs-only
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE]
      resources: [pods]
      scope: "*"
  validations:
  - expression: request.userInfo.username != 'system:serviceaccount:posture-system:posture-operator' || request.dryRun
    reason: Forbidden
    message: posture's operator may create pods only in dry runs
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: posture-dry-runs-only
spec:
  policyName: posture-dry-runs-only
  validationActions: [Deny]

# Lets only the operator, and those who may write posture's policies, change the labels that state a namespace's workload
# exceptions. Some platforms let tenants label their namespaces, and protect only the labels of Pod Security itself.
# The operator keeps this in force, with its own namespace in the place of posture-system.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: posture-workload-exceptions-labels
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector:
      matchExpressions:
      - {key: posture-operator.io/guard, operator: Exists}
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [namespaces, namespaces/status, namespaces/finalize]
      scope: "*"
  variables:
  - name: before
    expression: "oldObject == null ? {} : oldObject.metadata.?labels.orValue({})"
  - name: after
    expression: object.metadata.?labels.orValue({})
  - name: changed
    expression: >-
      variables.before.filter(key, !(key in variables.after)) +
      variables.after.filter(key, !(key in variables.before) || variables.before[key] != variables.after[key])
  validations:
  - expression: >-
      request.userInfo.username == 'system:serviceaccount:posture-system:posture-operator' ||
      !variables.changed.exists(key, key == 'posture-operator.io/guard' || key.contains('guard.posture-operator.io/')) ||
      authorizer.group('posture-operator.io').resource('policies').check('update').allowed()
    reason: Forbidden
    message: the labels of posture's guard follow spec.workloadExceptions of a PodSecurityPolicySync; change them there
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: posture-workload-exceptions-labels
spec:
  policyName: posture-workload-exceptions-labels
  validationActions: [Deny]

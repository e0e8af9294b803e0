# Stands in for a service mesh in the playground. Like the injectors of Istio and Linkerd, it gives each new pod an init
# container that needs NET_ADMIN, unless the pod opts out.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: mesh}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {mesh: enabled}}
    objectSelector: {matchExpressions: [{key: sidecar.istio.io/inject, operator: NotIn, values: ["false"]}]}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
  reinvocationPolicy: Never
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        [JSONPatch{op: "add", path: "/spec/initContainers", value: [{"name": dyn("mesh-init"),
        "image": dyn("registry.k8s.io/pause:3.10"), "securityContext": dyn({"capabilities": {"add": ["NET_ADMIN"]}})}]}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: mesh}
spec: {policyName: mesh}

package controlplane

import (
	"context"
	"fmt"
)

// CreateOperatorCondition makes what OLM makes for an installed operator: an OperatorCondition in Namespace, and a
// Role that lets the operator get, update and patch that one object.
func (c *ControlPlane) CreateOperatorCondition(ctx context.Context, name string) error {
	return c.Apply(ctx, fmt.Sprintf(`
apiVersion: operators.coreos.com/v2
kind: OperatorCondition
metadata: {name: %[1]s, namespace: %[2]s}
spec: {deployments: [posture-operator], serviceAccounts: [posture-operator]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: %[1]s, namespace: %[2]s}
rules:
- {apiGroups: [operators.coreos.com], resources: [operatorconditions], resourceNames: [%[1]s], verbs: [get, update, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]s, namespace: %[2]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}
subjects: [{kind: ServiceAccount, name: posture-operator, namespace: %[2]s}]
`, name, Namespace))
}

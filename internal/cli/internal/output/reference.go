package output

import (
	"fmt"
	"strings"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// ObjectRef names an object in an answer.
type ObjectRef struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (o ObjectRef) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// DescribeBinding joins a binding and its role.
func DescribeBinding(binding, role string) string {
	roleKind, name, _ := strings.Cut(role, " ")
	if binding == roleKind+"Binding "+name {
		return roleKind + "Binding → " + role
	}
	return binding + " → " + role
}

// DescribeGroup names what to fix, with some of its pods.
func DescribeGroup(group podsecurity.BlockerGroup) string {
	switch len(group.Pods) {
	case 0:
		return group.Name
	case 1:
		return fmt.Sprintf("%s (pod %s)", group.Name, group.Pods[0])
	default:
		return fmt.Sprintf("%s (pods %s)", group.Name, words.Some(group.Pods, 2))
	}
}

package webhook

import (
	"strings"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
)

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// probeAnswer is the patch by which the operator sees that its probe reached the webhook.
var probeAnswer = []operation{{"add", "/status", v1alpha1.PolicyStatus{ObservedGeneration: identity.ProbeAnswer}}}

// patchMetadata returns the steps that give an object's "annotations" or "labels" the wanted entries.
func patchMetadata(field string, current map[string]string, wanted []identity.Entry) []operation {
	var operations []operation
	added := map[string]string{}
	for _, entry := range wanted {
		path := "/metadata/" + field + "/" + strings.ReplaceAll(entry.Key, "/", "~1")
		// An empty value goes too: on a binding it would blank the pod's own.
		value, present := current[entry.Key]
		switch {
		case entry.Value == "" && present:
			operations = append(operations, operation{Op: "remove", Path: path})
		case entry.Value != value:
			operations = append(operations, operation{"add", path, entry.Value})
			added[entry.Key] = entry.Value
		}
	}
	if current == nil && len(added) > 0 {
		return []operation{{"add", "/metadata/" + field, added}}
	}
	return operations
}

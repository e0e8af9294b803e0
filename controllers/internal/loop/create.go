package loop

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RuntimeLabels go on what the operator makes for itself. They must not include app.kubernetes.io/instance, by which
// Argo CD would take an object for its own to prune.
func RuntimeLabels() map[string]string {
	return map[string]string{"app.kubernetes.io/managed-by": FieldManager}
}

// CreateByName creates an object with an apply. Unlike a POST it has the name in its URL, where RBAC can see it.
func CreateByName(ctx context.Context, live client.Client, object client.Object) error {
	kind, err := live.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	object.GetObjectKind().SetGroupVersionKind(kind)
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return live.Patch(ctx, object, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner(FieldManager))
}

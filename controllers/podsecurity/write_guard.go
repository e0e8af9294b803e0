package podsecurity

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// guardManager writes a guard's labels. They are all posture's, whoever managedFields name, and under a manager of
// their own no apply of the Pod Security labels removes them.
const guardManager = plan.Manager + "-guard"

// labelPatch is a merge patch, in which null removes a label.
type labelPatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels"`
	} `json:"metadata"`
}

// writeGuard sends a guard's labels, on condition that the namespace is still the one that they were planned for.
func (r *reconciler) writeGuard(ctx context.Context, d *plan.Decision) (*plan.Namespace, error) {
	var patch labelPatch
	patch.Metadata.ResourceVersion, patch.Metadata.Labels = d.Namespace.ResourceVersion, d.Guard.Patch
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	name := d.Namespace.Name
	stored, err := r.cluster.WriteNamespace(name, func() (client.Object, error) {
		written := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		err := r.Live.Patch(ctx, written, client.RawPatch(types.MergePatchType, body), client.FieldOwner(guardManager))
		if err != nil {
			return nil, err
		}
		if len(d.Guard.Wanted.Patch(written.Labels)) > 0 {
			return written, errAltered
		}
		did := "set " + d.DescribeGuard()
		if d.Guard.Wanted == nil {
			did = "removed the guard"
		}
		r.events.raise(ctx, d, corev1.EventTypeNormal, v1alpha1.ReasonGuardChanged,
			fmt.Sprintf("PodSecurityPolicySync %s %s.", d.Policy.Name, did))
		return written, nil
	})
	if err != nil {
		return nil, fmt.Errorf("writing the guard of namespace %s: %w", name, err)
	}
	return stored, nil
}

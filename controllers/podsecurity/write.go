package podsecurity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// errAltered is a refusal that the API server reports as a success.
var errAltered = errors.New("a mutating admission webhook or policy changed the write")

// write sends a plan on condition that the namespace is still the one it was made for. That condition is what makes
// force safe: the plan has already weighed every owner, and an opt-out that we have not seen yet fails the write.
func (r *reconciler) write(ctx context.Context, d *plan.Decision) (*plan.Namespace, error) {
	name := d.Namespace.Name
	stored, err := r.cluster.WriteNamespace(name, func() (client.Object, error) {
		written, err := r.send(ctx, d.Namespace, d.Plan)
		if err != nil {
			return nil, err
		}
		r.events.announce(ctx, d, written.Labels)
		return written, checkStored(written, d.Plan)
	})
	if err != nil {
		return nil, fmt.Errorf("labelling namespace %s: %w", name, err)
	}
	return stored, nil
}

func (r *reconciler) send(ctx context.Context, namespace plan.Namespace, p plan.Plan) (*corev1.Namespace, error) {
	// The sync label is never applied: the next apply, which does not name it, would remove it.
	if namespace.MayOptIn() || namespace.CanPatch(p) {
		body, err := mergePatch(namespace, p)
		if err != nil {
			return nil, err
		}
		return r.patch(ctx, namespace.Name, client.RawPatch(types.MergePatchType, body))
	}
	wanted := corev1ac.Namespace(namespace.Name).WithUID(namespace.UID).WithResourceVersion(namespace.ResourceVersion)
	wanted.WithLabels(p.Labels)
	if p.Receipt != "" {
		wanted.WithLabels(map[string]string{v1alpha1.ReceiptLabel: p.Receipt})
	}
	if p.Record != "" {
		wanted.WithAnnotations(map[string]string{v1alpha1.RecordAnnotation: p.Record})
	}
	if namespace.NeedsPreparing(p) {
		// This puts managedFields right, so that the apply does what the plan says and no more.
		prepared, err := r.editMetadata(ctx, &namespace, func(stored metav1.ObjectMeta) (metav1.ObjectMeta, error) {
			return namespace.Prepare(stored, p)
		})
		if err != nil {
			return nil, err
		}
		wanted.WithResourceVersion(prepared.ResourceVersion)
	}
	body, err := json.Marshal(wanted)
	if err != nil {
		return nil, err
	}
	return r.patch(ctx, namespace.Name, client.RawPatch(types.ApplyPatchType, body), client.ForceOwnership)
}

func mergePatch(namespace plan.Namespace, p plan.Plan) ([]byte, error) {
	var patch struct {
		Metadata struct {
			UID             types.UID `json:"uid"`
			ResourceVersion string    `json:"resourceVersion"`
			// A nil value removes its key.
			Labels      map[string]*string `json:"labels"`
			Annotations map[string]*string `json:"annotations,omitempty"`
		} `json:"metadata"`
	}
	orNil := func(value string) *string {
		if value == "" {
			return nil
		}
		return &value
	}
	metadata := &patch.Metadata
	metadata.UID, metadata.ResourceVersion = namespace.UID, namespace.ResourceVersion
	metadata.Labels = map[string]*string{}
	for _, change := range p.Changes {
		metadata.Labels[change.Key] = orNil(change.New)
	}
	if !namespace.MayOptIn() {
		metadata.Labels[v1alpha1.ReceiptLabel] = orNil(p.Receipt)
		metadata.Annotations = map[string]*string{v1alpha1.RecordAnnotation: orNil(p.Record)}
	}
	return json.Marshal(patch)
}

// patch returns the namespace as it is stored. Client.Apply would merge the answer into what it sent, which would hide
// a label that was not stored.
func (r *reconciler) patch(
	ctx context.Context, name string, patch client.Patch, options ...client.PatchOption,
) (*corev1.Namespace, error) {
	stored := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	// The body is our own, and a check for unknown fields would have the server parse it twice.
	options = append(options, client.FieldOwner(plan.Manager), client.FieldValidation(metav1.FieldValidationIgnore))
	return stored, r.Live.Patch(ctx, stored, patch, options...)
}

// editMetadata changes a namespace as it is stored, on condition that it is still the one that was judged.
func (r *reconciler) editMetadata(
	ctx context.Context, judged *plan.Namespace, edit func(metav1.ObjectMeta) (metav1.ObjectMeta, error),
) (*corev1.Namespace, error) {
	stored := &corev1.Namespace{}
	if err := r.Live.Get(ctx, client.ObjectKey{Name: judged.Name}, stored); err != nil {
		return nil, err
	}
	stored.ResourceVersion = judged.ResourceVersion
	patch := client.MergeFromWithOptions(stored.DeepCopy(), client.MergeFromWithOptimisticLock{})
	var err error
	if stored.ObjectMeta, err = edit(stored.ObjectMeta); err != nil {
		return nil, err
	}
	return stored, r.Live.Patch(ctx, stored, patch, client.FieldOwner(plan.Manager))
}

func checkStored(written *corev1.Namespace, p plan.Plan) error {
	for _, change := range p.Changes {
		if stored := written.Labels[change.Key]; stored != change.New {
			return fmt.Errorf("%w: %s=%s was stored as %q", errAltered, change.Key, change.New, stored)
		}
	}
	if p.Receipt != "" && written.Labels[v1alpha1.ReceiptLabel] != p.Receipt {
		return fmt.Errorf("%w: the label %s was not stored", errAltered, v1alpha1.ReceiptLabel)
	}
	if p.Record != "" && written.Annotations[v1alpha1.RecordAnnotation] != p.Record {
		return fmt.Errorf("%w: the annotation %s was not stored", errAltered, v1alpha1.RecordAnnotation)
	}
	return nil
}

// returnToSyncer lets go of labels so that OpenShift's syncer can move them again. An apply without them would remove
// them, so they are only taken out of posture's managedFields.
func (r *reconciler) returnToSyncer(ctx context.Context, namespace *plan.Namespace, keys []string) error {
	_, err := r.editMetadata(ctx, namespace, func(stored metav1.ObjectMeta) (metav1.ObjectMeta, error) {
		var err error
		stored.ManagedFields, err = plan.Disown(stored.ManagedFields, keys)
		return stored, err
	})
	if err != nil {
		return fmt.Errorf("returning the labels of namespace %s to OpenShift's syncer: %w", namespace.Name, err)
	}
	ctrl.LoggerFrom(ctx).Info("Returned audit and warn to OpenShift's syncer")
	return nil
}

package podsecurity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// errAltered is a refusal that the API server reports as a success.
var errAltered = errors.New("a mutating admission webhook or policy changed the write")

// write sends a plan on condition that the namespace is still the one it was made for. That condition is what makes
// force safe: the plan has already weighed every owner, and an opt-out that we have not seen yet fails the write.
func (p *labelPass) write(ctx context.Context, d decision) error {
	if p.inForce.Load() != p.rules {
		return errNotNow // The new rules have woken every namespace.
	}
	// A policy that only loosens what it wrote itself does no harm, and should not wait for another request.
	if d.Tightens || !d.Situation.Record.WrittenBy(d.Policy) {
		if err := p.confirmPolicies(ctx); err != nil {
			return err
		}
	}
	written := p.reference()
	err := p.unlessStale(p.send(ctx, written, d.Plan))
	if written.ResourceVersion != p.namespace.ResourceVersion {
		p.entry.wroteOver = p.namespace
	}
	if err == nil {
		err = checkStored(written, d.Plan)
		d.Changes = slices.DeleteFunc(slices.Clone(d.Changes), func(c plan.Change) bool { return written.Labels[c.Key] != c.New })
		p.announce(ctx, d)
	}
	if err != nil {
		return fmt.Errorf("labelling namespace %s: %w", p.namespace.Name, err)
	}
	p.entry.contest.Wrote(d.Namespace, d.Plan, plan.NewNamespace(written), p.now)
	return nil
}

// unlessStale turns the failure of a write to a namespace that has changed or gone meanwhile into errNotNow.
func (p *labelPass) unlessStale(err error) error {
	if (apierrors.IsConflict(err) || apierrors.IsNotFound(err)) && !loop.Refused(err) {
		p.lookAgain(p.ledger.pollPause()) // The feed will be sooner.
		return errNotNow
	}
	return err
}

// reference is the namespace as it was judged, with nothing in it.
func (p *labelPass) reference() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.namespace.Name, UID: p.namespace.UID, ResourceVersion: p.namespace.ResourceVersion}}
}

// send leaves the stored namespace in written.
func (p *labelPass) send(ctx context.Context, written *corev1.Namespace, plan plan.Plan) error {
	if p.namespace.MayOptIn() {
		// Not an apply: the next apply, which does not name this label, would remove it.
		return p.merge(ctx, written, func() { written.Labels = map[string]string{v1alpha1.SyncLabel: "true"} })
	}
	if p.namespace.NeedsPreparing(plan) {
		if err := p.prepare(ctx, written, plan); err != nil {
			return err
		}
	}
	return p.apply(ctx, written, plan)
}

func checkStored(written *corev1.Namespace, plan plan.Plan) error {
	for _, change := range plan.Changes {
		if stored := written.Labels[change.Key]; stored != change.New {
			return fmt.Errorf("%w: %s=%s was stored as %q", errAltered, change.Key, change.New, stored)
		}
	}
	if plan.Receipt != "" && written.Labels[v1alpha1.ReceiptLabel] != plan.Receipt {
		return fmt.Errorf("%w: the label %s was not stored", errAltered, v1alpha1.ReceiptLabel)
	}
	if plan.Record != "" && written.Annotations[v1alpha1.RecordAnnotation] != plan.Record {
		return fmt.Errorf("%w: the annotation %s was not stored", errAltered, v1alpha1.RecordAnnotation)
	}
	return nil
}

// merge sends what edit changes in a namespace, on condition that it is still at its resource version.
func (p *labelPass) merge(ctx context.Context, namespace *corev1.Namespace, edit func()) error {
	patch := client.MergeFromWithOptions(namespace.DeepCopy(), client.MergeFromWithOptimisticLock{})
	edit()
	return p.Live.Patch(ctx, namespace, patch, client.FieldOwner(plan.Manager))
}

// prepare puts managedFields right, so that the apply which follows does what the plan says and no more.
func (p *labelPass) prepare(ctx context.Context, namespace *corev1.Namespace, plan plan.Plan) error {
	var stored corev1.Namespace
	if err := p.Live.Get(ctx, client.ObjectKeyFromObject(namespace), &stored); err != nil {
		return err
	}
	prepared, err := p.namespace.Prepare(stored.ObjectMeta, plan)
	if err != nil {
		return err
	}
	// The patch must fail unless the namespace is still the one that was judged.
	stored.ResourceVersion, prepared.ResourceVersion = namespace.ResourceVersion, namespace.ResourceVersion
	if err := p.merge(ctx, &stored, func() { stored.ObjectMeta = prepared }); err != nil {
		return err
	}
	namespace.ResourceVersion = stored.ResourceVersion
	return nil
}

// apply leaves the stored namespace in the one given. Client.Apply would merge the answer into what it sent, which
// would hide a label that was not stored.
func (p *labelPass) apply(ctx context.Context, namespace *corev1.Namespace, plan plan.Plan) error {
	wanted := corev1ac.Namespace(namespace.Name).WithUID(namespace.UID).WithResourceVersion(namespace.ResourceVersion).WithLabels(plan.Labels)
	if plan.Receipt != "" {
		wanted.WithLabels(map[string]string{v1alpha1.ReceiptLabel: plan.Receipt})
	}
	if plan.Record != "" {
		wanted.WithAnnotations(map[string]string{v1alpha1.RecordAnnotation: plan.Record})
	}
	body, err := json.Marshal(wanted)
	if err != nil {
		return err
	}
	namespace.Labels, namespace.Annotations, namespace.ManagedFields = nil, nil, nil
	// The body comes from the API's own types, and a check for unknown fields would have the server parse it twice.
	return p.Live.Patch(ctx, namespace, client.RawPatch(types.ApplyPatchType, body),
		client.FieldOwner(loop.FieldManager), client.ForceOwnership, client.FieldValidation(metav1.FieldValidationIgnore))
}

// returnToSyncer lets go of audit and warn in a namespace that no policy syncs any more, so that OpenShift's syncer can
// move them again. An apply without them would remove them, so they are only taken out of posture's managedFields.
func (p *labelPass) returnToSyncer(ctx context.Context) error {
	keys := p.namespace.OwedToSyncer()
	if len(keys) == 0 {
		return nil
	}
	if err := p.confirmPolicies(ctx); err != nil {
		return err
	}
	var stored corev1.Namespace
	if err := p.Live.Get(ctx, client.ObjectKey{Name: p.namespace.Name}, &stored); err != nil || stored.ResourceVersion != p.namespace.ResourceVersion {
		return client.IgnoreNotFound(err) // The feed will bring what has changed.
	}
	entries, err := plan.Disown(stored.ManagedFields, keys)
	if err == nil {
		err = p.unlessStale(p.merge(ctx, &stored, func() { stored.ManagedFields = entries }))
	}
	if err != nil {
		return fmt.Errorf("returning the labels of namespace %s to OpenShift's syncer: %w", stored.Name, err)
	}
	ctrl.LoggerFrom(ctx).Info("Returned audit and warn to OpenShift's syncer")
	return nil
}

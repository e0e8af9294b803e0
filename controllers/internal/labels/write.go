package labels

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// write sends a plan on condition that the namespace is still the one it was made for. That condition is what makes
// force safe: the plan has already weighed every owner, and an opt-out that we have not seen yet fails the write.
func (p *labelPass) write(ctx context.Context, situation podsecurity.Situation, plan podsecurity.Plan) error {
	if p.inForce.Load() != p.rules {
		return errNotNow // The new rules have woken every namespace.
	}
	object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: p.namespace.Name, UID: p.namespace.UID, ResourceVersion: p.namespace.ResourceVersion,
	}}
	err := p.send(ctx, object, plan)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		p.lookAgain(p.ledger.pollPause()) // The feed will be sooner.
		return errNotNow
	}
	if err != nil {
		return fmt.Errorf("labelling namespace %s: %w", object.Name, err)
	}
	p.entry.contest.wrote(plan, situation.Removed, p.now)
	p.announce(ctx, object, situation, plan)
	return nil
}

func (p *labelPass) send(ctx context.Context, object *corev1.Namespace, plan podsecurity.Plan) error {
	var (
		written = object.DeepCopy()
		options = []client.PatchOption{client.FieldOwner(podsecurity.Manager)}
		patch   client.Patch
	)
	if p.namespace.MayOptIn() {
		// Not an apply: the next apply, which does not name this label, would remove it.
		written.Labels = map[string]string{v1alpha1.SyncLabel: "true"}
		patch = client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{})
	} else {
		// Client.Apply merges the answer into what it sent, which would hide a label that was not stored.
		body, err := json.Marshal(corev1ac.Namespace(object.Name).
			WithUID(object.UID).WithResourceVersion(object.ResourceVersion).WithLabels(plan.Labels))
		if err != nil {
			return err
		}
		patch, options = client.RawPatch(types.ApplyPatchType, body), append(options, client.ForceOwnership)
	}
	if err := p.Live.Patch(ctx, written, patch, options...); err != nil {
		return err
	}
	if written.ResourceVersion != object.ResourceVersion {
		p.entry.wroteOver = object.ResourceVersion
	}
	for _, change := range plan.Changes {
		if stored := written.Labels[change.Key]; change.New != "" && stored != change.New {
			return fmt.Errorf("%w: %s=%s was stored as %q", errAltered, change.Key, change.New, stored)
		}
	}
	return nil
}

// errAltered is a refusal that the API server reports as a success.
var errAltered = errors.New("a mutating admission webhook or policy changed the write")

// announce raises Events for what an admin would want to trace. A first labelling is not one: there may be thousands.
func (p *labelPass) announce(ctx context.Context, namespace *corev1.Namespace, situation podsecurity.Situation, plan podsecurity.Plan) {
	var levels, removed, taken []string
	for _, change := range plan.Changes {
		if change.From != "" && change.From != podsecurity.Syncer && change.Old != change.New {
			taken = append(taken, fmt.Sprintf("%s (was owned by %s)", describeChange(change), change.From))
		}
		switch {
		case change.Old == "" || change.Old == change.New || strings.HasSuffix(change.Key, "-version"):
		case change.New == "":
			removed = append(removed, strings.TrimPrefix(change.Key, podsecurity.LabelPrefix)+"="+change.Old)
		default:
			levels = append(levels, describeChange(change))
		}
	}
	by := "PodSecurityPolicySync " + situation.Policy.Name
	raise := func(eventType, reason, note string) {
		ctrl.LoggerFrom(ctx).Info("Relabelled", "reason", reason, "detail", note)
		p.Reporter.Event(namespace, eventType, reason, note)
	}
	if len(taken) > 0 {
		raise(corev1.EventTypeWarning, v1alpha1.ReasonLabelOverwrite, fmt.Sprintf("%s set %s.", by, strings.Join(taken, ", ")))
	}
	if len(levels) > 0 {
		raise(corev1.EventTypeNormal, v1alpha1.ReasonLevelChanged,
			fmt.Sprintf("%s set %s: %s.", by, strings.Join(levels, ", "), whyLevel(situation)))
	}
	if len(removed) > 0 {
		raise(corev1.EventTypeNormal, v1alpha1.ReasonLevelChanged,
			fmt.Sprintf("%s removed %s: not in its spec.modes.", by, strings.Join(removed, ", ")))
	}
	if slices.ContainsFunc(plan.Changes, func(c podsecurity.Change) bool { return c.Key == v1alpha1.SyncLabel }) {
		raise(corev1.EventTypeNormal, v1alpha1.ReasonOptedIn,
			fmt.Sprintf("%s set %s to true: the namespace holds an operator, and its pods pass %s.", by, v1alpha1.SyncLabel, plan.Level))
	}
	ctrl.LoggerFrom(ctx).V(1).Info("Labelled", "labels", plan.Labels)
}

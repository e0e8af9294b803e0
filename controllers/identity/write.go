package identity

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/identity"
)

// contestedError means that the operator has stopped repairing the configuration each time that someone changes it.
type contestedError struct{ writer string }

func (e contestedError) Error() string {
	return fmt.Sprintf(
		"%s keeps changing or deleting the MutatingWebhookConfiguration %s, so it is repaired only every %s",
		cmp.Or(e.writer, "someone"), identity.ConfigurationName, identity.ContestedRepairInterval)
}

// write stores the configuration, unless that would only carry on a fight with another writer.
func (k *webhookKeeper) write(ctx context.Context, stored, updated *webhookConfiguration, isNewSecret bool) error {
	bundle := string(updated.Webhooks[0].ClientConfig.CABundle)
	k.repairs.AimAt(fmt.Sprint(k.wanted, bundle, updated.Annotations[identity.KeysKey], updated.OwnerReferences))
	var found string
	if stored != nil {
		webhooks := &webhookConfiguration{Webhooks: stored.Webhooks}
		found = fmt.Sprint(stored.Labels, stored.Annotations, stored.OwnerReferences, webhooks.String())
	}
	var err error
	isRepair := !isNewSecret && !endsTrial(stored, updated)
	switch {
	case equality.Semantic.DeepEqual(stored, updated):
	case isRepair && !k.repairs.Allows(found, time.Now()):
		k.rival = cmp.Or(lastOtherWriter(stored), k.rival)
		return contestedError{k.rival}
	default:
		if stored == nil {
			err = loop.CreateByName(ctx, k.live, updated)
		} else {
			err = k.live.Update(ctx, updated)
		}
		if err != nil {
			return fmt.Errorf("writing the MutatingWebhookConfiguration %s: %w", updated.Name, err)
		}
		if isRepair {
			k.repairs.Record(found, time.Now())
		}
		ctrl.LoggerFrom(ctx).Info("Wrote the webhook configuration",
			"webhooks", len(updated.Webhooks), "owners", len(updated.OwnerReferences), "newPath", isNewSecret)
	}
	return nil
}

// endsTrial reports whether a write puts a webhook in force that has just passed its trial.
func endsTrial(stored, updated *webhookConfiguration) bool {
	return stored != nil && slices.ContainsFunc(stored.Webhooks, func(before identity.Webhook) bool {
		return !identity.InForce(&before) && slices.ContainsFunc(updated.Webhooks, func(after identity.Webhook) bool {
			return after.Name == before.Name && identity.InForce(&after)
		})
	})
}

// lastOtherWriter names the field manager, other than posture, that last wrote a configuration which may be nil.
func lastOtherWriter(stored *webhookConfiguration) string {
	if stored == nil {
		return ""
	}
	var last metav1.ManagedFieldsEntry
	for _, entry := range stored.ManagedFields {
		if entry.Manager != loop.FieldManager && !entry.Time.Before(last.Time) {
			last = entry
		}
	}
	return last.Manager
}
